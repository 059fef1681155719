#include "cli/command.hpp"
#include "cli/trace_tree.hpp"
#include "control/client.hpp"

namespace plugbay::cli {
namespace {

class Trace final : public Command {
 public:
  Help help() const override {
    return {"trace",
            "Show what caused what in one trace, with timings",
            {"plugbay trace 3f2a91c0", "plugbay trace 3f2a91c0 --mermaid",
             "plugbay trace 3f2a91c0 --as-test > regression.yaml"}};
  }

  void declare(Syntax& syntax) override {
    syntax.argument("ID", id_, "The id of a trace or of any message in it, or its start");
    syntax.flag("--mermaid", mermaid_, "Print a Mermaid sequence diagram");
    syntax.flag("--as-test", as_test_,
                "Print a test for `plugbay test` that expects the same messages");
    syntax.count("--run", run_, SIZE_MAX, "An earlier run (default: the latest)");
  }

  Exit run() override {
    if (mermaid_ && as_test_) throw UsageError("choose --mermaid or --as-test");
    if (as_test_ || run_ != 0 || !control::host_is_running(target.state_dir()))
      target.reach = Target::Reach::one_node;
    const StoredLog history(target.state_dir(), StoredLog::Which::history, run_);
    const bool asks_nodes = history.is_of_running_node && !as_test_;
    const Id trace = find_trace(history, id_);
    const TraceTree tree =
        asks_nodes ? TraceTree(parse_json(
                         control::Client(target.state_dir()).call("trace", {}, trace.text()).body,
                         2 * max_json_depth))
                   : TraceTree(history, trace);
    if (tree.steps.empty()) throw Error(Status::not_found, "that trace has just been trimmed");
    (mermaid_ ? print_sequence_diagram : as_test_ ? print_as_test : print_tree)(tree);
    return Exit::done;
  }

 private:
  std::string id_;
  std::size_t run_ = 0;
  bool mermaid_ = false;
  bool as_test_ = false;
};

}  // namespace

CommandPtr trace_command() {
  return std::make_unique<Trace>();
}

}  // namespace plugbay::cli
