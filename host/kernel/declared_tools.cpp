#include "kernel/declared_tools.hpp"

#include <plugbay/lookup.hpp>

namespace plugbay::kernel {

void DeclaredTools::declare(const Agent& agent, std::string_view json) {
  Json given = parse_json(json);
  if (!given.is_array()) throw Error(Status::invalid, "the tools are not a JSON array");
  List list{std::move(given.get_array()), std::vector<std::string>(), {}};
  for (const Json& tool : list.tools) {
    const std::string_view name = text_at(tool, "name");
    if (name.empty() || !json_at(tool, "schema").is_object())
      throw Error(Status::invalid, "each tool needs a name and a schema");
    list.ports->emplace_back(name);
    if (!flag_at(tool, "approval")) continue;
    list.approval.ports.emplace_back(name);
    if (list.tools.size() == 1) list.approval.ports.emplace_back();  // which needs no port
  }
  const std::lock_guard lock(mutex_);
  lists_[&agent] = std::make_shared<const List>(std::move(list));
}

void DeclaredTools::forget(const Agent& agent) {
  const std::lock_guard lock(mutex_);
  lists_.erase(&agent);
}

std::shared_ptr<const DeclaredTools::List> DeclaredTools::of(const Agent& agent) const {
  const std::lock_guard lock(mutex_);
  const auto found = lists_.find(&agent);
  return found != lists_.end() ? found->second : nullptr;
}

}  // namespace plugbay::kernel
