// Measuring and fitting text. Any bytes are safe: they are drawn as `terminal_safe` text, never as markup.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reports/chart/palette.hpp"

namespace perfvault {

/// Which part of the text lies at the given point, along the text and across it.
enum class Align : std::uint8_t { left, centre, right };
enum class Anchor : std::uint8_t { top, middle, bottom };

struct TextStyle {
  double size = 8;
  Colour colour = colours::ink;
  Align align = Align::left;
  Anchor anchor = Anchor::top;
  bool bold = false;
  bool monospace = false;
  double degrees = 0;  // anticlockwise: 90 reads upwards
  bool italic = false;

  double line_height() const { return size * 1.3; }
};

double text_width(std::string_view text, const TextStyle& style = {});
/// The text, or as much of its two ends as fits around "…". Empty if that leaves under three characters.
std::string fit_text(std::string_view text, double width, const TextStyle& style = {});
/// Breaks at spaces, and a long name at its punctuation. What needs more than `most_lines` loses its middle.
std::vector<std::string> wrap_text(std::string_view text, double width, const TextStyle& style = {},
                                   std::size_t most_lines = 200);

}  // namespace perfvault
