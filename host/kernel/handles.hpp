#pragma once

#include <plugbay/abi.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <condition_variable>
#include <mutex>

namespace plugbay::kernel {

class Instance;

// Maps the handles that plugins hold to instances, for every runtime in the process. A number is
// never used twice, so a thread that outlives its instance finds nothing.
class Handles {
 public:
  static Handles& all();

  plugbay_instance open(Instance& instance);
  // Returns once no thread is inside a host call with this handle.
  void close(plugbay_instance handle);

  // Keeps an instance alive during one host call. Null if it has closed.
  class Use {
   public:
    explicit Use(plugbay_instance handle);
    ~Use();
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;

    Instance* get() const { return instance_; }

   private:
    Instance* instance_ = nullptr;
    plugbay_instance counted_ = 0;
  };

 private:
  struct Entry {
    Instance* instance;
    unsigned users = 0;
  };

  std::mutex mutex_;
  std::condition_variable unused_;
  boost::unordered_flat_map<plugbay_instance, Entry> entries_;
  plugbay_instance last_ = 0;
};

}  // namespace plugbay::kernel
