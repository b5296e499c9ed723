// Reading files, gzipped or not. Errors say what is wrong but not where: see `reading`.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "importers/common/progress.hpp"

namespace perfvault {

/// A file's unzipped bytes, a piece at a time. A large file is unzipped and hashed on a thread of its own.
class InputStream {
 public:
  /// Adds the file's size to `progress->total`, and advances `progress->done`.
  explicit InputStream(const std::string& path, Progress* progress = nullptr);
  ~InputStream();

  /// The next piece, valid until the next call; empty at the end. Throws Error for damaged gzip data.
  std::string_view next();
  /// After the end: whether the gzip data stopped short. The reader decides what that means.
  bool cut_off() const;
  /// After the end: the hash of all the pieces, equal to `hash_bytes` of them.
  std::string hash() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A whole file's unzipped bytes: mapped if it is large and plain. Throws Error if gzip data is cut off.
class FileBytes {
 public:
  explicit FileBytes(const std::string& path);
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;
  ~FileBytes();

  std::string_view bytes() const { return bytes_; }
  /// Gives back the memory behind a part that has been read. It can still be read again.
  void release(std::string_view part) const;

 private:
  std::string owned_;
  std::string_view bytes_;
  bool mapped_ = false;
};

/// Up to the first `size` unzipped bytes, for telling formats apart.
std::string read_prefix(const std::string& path, std::size_t size = 65536);

/// The names in a folder, sorted.
std::vector<std::string> list_folder(const std::string& folder);
bool is_folder(const std::string& path);

std::string_view without_byte_order_mark(std::string_view text);

/// 32 hexadecimal digits. For a trial of many files, hash their hashes and names, joined in a fixed order.
std::string hash_bytes(std::string_view bytes);

/// Runs `read`, and puts "`name`: " before the message of any Error. An importer names the files inside a
/// folder this way; the path that the user gave is added by `read_source`.
void reading(std::string_view name, const std::function<void()>& read);

}  // namespace perfvault
