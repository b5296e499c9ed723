// Text as characters that take up columns of a terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfvault {

struct Character {
  char32_t code = 0;
  std::string_view bytes;
};

/// A byte that is not UTF-8 becomes U+FFFD.
std::vector<Character> characters(std::string_view text);
bool is_plain_ascii(std::string_view text);

/// Whether a terminal would act on it, or reorder the text around it.
bool is_control(char32_t code);
/// The character itself, or "\x1b" or "\u202e" for a control.
std::string spelled_out(const Character& character);

std::size_t display_width(std::string_view text);
/// At most `width` columns, with "…" in place of the middle.
std::string shorten_middle(std::string_view text, std::size_t width);
/// Lines of at most `width` columns, broken at spaces. A longer word stays whole.
std::vector<std::string> wrap_words(std::string_view text, std::size_t width);

}  // namespace perfvault
