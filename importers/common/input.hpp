// Reading files, plain or compressed. Errors say what is wrong but not where: see `reading`.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "importers/common/progress.hpp"

namespace perfvault {

class UnzippingReader;

/// A file's unzipped bytes, a piece at a time. A large file is unzipped and hashed on a thread of its own.
class InputStream {
 public:
  /// Adds the file's size to `progress->total`, and advances `progress->done`.
  explicit InputStream(const std::string& path, Progress* progress = nullptr);
  ~InputStream();

  /// The next piece, valid until the next call; empty at the end. Throws Error for damaged zipped data.
  std::string_view next();
  /// After the end: whether the zipped data stopped short. The reader decides what that means.
  bool cut_off() const;
  /// After the end: the hash of all the pieces, equal to `hash_bytes` of them.
  std::string hash() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A whole file's unzipped bytes. Throws Error if zipped data is cut off, or if the file is cut while it is
/// read.
class FileBytes {
 public:
  enum class Loading : std::uint8_t {
    at_once,
    /// For a file that may be larger than memory. A part of `bytes()` holds zeros until `load` has had it.
    on_demand,
  };
  explicit FileBytes(const std::string& path, Loading loading = Loading::at_once);
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;
  ~FileBytes();

  std::string_view bytes() const { return bytes_; }
  /// Brings a part in for good: a header or an index. Not while other threads use that part.
  void load(std::string_view part) const;
  /// What a part holds, in `buffer` if need be, so that the bulk of a file passes through little memory.
  std::string_view read(std::string_view part, std::string& buffer) const;
  /// After the last `read`: throws Error if the file was rewritten meanwhile.
  void expect_unchanged() const;

 private:
  std::uint64_t offset_of(std::string_view part) const;

  std::unique_ptr<UnzippingReader> reader_;  // while parts are still to be read
  std::string owned_;
  std::shared_ptr<void> reserved_;
  std::string_view bytes_;
};

/// Up to the first `size` unzipped bytes, for telling formats apart.
std::string read_prefix(const std::string& path, std::size_t size = 65536);

/// The names in a folder, sorted.
std::vector<std::string> list_folder(const std::string& folder);
bool is_folder(const std::string& path);

/// Less ".gz", ".xz", ".zst" or ".bz2", in any letter case.
std::string_view without_compression_suffix(std::string_view name);
std::string_view without_byte_order_mark(std::string_view text);

/// 32 hexadecimal digits. For a trial of many files, hash their hashes and names, joined in a fixed order.
std::string hash_bytes(std::string_view bytes);

/// Runs `read`, and puts "`name`: " before the message of any Error. An importer names the files inside a
/// folder this way; the path that the user gave is added by `read_source`.
void reading(std::string_view name, const std::function<void()>& read);

}  // namespace perfvault
