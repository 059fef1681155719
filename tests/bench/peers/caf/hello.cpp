// Shaped like the first example in CAF's manual: one actor asks another, and prints the answer.
#include <caf/all.hpp>
#include <cctype>
#include <string>

namespace {

caf::behavior upper() {
  return {[](std::string text) {
    for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
    return text;
  }};
}

void asker(caf::event_based_actor* self, const caf::actor& callee) {
  self->request(callee, caf::infinite, "hello mosesaic").then([self](const std::string& answer) {
    caf::aout(self) << answer << "\n";
  });
}

}  // namespace

int main() {
  caf::actor_system_config config;
  caf::actor_system system(config);
  system.spawn(asker, system.spawn(upper));
}
