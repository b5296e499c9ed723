#include "importers/perf/syntax.hpp"

#include <algorithm>

#include "schema/base/text.hpp"

namespace perfvault::perf {
namespace {

constexpr std::size_t none = std::string_view::npos;
/// An address is printed as " %16x".
constexpr std::size_t address_width = 17;

bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_hex_digit(char letter) { return is_digit(letter) || (letter >= 'a' && letter <= 'f'); }
bool is_decimal(std::string_view word) { return !word.empty() && std::ranges::all_of(word, is_digit); }
bool is_hex(std::string_view word) { return !word.empty() && std::ranges::all_of(word, is_hex_digit); }
bool consists_of(std::string_view word, std::string_view letters) {
  return !word.empty() && word.find_first_not_of(letters) == none;
}

std::string_view take_first_word(std::string_view& text) {
  std::size_t first = 0;
  while (first < text.size() && is_blank(text[first])) ++first;
  std::size_t end = first;
  while (end < text.size() && !is_blank(text[end])) ++end;
  const std::string_view word = text.substr(first, end - first);
  text.remove_prefix(end);
  return word;
}

std::string_view take_last_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(text.find_last_of(" \t") + 1);
  text.remove_suffix(word.size());
  return word;
}

/// "1599.480122:"
std::optional<double> time_in(std::string_view word) {
  const std::size_t point = word.find('.');
  if (!word.ends_with(':') || point == none) return std::nullopt;
  word.remove_suffix(1);
  return is_decimal(word.substr(0, point)) && is_decimal(word.substr(point + 1)) ? parse_real(word)
                                                                                 : std::nullopt;
}

/// From the right, since a command may hold anything: the time of day, the mode's letters, the CPU, the ids.
bool read_thread(std::string_view text, Heading& heading) {
  std::string_view word = take_last_word(text);
  if (std::ranges::count(word, ':') == 2) {
    take_last_word(text);
    word = take_last_word(text);
  }
  if (consists_of(word, "KUHGgMESp")) word = take_last_word(text);
  if (word.starts_with('[') && word.ends_with(']')) word = take_last_word(text);
  // With -L the CPU is a bare number, in a field that is narrower than an id's.
  const std::string_view before = text.substr(0, text.find_last_not_of(' ') + 1);
  if (is_decimal(word) && word.size() + (text.size() - before.size()) == 4 &&
      consists_of(before.substr(before.rfind(' ') + 1), "0123456789/")) {
    word = take_last_word(text);
  }
  const std::size_t slash = word.find('/');
  const auto tid = parse_integer(word.substr(slash + 1));
  if (slash != none) heading.pid = parse_integer(word.substr(0, slash));
  heading.tid = tid.value_or(0);
  heading.command = trim(text);
  return tid && (slash == none || heading.pid);
}

void read_event(std::string_view text, Heading& heading) {
  heading.rest = text;
  std::string_view word = take_first_word(text);
  if (is_decimal(word) && heading.rest.size() - text.size() < address_width) {
    heading.period = parse_real(word);
    heading.rest = text;
    word = take_first_word(text);
  }
  if (word.starts_with(record_mark)) {
    heading.rest = trim(heading.rest);
  } else if (word.ends_with(':')) {
    heading.event = word.substr(0, word.size() - 1);
    heading.rest = text;
  }
}

/// Where " (module)" starts. A symbol has brackets too, and other fields may follow the module.
std::size_t start_of_module(std::string_view text) {
  for (const std::string_view opening : {" (/", " (["}) {
    if (const std::size_t at = text.find(opening); at != none) return at;
  }
  const std::size_t offset = text.rfind("+0x");
  const std::size_t after = text.find(' ', offset);
  return after != none && text.substr(after).starts_with(" (") ? after : none;
}

std::string_view within_brackets(std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '(') ++depth;
    if (text[at] == ')' && --depth == 0) return text.substr(1, at - 1);
  }
  return text.substr(1);
}

bool take_ending(std::string_view& text, std::string_view ending) {
  if (!text.ends_with(ending)) return false;
  text.remove_suffix(ending.size());
  return true;
}

}  // namespace

std::optional<Heading> parse_heading(std::string_view line) {
  // A command has at most 15 letters, so the time comes early.
  constexpr std::size_t most_words = 16;
  std::string_view rest = line;
  for (std::size_t words = 0; words < most_words && !rest.empty(); ++words) {
    const std::string_view before = line.substr(0, line.size() - rest.size());
    const auto time = time_in(take_first_word(rest));
    Heading heading;
    if (!time || !read_thread(before, heading)) continue;
    heading.time_s = *time;
    read_event(rest, heading);
    return heading;
  }
  return std::nullopt;
}

std::optional<std::string_view> frame_of_line(std::string_view line) {
  if (line.empty() || !is_blank(line.front()) || !is_hex(take_first_word(line))) return std::nullopt;
  return line;
}

std::optional<std::string_view> frame_of_heading(std::string_view rest) {
  // The address of the data, with its own symbol, may come first.
  std::optional<std::string_view> frame = frame_of_line(rest);
  while (!rest.empty()) {
    const std::size_t before = rest.size();
    if (is_hex(take_first_word(rest)) && before - rest.size() >= address_width) frame = rest;
  }
  return frame;
}

Frame parse_frame(std::string_view text) {
  Frame frame;
  frame.is_inlined = take_ending(text, inlined_mark);
  if (const std::size_t start = start_of_module(text); start != none) {
    frame.module = within_brackets(text.substr(start + 1));
    take_ending(frame.module, " (deleted)");
    text = text.substr(0, start);
  }
  frame.symbol = trim(text);
  if (const std::size_t offset = frame.symbol.rfind("+0x");
      offset != none && is_hex(frame.symbol.substr(offset + 3))) {
    frame.symbol = frame.symbol.substr(0, offset);
  }
  if (frame.symbol == "[unknown]") frame.symbol = {};
  if (frame.module == "[unknown]") frame.module = {};
  return frame;
}

}  // namespace perfvault::perf
