#include "cli/command.hpp"
#include "cli/trace_tree.hpp"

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
    const StoredLog history(target.state_dir(), StoredLog::Which::history, run_);
    const TraceTree tree(history, find_trace(history, id_));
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
