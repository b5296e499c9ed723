#include "reports/figures/rank_groups_figure.hpp"

#include <fmt/core.h>

#include <cmath>

#include "reports/figures/wording.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double group_height = 12, group_gap = 5, least_group_width = 8, scale_width = 120;
constexpr std::size_t most_rank_columns = 512;  // of a group; beyond that, a column is the mean of neighbours
constexpr TextStyle small{.size = 7, .colour = colours::muted};

struct HeatMap {
  struct Panel {
    std::string title;
    std::vector<std::int64_t> ranks;
    Raster cells;
  };
  std::vector<std::string> labels;
  std::vector<Panel> panels;
  std::size_t ranks = 0;
  double highest = 0;
  std::string unit;
};

/// A square root keeps smaller regions visible beside the largest.
Colour shade(double share_of_highest) { return heat_colour(std::sqrt(share_of_highest)); }

HeatMap::Panel panel_of(const RankMap& map, std::size_t first, std::size_t count, double highest,
                        std::string title) {
  const auto ranks = std::span(map.ranks).subspan(first, count);
  HeatMap::Panel panel{std::move(title),
                       {ranks.begin(), ranks.end()},
                       Raster(std::min(count, most_rank_columns), map.rows.size())};
  for (std::size_t row = 0; row < map.rows.size(); ++row) {
    for (std::size_t column = 0; column < panel.cells.width; ++column) {
      const std::size_t from = column * count / panel.cells.width,
                        to = (column + 1) * count / panel.cells.width;
      panel.cells.set(
          column, row,
          shade(statistics(std::span(map.rows[row].values).subspan(first + from, to - from)).mean / highest));
    }
  }
  return panel;
}

HeatMap heat_map_of(const RankGroups& result) {
  HeatMap heat{.ranks = result.map.ranks.size(), .unit = result.unit};
  for (const RankMap::Row& row : result.map.rows) {
    heat.labels.push_back(row.label);
    heat.highest = std::max(heat.highest, statistics(row.values).max);
  }
  std::size_t first = 0;
  for (const RankGroup& group : result.groups) {
    const std::string title =
        fmt::format("Group {}: {}", heat.panels.size() + 1, counted(group.ranks.size(), "rank"));
    heat.panels.push_back(panel_of(result.map, first, group.ranks.size(), heat.highest, title));
    first += group.ranks.size();
  }
  if (result.groups.empty()) heat.panels.push_back(panel_of(result.map, 0, heat.ranks, heat.highest, ""));
  return heat;
}

/// As many ranks' numbers as fit under a panel.
void draw_rank_numbers(Canvas& canvas, const HeatMap::Panel& panel, const Rect& box) {
  const double column = box.width / static_cast<double>(panel.ranks.size());
  const double room = text_width(std::to_string(panel.ranks.back()), small) + 6;
  const auto step = static_cast<std::size_t>(std::ceil((column >= room ? room : 2 * room) / column));
  TextStyle style = small;
  style.align = Align::centre;
  for (std::size_t at = step / 2; at < panel.ranks.size(); at += step) {
    const double x = box.x + (static_cast<double>(at) + 0.5) * column;
    if (x + room / 2 > box.right() + group_gap) break;
    canvas.line({x, box.bottom()}, {x, box.bottom() + 2});
    canvas.text({x, box.bottom() + 3}, std::to_string(panel.ranks[at]), style);
  }
}

double draw_scale(Canvas& canvas, const HeatMap& heat, Point top_left) {
  Raster ramp(64, 1);
  for (std::size_t at = 0; at < ramp.width; ++at) ramp.set(at, 0, heat_colour(static_cast<double>(at) / 63));
  const Rect box{top_left.x, top_left.y, scale_width, 7};
  canvas.raster(ramp, box);
  canvas.outline(box, {.colour = colours::other});
  for (const auto& [along, align] :
       {std::pair(0.0, Align::left), {0.5, Align::centre}, {1.0, Align::right}}) {
    TextStyle style = small;
    style.align = align;
    canvas.text({box.x + along * box.width, box.bottom() + 2},
                format_quantity(along * along * heat.highest, heat.unit), style);
  }
  return box.bottom() + 2 + small.line_height();
}

double draw_heat_map(Canvas& canvas, double width, const HeatMap& heat) {
  if (heat.labels.empty()) return draw_placeholder(canvas, width);
  double left = 0;
  for (const std::string& label : heat.labels)
    left = std::max(left, std::min(text_width(label) + 6, 0.35 * width));
  const double row_height = std::max(canvas.stretched(group_height), 9.0);
  const double top = heat.panels.size() > 1 ? 13 : 0;
  for (std::size_t row = 0; row < heat.labels.size(); ++row) {
    canvas.text({left - 5, top + (static_cast<double>(row) + 0.5) * row_height},
                fit_text(heat.labels[row], left - 5), {.align = Align::right, .anchor = Anchor::middle});
  }
  const double shared =
      width - left + group_gap - static_cast<double>(heat.panels.size()) * (group_gap + least_group_width);
  Rect box{left, top, 0, static_cast<double>(heat.labels.size()) * row_height};
  for (const HeatMap::Panel& panel : heat.panels) {
    box.width = least_group_width +
                shared * static_cast<double>(panel.ranks.size()) / static_cast<double>(heat.ranks);
    canvas.raster(panel.cells, box);
    canvas.outline(box, {.colour = colours::other});
    const std::string number = std::to_string(&panel - heat.panels.data() + 1);
    canvas.text({box.centre().x, 0}, text_width(panel.title) <= box.width ? panel.title : number,
                {.align = Align::centre});
    draw_rank_numbers(canvas, panel, box);
    box.x += box.width + group_gap;
  }
  canvas.text({(left + width) / 2, box.bottom() + 15}, "Rank", {.align = Align::centre});
  return draw_scale(canvas, heat, {width - scale_width, box.bottom() + 19});
}

}  // namespace

Figure rank_groups_figure(const RankGroups& result) {
  const std::string found = result.groups.empty()
                                ? "no groups"
                                : fmt::format("{} groups, with a balance of {} between them",
                                              result.groups.size(), format_percent(result.balance_between));
  return {.title = metric_title(result.metric, result.unit) + " by region and rank",
          .subtitle = fmt::format("{}: {}", result.trial.full_name(), found),
          .draw = [heat = heat_map_of(result)](Canvas& canvas, double width) {
            return draw_heat_map(canvas, width, heat);
          }};
}

}  // namespace perfvault
