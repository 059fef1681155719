// Mends three faults of MinGW's runtime. PlugbayWindows.cmake links it into each plugin.
#include <libloaderapi.h>
#include <pthread.h>
#include <stringapiset.h>

#include <cstdlib>
#include <locale>

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler and the linker choose these names.

// It frees a thread's thread_local objects before it destroys them. A key that is made before the
// runtime's own has its turn first.
namespace {

struct Destructor {
  void (*destroy)(void*);
  void* object;
  Destructor* next;
};

pthread_key_t destructors;

void destroy_thread_locals(void* first) {
  for (auto* each = static_cast<Destructor*>(first); each != nullptr;) {
    const Destructor due = *each;
    delete each;
    due.destroy(due.object);
    each = due.next;
  }
}

[[gnu::constructor(101)]] void make_key() {
  pthread_key_create(&destructors, destroy_thread_locals);
}

}  // namespace

extern "C" int __cxa_thread_atexit(void (*destroy)(void*), void* object, void*) noexcept {
  // As on Linux, the library then stays loaded, since the thread may outlast the plugin.
  HMODULE library = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<const wchar_t*>(&destructors), &library);
  auto* const earlier = static_cast<Destructor*>(pthread_getspecific(destructors));
  auto* const latest = new (std::nothrow) Destructor{destroy, object, earlier};
  return latest != nullptr ? pthread_setspecific(destructors, latest) : -1;
}

// It never gives back its slot of thread-local storage. A process has 1,088, so about as many
// reloads would end the host. This notes the slots that the library takes, and frees those left.
extern "C" HINSTANCE__ __ImageBase;
extern "C" DWORD (*__real___imp_TlsAlloc)();
extern "C" BOOL (*__real___imp_TlsFree)(DWORD);

namespace {

constexpr DWORD slots = 1088;
bool is_taken[slots];

DWORD take_slot() {
  const DWORD slot = __real___imp_TlsAlloc();
  if (slot < slots) is_taken[slot] = true;
  return slot;
}

BOOL free_slot(DWORD slot) {
  if (slot < slots) is_taken[slot] = false;
  return __real___imp_TlsFree(slot);
}

// The first to be registered is the last to run. A program's other threads may still need theirs.
[[gnu::constructor(101)]] void free_slots_on_unloading() {
  if (GetModuleHandleW(nullptr) == &__ImageBase) return;
  std::atexit([] {
    for (DWORD slot = 0; slot < slots; ++slot) {
      if (is_taken[slot]) free_slot(slot);
    }
  });
}

}  // namespace

auto* __wrap___imp_TlsAlloc = take_slot;
auto* __wrap___imp_TlsFree = free_slot;

// It widens text byte by byte, though std::filesystem::path narrows it to UTF-8, so a path with a
// letter outside ASCII does not survive a round trip. This takes the place of codecvt's do_in.
std::codecvt_base::result widen(
    const void*, std::mbstate_t&, const char* from, const char* from_end, const char*& from_next,
    wchar_t* to, wchar_t* to_end,
    wchar_t*& to_next) asm("__wrap__ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_");

std::codecvt_base::result widen(const void*, std::mbstate_t&, const char* from,
                                const char* from_end, const char*& from_next, wchar_t* to,
                                wchar_t* to_end, wchar_t*& to_next) {
  const int made = to == to_end
                       ? 0
                       : MultiByteToWideChar(CP_UTF8, 0, from, static_cast<int>(from_end - from),
                                             to, static_cast<int>(to_end - to));
  from_next = made > 0 ? from_end : from;
  to_next = to + made;
  return from_next == from_end ? std::codecvt_base::ok : std::codecvt_base::partial;
}

// NOLINTEND(bugprone-reserved-identifier)
