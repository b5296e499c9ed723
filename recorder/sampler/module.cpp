#include "recorder/sampler/module.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "recorder/sampler/registers.hpp"

namespace perfvault::recorder {
namespace {

const Dwfl_Callbacks callbacks{.find_debuginfo = dwfl_standard_find_debuginfo};

/// Of several names for one function, the one that programs call: MPI_Send before PMPI_Send, read before
/// __read.
bool is_plainer(const char* name, const char* other) {
  const auto oddness = [](const char* text) {
    return std::pair(std::strspn(text, "_"), std::strcspn(text, "@"));
  };
  return oddness(name) != oddness(other) ? oddness(name) < oddness(other) : std::strcmp(name, other) > 0;
}

struct Search {
  const std::map<std::uint64_t, sampled::Function*>& functions;
  Dwarf_Addr bias = 0;
};

/// Each unit's own ranges are asked, since clang writes no index of them.
bool holds_any(Dwarf_Die* unit, const Search& search) {
  Dwarf_Addr base = 0, start = 0, end = 0;
  for (std::ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
    const auto next = search.functions.lower_bound(start + search.bias);
    if (next != search.functions.end() && next->first < end + search.bias) return true;
  }
  return false;
}

/// A function's first instruction often belongs to one that was inlined, so the line table comes second. It
/// serves what a compiler has made, such as an OpenMP body.
void set_source(Dwarf_Die* entry, Dwarf_Addr start, sampled::Function& function) {
  Dwarf_Die unit{};
  if (dwarf_diecu(entry, &unit, nullptr, nullptr) == nullptr) return;
  const char* file = dwarf_decl_file(entry);
  int line = 0;
  if (dwarf_decl_line(entry, &line) != 0) {
    Dwarf_Line* row = dwarf_getsrc_die(&unit, start);
    file = dwarf_lineno(row, &line) == 0 ? dwarf_linesrc(row, nullptr, nullptr) : nullptr;
  } else if (file == nullptr) {
    file = dwarf_diename(&unit);  // DWARF 5 gives that file the number 0, which older libdw takes for none
  }
  if (file == nullptr) return;
  function.file = file;
  function.line = line;
}

}  // namespace

Module::Module(std::string path, int descriptor) : path_(std::move(path)), session_(dwfl_begin(&callbacks)) {
  if (descriptor < 0) return;
  module_ = dwfl_report_elf(session_.get(), path_.c_str(), path_.c_str(), descriptor, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
  if (module_ == nullptr) {
    close(descriptor);
    return;
  }
  Elf* elf = dwfl_module_getelf(module_, &bias_);
  std::size_t size = 0;
  if (const char* image = elf_rawfile(elf, &size)) bytes_ = {image, size};
  if (GElf_Ehdr header{}; gelf_getehdr(elf, &header) != nullptr) entry_ = header.e_entry + bias_;
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_LOAD) segments_.push_back(segment);
  }
  imports_ = Imports(elf);
  read_symbols();
}

void Module::read_symbols() {
  const int count = dwfl_module_getsymtab(module_);
  for (int index = 0; index < count; ++index) {
    GElf_Sym symbol{};
    GElf_Addr start = 0;
    const char* name = dwfl_module_getsym_info(module_, index, &symbol, &start, nullptr, nullptr, nullptr);
    const int type = GELF_ST_TYPE(symbol.st_info);
    const bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE;
    if (name != nullptr && is_code && symbol.st_size > 0 && symbol.st_shndx != SHN_UNDEF)
      symbols_.push_back({start, symbol.st_size, name});
  }
  std::sort(symbols_.begin(), symbols_.end(), [](const Symbol& first, const Symbol& second) {
    return first.start != second.start ? first.start < second.start : is_plainer(first.name, second.name);
  });
}

std::optional<std::uint64_t> Module::address_at(std::uint64_t file_offset) const {
  for (const GElf_Phdr& segment : segments_) {
    if (file_offset - segment.p_offset < segment.p_filesz)
      return file_offset - segment.p_offset + segment.p_vaddr + bias_;
  }
  return std::nullopt;
}

bool Module::follows_system_call(std::uint64_t file_offset) const {
  return bytes_.substr(0, file_offset).ends_with(registers::system_call);
}

const Module::Symbol* Module::symbol_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::start);
  if (after == symbols_.begin()) return nullptr;
  const Symbol& symbol = *std::ranges::lower_bound(symbols_, std::prev(after)->start, {}, &Symbol::start);
  return address - symbol.start < symbol.size ? &symbol : nullptr;
}

std::string_view Module::import_called_before(std::uint64_t file_offset) const {
  const std::optional<std::uint64_t> address = address_at(file_offset);
  return address ? imports_.called_before(*address - bias_, file_offset) : std::string_view();
}

const Module::Symbol* Module::exported(std::string_view name, const Symbol* other) {
  const auto [entry, is_new] = exports_.try_emplace(name);
  std::vector<const Symbol*>& versions = entry->second;
  for (std::size_t at = 0; is_new && at < symbols_.size(); ++at) {
    const char* text = symbols_[at].name;
    if (std::strncmp(text, name.data(), name.size()) == 0 &&
        (text[name.size()] == '\0' || text[name.size()] == '@'))
      versions.push_back(symbol_at(symbols_[at].start));
  }
  return versions.empty() || std::ranges::find(versions, other) != versions.end() ? nullptr : versions.back();
}

Dwarf_Frame* Module::frame_at(std::uint64_t address) {
  constexpr std::size_t most_cached = 4096;
  if (frames_.size() > most_cached) frames_.clear();
  const auto [entry, is_new] = frames_.try_emplace(address);
  if (!is_new) return entry->second.get();
  for (const auto table : {dwfl_module_eh_cfi, dwfl_module_dwarf_cfi}) {
    Dwarf_Addr bias = 0;
    Dwarf_CFI* rules = table(module_, &bias);
    Dwarf_Frame* frame = nullptr;
    if (rules == nullptr || dwarf_cfi_addrframe(rules, address - bias, &frame) != 0) continue;
    entry->second.reset(frame);
    break;
  }
  return entry->second.get();
}

void Module::find_sources(const std::map<std::uint64_t, sampled::Function*>& functions) const {
  const auto visit = [](Dwarf_Die* function, void* argument) -> int {
    const auto& [wanted, bias] = *static_cast<const Search*>(argument);
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (std::ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &start, &end)) > 0;) {
      if (const auto entry = wanted.find(start + bias); entry != wanted.end())
        set_source(function, start, *entry->second);
    }
    return DWARF_CB_OK;
  };
  Search search{functions};
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &search.bias)) != nullptr;) {
    if (holds_any(unit, search)) dwarf_getfuncs(unit, visit, &search, 0);
  }
}

}  // namespace perfvault::recorder
