// The Messages API.
#pragma once

#include "models/common/provider.hpp"

namespace models::anthropic {

JsonObject body_of(const model::Request& request, bool streams);
std::unique_ptr<Reading> reading();

}  // namespace models::anthropic
