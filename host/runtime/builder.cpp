#include "runtime/builder.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdio>

#include "runtime/system.hpp"

namespace plugbay {

kernel::LogSink standard_error_log(Level least) {
  return [least](Level level, std::string_view source, std::string_view text) {
    if (level < least) return;
    constexpr std::array labels{"debug: ", "", "warning: ", "error: "};
    const std::string line = fmt::format("{}: {}{}\n", source.empty() ? "plugbay" : source,
                                         labels.at(static_cast<std::size_t>(level)), text);
    std::fwrite(line.data(), 1, line.size(), stderr);
  };
}

Builder::Builder() : problems_(""), log_(standard_error_log()) {}

Builder::Builder(const std::filesystem::path& manifest_file)
    : problems_(manifest_file.string()),
      manifest_(manifest::read_manifest(manifest_file, problems_)),
      journal_(manifest_.journal),
      state_dir_(manifest::default_state_dir(manifest_file)),
      log_(standard_error_log()) {}

manifest::AgentEntry& Builder::add(const std::string& name, AgentOptions options) {
  manifest::AgentEntry& entry = manifest_.agents.emplace_back();
  static_cast<AgentOptions&>(entry) = std::move(options);
  entry.name = name;
  return entry;
}

Builder& Builder::agent(const std::string& name, std::shared_ptr<const plugbay_plugin> descriptor,
                        AgentOptions options) {
  add(name, std::move(options)).built_in = std::move(descriptor);
  return *this;
}

Builder& Builder::plugin(const std::string& name, const std::string& plugin, AgentOptions options) {
  if (plugin.empty()) problems_.add({}, "the plugin of \"" + name + "\" has no name");
  add(name, std::move(options)).plugin = plugin;
  return *this;
}

Builder& Builder::plugin_dir(std::filesystem::path folder) {
  manifest_.plugin_dirs.push_back(std::move(folder));
  return *this;
}

Builder& Builder::send(const std::string& to, const Payload& payload, const Options& options) {
  manifest_.sends.push_back({to, std::string(payload.bytes()), payload.content(),
                             std::string(options.type.empty() ? payload.name() : options.type),
                             std::string(options.metadata), options.priority, options.timeout});
  return *this;
}

Builder& Builder::threads(std::size_t count) {
  threads_ = count;
  return *this;
}

Builder& Builder::max_concurrent_tasks(std::size_t count) {
  manifest_.max_concurrent_tasks = count;
  return *this;
}

Builder& Builder::timeout(Duration limit) {
  manifest_.timeout = limit;
  return *this;
}

Builder& Builder::state_dir(std::filesystem::path folder) {
  state_dir_ = std::move(folder);
  return *this;
}

Builder& Builder::node(std::string name, const std::string& link) {
  node_ = std::move(name);
  const auto is_link = [&link](const manifest::AgentEntry& each) {
    return each.plugin.text == link || each.role.text == runtime::link_role;
  };
  const auto given = std::ranges::find_if(manifest_.agents, is_link);
  if (given == manifest_.agents.end()) return plugin(link, link, {.kind = Kind::service});
  if (!given->nodes.empty())
    problems_.add(given->name.where, "every node needs the link, so leave out its `node`");
  return *this;
}

Builder& Builder::new_job(bool is_new) {
  is_new_job_ = is_new;
  return *this;
}

Builder& Builder::fresh(bool is_fresh) {
  is_fresh_ = is_fresh;
  return *this;
}

Builder& Builder::journal(journal::Settings settings) {
  journal_ = settings;
  return *this;
}

Builder& Builder::helper(std::filesystem::path program) {
  helper_ = std::move(program);
  return *this;
}

Builder& Builder::log(kernel::LogSink sink) {
  log_ = std::move(sink);
  return *this;
}

Runtime Builder::build() const {
  runtime::Setup setup{manifest_, state_dir_, helper_, threads_, log_, is_fresh_, is_new_job_};
  setup.node = node_;
  setup.manifest.journal =
      journal_.value_or(state_dir_.empty() ? journal::in_memory : journal::Settings());
  manifest::Problems problems = problems_;
  try {
    return Runtime(std::make_unique<runtime::System>(std::move(setup), problems));
  } catch (const std::system_error& error) {
    problems.throw_if_any();
    throw Error(Status::journal_failed, error.what());
  }
}

}  // namespace plugbay
