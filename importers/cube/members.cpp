#include "importers/cube/members.hpp"

#include <fmt/core.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>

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
  const auto state = std::make_unique_for_overwrite<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = stream.starts_with("\x1f\x8b") ? ISAL_GZIP : ISAL_ZLIB;
  state->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(stream.data()));
  state->avail_in = static_cast<std::uint32_t>(std::min<std::size_t>(stream.size(), UINT32_MAX));
  std::array<char, 1 << 16> piece;
  while (state->block_state != ISAL_BLOCK_FINISH) {
    state->next_out = reinterpret_cast<std::uint8_t*>(piece.data());
    state->avail_out = piece.size();
    const bool is_sound = isal_inflate(state.get()) == ISAL_DECOMP_OK;
    const std::size_t size = piece.size() - state->avail_out;
    if (!is_sound || size > most || (size == 0 && state->block_state != ISAL_BLOCK_FINISH))
      throw Error("its compressed data is damaged; copy the file again");
    most -= size;
    take({piece.data(), size});
  }
}

}  // namespace perfvault::cube
