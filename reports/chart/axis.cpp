#include "reports/chart/axis.hpp"

#include "reports/chart/ticks.hpp"
#include "reports/table/format.hpp"
#include "schema/model.hpp"

namespace perfvault {
namespace {

constexpr double tick_length = 3;
constexpr double label_offset = tick_length + 2;
constexpr double title_gap = 3;
constexpr double widest_label = 110;
/// How far a label may stick out beyond the ends of a horizontal axis.
constexpr double overhang = 8;
constexpr TextStyle label_style{.size = 7.5, .colour = colours::muted};

}  // namespace

Ruler Ruler::horizontal(const Axis& axis, Extent data, double left, double right) {
  return {axis, data, left, right, false};
}

Ruler Ruler::vertical(const Axis& axis, Extent data, double top, double bottom) {
  return {axis, data, bottom, top, true};
}

Ruler::Ruler(const Axis& axis, Extent data, double start, double end, bool vertical)
    : vertical_(vertical),
      logarithmic_(axis.scale == Scale::log2),
      start_(start),
      end_(end),
      title_(axis.label) {
  const double spacing = vertical ? 18 : axis.scale == Scale::date ? 55 : 40;
  const double wanted = std::min(10.0, std::max(2.0, std::abs(end - start) / spacing));
  AxisTicks chosen = choose_ticks(axis, data, static_cast<int>(wanted));
  range_ = chosen.range;
  ticks_ = std::move(chosen.ticks);
  for (Tick& tick : ticks_) tick.label = fit_text(tick.label, widest_label, label_style);
  if (!chosen.unit.empty()) title_ += title_.empty() ? chosen.unit : " (" + chosen.unit + ")";
  drop_crowded_ticks();
}

double Ruler::operator()(double value) const {
  return std::clamp(beyond(value), std::min(start_, end_), std::max(start_, end_));
}

double Ruler::beyond(double value) const {
  if (!std::isfinite(value) || (logarithmic_ && value <= 0)) return unknown;
  const auto along = [&](double plain) { return logarithmic_ ? std::log2(plain) : plain; };
  const double fraction = (along(value) - along(range_.low)) / (along(range_.high) - along(range_.low));
  return start_ + std::clamp(fraction, -200.0, 200.0) * (end_ - start_);
}

double Ruler::label_length(const Tick& tick) const {
  return vertical_ ? label_style.line_height() : text_width(tick.label, label_style);
}

double Ruler::label_centre(const Tick& tick) const {
  const double position = (*this)(tick.value);
  if (vertical_) return position;
  const double half = label_length(tick) / 2;
  return std::min(std::max(position, start_ - 2 * overhang + half), end_ + overhang - half);
}

/// Keeps every second tick, or every third and so on, until no two labels touch.
void Ruler::drop_crowded_ticks() {
  const auto clear = [&](std::size_t stride) {
    for (std::size_t index = stride; index < ticks_.size(); index += stride) {
      const Tick& before = ticks_[index - stride];
      const double needed = (label_length(before) + label_length(ticks_[index])) / 2 + (vertical_ ? 0.5 : 4);
      if (std::abs(label_centre(ticks_[index]) - label_centre(before)) < needed) return false;
    }
    return true;
  };
  std::size_t stride = 1;
  while (!clear(stride)) ++stride;
  std::vector<Tick> kept;
  for (std::size_t index = 0; index < ticks_.size(); index += stride)
    kept.push_back(std::move(ticks_[index]));
  ticks_ = std::move(kept);
}

std::vector<std::string> Ruler::title_lines() const {
  return wrap_text(title_, std::abs(end_ - start_), {}, 2);
}

double Ruler::room() const {
  double labels = vertical_ ? 0 : label_style.line_height() - 2;
  if (vertical_) {
    for (const Tick& tick : ticks_) labels = std::max(labels, text_width(tick.label, label_style));
  }
  const auto lines = static_cast<double>(title_lines().size());
  return label_offset + labels + title_gap + lines * TextStyle{}.line_height();
}

double Ruler::draw(Canvas& canvas, double at, double grid_to) const {
  const auto point = [&](double along, double across) {
    return vertical_ ? Point{across, along} : Point{along, across};
  };
  const double outwards = vertical_ ? -1 : 1;
  TextStyle style = label_style;
  style.align = vertical_ ? Align::right : Align::centre;
  style.anchor = vertical_ ? Anchor::middle : Anchor::top;
  for (const Tick& tick : ticks_) {
    const double position = (*this)(tick.value);
    if (grid_to != at) canvas.line(point(position, at), point(position, grid_to), {colours::grid, 0.5});
    canvas.line(point(position, at), point(position, at + outwards * tick_length));
    canvas.text(point(label_centre(tick), vertical_ ? at - label_offset : at + tick_length + 1), tick.label,
                style);
  }
  canvas.line(point(start_, at), point(end_, at));
  canvas.lines(point((start_ + end_) / 2, at + outwards * room()), title_lines(),
               {.align = Align::centre,
                .anchor = vertical_ ? Anchor::top : Anchor::bottom,
                .degrees = vertical_ ? 90.0 : 0.0});
  return room();
}

std::string format_on_axis(double value, const Axis& axis) {
  if (axis.unit == "%") return format_percent(value);
  return format_quantity(value, axis.unit);
}

}  // namespace perfvault
