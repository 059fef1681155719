#include <iconv.h>

#include "common/http/client.hpp"
#include "common/text.hpp"
#include "common/tools.hpp"

namespace {

using plugbay::Error;
using plugbay::Status;

constexpr int most_redirects = 10;

struct Settings {
  std::vector<std::string> hosts;
  plugbay::Size max_size{2U << 20U};
  std::string ca_file;

  static void describe(plugbay::Fields<Settings>& fields) {
    fields
        .required("hosts", &Settings::hosts, "Such as example.com, *.example.com or localhost:8080")
        .set("minItems", 1);
    fields.optional("max_size", &Settings::max_size, "Of a page; 2MiB by default");
    fields.optional("ca_file", &Settings::ca_file, "Certificates to trust").path();
  }

  void check(plugbay::Mistakes& mistakes) const {
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      const std::string_view name =
          std::string_view(hosts[i]).substr(hosts[i].starts_with("*.") ? 2 : 0);
      if (name.empty() || name.find_first_of("/*@ ") != std::string_view::npos)
        mistakes.add({"hosts", std::to_string(i)},
                     "write a host, as in example.com or *.example.com:8080");
    }
  }

  void require_allowed(const http::Url& url) const {
    const std::string with_port = url.host + ":" + url.port;
    for (const std::string& typed : hosts) {
      const std::string host = common::lower(typed);
      for (const std::string& asked : {url.host, with_port}) {
        if (host.starts_with("*.") ? asked.ends_with(host.substr(1)) : asked == host) return;
      }
    }
    common::refuse(common::quoted(with_port) +
                   " is not among the allowed hosts: " + common::joined(hosts, ", "));
  }
};

struct Fetch {
  static constexpr auto name = "fetch";
  static constexpr auto description = "Gets the text at a URL, from one of the allowed hosts.";
  static constexpr bool read_only = true;

  std::string url;

  static void describe(plugbay::Fields<Fetch>& fields) {
    fields.required("url", &Fetch::url).set("maxLength", 8000);
  }
};

// From the character set that the server names, or else UTF-8.
std::string decoded(std::string bytes, const std::string& content_type) {
  const std::string type = common::lower(content_type);
  const std::size_t label = type.find("charset=");
  const std::string rest = label == std::string::npos ? "utf-8" : type.substr(label + 8);
  const std::string charset(
      common::trimmed(std::string_view(rest).substr(0, rest.find(';')), " \"'"));
  iconv_t converter = iconv_open("UTF-8", charset.c_str());
  std::string text(4 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t left = bytes.size();
  std::size_t room = text.size();
  const bool is_known = reinterpret_cast<std::intptr_t>(converter) != -1;
  if (is_known) {
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
  }
  text.resize(text.size() - room);
  if (left > 0 || text.find('\0') != std::string::npos)
    throw Error(Status::invalid, "the page is not text in " + common::quoted(charset));
  return std::string(common::without_bom(text));
}

class Page final : public http::Exchange {
 public:
  Page(plugbay::Context& ctx, const plugbay::Message& call, const Settings& settings,
       const http::Url& url)
      : host_(ctx.handle()), task_(ctx.defer(call)), settings_(settings) {
    request = {
        .url = url.whole, .ca_file = settings.ca_file, .longest_silence = std::chrono::seconds(30)};
  }

  void on_data(const http::Head&, std::string_view bytes) override {
    if (body_.append(bytes).size() > settings_.max_size.bytes)
      throw Error(Status::too_large, "the page is past max_size, " +
                                         std::to_string(settings_.max_size.bytes) + " bytes");
  }

  std::optional<plugbay::Duration> on_end(
      const http::Head& head, const std::optional<http::Breakdown>& breakdown) override {
    if (breakdown) throw Error(Status::failed, breakdown->reason);
    if (head.status / 100 == 3 && !head.field("location").empty()) {
      if (++redirects_ > most_redirects)
        throw Error(Status::too_deep, "it redirects more than 10 times");
      const http::Url next(head.field("location"), request.url);
      settings_.require_allowed(next);
      request.url = next.whole;
      body_.clear();
      return plugbay::Duration::zero();
    }
    if (head.status / 100 != 2)
      throw Error(Status::failed, "the server answered " + std::to_string(head.status) + ": " +
                                      common::quoted(body_));
    host_.reply_or_emit(task_.message(), "out",
                        decoded(std::move(body_), head.field("content-type")));
    task_.done();
    return std::nullopt;
  }

  void on_failure(Status status, std::string_view reason) override { task_.fail(reason, status); }

 private:
  plugbay::Handle host_;
  plugbay::Deferred task_;
  const Settings& settings_;
  std::string body_;
  int redirects_ = 0;
};

class Fetcher {
 public:
  static std::string metadata() {
    return common::with_tools<Fetch>(R"({
      "description": "Gets pages from the hosts that its config allows.", "role": "tool",
      "effects": true, "repeatable": true, "max_concurrent_tasks": 64, "ports": {"outputs": ["out"]}})");
  }

  plugbay::Config<Settings> config;

  void on_start(plugbay::Context&) { client_.emplace(); }
  void on_interrupt(plugbay::Context&, plugbay::Id task) { client_->cancel(task); }

  void on_message(plugbay::Context& ctx, const plugbay::Message& call) {
    const http::Url url(std::string(common::trimmed(common::arguments_in<Fetch>(call).url)));
    config.require_allowed(url);
    client_->start(call.id(), std::make_unique<Page>(ctx, call, config, url));
  }

 private:
  std::optional<http::Client> client_;
};

}  // namespace

PLUGBAY_AGENT(Fetcher, "fetch", "1.0.0")
