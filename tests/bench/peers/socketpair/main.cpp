// The floor under process isolation: two processes, blocking calls, one write for each message.
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <thread>

#include "native/report.hpp"
#include "native/scenario.hpp"
#include "native/work.hpp"

namespace {

void require(bool is_done, const char* call) {
  if (!is_done) throw std::system_error(errno, std::generic_category(), call);
}

template <class Plain>
void put(int socket, const Plain& plain) {
  require(write(socket, &plain, sizeof plain) == sizeof plain, "write");
}

template <class Plain = bench::Value>
Plain take(int socket) {
  Plain plain{};
  require(read(socket, &plain, sizeof plain) == sizeof plain, "read");
  return plain;
}

void put_all(int socket, std::uint64_t count) {
  for (bench::Value value = 1; value <= count; ++value) put(socket, value);
}

bench::Tally take_all(int socket, std::uint64_t count) {
  bench::Tally tally;
  while (tally.received < count) tally.add(take(socket));
  return tally;
}

void child(int socket, const std::string& shape, std::uint64_t count) {
  put(socket, bench::Value{0});  // it is ready
  if (shape == "stream") return put(socket, take_all(socket, count));
  for (; count > 0; --count) put(socket, take(socket) + 1);
}

bench::Tally parent(int socket, const std::string& shape, std::uint64_t count) {
  if (shape == "stream") {
    put_all(socket, count);
    return take<bench::Tally>(socket);
  }
  if (shape == "relay") {
    const std::jthread writer(put_all, socket, count);
    return take_all(socket, count);
  }
  bench::Tally laps;
  for (bench::Value token = 0; laps.received < count; laps.add(token)) {
    put(socket, token + 1);
    token = take(socket);
  }
  return laps;
}

}  // namespace

int main(int argc, char** argv) {
  const auto [shape, scenario] = bench::read_arguments(argc, argv);
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0, "socketpair");
  const pid_t pid = fork();
  require(pid >= 0, "fork");
  close(ends[pid == 0 ? 0 : 1]);
  if (pid == 0) {
    child(ends[1], shape, scenario.count);
    return 0;
  }
  take(ends[0]);
  bench::Report report;
  report.add(parent(ends[0], shape, scenario.count));
  report.print();
  waitpid(pid, nullptr, 0);
}
