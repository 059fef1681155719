#include "testing/test_process.hpp"

#include <fmt/format.h>

#include <thread>

#include "control/frame.hpp"
#include "kernel/last_words.hpp"
#include "platform/child_process.hpp"
#include "platform/crash.hpp"
#include "platform/process.hpp"
#include "runtime/state_folder.hpp"

namespace plugbay::testing {
namespace {

TestResult result_in(const control::Frame& frame) {
  if (frame.flag("mistakes")) throw manifest::Mistakes(frame.body);
  if (frame.flag("error")) throw Error(Status::failed, frame.body);
  const auto size = static_cast<std::size_t>(frame.number("failure_size"));
  return {frame.body.substr(0, size), frame.body.substr(size), Duration(frame.number("took"))};
}

}  // namespace

void run_in_child(const TestFile& file, const std::filesystem::path& manifest,
                  const std::function<void(const Test&, const TestResult&)>& report) {
  for (std::size_t next = 0; next < file.tests.size();) {
    auto [own_end, its_end] = platform::LocalStream::pair();
    platform::ChildProcess child({platform::own_program().string(), std::string(tests_argument),
                                  file.path.string(), manifest.string(), std::to_string(next)},
                                 {.inherited = {&its_end.descriptor()}, .output_to_errors = true});
    its_end = platform::LocalStream(platform::Descriptor());
    while (const std::optional<control::Frame> frame = control::read_frame(own_end))
      report(file.tests.at(next++), result_in(*frame));
    const platform::Ending ending = child.kill();
    if (next == file.tests.size()) return;
    const Test& test = file.tests[next++];
    report(test,
           {.failure = fmt::format("{}:{}:{}: a plugin crashed: the process {}", file.path.string(),
                                   test.where.line, test.where.column, ending.text())});
  }
}

void run_tests_from(std::span<char*> arguments) {
  platform::LocalStream parent(platform::inherited_descriptor(0));
  std::thread([&parent] {
    parent.wait_for_hang_up(std::nullopt);
    platform::kill_own_group();
  }).detach();
  platform::report_crashes(kernel::describe_current_call, runtime::copies_folder);
  try {
    const TestFile file = read_test_file(arguments[0]);
    for (std::size_t i = std::stoul(arguments[2]); i < file.tests.size(); ++i) {
      const TestResult result =
          run_test(file, file.tests[i], arguments[1], platform::own_program());
      std::fflush(stdout);
      control::write_frame(parent,
                           {{"failure_size", result.failure.size()}, {"took", result.took.count()}},
                           result.failure + result.log);
    }
  } catch (const manifest::Mistakes& mistakes) {
    control::write_frame(parent, {{"mistakes", true}}, mistakes.what());
  } catch (const std::exception& error) {
    control::write_frame(parent, {{"error", true}}, error.what());
  }
  platform::exit_now(0);
}

}  // namespace plugbay::testing
