#include <fmt/format.h>

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "testing/test_process.hpp"
#include "text/text.hpp"

namespace plugbay::cli {
namespace {

using Xml = boost::property_tree::ptree;

void add_case(Xml& suite, const testing::TestFile& file, const testing::Test& test,
              const testing::TestResult& result) {
  Xml& entry = suite.add_child("testcase", Xml());
  entry.put("<xmlattr>.name", text::printable(test.name));
  entry.put("<xmlattr>.classname", text::printable(file.path.string()));
  entry.put("<xmlattr>.time",
            fmt::format("{:.3f}", std::chrono::duration<double>(result.took).count()));
  if (result.failure.empty()) return;
  entry.add("failure", text::printable_lines(result.failure))
      .put("<xmlattr>.message",
           text::printable(result.failure.substr(0, result.failure.find('\n'))));
  entry.add("system-err", text::printable_lines(result.log));
}

class Test final : public Command {
 public:
  Help help() const override {
    return {
        "test",
        "Run tests written in YAML, in virtual time",
        {"plugbay test tests/*.yaml", "plugbay test smoke.yaml -f team.yaml --junit report.xml"}};
  }

  void declare(Syntax& syntax) override {
    syntax.arguments("FILE", paths_, "The test files");
    syntax.option("--junit", "FILE", junit_, "Also write the results as JUnit XML");
  }

  Exit run() override {
    std::vector<testing::TestFile> files;
    files.reserve(paths_.size());
    for (const std::string& path : paths_) files.push_back(testing::read_test_file(path));
    Xml report;
    Xml& suites = report.add_child("testsuites", Xml());
    for (const testing::TestFile& file : files)
      run_file(file, suites.add_child("testsuite", Xml()));
    print_line(fmt::format("{} passed, {} failed", passed_, failed_));
    if (!junit_.empty())
      boost::property_tree::write_xml(
          junit_, report, {}, boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
    return failed_ == 0 ? Exit::done : Exit::failed;
  }

 private:
  void run_file(const testing::TestFile& file, Xml& suite) {
    const std::size_t failed_before = failed_;
    const auto report = [&](const testing::Test& test, const testing::TestResult& result) {
      ++(result.failure.empty() ? passed_ : failed_);
      print_line(fmt::format("{}  {}", result.failure.empty() ? "ok  " : "FAIL",
                             text::printable(test.name)));
      if (!result.failure.empty()) {
        print_line(text::printable_lines(result.failure));
        std::istringstream log(result.log);
        for (std::string line; std::getline(log, line);) print_line("  | " + line);
      }
      flush_output();
      add_case(suite, file, test, result);
    };
    testing::run_in_child(
        file, file.manifest.empty() ? std::filesystem::path(target.manifest) : file.manifest,
        report);
    suite.put("<xmlattr>.name", text::printable(file.path.string()));
    suite.put("<xmlattr>.tests", file.tests.size());
    suite.put("<xmlattr>.failures", failed_ - failed_before);
  }

  std::vector<std::string> paths_;
  std::string junit_;
  std::size_t passed_ = 0;
  std::size_t failed_ = 0;
};

}  // namespace

CommandPtr test_command() {
  return std::make_unique<Test>();
}

}  // namespace plugbay::cli
