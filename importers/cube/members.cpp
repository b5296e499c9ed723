#include "importers/cube/members.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "importers/common/inflater.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::cube {
namespace {

constexpr std::size_t tar_block = 512;

std::string_view name_in(std::string_view header) {
  return base_name(header.substr(0, std::min<std::size_t>(header.find('\0'), 100)));
}

std::optional<std::uint64_t> leading_number(std::string_view text, int base) {
  text = trim(text);
  std::uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number, base).ec != std::errc())
    return std::nullopt;
  return number;
}

}  // namespace

bool starts_like_a_cube(std::string_view prefix) {
  if (prefix.size() < tar_block || prefix.substr(257, 5) != "ustar") return false;
  // A user's own tar of folders has a path in its names.
  const std::string_view name = prefix.substr(0, std::min<std::size_t>(prefix.find('\0'), 100));
  const std::string_view suffix = name.substr(std::min(name.find_first_not_of("0123456789"), name.size()));
  return name == "anchor.xml" || name == "remapping.spec" ||
         (suffix != name && (suffix == ".data" || suffix == ".index"));
}

Members members_of(std::string_view archive) {
  Members members;
  std::optional<std::uint64_t> large_size;  // from a pax header, for a member of 8 GiB or more
  for (std::uint64_t at = 0; at + tar_block <= archive.size() && archive[at] != '\0';) {
    const std::string_view header = archive.substr(at, tar_block);
    const auto size = large_size ? large_size : leading_number(header.substr(124, 12), 8);
    if (!size) throw Error(fmt::format("the tar header at byte {} is damaged; copy the file again", at));
    at += tar_block;
    if (*size > archive.size() - at)
      throw Error(fmt::format("it is cut off in its member {}; copy it again", valid_utf8(name_in(header))));
    const std::string_view content = archive.substr(at, *size);
    large_size.reset();
    if (header[156] != 'x') {
      members[std::string(name_in(header))] = content;
    } else if (const std::size_t key = content.find(" size="); key != std::string_view::npos) {
      large_size = leading_number(content.substr(key + 6), 10);
    }
    at += (*size + tar_block - 1) / tar_block * tar_block;
  }
  return members;
}

void inflate(std::string_view stream, std::uint64_t most, const std::function<void(std::string_view)>& take) {
  const bool is_gzip = stream.starts_with("\x1f\x8b");
  Inflater inflater([&] { return std::exchange(stream, {}).substr(0, UINT32_MAX); });
  inflater.start(is_gzip ? Inflater::Wrapper::gzip : Inflater::Wrapper::zlib);
  std::array<char, 1 << 16> piece;
  while (inflater.status() != Inflater::Status::ended) {
    const std::size_t size = inflater.read(piece);
    if (size > most ||
        (inflater.status() != Inflater::Status::going_on && inflater.status() != Inflater::Status::ended))
      throw Error("its compressed data is damaged; copy the file again");
    most -= size;
    take({piece.data(), size});
  }
}

}  // namespace perfvault::cube
