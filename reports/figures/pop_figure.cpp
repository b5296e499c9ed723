#include "reports/figures/pop_figure.hpp"

#include <fmt/core.h>

#include <cmath>

#include "reports/table/format.hpp"

namespace perfvault {
namespace {

constexpr double acceptable = 0.8;  // POP's own limit
constexpr double row_height = 17, indent = 9, label_width = 156, widest_cell = 64;
constexpr std::size_t most_counts = 10;  // more go in a further table below

Colour cell_colour(double value) {
  if (value >= acceptable)
    return mix(colours::paper, colours::better, 0.12 + 1.4 * (std::min(value, 1.0) - acceptable));
  return mix(colours::paper, colours::worse, 0.15 + 0.85 * (acceptable - std::max(value, 0.0)) / acceptable);
}

void draw_row(Canvas& canvas, std::span<const PopPoint> points, std::size_t factor, double top,
              double cell_width) {
  const PopFactorName& name = pop_factors[factor];
  const bool is_of_whole_run = factor == static_cast<std::size_t>(PopFactor::parallel) ||
                               factor == static_cast<std::size_t>(PopFactor::computation);
  canvas.text({indent * static_cast<double>(name.depth), top + row_height / 2}, name.title,
              {.anchor = Anchor::middle, .bold = name.depth == 0 || (name.depth == 1 && is_of_whole_run)});
  const auto draw_cell = [&](const Rect& box, Colour colour, Colour ink, std::string_view text) {
    canvas.fill({box.x + 0.75, box.y + 0.75, box.width - 1.5, box.height - 1.5}, colour);
    canvas.text(box.centre(), text, {.colour = ink, .align = Align::centre, .anchor = Anchor::middle});
  };
  Rect box{label_width, top, cell_width, row_height};
  for (const PopPoint& point : points) {
    const double value = point.shown(factor);
    const Colour colour = std::isnan(value) ? colours::wash : cell_colour(value);
    draw_cell(box, colour, text_colour_on(colour),
              std::isnan(value) ? std::string(no_value) : format_fixed(value, 2));
    box.x += cell_width;
  }
}

double draw_table(Canvas& canvas, std::span<const PopPoint> points, double top, double cell_width) {
  canvas.text({0, top + row_height / 2}, "Processors", {.colour = colours::muted, .anchor = Anchor::middle});
  double centre = label_width + cell_width / 2;
  for (const PopPoint& point : points) {
    canvas.text({centre, top + row_height / 2}, format_fixed(static_cast<double>(point.processors), 0),
                {.align = Align::centre, .anchor = Anchor::middle});
    centre += cell_width;
  }
  for (const std::size_t factor : pop_rows(points)) {
    const auto is_known = [&](const PopPoint& point) { return !std::isnan(point.shown(factor)); };
    if (std::ranges::any_of(points, is_known))
      draw_row(canvas, points, factor, top += row_height, cell_width);
  }
  return top + row_height;
}

Figure series_figure(const PopSeries& series, bool weak) {
  return {.title = "POP efficiencies (higher is better)",
          .subtitle = fmt::format("{}: {} scaling from {} processor{}", series.points[0].trial.series_name(),
                                  weak ? "weak" : "strong", series.baseline_processors,
                                  series.baseline_processors == 1 ? "" : "s"),
          .draw = [points = series.points](Canvas& canvas, double width) {
            double bottom = draw_legend(
                canvas, {{"0.8 or more: acceptable", cell_colour(0.95)}, {"below 0.8", cell_colour(0.45)}},
                {0, 0}, width);
            const double cell_width =
                std::min(widest_cell,
                         (width - label_width) / static_cast<double>(std::min(points.size(), most_counts)));
            for (std::size_t first = 0; first < points.size(); first += most_counts) {
              bottom = draw_table(
                  canvas, std::span(points).subspan(first, std::min(most_counts, points.size() - first)),
                  bottom, cell_width);
            }
            return bottom;
          }};
}

}  // namespace

Figure pop_figure(const Pop& result) {
  std::vector<Figure> panels;
  for (const PopSeries& series : result.series) panels.push_back(series_figure(series, result.weak));
  return panels.size() == 1 ? panels[0] : grid_figure("Efficiency hierarchies", "", std::move(panels), 1);
}

}  // namespace perfvault
