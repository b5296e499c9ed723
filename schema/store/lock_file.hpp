#pragma once

#include <string>
#include <utility>

namespace perfvault {

/// Stands in for POSIX locks on a file system that has none. It is a symbolic link beside the store, whose
/// target names the host and the process that hold it: making a link is atomic on any file system.
class LockFile {
 public:
  static std::string path_beside(const std::string& store_path);

  explicit LockFile(std::string path) : path_(std::move(path)) {}
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile();

  /// False while another holds it. Takes over from a process of this host that has died. Where the folder
  /// cannot be written, a reader only makes sure that nobody holds it.
  bool try_lock(bool writing);
  /// Whether nobody holds it, once that of a dead process is removed.
  bool is_free() const;

  /// "process 4711 on node12"
  std::string holder() const;

 private:
  void remove_if_abandoned() const;

  std::string path_;
  bool is_held_ = false;
};

}  // namespace perfvault
