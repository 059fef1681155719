#include "cli/input_feeder.hpp"

#include <fmt/format.h>

#include "text/text.hpp"

namespace plugbay::cli {

InputFeeder::InputFeeder(Runtime& runtime, std::string to) : to_(std::move(to)) {
  // Made here, so that the runtime is held before this returns.
  std::unique_ptr<Sender> sender(new Sender(runtime.sender()));
  thread_ = std::thread([this, sender = std::move(sender)]() mutable {
    try {
      feed(*sender);
    } catch (const std::exception& error) {
      problem_ = error.what();
    }
    sender.reset();
  });
}

void InputFeeder::feed(Sender& sender) {
  std::uint64_t number = 0;
  std::uint64_t refused = 0;
  while (const std::optional<std::string> batch = input_.next_batch()) {
    for (std::string_view rest = *batch; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(line.size() + 1);
      ++number;
      try {
        sender.send(to_, line);
      } catch (const Error& error) {
        if (error.status() != Status::full) {
          throw Error(error.status(), fmt::format("the input from line {} on was not sent: {}",
                                                  number, error.what()));
        }
        problem_ = fmt::format("refused {} of the input: {}", text::counted(++refused, "line"),
                               error.what());
      }
    }
  }
}

std::string InputFeeder::finish() {
  input_.cancel();
  if (thread_.joinable()) thread_.join();
  return problem_;
}

}  // namespace plugbay::cli
