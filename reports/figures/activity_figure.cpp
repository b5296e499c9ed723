#include "reports/figures/activity_figure.hpp"

#include <fmt/core.h>

#include "reports/chart/axis.hpp"
#include "reports/figures/wording.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_columns = 512;
constexpr double plot_height = 105;

/// The tops of a column's parts, by Activity.
using Stack = std::array<double, activity_count>;

std::vector<Stack> stacks_of(const std::vector<ThreadActivity>& processors, std::size_t per_column) {
  std::vector<Stack> stacks;
  for (std::size_t first = 0; first < processors.size(); first += per_column) {
    const std::size_t count = std::min(per_column, processors.size() - first);
    Stack& stack = stacks.emplace_back();
    double top = 0;
    for (std::size_t part = 0; part < activity_count; ++part) {
      for (std::size_t index = first; index < first + count; ++index) {
        top += std::fmax(0.0, processors[index].parts[part]) / static_cast<double>(count);
      }
      stack[part] = top;
    }
  }
  return stacks;
}

/// One outline for all columns, since rectangles that touch show seams. The highest part is drawn first.
void draw_stacks(Canvas& canvas, const std::vector<Stack>& stacks, double per_column, const Ruler& x,
                 const Ruler& y) {
  const double gap = stacks.size() <= 64 ? 0.06 : 0;
  for (std::size_t part = activity_count; part-- > 0;) {
    const auto has_some = [&](const Stack& stack) { return stack[part] > (part > 0 ? stack[part - 1] : 0); };
    if (std::none_of(stacks.begin(), stacks.end(), has_some)) continue;
    std::vector<Point> outline{{x.start(), y(0)}};
    for (std::size_t column = 0; column < stacks.size(); ++column) {
      const double left = x((static_cast<double>(column) + gap) * per_column - 0.5);
      const double right = x((static_cast<double>(column + 1) - gap) * per_column - 0.5);
      if (gap > 0) outline.push_back({left, y(0)});
      outline.insert(outline.end(), {{left, y(stacks[column][part])}, {right, y(stacks[column][part])}});
      if (gap > 0) outline.push_back({right, y(0)});
    }
    outline.push_back({x.end(), y(0)});
    canvas.polygon(outline, activity_colour(static_cast<Activity>(part)));
  }
}

}  // namespace

Figure activity_figure(const std::vector<ThreadActivity>& processors, const std::string& metric,
                       const std::string& unit) {
  const std::size_t per_column =
      std::max<std::size_t>(1, (processors.size() + most_columns - 1) / most_columns);
  std::vector<Stack> stacks = stacks_of(processors, per_column);
  Extent heights;
  std::vector<Activity> present;
  for (const Stack& stack : stacks) {
    heights.add(stack.back());
    for (std::size_t part = 0; part < activity_count; ++part) {
      if (stack[part] > (part > 0 ? stack[part - 1] : 0)) present.push_back(static_cast<Activity>(part));
    }
  }
  const Axis across{.label = "Processor, in order of rank and thread" +
                             (per_column > 1 ? fmt::format("; a column is the mean of {}", per_column) : ""),
                    .whole = true,
                    .low = -0.5,
                    .high = static_cast<double>(processors.size()) - 0.5};
  const Axis up{.label = metric_title(metric, unit), .unit = unit};
  auto draw = [=, stacks = std::move(stacks), legend = activity_legend(present)](Canvas& canvas,
                                                                                 double width) {
    if (stacks.empty()) return draw_placeholder(canvas, width);
    const double top = draw_legend(canvas, legend, {0, 0}, width) + 4;
    Axis x_axis = across, y_axis = up;
    if (ChartSettings* user = canvas.settings()) {
      user->x.apply(x_axis, false);
      user->y.apply(y_axis, false);
    }
    const Ruler y =
        Ruler::vertical(y_axis, heights, top, top + std::max(canvas.stretched(plot_height), 40.0));
    const Ruler x = Ruler::horizontal(x_axis, {}, y.room(), width - 8);
    y.draw(canvas, x.start(), x.end());
    draw_stacks(canvas, stacks, static_cast<double>(per_column), x, y);
    return y.start() + x.draw(canvas, y.start(), y.start());
  };
  return {.title = "What each processor did (more work, evenly spread, is better)", .draw = std::move(draw)};
}

}  // namespace perfvault
