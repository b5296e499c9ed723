// A program or library that a sampled process has mapped, read through libdw.
#pragma once

#include <elfutils/libdwfl.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "importers/sampled/stack_profile.hpp"
#include "recorder/sampler/imports.hpp"

namespace perfvault::recorder {

/// Addresses are the module's own, wherever a process has mapped it.
class Module {
 public:
  struct Symbol {
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    const char* name = nullptr;
  };

  /// Takes over `descriptor`. If it is negative or no ELF file's, nothing is known of any address.
  Module(std::string path, int descriptor);

  const std::string& path() const { return path_; }
  std::optional<std::uint64_t> address_at(std::uint64_t file_offset) const;
  /// Whether it is among the first instructions of a process. The dynamic linker has no rules for its own.
  bool is_at_entry(std::uint64_t address) const { return address - entry_ < 128; }
  bool follows_system_call(std::uint64_t file_offset) const;
  /// The function that holds an address, or null.
  const Symbol* symbol_at(std::uint64_t address) const;
  /// The name of the imported function that was called before a return address, or "".
  std::string_view import_called_before(std::uint64_t file_offset) const;
  /// The function that this module exports under a name. Null if there is none, or if it is `other`.
  const Symbol* exported(std::string_view name, const Symbol* other);
  /// The rules to find the caller's registers, or null. They are valid until the next call.
  Dwarf_Frame* frame_at(std::uint64_t address);
  /// Sets the file and line of functions, given by their first addresses, where there is debug information.
  void find_sources(const std::map<std::uint64_t, sampled::Function*>& functions) const;

 private:
  struct Free {
    void operator()(Dwarf_Frame* frame) const { std::free(frame); }
    void operator()(Dwfl* session) const { dwfl_end(session); }
  };

  void read_symbols();

  std::string path_;
  std::unique_ptr<Dwfl, Free> session_;
  Dwfl_Module* module_ = nullptr;
  std::string_view bytes_;
  std::uint64_t bias_ = 0;
  std::uint64_t entry_ = 0;
  std::vector<GElf_Phdr> segments_;
  std::vector<Symbol> symbols_;  // by start, the plainest name first; libdw's own look-up is a linear search
  Imports imports_;
  std::unordered_map<std::string_view, std::vector<const Symbol*>>
      exports_;  // the versions of each name asked for
  std::unordered_map<std::uint64_t, std::unique_ptr<Dwarf_Frame, Free>> frames_;
};

}  // namespace perfvault::recorder
