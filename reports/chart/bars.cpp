#include "reports/chart/bars.hpp"

#include "reports/table/format.hpp"
#include "schema/base/text.hpp"
#include "schema/model.hpp"

namespace perfvault {
namespace {

constexpr double label_gap = 6;
constexpr double row_gap = 4;
constexpr TextStyle bar_label_style{.align = Align::right, .anchor = Anchor::middle};
constexpr TextStyle note_style{.size = 7.5, .colour = colours::muted, .anchor = Anchor::middle};

/// Where bars start. A logarithmic axis has no 0.
double base_of(const Ruler& x) { return std::isnan(x(0)) ? x.start() : x(0); }

/// Marks a bar that goes on beyond the axis.
void draw_break(Canvas& canvas, double x, double middle, double thickness) {
  canvas.line({x - 2, middle + thickness / 2 + 1}, {x + 2, middle - thickness / 2 - 1},
              {colours::paper, 1.6});
}

class BarChart {
 public:
  explicit BarChart(Bars bars);
  double operator()(Canvas& canvas, double width) const;

 private:
  double value(std::size_t series, std::size_t row) const;
  Colour colour(std::size_t series, std::size_t row) const;
  Extent whisker(std::size_t series, std::size_t row) const;
  /// The values that a row's bars and whiskers cover, with 0.
  Extent reach(std::size_t row) const;
  std::string note(std::size_t series, std::size_t row) const;
  double thickness(const Canvas& canvas) const;
  Ruler ruler(const Canvas& canvas, double left, double right) const;
  void draw_stack(Canvas& canvas, const Ruler& x, std::size_t row, double middle) const;
  void draw_group(Canvas& canvas, const Ruler& x, std::size_t row, double middle) const;
  void draw_notes(Canvas& canvas, const Ruler& x, std::size_t row, double middle, double width) const;
  double notes_width() const;

  Bars bars_;
  std::size_t rows_;
  Extent extent_;
  Extent positive_;  // of the values, for a logarithmic axis
  std::vector<LegendEntry> legend_;
};

BarChart::BarChart(Bars bars) : bars_(std::move(bars)), rows_(std::min(bars_.labels.size(), most_bar_rows)) {
  for (std::size_t row = 0; row < rows_; ++row) {
    extent_.add(reach(row).low);
    extent_.add(reach(row).high);
    for (std::size_t series = 0; series < bars_.series.size(); ++series) {
      if (value(series, row) > 0) positive_.add(value(series, row));
    }
  }
  for (std::size_t series = 0; series < bars_.series.size(); ++series) {
    const BarSeries& own = bars_.series[series];
    if (!own.name.empty()) legend_.push_back({own.name, own.colour.value_or(series_colour(series))});
  }
  legend_.insert(legend_.end(), bars_.legend.begin(), bars_.legend.end());
}

double BarChart::value(std::size_t series, std::size_t row) const {
  const std::vector<double>& values = bars_.series[series].values;
  return row < values.size() && std::isfinite(values[row]) ? values[row] : unknown;
}

Colour BarChart::colour(std::size_t series, std::size_t row) const {
  const BarSeries& own = bars_.series[series];
  return row < own.row_colours.size() ? own.row_colours[row] : own.colour.value_or(series_colour(series));
}

Extent BarChart::whisker(std::size_t series, std::size_t row) const {
  const std::vector<Extent>& whiskers = bars_.series[series].whiskers;
  return row < whiskers.size() ? whiskers[row] : Extent{};
}

Extent BarChart::reach(std::size_t row) const {
  Extent reach{0, 0};
  for (std::size_t series = 0; series < bars_.series.size(); ++series) {
    const double own = value(series, row);
    if (bars_.stacked) {
      reach.add(own + (own < 0 ? reach.low : reach.high));
    } else {
      for (const double end : {own, whisker(series, row).low, whisker(series, row).high}) reach.add(end);
    }
  }
  return reach;
}

/// A row's own note stands in for its first series'.
std::string BarChart::note(std::size_t series, std::size_t row) const {
  if (!bars_.notes.empty()) return series == 0 && row < bars_.notes.size() ? bars_.notes[row] : "";
  return bars_.stacked ? "" : format_on_axis(value(series, row), bars_.axis);
}

/// A bar shrinks no further than its text, and grows no further than it looks well.
double BarChart::thickness(const Canvas& canvas) const {
  const auto bars = static_cast<double>(bars_.stacked ? 1 : bars_.series.size());
  const double usual = bars_.stacked ? 13 : bars == 1 ? 10 : note_style.line_height() * bars;
  return std::clamp(canvas.stretched(usual), note_style.size * 1.1 * bars, 3 * usual);
}

Ruler BarChart::ruler(const Canvas& canvas, double left, double right) const {
  Axis axis = bars_.axis;
  if (ChartSettings* user = canvas.settings()) user->x.apply(axis, !bars_.stacked);
  // The bars fill the width: a round end would leave up to half of it empty.
  if (!axis.high && extent_.high > std::max(0.0, axis.low.value_or(0))) axis.high = extent_.high;
  if (axis.scale == Scale::log2)
    return Ruler::horizontal(axis, {positive_.low / 2, positive_.high}, left, right);
  if (!axis.low && extent_.low < 0) axis.low = extent_.low;
  return Ruler::horizontal(axis, extent_, left, right);
}

double BarChart::notes_width() const {
  double widest = 0;
  for (std::size_t row = 0; row < rows_; ++row) {
    for (std::size_t series = 0; series < bars_.series.size(); ++series) {
      widest = std::max(widest, text_width(fit_text(note(series, row), 200, note_style), note_style));
    }
  }
  return widest;
}

void BarChart::draw_stack(Canvas& canvas, const Ruler& x, std::size_t row, double middle) const {
  Extent stack{0, 0};
  for (std::size_t series = 0; series < bars_.series.size(); ++series) {
    const double own = value(series, row);
    if (std::isnan(own) || own == 0) continue;
    const double from = own < 0 ? stack.low + own : stack.high;
    stack.add(own < 0 ? from : from + own);
    const Rect box{x(from), middle - thickness(canvas) / 2, x(from + std::abs(own)) - x(from),
                   thickness(canvas)};
    canvas.fill(box, colour(series, row));
    if (box.width > 1.5 && from != 0)
      canvas.line({box.x, box.y}, {box.x, box.bottom()}, {colours::paper, 0.5});
    const TextStyle style{7, text_colour_on(colour(series, row)), Align::centre, Anchor::middle};
    const std::string text =
        bars_.axis.unit == "%" ? format_fixed(own * 100, 0) + "%" : format_on_axis(own, bars_.axis);
    if (text_width(text, style) + 4 <= box.width) canvas.text(box.centre(), text, style);
  }
}

void BarChart::draw_group(Canvas& canvas, const Ruler& x, std::size_t row, double middle) const {
  const double each = thickness(canvas) / static_cast<double>(bars_.series.size());
  for (std::size_t series = 0; series < bars_.series.size(); ++series) {
    const double top = middle - thickness(canvas) / 2 + each * static_cast<double>(series);
    canvas.fill({base_of(x), top, x(value(series, row)) - base_of(x), each}, colour(series, row));
    const Extent range = whisker(series, row);
    if (range.empty()) continue;
    const double y = top + each / 2;
    const Stroke stroke{colours::ink, 0.7};
    canvas.line({range.low == 0 ? base_of(x) : x(range.low), y}, {x(range.high), y}, stroke);
    for (const double end : {range.low, range.high}) {
      if (x.covers(end)) canvas.line({x(end), y - 2.2}, {x(end), y + 2.2}, stroke);
    }
  }
}

void BarChart::draw_notes(Canvas& canvas, const Ruler& x, std::size_t row, double middle,
                          double width) const {
  const bool one_a_row = !bars_.notes.empty();
  const double each = thickness(canvas) / static_cast<double>(bars_.series.size());
  for (std::size_t series = 0; series < bars_.series.size(); ++series) {
    Extent own{0, 0};
    own.add(value(series, row));
    // At a whisker's end, a note would be taken for that end's value.
    const bool aside = !bars_.series[series].whiskers.empty();
    const double left =
        aside ? x.end() + 4 : std::fmax(x(one_a_row ? reach(row).high : own.high), base_of(x)) + 3;
    const double y =
        one_a_row ? middle : middle - thickness(canvas) / 2 + each * (static_cast<double>(series) + 0.5);
    canvas.text({left, y}, fit_text(note(series, row), width - left, note_style), note_style);
  }
}

double BarChart::operator()(Canvas& canvas, double width) const {
  if (rows_ == 0 || bars_.series.empty()) return draw_placeholder(canvas, width);
  std::vector<std::vector<std::string>> labels;
  std::vector<double> middles;
  double left = 0;
  const double top = draw_legend(canvas, legend_, {0, 0}, width);
  double bottom = top;
  for (std::size_t row = 0; row < rows_; ++row) {
    labels.push_back(wrap_text(bars_.labels[row], width * 0.38, bar_label_style, 2));
    for (const std::string& line : labels.back()) left = std::max(left, text_width(line, bar_label_style));
    const double text_height = bar_label_style.line_height() * static_cast<double>(labels.back().size());
    const double height = std::max(thickness(canvas), text_height) + canvas.stretched(row_gap);
    middles.push_back(bottom + height / 2);
    bottom += height;
  }
  const double right = width - std::max(8.0, std::min(notes_width(), width * 0.3) + 5);
  const Ruler x = ruler(canvas, std::max(left + label_gap, 16.0), right);
  double height = bottom + x.draw(canvas, bottom, bottom);
  for (std::size_t row = 0; row < rows_; ++row) {
    canvas.lines({left, middles[row]}, labels[row], bar_label_style);
    if (bars_.stacked) {
      draw_stack(canvas, x, row, middles[row]);
    } else {
      draw_group(canvas, x, row, middles[row]);
    }
    draw_notes(canvas, x, row, middles[row], width);
    if (const double end = reach(row).high; end > 0 && x.beyond(end) > x.end() + 0.5)
      draw_break(canvas, x.end() - 5, middles[row], thickness(canvas));
  }
  canvas.line({base_of(x), top}, {base_of(x), bottom});
  if (rows_ < bars_.labels.size()) {
    const std::string rest = "Not shown: " + counted(bars_.labels.size() - rows_, "further row") + ".";
    height += canvas.paragraph({0, height}, width, rest, {.size = note_style.size, .colour = colours::muted});
  }
  return height;
}

}  // namespace

Figure bars_figure(Bars bars) {
  Figure figure{.title = bars.title, .subtitle = bars.subtitle};
  figure.draw = BarChart(std::move(bars));
  return figure;
}

}  // namespace perfvault
