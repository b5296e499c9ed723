// Room under $TMPDIR. Whatever fails throws Error, with the advice to name another folder.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace perfvault {

/// For the cause in `errno`.
[[noreturn]] void fail_in_temporary_folder();
void write_to_temporary(int descriptor, std::string_view bytes);

/// It has no name, so nothing is left however the process ends, and no other process can shorten it.
class TemporaryFile {
 public:
  TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  void append(std::string_view bytes);
  void read(std::uint64_t offset, std::span<char> bytes) const;
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_ = -1;
};

/// Private to the user, and removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  /// Absolute, and free of links.
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace perfvault
