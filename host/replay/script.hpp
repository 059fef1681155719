// A host table that answers a plugin from recorded calls, and notes what it sends.
#pragma once

#include "replay/recording.hpp"

namespace plugbay::replay {

struct Script {
  std::deque<RecordedCall> calls = {};
  std::vector<Output> sent = {};
  // Set during a delivery, until its task finishes. Other calls go to `outside`.
  Id task = {};
  bool is_in_delivery = false;
  std::deque<RecordedCall> outside_calls = {};
  std::vector<Output> sent_outside = {};
  std::deque<Id> wakes = {};  // that run() waits for outside any task
  bool wants_task = false;
  bool failed = false;
  bool has_exited = false;

  // The script that this thread's calls follow. A plugin's own threads have none, and are ignored.
  static Script*& current();
};

const plugbay_host& scripted_host();

}  // namespace plugbay::replay
