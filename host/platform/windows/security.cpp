#include "platform/windows/security.hpp"

#include <aclapi.h>
#include <fmt/format.h>
#include <ntsecapi.h>
#include <sddl.h>

#include <array>

namespace plugbay::platform {
namespace {

std::wstring sid_text(PSID sid) {
  wchar_t* text = nullptr;
  if (::ConvertSidToStringSidW(sid, &text) == 0) return {};
  std::wstring copy = text;
  ::LocalFree(text);
  return copy;
}

// Empty if it cannot be told. The answers for TokenUser and TokenOwner both begin with the SID.
std::wstring sid_of(HANDLE process, TOKEN_INFORMATION_CLASS which) {
  HANDLE opened = nullptr;
  if (::OpenProcessToken(process, TOKEN_QUERY, &opened) == 0) return {};
  const Descriptor token(opened);
  std::array<PSID, 32> answer{};
  DWORD size = 0;
  const BOOL told = ::GetTokenInformation(token.get(), which, static_cast<void*>(answer.data()),
                                          sizeof answer, &size);
  return told != 0 ? sid_text(answer[0]) : std::wstring();
}

const std::wstring& own_user() {
  static const std::wstring user = sid_of(::GetCurrentProcess(), TokenUser);
  if (user.empty()) fail("identify", "this process's user");
  return user;
}

}  // namespace

SECURITY_ATTRIBUTES* owner_only() {
  static SECURITY_ATTRIBUTES attributes = [] {
    const std::wstring rules = L"O:" + own_user() + L"D:P(A;OICI;FA;;;" + own_user() + L")";
    PSECURITY_DESCRIPTOR descriptor = nullptr;
    if (::ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.c_str(), SDDL_REVISION_1,
                                                               &descriptor, nullptr) == 0)
      fail("describe", "private access");
    return SECURITY_ATTRIBUTES{sizeof(SECURITY_ATTRIBUTES), descriptor, FALSE};
  }();
  return &attributes;
}

void restrict_to_owner(const std::filesystem::path& folder) {
  if (::SetFileSecurityW(long_path(folder).c_str(),
                         DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION,
                         owner_only()->lpSecurityDescriptor) == 0)
    fail("restrict access to", folder);
}

bool is_own_folder(const std::filesystem::path& folder) {
  PSID sid = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  const DWORD error =
      ::GetNamedSecurityInfoW(long_path(folder).c_str(), SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION,
                              &sid, nullptr, nullptr, nullptr, &descriptor);
  if (error != ERROR_SUCCESS) fail("use", folder, error);
  const std::wstring owner = sid_text(sid);
  ::LocalFree(descriptor);
  // What an elevated process makes belongs to the administrators.
  return !owner.empty() &&
         (owner == own_user() || owner == sid_of(::GetCurrentProcess(), TokenOwner));
}

bool is_own_process(DWORD id) {
  const Descriptor process(::OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id));
  return process && sid_of(process.get(), TokenUser) == own_user();
}

std::string unguessable_name() {
  std::array<std::uint64_t, 2> bits{};
  if (::RtlGenRandom(bits.data(), sizeof bits) == 0) fail("draw", "a random name");
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

}  // namespace plugbay::platform
