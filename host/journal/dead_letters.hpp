#pragma once

#include <functional>

#include "journal/reader.hpp"

namespace plugbay::journal {

// Visits the dead letters of every kept run that have not been retried, oldest first. Those that
// are added meanwhile are left out, so a visitor may retry them.
void each_dead_letter(const Source& dead_letters, Reader::Options options,
                      const std::function<void(const DeadLetter&)>& visit);

// Not an agent's request: its asker had the error, and has made up for it or is a dead letter too.
bool is_retriable(const DeadLetter& letter);

}  // namespace plugbay::journal
