#include "importers/otf2/archive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "importers/common/cursor.hpp"
#include "importers/common/input.hpp"
#include "importers/common/unzipping_reader.hpp"
#include "schema/base/text.hpp"

namespace perfvault::otf2 {

Archive::Archive(const std::string& anchor_path) {
  const std::string_view name = base_name(anchor_path);
  if (!name.ends_with(".otf2")) {
    throw Error(
        "it is the anchor of an OTF2 trace, which must be a plain file called NAME.otf2, beside NAME.def and "
        "the folder NAME; unzip or rename it");
  }
  folder_ = anchor_path.substr(0, anchor_path.size() - name.size());
  stem_ = name.substr(0, name.rfind('.'));
}

std::string Archive::definitions_of(std::uint64_t location) const {
  return fmt::format("{}/{}.def", stem_, location);
}

std::string Archive::events_of(std::uint64_t location) const {
  return fmt::format("{}/{}.evt", stem_, location);
}

bool Archive::has(const std::string& name) const {
  std::error_code ignored;
  return std::filesystem::exists(path(name), ignored);
}

std::uint64_t Archive::size(const std::string& name) const {
  std::error_code error;
  const std::uint64_t bytes = std::filesystem::file_size(path(name), error);
  if (error) {
    throw Error(
        fmt::format("{}: {}; a trace is its anchor {}, the file {} and all of the folder {}, so copy "
                    "them together",
                    name, error.message(), anchor(), definitions(), stem_));
  }
  if (bytes == 0) throw Damage(name + ": it is empty");
  return bytes;
}

void Archive::check_whole(const std::string& name) {
  // The marks for the end of the file and of the buffer. Without them, the library would go on reading
  // whatever its memory holds.
  constexpr std::string_view whole_end = "\2\1";
  SourceFile file(path(name), nullptr);
  std::string end(std::min<std::uint64_t>(file.size(), 4096), '\0');
  file.read_at(file.size() - end.size(), end);
  while (!end.empty() && is_padding(end.back())) end.pop_back();
  if (!end.ends_with(whole_end)) {
    throw Error(
        fmt::format("it is cut off after {}; copy it again or, if the run was killed or its disk was "
                    "full, trace it again",
                    counted(file.size(), "byte")));
  }
  buffer_.resize(1U << 17);
  std::string hashes;
  while (const std::size_t size = file.read(buffer_)) hashes += hash_bytes({buffer_.data(), size});
  hashes_ += hash_bytes(hashes);
}

std::uint64_t Archive::count_events(const std::string& name, std::uint64_t chunk_size) const {
  // A chunk starts with its mark, one for the byte order, and the numbers of its first and last event.
  constexpr char little_endian = 0x42;
  std::array<char, 18> header{};
  const SourceFile file(path(name), nullptr);
  if (file.size() <= header.size() || chunk_size == 0) throw Damage("it has no chunk of events");
  file.read_at((file.size() - header.size()) / chunk_size * chunk_size, header);
  return header[1] == little_endian ? load<std::uint64_t, std::endian::little>(&header[10])
                                    : load<std::uint64_t, std::endian::big>(&header[10]);
}

std::string Archive::hash() const { return hash_bytes(hashes_); }

}  // namespace perfvault::otf2
