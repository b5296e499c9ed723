#include "recorder/sampler/imports.hpp"

#include <cstring>
#include <optional>

namespace perfvault::recorder {
namespace {

/// Where the instruction that ends at `end` leads, if it is `opcode` with a 32-bit displacement.
std::optional<std::uint64_t> relative_target(std::string_view bytes, std::uint64_t end,
                                             std::string_view opcode) {
  std::int32_t displacement = 0;
  if (end < sizeof displacement || end > bytes.size()) return std::nullopt;
  if (!bytes.substr(0, end - sizeof displacement).ends_with(opcode)) return std::nullopt;
  std::memcpy(&displacement, &bytes[end - sizeof displacement], sizeof displacement);
  return end + static_cast<std::uint64_t>(displacement);
}

}  // namespace

Imports::Imports(Elf* elf) {
  GElf_Ehdr header{};
  std::size_t size = 0;
  const char* image = elf_rawfile(elf, &size);
  if (image == nullptr || gelf_getehdr(elf, &header) == nullptr || header.e_machine != EM_X86_64) return;
  bytes_ = {image, size};
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr about{}, about_symbols{};
    if (gelf_getshdr(section, &about) == nullptr || about.sh_type != SHT_RELA) continue;
    Elf_Scn* table = elf_getscn(elf, about.sh_link);
    if (gelf_getshdr(table, &about_symbols) == nullptr || about_symbols.sh_type != SHT_DYNSYM) continue;
    Elf_Data* relocations = elf_getdata(section, nullptr);
    Elf_Data* symbols = elf_getdata(table, nullptr);
    GElf_Rela relocation{};
    for (int index = 0; gelf_getrela(relocations, index, &relocation) != nullptr; ++index) {
      const auto type = GELF_R_TYPE(relocation.r_info);
      GElf_Sym symbol{};
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
      if (gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(relocation.r_info)), &symbol) == nullptr) continue;
      if (const char* name = elf_strptr(elf, about_symbols.sh_link, symbol.st_name))
        names_.emplace(relocation.r_offset, name);
    }
  }
}

std::string_view Imports::called_before(std::uint64_t address, std::uint64_t file_offset) const {
  constexpr std::string_view call = "\xe8", call_through = "\xff\x15", jump_through = "\xff\x25";
  std::optional<std::uint64_t> slot = relative_target(bytes_, file_offset, call_through);
  if (const auto stub = slot ? std::nullopt : relative_target(bytes_, file_offset, call)) {
    // A stub of the procedure linkage table jumps at once, after endbr64, or after that and a prefix.
    for (const std::uint64_t end : {6U, 10U, 11U}) {
      if (!slot) slot = relative_target(bytes_, *stub + end, jump_through);
    }
  }
  const auto found = slot ? names_.find(*slot - file_offset + address) : names_.end();
  return found == names_.end() ? std::string_view() : found->second;
}

}  // namespace perfvault::recorder
