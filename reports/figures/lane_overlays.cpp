#include "reports/figures/lane_overlays.hpp"

#include <algorithm>
#include <cmath>

namespace perfvault {
namespace {

constexpr std::size_t most_joined_stretches = 150;  // more hops would hide the lanes

void draw_message_arrow(Canvas& canvas, Point from, Point to) {
  constexpr double head = 3.2;
  const double length = std::hypot(to.x - from.x, to.y - from.y);
  const Point along{head * (to.x - from.x) / length, head * (to.y - from.y) / length};
  const Point base{to.x - along.x, to.y - along.y};
  canvas.line(from, to, {colours::ink, 0.45});
  canvas.polygon(
      {to, {base.x - along.y / 3, base.y + along.x / 3}, {base.x + along.y / 3, base.y - along.x / 3}},
      colours::ink);
}

}  // namespace

LaneOverlays::LaneOverlays(const Timeline& timeline)
    : messages_(timeline.messages),
      path_(timeline.critical_path),
      lanes_(static_cast<double>(timeline.picture.rows() * timeline.picture.threads_per_row)) {}

void LaneOverlays::add_to(std::vector<LegendEntry>& legend) const {
  if (!path_.empty()) {
    legend.push_back({"critical path", colours::ink, Marker::none, Dash::solid});
  } else if (!messages_.empty()) {
    legend.push_back({"message, from send to receive", colours::ink, Marker::none, Dash::solid});
  }
}

void LaneOverlays::draw(Canvas& canvas, const Ruler& time, const Rect& lanes) const {
  if (messages_.empty() && path_.empty()) return;
  const auto point = [&](std::size_t lane, double seconds) {
    return Point{time.beyond(seconds), lanes.y + lanes.height * (static_cast<double>(lane) + 0.5) / lanes_};
  };
  std::vector<Point> corners;
  for (const Timeline::Arrow& stretch : path_) {
    corners.insert(corners.end(),
                   {point(stretch.from_lane, stretch.from_s), point(stretch.to_lane, stretch.to_s)});
    if (path_.size() > most_joined_stretches) corners.push_back({unknown, unknown});
  }
  canvas.clipped(lanes, [&] {
    for (const Timeline::Arrow& arrow : messages_)
      draw_message_arrow(canvas, point(arrow.from_lane, arrow.from_s), point(arrow.to_lane, arrow.to_s));
    canvas.path(corners, {colours::paper, 3});
    canvas.path(corners, {colours::ink, 1.6});
  });
}

}  // namespace perfvault
