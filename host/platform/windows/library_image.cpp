#include "platform/library_image.hpp"

#include <fmt/format.h>

#include <set>

#include "platform/files.hpp"
#include "platform/image_bytes.hpp"
#include "platform/windows/system.hpp"
#include "text/text.hpp"

namespace plugbay::platform {

const std::string_view library_suffix = ".dll";

namespace {

struct Import {
  std::string library;
  std::vector<std::string> names = {};
};

class PortableExecutable : public ImageBytes {
 public:
  explicit PortableExecutable(std::string_view bytes)
      : ImageBytes(bytes),
        start_(static_cast<DWORD>(at<IMAGE_DOS_HEADER>(0).e_lfanew)),
        headers_(at<IMAGE_NT_HEADERS>(start_)) {}

  const IMAGE_NT_HEADERS& headers() const { return headers_; }

  std::vector<IMAGE_SECTION_HEADER> sections() const {
    const IMAGE_FILE_HEADER& file = headers_.FileHeader;
    return table<IMAGE_SECTION_HEADER>(
        start_ + offsetof(IMAGE_NT_HEADERS, OptionalHeader) + file.SizeOfOptionalHeader,
        file.NumberOfSections * sizeof(IMAGE_SECTION_HEADER));
  }

  void require_whole() const {
    for (const IMAGE_SECTION_HEADER& section : sections())
      require(section.PointerToRawData, section.SizeOfRawData);
    const IMAGE_FILE_HEADER& file = headers_.FileHeader;
    if (file.PointerToSymbolTable == 0) return;
    // The symbols' names come last, and begin with their size.
    const std::uint64_t names =
        file.PointerToSymbolTable + std::uint64_t{file.NumberOfSymbols} * IMAGE_SIZEOF_SYMBOL;
    const auto size = at<DWORD>(names);
    if (size == 0 && file.NumberOfSymbols > 0) refuse_image("ends in zeros: it is half written");
    require(names, size);
  }

  std::vector<std::string_view> exports() const {
    std::vector<std::string_view> names;
    const DWORD address = directory(IMAGE_DIRECTORY_ENTRY_EXPORT);
    if (address == 0) return names;
    const auto list = at<IMAGE_EXPORT_DIRECTORY>(offset_of(address));
    if (list.NumberOfNames == 0) return names;
    for (const DWORD name :
         table<DWORD>(offset_of(list.AddressOfNames), list.NumberOfNames * sizeof(DWORD)))
      names.push_back(text_at(offset_of(name)));
    return names;
  }

  std::vector<Import> imports() const {
    std::vector<Import> all;
    const DWORD address = directory(IMAGE_DIRECTORY_ENTRY_IMPORT);
    if (address == 0) return all;
    for (std::uint64_t next = offset_of(address);; next += sizeof(IMAGE_IMPORT_DESCRIPTOR)) {
      const auto entry = at<IMAGE_IMPORT_DESCRIPTOR>(next);
      if (entry.Name == 0) return all;
      all.push_back(
          {std::string(text_at(offset_of(entry.Name))),
           names_in(entry.OriginalFirstThunk != 0 ? entry.OriginalFirstThunk : entry.FirstThunk)});
    }
  }

 private:
  DWORD directory(DWORD which) const {
    const IMAGE_OPTIONAL_HEADER& header = headers_.OptionalHeader;
    return which < header.NumberOfRvaAndSizes ? header.DataDirectory[which].VirtualAddress : 0;
  }

  // From an address in the loaded library.
  std::uint64_t offset_of(std::uint64_t address) const {
    for (const IMAGE_SECTION_HEADER& section : sections()) {
      if (address >= section.VirtualAddress &&
          address - section.VirtualAddress < section.SizeOfRawData)
        return section.PointerToRawData + (address - section.VirtualAddress);
    }
    refuse_image("has a table that leads nowhere: it is damaged, or half written");
  }

  std::vector<std::string> names_in(DWORD address) const {
    std::vector<std::string> names;
    for (std::uint64_t next = offset_of(address);; next += sizeof(ULONG_PTR)) {
      const auto entry = at<ULONG_PTR>(next);
      if (entry == 0) return names;
      if (!IMAGE_SNAP_BY_ORDINAL(entry))
        names.emplace_back(text_at(offset_of(entry) + offsetof(IMAGE_IMPORT_BY_NAME, Name)));
    }
  }

  std::uint64_t start_;
  IMAGE_NT_HEADERS headers_;
};

WORD own_machine() {
  const auto* const image = reinterpret_cast<const char*>(::GetModuleHandleW(nullptr));
  const LONG start = reinterpret_cast<const IMAGE_DOS_HEADER*>(image)->e_lfanew;
  return reinterpret_cast<const IMAGE_NT_HEADERS*>(image + start)->FileHeader.Machine;
}

// Each comes after those that it needs itself.
void add_neighbours(std::string_view bytes, const Path& folder, std::set<std::string>& seen,
                    std::vector<Path>& found) {
  for (const Import& needed : PortableExecutable(bytes).imports()) {
    if (!seen.insert(text::lower(needed.library)).second) continue;
    const Path file = folder / text::with_valid_utf8(needed.library);
    if (const std::optional<std::string> content = read_file(file)) {
      add_neighbours(*content, folder, seen, found);
      found.push_back(file);
    }
  }
}

// The system says that something is missing, but not what.
std::optional<std::string> missing_import(const Path& file) {
  const std::string bytes = read_file(file).value_or("");
  for (const Import& needed : PortableExecutable(bytes).imports()) {
    const std::unique_ptr<HINSTANCE__, decltype(&::FreeLibrary)> library(
        ::LoadLibraryW(wide(needed.library).c_str()), ::FreeLibrary);
    if (!library) return "it needs " + needed.library + ", which is not beside it or on the PATH";
    for (const std::string& name : needed.names) {
      if (::GetProcAddress(library.get(), name.c_str()) == nullptr)
        return fmt::format("undefined symbol: {}, of {}", name, needed.library);
    }
  }
  return std::nullopt;
}

}  // namespace

LibraryImage::LibraryImage(std::string bytes) : bytes_(std::move(bytes)) {
  if (bytes_.empty()) refuse_image("is empty");
  if (bytes_.starts_with("\177ELF")) refuse_image("is a Linux library, not a Windows one");
  if (!std::string_view("MZ").starts_with(bytes_.substr(0, 2)))
    refuse_image("is not a shared library");
  const PortableExecutable image(bytes_);
  const IMAGE_NT_HEADERS& headers = image.headers();
  if (headers.Signature != IMAGE_NT_SIGNATURE) refuse_image("is not a shared library");
  if (headers.FileHeader.Machine != own_machine())
    refuse_image("was built for another kind of processor");
  if ((headers.FileHeader.Characteristics & IMAGE_FILE_DLL) == 0)
    refuse_image("is not a shared library; link it with -shared");
  image.require_whole();
}

bool LibraryImage::exports(std::string_view symbol) const {
  const std::vector<std::string_view> names = PortableExecutable(bytes_).exports();
  return std::ranges::find(names, symbol) != names.end();
}

bool LibraryImage::may_start_threads() const {
  for (const Import& needed : PortableExecutable(bytes_).imports()) {
    if (std::ranges::any_of(needed.names, [](std::string_view name) {
          return name == "CreateThread" || name.starts_with("_beginthread") || starts_threads(name);
        }))
      return true;
  }
  return false;
}

// A DLL's statics are its own already.
void LibraryImage::privatize_symbols() {}

std::vector<Path> LibraryImage::neighbours(const Path& folder) const {
  std::set<std::string> seen;
  std::vector<Path> found;
  add_neighbours(bytes_, folder, seen, found);
  return found;
}

std::string why_not_loaded(const Path& file) {
  const DWORD error = ::GetLastError();
  if (error == ERROR_MOD_NOT_FOUND || error == ERROR_PROC_NOT_FOUND)
    return missing_import(file).value_or(error_text(error));
  // The loader catches what goes wrong in a constructor, and gives its code as the error.
  if (error == ERROR_NOACCESS) return "it crashed while loading, with an access violation";
  if (error == ERROR_DLL_INIT_FAILED || error == ERROR_MR_MID_NOT_FOUND ||
      (error & APPLICATION_ERROR_MASK) != 0)
    return "it crashed while loading: a constructor threw, or DllMain failed";
  return error_text(error);
}

}  // namespace plugbay::platform
