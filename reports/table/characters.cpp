#include "reports/table/characters.hpp"

#include <fmt/core.h>
#include <glib.h>

#include <algorithm>

namespace perfvault {
namespace {

std::size_t width_of(char32_t code) {
  if (g_unichar_iszerowidth(code)) return 0;
  return g_unichar_iswide(code) ? 2 : 1;
}

}  // namespace

std::vector<Character> characters(std::string_view text) {
  std::vector<Character> found;
  found.reserve(text.size());
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text.front());
    const char32_t code =
        first < 0x80 ? first : g_utf8_get_char_validated(text.data(), static_cast<gssize>(text.size()));
    const bool valid = code <= 0x10FFFF;
    const auto length = static_cast<std::size_t>(valid ? g_unichar_to_utf8(code, nullptr) : 1);
    found.push_back(valid ? Character{code, text.substr(0, length)} : Character{0xFFFD, "\uFFFD"});
    text.remove_prefix(length);
  }
  return found;
}

bool is_plain_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; });
}

bool is_control(char32_t code) {
  const bool reorders = code == 0x061C || code == 0x200E || code == 0x200F ||
                        (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  // cairo refuses Unicode's noncharacters, and XML some of them.
  const bool is_noncharacter = (code & 0xFFFEU) == 0xFFFE || (code >= 0xFDD0 && code <= 0xFDEF);
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || reorders || is_noncharacter;
}

std::string spelled_out(const Character& character) {
  if (!is_control(character.code)) return std::string(character.bytes);
  const auto code = static_cast<unsigned>(character.code);
  if (code > 0xFFFF) return fmt::format("\\U{:08x}", code);
  return code < 0x100 ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
}

std::size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  std::size_t width = 0;
  for (const Character& character : characters(text)) width += width_of(character.code);
  return width;
}

std::string shorten_middle(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  if (width == 0) return {};
  const std::vector<Character> all = characters(text);
  std::string shortened;
  std::size_t used = 1;
  std::size_t head = 0;
  for (; used + width_of(all[head].code) <= width / 2 + 1; ++head) {
    used += width_of(all[head].code);
    shortened += all[head].bytes;
  }
  std::size_t tail = all.size();
  for (; tail > head && used + width_of(all[tail - 1].code) <= width; --tail)
    used += width_of(all[tail - 1].code);
  shortened += "…";
  for (; tail < all.size(); ++tail) shortened += all[tail].bytes;
  return shortened;
}

std::vector<std::string> wrap_words(std::string_view text, std::size_t width) {
  std::vector<std::string> lines(1);
  std::size_t used = 0;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    const std::size_t needed = display_width(word);
    if (used > 0 && used + 1 + needed > width) {
      lines.emplace_back();
      used = 0;
    } else if (used > 0) {
      lines.back() += ' ';
      ++used;
    }
    lines.back() += word;
    used += needed;
  }
  return lines;
}

}  // namespace perfvault
