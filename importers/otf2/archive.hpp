// The files of an OTF2 archive.
#pragma once

#include <cstdint>
#include <string>

#include "schema/base/error.hpp"

namespace perfvault::otf2 {

/// The archive has no checksums, so damage shows only as something that cannot be.
class Damage : public Error {
 public:
  explicit Damage(const std::string& sign)
      : Error(sign + ", so the trace is damaged; copy it again, or trace the run again") {}
};

/// Names are relative to the folder that holds the anchor.
class Archive {
 public:
  /// Throws Error unless the anchor's name ends in ".otf2".
  explicit Archive(const std::string& anchor_path);

  std::string path(const std::string& name) const { return folder_ + name; }
  std::string anchor() const { return stem_ + ".otf2"; }
  std::string definitions() const { return stem_ + ".def"; }
  std::string definitions_of(std::uint64_t location) const;
  std::string events_of(std::uint64_t location) const;

  bool has(const std::string& name) const;
  /// Throws Error if the file is missing or empty.
  std::uint64_t size(const std::string& name) const;
  /// Adds a file of records to the archive's hash. Throws Error if it is cut off.
  void check_whole(const std::string& name);
  std::string hash() const;
  /// As the file's last chunk states it. Damage may make the library stop early, or read stale memory.
  std::uint64_t count_events(const std::string& name, std::uint64_t chunk_size) const;

 private:
  std::string folder_;  // empty, or with its last slash
  std::string stem_;
  std::string hashes_;
  std::string buffer_;
};

}  // namespace perfvault::otf2
