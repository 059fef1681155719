// What has been said in each conversation.
#pragma once

#include <deque>
#include <list>
#include <map>

#include "common/agency/thinker.hpp"

namespace reasoning {

class Sessions {
 public:
  struct Limits {
    std::size_t messages;
    std::size_t bytes;
  };

  void append_history(const std::string& session, agency::Turns& to) const;
  // Adds one question with all that followed it. Such an exchange is kept or dropped whole, so a
  // tool call never loses its result. Returns whether another session was dropped to make room.
  bool add(const std::string& name, std::span<const plugbay::model::Turn> exchange, Limits limits);
  static bool fits(std::span<const plugbay::model::Turn> exchange, Limits limits);

  std::size_t size() const { return by_name_.size(); }
  std::string save() const;
  void restore(std::string_view state);

 private:
  struct Exchange {
    std::size_t messages;
    std::string json;
  };
  struct Session {
    std::string name;
    std::deque<Exchange> exchanges = {};
    Limits used = {0, 0};
  };

  Session& touch(const std::string& name);
  void push(Session& session, Exchange exchange);

  std::list<Session> sessions_;  // the longest unused first
  std::map<std::string_view, std::list<Session>::iterator> by_name_;
  std::size_t bytes_ = 0;
};

}  // namespace reasoning
