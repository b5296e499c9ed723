// Which function of another module a call instruction names.
#pragma once

#include <gelf.h>

#include <cstdint>
#include <string_view>
#include <unordered_map>

namespace perfvault::recorder {

/// It reads x86-64 code, and finds nothing in any other. The file must outlive it.
class Imports {
 public:
  Imports() = default;
  explicit Imports(Elf* elf);

  /// The name that the call before a return address asks the dynamic linker for, or "". The place is given
  /// by the file's own address, and by its offset in the file.
  std::string_view called_before(std::uint64_t address, std::uint64_t file_offset) const;

 private:
  std::string_view bytes_;
  std::unordered_map<std::uint64_t, std::string_view> names_;  // by their slots in the global offset table
};

}  // namespace perfvault::recorder
