#include "platform/library_image.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/core/demangle.hpp>
#include <sstream>

#include "platform/image_bytes.hpp"

// The linker's name for the running program's own header.
extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT(bugprone-reserved-identifier)

namespace plugbay::platform {

const std::string_view library_suffix = ".so";

namespace {

using Header = ElfW(Ehdr);
using Segment = ElfW(Phdr);
using Section = ElfW(Shdr);
using Symbol = ElfW(Sym);
using Dynamic = ElfW(Dyn);

class Elf : public ImageBytes {
 public:
  explicit Elf(std::string_view bytes) : ImageBytes(bytes), header_(at<Header>(0)) {}

  const Header& header() const { return header_; }

  std::vector<Section> sections() const {
    return table<Section>(header_.e_shoff, header_.e_shnum * sizeof(Section));
  }

  // The first section of a type, and the section that holds its names.
  std::pair<Section, Section> section_and_names(std::uint32_t type) const {
    const std::vector<Section> all = sections();
    const auto found = std::ranges::find(all, type, &Section::sh_type);
    if (found == all.end() || found->sh_link >= all.size()) {
      refuse_image("has no section table: it is half written, or was stripped of it");
    }
    return {*found, all[found->sh_link]};
  }

  std::string_view name(const Section& names, std::uint64_t index) const {
    return text_at(names.sh_offset, index);
  }

 private:
  Header header_;
};

}  // namespace

LibraryImage::LibraryImage(std::string bytes) : bytes_(std::move(bytes)) {
  if (bytes_.empty()) refuse_image("is empty");
  if (bytes_.starts_with("MZ")) refuse_image("is a Windows library, not a Linux one");
  if (!std::string_view(ELFMAG).starts_with(bytes_.substr(0, SELFMAG)))
    refuse_image("is not a shared library");
  const Elf elf(bytes_);
  const Header& header = elf.header();
  if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
      header.e_ident[EI_DATA] != __ehdr_start.e_ident[EI_DATA] ||
      header.e_machine != __ehdr_start.e_machine) {
    refuse_image("was built for another kind of processor");
  }
  if (header.e_type != ET_DYN) refuse_image("is not a shared library; link it with -shared");
  elf.sections();  // they come last, so they tell the whole size
  for (const Segment& segment :
       elf.table<Segment>(header.e_phoff, header.e_phnum * sizeof(Segment))) {
    elf.require(segment.p_offset, segment.p_filesz);
  }
}

bool LibraryImage::exports(std::string_view symbol) const {
  const Elf elf(bytes_);
  const auto tables = elf.section_and_names(SHT_DYNSYM);
  return std::ranges::any_of(
      elf.table<Symbol>(tables.first.sh_offset, tables.first.sh_size), [&](const Symbol& each) {
        return each.st_shndx != SHN_UNDEF && elf.name(tables.second, each.st_name) == symbol;
      });
}

bool LibraryImage::may_start_threads() const {
  const Elf elf(bytes_);
  const auto tables = elf.section_and_names(SHT_DYNSYM);
  return std::ranges::any_of(
      elf.table<Symbol>(tables.first.sh_offset, tables.first.sh_size),
      [&](const Symbol& each) { return starts_threads(elf.name(tables.second, each.st_name)); });
}

void LibraryImage::privatize_symbols() {
  const Elf elf(bytes_);
  const Section section = elf.section_and_names(SHT_DYNSYM).first;
  std::size_t offset = section.sh_offset + offsetof(Symbol, st_info);
  for (const Symbol& symbol : elf.table<Symbol>(section.sh_offset, section.sh_size)) {
    if (ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE) {
      bytes_[offset] = static_cast<char>(ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info)));
    }
    offset += sizeof(Symbol);
  }
}

std::vector<std::filesystem::path> LibraryImage::neighbours(
    const std::filesystem::path& folder) const {
  const Elf elf(bytes_);
  const auto [section, names] = elf.section_and_names(SHT_DYNAMIC);
  std::vector<std::string> needed;
  std::vector<std::filesystem::path> places;
  for (const Dynamic& entry : elf.table<Dynamic>(section.sh_offset, section.sh_size)) {
    if (entry.d_tag == DT_NEEDED) needed.emplace_back(elf.name(names, entry.d_un.d_val));
    if (entry.d_tag != DT_RUNPATH && entry.d_tag != DT_RPATH) continue;
    std::istringstream list{std::string(elf.name(names, entry.d_un.d_val))};
    for (std::string place; std::getline(list, place, ':');) {
      boost::replace_all(place, "${ORIGIN}", "$ORIGIN");
      if (place.find("$ORIGIN") == std::string::npos) continue;
      places.emplace_back(boost::replace_all_copy(place, "$ORIGIN", folder.string()));
    }
  }
  std::vector<std::filesystem::path> found;
  for (const std::string& library : needed) {
    const auto place = std::ranges::find_if(
        places, [&](const auto& each) { return std::filesystem::exists(each / library); });
    if (place != places.end()) found.push_back(*place / library);
  }
  return found;
}

std::string why_not_loaded(const std::filesystem::path& file) {
  constexpr std::string_view undefined = "undefined symbol: ";
  const char* const said = ::dlerror();
  std::string why = said != nullptr ? said : "the system gives no reason";
  boost::replace_all(why, file.string() + ": ", "");
  if (!why.starts_with(undefined)) return why;
  return std::string(undefined) + boost::core::demangle(why.c_str() + undefined.size());
}

}  // namespace plugbay::platform
