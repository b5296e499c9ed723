#include "reports/figures/flame_figure.hpp"

#include <fmt/core.h>

#include "reports/chart/axis.hpp"
#include "reports/figures/wording.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double tallest_rows = 500;
constexpr double tallest_row = 13;
constexpr double label_room = 11;  // for half of the first and the last tick label
constexpr std::uint32_t most_levels = 64;

/// Its place and width are fractions of the whole.
struct Box {
  double start;
  double width;
  std::uint32_t depth;
  std::string label;
  std::string share;
  Activity activity;
  bool estimated;
  bool odd;  // among its siblings, so that neighbours differ in shade
};

struct Flames {
  std::vector<Box> boxes;
  std::uint32_t levels = 0;
  std::uint32_t hidden_levels = 0;
};

Flames lay_out(const CostTree& tree) {
  struct Room {
    double next = 0;
    double end = 0;
    bool odd = false;
  };
  Flames flames;
  Room top{0, 1};
  std::vector<Room> rooms(tree.nodes.size());
  for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
    const CostNode& node = tree.nodes[index];
    Room& room = node.parent == no_node ? top : rooms[node.parent];
    const double share = tree.cost(node) / tree.whole();
    const double width = std::min(share, room.end - room.next);
    if (!(width >= least_flame_share)) continue;
    rooms[index] = {room.next, room.next + width, !room.odd};
    if (node.depth < most_levels) {
      flames.boxes.push_back({room.next, width, node.depth, tree.code(node).label, format_percent(share),
                              node.activity, node.estimated, room.odd});
      flames.levels = std::max(flames.levels, node.depth + 1);
    } else {
      flames.hidden_levels = std::max(flames.hidden_levels, node.depth + 1 - most_levels);
    }
    room.next += width;
    room.odd = !room.odd;
  }
  return flames;
}

Colour colour_of(const Box& box) {
  return mix(activity_colour(box.activity), colours::paper, (box.estimated ? 0.6 : 0) + (box.odd ? 0.15 : 0));
}

std::vector<LegendEntry> legend_for(const Flames& flames) {
  std::vector<LegendEntry> legend;
  const auto any = [&](auto test) { return std::any_of(flames.boxes.begin(), flames.boxes.end(), test); };
  for (const Activity activity :
       {Activity::working, Activity::communication, Activity::idle, Activity::overhead}) {
    if (any([&](const Box& box) { return box.activity == activity; })) {
      legend.push_back({activity_title(activity), activity_colour(activity)});
    }
  }
  if (any([](const Box& box) { return box.estimated; })) {
    legend.push_back({"Fainter, with ~: estimated, not measured",
                      colour_of({.activity = Activity::working, .estimated = true})});
  }
  if (legend.size() == 1 && flames.boxes.front().activity == Activity::working) legend.clear();
  return legend;
}

/// First the share goes, then the namespace or module, then the middle of the name.
std::string fitting_label(const Box& box, double room, const TextStyle& style) {
  const std::string mark = box.estimated ? "~" : "";
  const std::size_t scope = box.label.rfind("::", box.label.find('<'));
  const std::string bare = mark + (scope == std::string::npos ? box.label : box.label.substr(scope + 2));
  for (const std::string& text : {mark + box.label + "  " + box.share, mark + box.label, bare}) {
    if (text_width(text, style) <= room) return text;
  }
  return room >= 5 * style.size ? fit_text(bare, room, style) : "";
}

void draw_box(Canvas& canvas, const Box& box, const Rect& place) {
  constexpr double gap = 0.5;
  constexpr double padding = 2;
  if (place.width <= 0) return;
  const Colour colour = colour_of(box);
  canvas.fill({place.x, place.y, std::max(place.width - gap, place.width / 2), place.height - gap}, colour);
  const TextStyle style{
      .size = std::min(7.0, place.height - 2), .colour = text_colour_on(colour), .anchor = Anchor::middle};
  const double room = place.width - gap - 2 * padding;
  if (room >= 2 * style.size)
    canvas.text({place.x + padding, place.centre().y - gap / 2}, fitting_label(box, room, style), style);
}

double draw_flames(Canvas& canvas, double width, const Flames& flames, const std::string& axis_label) {
  if (flames.boxes.empty()) return draw_placeholder(canvas, width, "No context has a cost");
  const double top = draw_legend(canvas, legend_for(flames), {0, 0}, width);
  const double row =
      std::clamp(canvas.stretched(std::min(tallest_row, tallest_rows / flames.levels)), 7.0, 3 * tallest_row);
  const double bottom = top + row * flames.levels + 2;
  Axis axis{.label = axis_label, .unit = "%", .low = 0, .high = 1};
  if (ChartSettings* user = canvas.settings()) user->x.apply(axis, false);
  const Ruler ruler = Ruler::horizontal(axis, {}, label_room, width - label_room);
  for (const Box& box : flames.boxes) {
    const double left = ruler(box.start);
    draw_box(canvas, box, {left, top + row * box.depth, ruler(box.start + box.width) - left, row});
  }
  double height = bottom + ruler.draw(canvas, bottom, bottom);
  if (flames.hidden_levels > 0) {
    height += canvas.paragraph({0, height}, width,
                               fmt::format("Not drawn: {}.", counted(flames.hidden_levels, "deeper level")),
                               {.size = 7, .colour = colours::muted});
  }
  return height;
}

}  // namespace

Figure flame_figure(const CostTree& tree) {
  const bool of_callers = tree.of_one_region();
  return {.title = of_callers            ? fmt::format("Callers of {}", tree.code(tree.nodes.front()).label)
                   : tree.of_all_regions ? "Regions and their callers"
                                         : "Cost by calling context",
          .subtitle = fmt::format(
              "{}: {} {}, {} over all {}. {} lie below.", runs_name(tree.trial, tree.runs),
              tree.of_all_regions ? "exclusive" : "inclusive", tree.metric,
              format_quantity(tree.whole(), tree.unit), tree.processors_only ? "processors" : "threads",
              tree.bottom_up ? "Callers" : "Callees"),
          .draw = [flames = lay_out(tree),
                   label = std::string(of_callers ? "Share of the region's cost" : "Share of the total")](
                      Canvas& canvas, double width) { return draw_flames(canvas, width, flames, label); }};
}

}  // namespace perfvault
