#include "gateways/http/metrics.hpp"

#include <plugbay/lookup.hpp>

namespace gateway {
namespace {

using plugbay::Json;
using plugbay::json_at;

struct Figure {
  const char* name;
  const char* key;
  const char* help;
  double units = 1;
};

constexpr auto figures = std::to_array<Figure>({
    {"accepted_total", "accepted", "Messages and timer ticks that it has been sent."},
    {"handled_total", "handled", "Of those, the ones that it has handled."},
    {"dead_letters_total", "dead_letters", "Of those, the ones that it could not handle."},
    {"refused_total", "refused", "Sends that its full mailbox rejected."},
    {"late_replies_total", "late_replies", "Its replies that came after their request had ended."},
    {"restarts_total", "restarts", "New instances after a failure."},
    {"reloads_total", "reloads", "New instances by reload, rollback or apply."},
    {"wait_seconds_total", "waited_ns", "The time that its tasks waited for their turn.", 1e9},
    {"work_seconds_total", "worked_ns", "The time that its tasks were in flight.", 1e9},
    {"queued", "queued", "Messages that it has yet to finish."},
    {"active", "active", "Of those, the ones in flight."},
    {"open_requests", "open_requests", "Requests to it and from its tasks."},
    {"healthy", "healthy", "1 if it is healthy."},
});

std::string label(std::string_view name, std::string_view value) {
  std::string text = std::string(name) + "=\"";
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

class Page {
 public:
  void begin(const std::string& name, std::string_view help, std::string_view type = "gauge") {
    name_ = "plugbay_" + name;
    text.append("# HELP " + name_ + " ").append(help).append("\n# TYPE " + name_ + " ");
    text.append(name.ends_with("_total") ? "counter" : type).append("\n");
  }
  void add(const std::string& labels, auto value, std::string_view suffix = {}) {
    text.append(name_).append(suffix).append(labels.empty() ? " " : "{" + labels + "} ");
    text.append(plugbay::to_text(static_cast<double>(value))).append("\n");
  }

  std::string text;

 private:
  std::string name_;
};

double number_of(const Json& value) {
  return value.is_bool() ? static_cast<double>(value.get_bool()) : value.to_number<double>();
}

void add_agents(Page& page, std::span<const Json> agents) {
  const auto name_of = [](const Json& agent) {
    return label("agent", plugbay::text_at(agent, "name"));
  };
  page.begin("agent_info", "Always 1; the labels tell its build and state.");
  for (const Json& agent : agents) {
    std::string labels = name_of(agent);
    for (const char* key : {"plugin", "version", "build", "state"})
      labels += "," + label(key, plugbay::text_at(agent, key));
    page.add(labels, 1);
  }
  for (const Figure& figure : figures) {
    page.begin(std::string("agent_") + figure.name, figure.help);
    for (const Json& agent : agents)
      page.add(name_of(agent), number_of(json_at(agent, figure.key)) / figure.units);
  }
  page.begin("agent_stat", "The numbers among its plugin's own figures.");
  for (const Json& agent : agents) {
    const Json& stats = json_at(agent, "stats");
    if (!stats.is_object()) continue;
    for (const auto& [key, value] : stats.get_object()) {
      if (value.is_number()) page.add(name_of(agent) + "," + label("name", key), number_of(value));
    }
  }
}

}  // namespace

void Metrics::count(std::string_view name, int status, std::chrono::nanoseconds taken) {
  Route& route = routes_[name];
  const double seconds = std::chrono::duration<double>(taken).count();
  ++route.by_status[status];
  ++route.count;
  route.seconds += seconds;
  for (std::size_t i = 0; i < bounds.size(); ++i) route.within[i] += seconds <= bounds[i] ? 1 : 0;
}

std::string Metrics::page(const Json& agents, std::size_t connections) const {
  Page page;
  add_agents(page, plugbay::items_of(agents));
  page.begin("http_connections", "Connections that are open.");
  page.add({}, connections);
  page.begin("http_requests_total", "Requests that have ended.");
  for (const auto& [name, route] : routes_) {
    for (const auto& [status, count] : route.by_status)
      page.add(label("route", name) + "," + label("code", std::to_string(status)), count);
  }
  page.begin("http_request_duration_seconds", "From a request's head to its end.", "histogram");
  for (const auto& [name, route] : routes_) {
    const std::string labels = label("route", name);
    for (std::size_t i = 0; i < bounds.size(); ++i)
      page.add(labels + "," + label("le", plugbay::to_text(bounds[i])), route.within[i], "_bucket");
    page.add(labels + "," + label("le", "+Inf"), route.count, "_bucket");
    page.add(labels, route.seconds, "_sum");
    page.add(labels, route.count, "_count");
  }
  return std::move(page.text);
}

}  // namespace gateway
