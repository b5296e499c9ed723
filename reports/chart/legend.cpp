#include "reports/chart/legend.hpp"

namespace perfvault {
namespace {

constexpr double entry_gap = 12;

double key_width(const LegendEntry& entry) { return entry.line ? 18 : 8; }

void draw_key(Canvas& canvas, const LegendEntry& entry, Point left) {
  const double width = key_width(entry);
  if (entry.line) canvas.line(left, {left.x + width, left.y}, {entry.colour, 1.2, *entry.line});
  canvas.marker({left.x + width / 2, left.y}, entry.marker, entry.colour);
  if (entry.line || entry.marker != Marker::none) return;
  const Rect square{left.x, left.y - width / 2, width, width};
  canvas.fill(square, entry.colour);
  if (lightness(entry.colour) > 92) canvas.outline(square, {colours::other, 0.4});
}

}  // namespace

double draw_legend(Canvas& canvas, const std::vector<LegendEntry>& entries, Point top_left, double width) {
  if (entries.empty()) return 0;
  const TextStyle style;
  Point next;
  double row_height = 0;
  for (const LegendEntry& entry : entries) {
    const double indent = key_width(entry) + 4;
    const std::vector<std::string> lines = wrap_text(entry.name, width - indent, style, 2);
    double needed = indent;
    for (const std::string& line : lines) needed = std::max(needed, indent + text_width(line, style));
    if (next.x > 0 && next.x + needed > width) {
      next = {0, next.y + row_height + 1.5};
      row_height = 0;
    }
    const Point corner{top_left.x + next.x, top_left.y + next.y};
    draw_key(canvas, entry, {corner.x, corner.y + style.line_height() / 2});
    const double height = canvas.lines({corner.x + indent, corner.y}, lines, style);
    row_height = std::max({row_height, height, style.line_height()});
    next.x += needed + entry_gap;
  }
  return next.y + row_height + 5;
}

}  // namespace perfvault
