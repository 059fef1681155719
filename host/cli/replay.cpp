#include "replay/replay.hpp"

#include <fmt/format.h>

#include "cli/checked_manifest.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/stored_log.hpp"
#include "kernel/address.hpp"
#include "kernel/reporter.hpp"
#include "text/text.hpp"

namespace plugbay::cli {
namespace {

class Replay final : public Command {
 public:
  Help help() const override {
    return {"replay",
            "Feed an agent its recorded mail, and compare what it sends",
            {"plugbay replay", "plugbay replay planner --plugin build/planner.so"}};
  }

  void declare(Syntax& syntax) override {
    syntax.optional_argument("NAME", name_, "An agent or one replica (default: every agent)");
    syntax.option("--plugin", "FILE", plugin_, "Replay against this build, not the manifest's");
    syntax.count("--run", run_, SIZE_MAX, "An earlier run (default: the latest)");
  }

  Exit run() override {
    if (!plugin_.empty() && name_.empty())
      throw UsageError("--plugin needs the NAME of the agent that it is a build of");
    if (!plugin_.empty() && !std::filesystem::exists(plugin_))
      throw UsageError("--plugin: " + plugin_ + " does not exist");
    target.reach = Target::Reach::one_node;
    const StoredLog history(target.state_dir(), StoredLog::Which::history, run_);
    const CheckedManifest checked(
        target.manifest, [this](manifest::Manifest& manifest) { use_other_build(manifest); });
    kernel::Reporter reporter({});
    for (const std::string& secret : checked.plan.secrets) reporter.add_secret(secret);

    bool is_same = true;
    std::size_t replayed = 0;
    for (const runtime::PlannedAgent& agent : checked.plan.agents) {
      for (const std::string& instance : agent.instance_names()) {
        if (!is_wanted(*agent.spec, instance)) continue;
        const replay::Verdict verdict = replay::replay(
            {*history.source, history.files ? &*history.files : nullptr, history.options.live},
            {instance}, *agent.plugin->proxy(agent.spec->process.value_or(kernel::ProcessLimits())),
            *agent.spec);
        print_verdict(instance, verdict, reporter);
        flush_output();
        is_same = is_same && verdict.is_same();
        replayed += verdict.was_recorded ? 1 : 0;
      }
    }
    if (replayed > 0) return is_same ? Exit::done : Exit::failed;
    throw Error(Status::not_found,
                name_.empty() ? "the run has no agent that can be replayed"
                              : "the manifest and the run have no agent " + text::quoted(name_));
  }

 private:
  void use_other_build(manifest::Manifest& manifest) const {
    if (plugin_.empty()) return;
    auto entry = std::ranges::find_if(manifest.agents, [this](const auto& each) {
      return kernel::is_instance_of(name_, each.name.text);
    });
    if (entry == manifest.agents.end()) {
      entry = manifest.agents.emplace(entry);
      entry->name = name_;
    }
    entry->plugin.text = std::filesystem::absolute(plugin_).string();
  }

  bool is_wanted(const kernel::Spec& spec, const std::string& instance) const {
    if (!name_.empty() && name_ != instance && name_ != spec.name) return false;
    if (!name_.empty() && spec.build.has_effects)
      throw UsageError(text::quoted(name_) +
                       " has effects outside the host, which a replay would repeat");
    if (!name_.empty() || (spec.kind == kernel::Kind::agent && !spec.build.has_effects))
      return true;
    print_line(fmt::format("{}: left out, as {}", instance,
                           spec.build.has_effects ? "it has effects" : "it is a tool or service"));
    return false;
  }

  static void print_verdict(const std::string& instance, const replay::Verdict& verdict,
                            const kernel::Reporter& reporter) {
    if (!verdict.was_recorded) return print_line(instance + ": not in this run");
    for (const std::string& line : verdict.lines(instance))
      print_line(text::printable(reporter.masked(line)));
  }

  std::string name_;
  std::string plugin_;
  std::size_t run_ = 0;
};

}  // namespace

CommandPtr replay_command() {
  return std::make_unique<Replay>();
}

}  // namespace plugbay::cli
