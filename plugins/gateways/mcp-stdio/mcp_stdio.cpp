#include <plugbay/plugin.hpp>

#include "common/lines.hpp"
#include "common/loop.hpp"
#include "gateways/common/mcp_server.hpp"

namespace gateway {
namespace {

using namespace std::chrono_literals;

// Past either, input waits.
constexpr std::size_t most_calls = 4096;
constexpr std::size_t most_unwritten = 1U << 20U;
constexpr auto patience_at_end_of_input = 10s;
constexpr auto patience_at_stop = 2s;

// One thread reads and begins calls. Another takes the replies, and does all the writing.
class Conversation {
 public:
  explicit Conversation(const plugbay::Handle& host)
      : door_(host, [this](const Message& message) {
          writer_.post([this, message] { take(message); });
        }) {
    door_.write_output({});  // which fails unless the streams are lent to it
    door_.on_change = [this] { follow_change(); };
    writer_.start();
    reader_ = std::thread([this] { read(); });
  }

  ~Conversation() {
    std::unique_lock lock(mutex_);
    is_stopping_ = true;
    changed_.notify_all();
    door_.end_input();
    changed_.wait_for(lock, patience_at_stop, [this] { return door_.unanswered() == 0; });
    server_.end_all_listening();
    lock.unlock();
    reader_.join();
    writer_.stop();
    write();
  }

 private:
  class Line final : public Outlet {
   public:
    explicit Line(Conversation& owner) : owner_(owner) {}

    void notify(const std::string& message) override { owner_.unwritten_.append(message) += '\n'; }
    void answer(const std::string& message, int) override { notify(message); }
    void pass(bool) override {}
    void when_drained(std::function<void()> action) override {
      owner_.writer_.post(std::move(action));
    }
    void when_gone(std::function<void()>) override {}
    void begin_session() override {
      if (!std::exchange(may_skip_metadata, true)) owner_.server_.listen(owner_.line_);
    }

   private:
    Conversation& owner_;
  };

  void follow_change() {
    server_.refresh();
    if (!std::exchange(has_started_, true) && server_.catalog().builds == "[]")
      door_.host.warn("there are no tools to offer; list some under `expose` in the manifest");
  }

  void take(const Message& message) {
    {
      const std::lock_guard lock(mutex_);
      door_.dispatch(message);
    }
    write();
  }

  void write() {
    std::unique_lock lock(mutex_);
    const std::string text = std::exchange(unwritten_, {});
    lock.unlock();
    changed_.notify_all();
    try {
      door_.write_output(text);
    } catch (const Error&) {
      door_.end_input();
    }
  }

  void read() {
    common::Lines lines(mcp::longest_message);
    const auto on_line = [this](std::string_view line) { server_.handle(line, line_); };
    const auto on_excess = [this] {
      line_->notify(
          mcp::error_text({}, mcp::code::bad_request, "a line is past the limit of 32 MiB"));
    };
    const auto may_read = [this] {
      return has_started_ && door_.unanswered() < most_calls && unwritten_.size() < most_unwritten;
    };
    try {
      for (bool has_ended = false; !has_ended;) {
        const std::string bytes = door_.read_input();
        has_ended = bytes.empty();
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return is_stopping_ || may_read(); });
        if (is_stopping_) return;
        lines.feed(has_ended ? "\n" : std::string_view(bytes), on_line, on_excess);
        if (!unwritten_.empty()) writer_.post([this] { write(); });
      }
    } catch (const std::exception& error) {
      door_.host.error(error.what());
    }
    stop_host();
  }

  void stop_host() try {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, patience_at_end_of_input,
                      [this] { return is_stopping_ || door_.unanswered() == 0; });
    if (!is_stopping_) door_.perform("stop-host", {}, [](const Message&) {});
  } catch (const Error& error) {
    door_.host.error(error.what());
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string unwritten_;
  bool has_started_ = false;
  bool is_stopping_ = false;
  common::Loop writer_;
  Door door_;
  McpServer server_{door_};
  const OutletPtr line_ = std::make_shared<Line>(*this);
  std::thread reader_;
};

}  // namespace

class McpStdio {
 public:
  static constexpr auto metadata = R"({
    "description": "What `plugbay mcp` adds to a manifest: the MCP server on standard input and output.",
    "role": "gateway", "effects": true, "single": true, "ports": {"inputs": [], "outputs": []}})";

  void on_start(plugbay::Context& ctx) {
    conversation_ = std::make_unique<Conversation>(ctx.handle());
  }
  void on_stop(plugbay::Context&) { conversation_.reset(); }
  void on_message(plugbay::Context&, const Message&) const { common::refuse("it takes no mail"); }

 private:
  std::unique_ptr<Conversation> conversation_;
};

}  // namespace gateway

PLUGBAY_AGENT(gateway::McpStdio, "mcp-stdio", "1.0.0")
