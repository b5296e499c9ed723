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
  double thickness() const;
  void draw_stack(Canvas& canvas, const Ruler& x, std::size_t row, double middle) const;
  void draw_group(Canvas& canvas, const Ruler& x, std::size_t row, double middle) const;
  void draw_notes(Canvas& canvas, const Ruler& x, std::size_t row, double middle, double width) const;
  double notes_width() const;

  Bars bars_;
  std::size_t rows_;
  Extent extent_;
  std::vector<LegendEntry> legend_;
};

BarChart::BarChart(Bars bars) : bars_(std::move(bars)), rows_(std::min(bars_.labels.size(), most_bar_rows)) {
  for (std::size_t row = 0; row < rows_; ++row) {
    extent_.add(reach(row).low);
    extent_.add(reach(row).high);
  }
  // The bars fill the width: a round end would leave up to half of it empty.
  if (!bars_.axis.high && extent_.high > 0) bars_.axis.high = extent_.high;
  if (!bars_.axis.low && extent_.low < 0) bars_.axis.low = extent_.low;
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

double BarChart::thickness() const {
  if (bars_.stacked) return 13;
  return bars_.series.size() == 1 ? 10 : note_style.line_height() * static_cast<double>(bars_.series.size());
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
    const Rect box{x(from), middle - thickness() / 2, x(from + std::abs(own)) - x(from), thickness()};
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
  const double each = thickness() / static_cast<double>(bars_.series.size());
  for (std::size_t series = 0; series < bars_.series.size(); ++series) {
    const double top = middle - thickness() / 2 + each * static_cast<double>(series);
    canvas.fill({x(0), top, x(value(series, row)) - x(0), each}, colour(series, row));
    const Extent range = whisker(series, row);
    if (range.empty()) continue;
    const double y = top + each / 2;
    const Stroke stroke{colours::ink, 0.7};
    canvas.line({x(range.low), y}, {x(range.high), y}, stroke);
    for (const double end : {range.low, range.high})
      canvas.line({x(end), y - 2.2}, {x(end), y + 2.2}, stroke);
  }
}

void BarChart::draw_notes(Canvas& canvas, const Ruler& x, std::size_t row, double middle,
                          double width) const {
  const bool one_a_row = !bars_.notes.empty();
  const double each = thickness() / static_cast<double>(bars_.series.size());
  for (std::size_t series = 0; series < bars_.series.size(); ++series) {
    Extent own{0, 0};
    own.add(value(series, row));
    // At a whisker's end, a note would be taken for that end's value.
    const bool aside = !bars_.series[series].whiskers.empty();
    const double left = aside ? x.end() + 4 : x(one_a_row ? reach(row).high : own.high) + 3;
    const double y =
        one_a_row ? middle : middle - thickness() / 2 + each * (static_cast<double>(series) + 0.5);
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
    const double height = std::max(thickness(), text_height) + row_gap;
    middles.push_back(bottom + height / 2);
    bottom += height;
  }
  const double right = width - std::max(8.0, std::min(notes_width(), width * 0.3) + 5);
  const Ruler x = Ruler::horizontal(bars_.axis, extent_, std::max(left + label_gap, 16.0), right);
  double height = bottom + x.draw(canvas, bottom, bottom);
  for (std::size_t row = 0; row < rows_; ++row) {
    canvas.lines({left, middles[row]}, labels[row], bar_label_style);
    if (bars_.stacked) {
      draw_stack(canvas, x, row, middles[row]);
    } else {
      draw_group(canvas, x, row, middles[row]);
    }
    draw_notes(canvas, x, row, middles[row], width);
  }
  canvas.line({x(0), top}, {x(0), bottom});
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
