#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "importers/common/progress.hpp"

namespace perfvault {

/// What has come of one archive so far, and of the archives within it.
struct UnpackedSize {
  std::uint64_t zipped = 1;
  std::uint64_t unzipped = 0;
};

/// Unpacks a tar or zip archive into `folder`, which it makes, with the members' dates. It writes only plain
/// files and folders, and nothing outside `folder`. Returns the members that it left out: devices, and links
/// that lead to no file of the archive. Throws Error.
std::vector<std::string> unpack(const std::string& archive, const std::string& folder, UnpackedSize& size,
                                Progress* progress);

/// "run" from "run.tar.gz", "run.tgz" or "run.zip".
std::string_view without_archive_suffix(std::string_view name);

/// What macOS adds to a folder that it packs or copies.
bool is_litter(std::string_view name);

}  // namespace perfvault
