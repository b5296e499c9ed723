#include "importers/tau/java_text.hpp"

#include <glib.h>

#include <algorithm>
#include <cstdint>

#include "schema/base/text.hpp"

namespace perfvault::tau {
namespace {

constexpr std::uint32_t high_surrogates = 0xD800;
constexpr std::uint32_t low_surrogates = 0xDC00;
constexpr std::uint32_t first_supplementary = 0x10000;

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return static_cast<signed char>(byte) > 0; });
}

void append_character(std::string& text, std::uint32_t character) {
  char bytes[6];
  text.append(bytes, static_cast<std::size_t>(g_unichar_to_utf8(character, bytes)));
}

/// The UTF-16 surrogate that the first three bytes encode, or 0.
std::uint32_t surrogate(std::string_view bytes) {
  const auto at = [&](std::size_t i) -> std::uint32_t { return static_cast<unsigned char>(bytes[i]); };
  if (bytes.size() < 3 || at(0) != 0xED || (at(1) & 0xE0) != 0xA0 || (at(2) & 0xC0) != 0x80) return 0;
  return 0xD000 | (at(1) & 0x3F) << 6 | (at(2) & 0x3F);
}

}  // namespace

std::string from_java_text(std::string_view bytes) {
  if (is_ascii(bytes)) return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    const std::uint32_t high = surrogate(bytes);
    const std::uint32_t low = high != 0 && high < low_surrogates ? surrogate(bytes.substr(3)) : 0;
    if (low >= low_surrogates) {
      append_character(text, first_supplementary + ((high - high_surrogates) << 10) + (low - low_surrogates));
      bytes.remove_prefix(6);
    } else if (bytes.starts_with("\xC0\x80")) {
      text += '\0';
      bytes.remove_prefix(2);
    } else {
      text += bytes.front();
      bytes.remove_prefix(1);
    }
  }
  return text;
}

std::string to_java_text(std::string_view utf8) {
  if (is_ascii(utf8)) return std::string(utf8);
  const std::string valid = valid_utf8(utf8);  // which leaves no NUL
  std::string bytes;
  for (const char* next = valid.c_str(); *next != '\0'; next = g_utf8_find_next_char(next, nullptr)) {
    const std::uint32_t character = g_utf8_get_char(next);
    if (character < first_supplementary) {
      append_character(bytes, character);
    } else {
      append_character(bytes, high_surrogates + ((character - first_supplementary) >> 10));
      append_character(bytes, low_surrogates + (character & 0x3FF));
    }
  }
  return bytes;
}

}  // namespace perfvault::tau
