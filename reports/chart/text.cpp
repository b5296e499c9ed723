#include "reports/chart/text.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "reports/chart/typesetter.hpp"
#include "reports/table/characters.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

/// No more characters than this can fit, so the rest of a huge name is never laid out.
std::string within_reach(std::string_view text, double width, const TextStyle& style) {
  const double most = width > 0 ? std::min(width / (0.2 * style.size), 1e6) : 0;
  return shorten_middle(terminal_safe(text), static_cast<std::size_t>(most) + 4);
}

/// Pieces that each end with a run of `breaks`.
std::vector<std::string_view> split_after(std::string_view text, std::string_view breaks) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, text.find_first_not_of(breaks, text.find_first_of(breaks))));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

std::string_view without_end_spaces(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// Words with their spaces. A number and its unit of time count as one.
std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (const std::string_view word : split_after(text, " ")) {
    const std::string_view bare = word.substr(0, word.find_first_of(" ,.;:)"));
    const bool unit = bare == "s" || bare == "ms" || bare == "µs" || bare == "ns";
    if (unit && !words.empty()) {
      words.back() = {words.back().data(), words.back().size() + word.size()};
    } else {
      words.push_back(word);
    }
  }
  return words;
}

/// Words, or smaller parts of those that are wider than a line.
std::vector<std::string_view> unbreakable_pieces(std::string_view text, double width,
                                                 const TextStyle& style) {
  const auto fits = [&](std::string_view piece) {
    return text_width(without_end_spaces(piece), style) <= width;
  };
  std::vector<std::string_view> pieces;
  for (const std::string_view word : words_of(text)) {
    if (fits(word)) {
      pieces.push_back(word);
      continue;
    }
    for (const std::string_view part : split_after(word, ":,<(/_.-")) {
      if (fits(part)) {
        pieces.push_back(part);
      } else {
        for (const Character& character : characters(part)) pieces.push_back(character.bytes);
      }
    }
  }
  return pieces;
}

std::vector<std::string> break_lines(const std::string& text, double width, const TextStyle& style) {
  std::vector<std::string> lines(1);
  double used = 0;
  for (const std::string_view piece : unbreakable_pieces(text, width, style)) {
    if (used > 0 && used + text_width(without_end_spaces(piece), style) > width) {
      lines.emplace_back();
      used = 0;
    }
    lines.back() += piece;
    used += text_width(piece, style);
  }
  for (std::string& line : lines) line.resize(without_end_spaces(line).size());
  return lines;
}

/// The longest shortening of `text` that `fits`, by bisection. The whole text is known not to.
template <class Fits>
std::string longest_that(const std::string& text, const Fits& fits) {
  std::size_t good = 0;
  for (std::size_t bad = display_width(text); good + 1 < bad;) {
    const std::size_t middle = (good + bad) / 2;
    (fits(shorten_middle(text, middle)) ? good : bad) = middle;
  }
  return good < 4 ? std::string() : shorten_middle(text, good);
}

}  // namespace

double text_width(std::string_view text, const TextStyle& style) {
  // A figure is laid out twice, to learn its height and to draw it, and words repeat.
  thread_local std::map<std::tuple<double, bool, bool, bool, std::string>, double> widths;
  const auto [entry, is_new] =
      widths.try_emplace({style.size, style.bold, style.monospace, style.italic, std::string(text)});
  if (is_new) {
    int units = 0;
    pango_layout_get_size(typeset(terminal_safe(text), style), &units, nullptr);
    entry->second = pango_units_to_double(units);
  }
  return entry->second;
}

std::string fit_text(std::string_view text, double width, const TextStyle& style) {
  const auto fits = [&](const std::string& candidate) { return text_width(candidate, style) <= width; };
  std::string whole = within_reach(text, width, style);
  return fits(whole) ? std::move(whole) : longest_that(whole, fits);
}

std::vector<std::string> wrap_text(std::string_view text, double width, const TextStyle& style,
                                   std::size_t most_lines) {
  if (text.empty()) return {};
  const std::string whole = within_reach(text, width * static_cast<double>(most_lines), style);
  if (whole.size() < 200 && text_width(whole, style) <= width) return {whole};
  std::vector<std::string> lines = break_lines(whole, width, style);
  if (lines.size() <= most_lines) return lines;
  const auto fits = [&](const std::string& part) {
    return break_lines(part, width, style).size() <= most_lines;
  };
  return break_lines(longest_that(whole, fits), width, style);
}

}  // namespace perfvault
