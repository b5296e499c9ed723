#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "importers/common/progress.hpp"

namespace perfvault {

/// Whether a file's first unzipped bytes are those of a tar or zip archive.
bool is_archive(std::string_view prefix);

struct ArchiveMember {
  enum class Kind : std::uint8_t { file, folder, hard_link, symbolic_link, other };
  Kind kind = Kind::other;
  std::string path;    // as the archive has it, so it may lead anywhere
  std::string target;  // of a link
  std::int64_t modified_s = 0;
};

/// Goes through a tar or zip archive, which may be compressed as any input may. Throws Error if it is
/// damaged, cut off, or unzips past the limits.
class ArchiveReader {
 public:
  explicit ArchiveReader(const std::string& path, Progress* progress = nullptr);
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;
  ~ArchiveReader();

  std::optional<ArchiveMember> next();
  /// The member's next bytes, valid until the next call; empty at its end.
  std::string_view read();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfvault
