// Agents made of lambdas, and ways to wait for them.
#pragma once

#include <doctest/doctest.h>

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "platform/files.hpp"
#include "runtime/builder.hpp"

namespace plugbay::test {

using namespace std::chrono_literals;
using Strings = std::vector<std::string>;

// Only a failing test waits this long.
constexpr std::chrono::seconds patience{120};

struct Scripted {
  std::function<void(Context&, const Message&)> message = [](Context&, const Message&) {};
  std::function<void(Context&, const Message&)> reply = [](Context&, const Message&) {};
  std::function<void(Context&)> start = [](Context&) {};
  std::function<void(Context&)> stop = [](Context&) {};

  void on_message(Context& ctx, const Message& msg) const { message(ctx, msg); }
  void on_reply(Context& ctx, const Message& msg) const { reply(ctx, msg); }
  void on_start(Context& ctx) const { start(ctx); }
  void on_stop(Context& ctx) const { stop(ctx); }
};

inline auto scripted(Scripted script) {
  return [script = std::move(script)] { return script; };
}

inline auto handler(std::function<void(Context&, const Message&)> body) {
  return scripted({.message = std::move(body)});
}

inline auto coroutine(std::function<Task<>(Context&)> body) {
  struct Runner {
    std::function<Task<>(Context&)> body;
    Task<> run(Context& ctx) const { return body(ctx); }
  };
  return [body = std::move(body)] { return Runner{body}; };
}

// A thread-safe list of what has happened.
class Notes {
 public:
  void add(std::string_view note) {
    const std::lock_guard lock(mutex_);
    notes_.emplace_back(note);
  }
  Strings all() const {
    const std::lock_guard lock(mutex_);
    return notes_;
  }
  std::size_t size() const {
    const std::lock_guard lock(mutex_);
    return notes_.size();
  }
  auto collector() {
    return handler([this](Context&, const Message& msg) { add(msg.text()); });
  }

 private:
  mutable std::mutex mutex_;
  Strings notes_;
};

// Holds a handler until the test lets it go.
class Gate {
 public:
  void pass() {
    std::unique_lock lock(mutex_);
    ++arrived_;
    changed_.notify_all();
    changed_.wait_for(lock, patience, [this] { return open_; });
  }
  bool reached(int count = 1) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, patience, [&] { return arrived_ >= count; });
  }
  void open() {
    const std::lock_guard lock(mutex_);
    open_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int arrived_ = 0;
  bool open_ = false;
};

inline bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(1ms);
  }
  return true;
}

inline Builder quiet() {
  return Builder().threads(2).log([](Level, std::string_view, std::string_view) {});
}

inline Runtime started(const Builder& builder) {
  Runtime runtime = builder.build();
  runtime.start();
  return runtime;
}

inline AgentStatus status_of(const Runtime& runtime, std::string_view name) {
  return runtime.status(name).front();
}

// What the body throws; its status is ok if it throws nothing.
inline Error failure_of(const std::function<void()>& body) {
  try {
    body();
    return {Status::ok, ""};
  } catch (const Error& error) {
    return error;
  }
}

inline bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

struct TemporaryFolder {
  std::filesystem::path path = platform::make_temporary_directory();

  ~TemporaryFolder() { std::filesystem::remove_all(path); }
};

}  // namespace plugbay::test
