#include "kernel/handles.hpp"

#include "kernel/instance.hpp"

namespace plugbay::kernel {

Handles& Handles::all() {
  // Never destroyed: a plugin's stray thread may call while the process exits.
  static auto* const handles = new Handles;
  return *handles;
}

plugbay_instance Handles::open(Instance& instance) {
  const std::lock_guard lock(mutex_);
  entries_.emplace(++last_, Entry{&instance});
  return last_;
}

void Handles::close(plugbay_instance handle) {
  std::unique_lock lock(mutex_);
  entries_.at(handle).instance = nullptr;
  unused_.wait(lock, [&] { return entries_.at(handle).users == 0; });
  entries_.erase(handle);
}

Handles::Use::Use(plugbay_instance handle) {
  Instance* const running = Instance::current().instance;
  if (running != nullptr && running->handle() == handle) {
    instance_ = running;
    return;
  }
  Handles& handles = all();
  const std::lock_guard lock(handles.mutex_);
  const auto entry = handles.entries_.find(handle);
  if (entry == handles.entries_.end() || entry->second.instance == nullptr) return;
  instance_ = entry->second.instance;
  ++entry->second.users;
  counted_ = handle;
}

Handles::Use::~Use() {
  if (counted_ == 0) return;
  Handles& handles = all();
  const std::lock_guard lock(handles.mutex_);
  Entry& entry = handles.entries_.find(counted_)->second;
  if (--entry.users == 0 && entry.instance == nullptr) handles.unused_.notify_all();
}

}  // namespace plugbay::kernel
