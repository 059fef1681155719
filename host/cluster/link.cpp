#include "cluster/link.hpp"

#include "cluster/cluster.hpp"
#include "kernel/handles.hpp"
#include "kernel/host_api.hpp"

namespace plugbay::cluster {
namespace {

Cluster* cluster_of(plugbay_instance self) {
  const kernel::Handles::Use use(self);
  return use.get() != nullptr ? static_cast<Cluster*>(use.get()->agent().kernel().abroad) : nullptr;
}

plugbay_status attach(plugbay_instance self, plugbay_link* link) {
  Cluster* const cluster = cluster_of(self);
  if (cluster == nullptr) return PLUGBAY_UNSUPPORTED;
  return cluster->link.attach(*link) ? PLUGBAY_OK : PLUGBAY_WRONG_STATE;
}

void detach(plugbay_instance self, plugbay_link* link) {
  Cluster* const cluster = cluster_of(self);
  if (cluster == nullptr || !cluster->link.is(*link)) return;
  if (cluster->kernel.stopping) cluster->leave();
  cluster->link.detach();
}

}  // namespace

bool Link::attach(plugbay_link& link) {
  const std::lock_guard lock(mutex_);
  if (link_ != nullptr) return false;
  link_ = &link;
  patience_ = Duration(link.patience);
  return true;
}

void Link::detach() {
  std::unique_lock lock(mutex_);
  link_ = nullptr;
  unused_.wait(lock, [this] { return users_ == 0; });
}

bool Link::is(const plugbay_link& link) {
  const std::lock_guard lock(mutex_);
  return link_ == &link;
}

kernel::Result Link::call(std::string_view node, std::string_view question,
                          const std::function<bool()>& goes_on) {
  // A reload of the link, or a stop, does not wait for it.
  const std::function<bool()> is_wanted = [&] { return goes_on() && link_ != nullptr; };
  int (*const ask)(const void*) = [](const void* context) {
    return (*static_cast<const std::function<bool()>*>(context))() ? 1 : 0;
  };
  return (*this)(&plugbay_link::call, to_abi(node), to_abi(question), ask, &is_wanted);
}

plugbay_link* Link::enter() {
  const std::lock_guard lock(mutex_);
  if (link_ != nullptr) ++users_;
  return link_;
}

void Link::leave() {
  const std::lock_guard lock(mutex_);
  if (--users_ == 0) unused_.notify_all();
}

}  // namespace plugbay::cluster

const plugbay_links& plugbay::kernel::link_table() {
  static constexpr plugbay_links table{sizeof table, cluster::attach, cluster::detach};
  return table;
}
