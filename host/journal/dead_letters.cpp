#include "journal/dead_letters.hpp"

#include <set>

namespace plugbay::journal {

void each_dead_letter(const Source& dead_letters, Reader::Options options,
                      const std::function<void(const DeadLetter&)>& visit) {
  using Key = std::pair<Id, std::string>;
  options.all_runs = true;
  std::set<Key> retried;
  std::optional<Key> last;
  for (Reader reader(dead_letters, options); const auto record = reader.next();) {
    if (record->is<Retried>()) {
      const auto retry = record->as<Retried>();
      retried.emplace(retry.message, retry.agent);
    } else if (record->is<DeadLetter>()) {
      const auto letter = record->as<DeadLetter>();
      last.emplace(letter.message.origin.id, letter.agent);
    }
  }
  if (!last) return;
  options.notice = [](const std::string&) {};
  for (Reader reader(dead_letters, options); const auto record = reader.next();) {
    if (!record->is<DeadLetter>()) continue;
    const auto letter = record->as<DeadLetter>();
    const Key key(letter.message.origin.id, letter.agent);
    if (!retried.contains(key)) visit(letter);
    if (key == *last) return;
  }
}

bool is_retriable(const DeadLetter& letter) {
  return (letter.message.origin.flags & PLUGBAY_REQUEST) == 0 ||
         view(letter.message.from) == kernel::external_sender;
}

}  // namespace plugbay::journal
