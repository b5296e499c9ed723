#include "reports/figures/timeline_figure.hpp"

#include <fmt/core.h>

#include "reports/chart/axis.hpp"
#include "reports/chart/region_colours.hpp"
#include "reports/figures/lane_overlays.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double file_width = 640;
constexpr double right_margin = 8;
constexpr double most_lanes_height = 280;
constexpr double most_lane_height = 18;
constexpr double strip_height = 48;
constexpr std::size_t strip_rows = 144;
constexpr double queue_height = 64;
constexpr double panel_gap = 12;
constexpr std::size_t most_queue_lines = 6;
constexpr TextStyle lane_style{.size = 7.5, .align = Align::right, .anchor = Anchor::middle};

std::vector<LegendEntry> key_legend(const TimelinePicture& picture, const std::vector<Colour>& colours) {
  constexpr double widest_name = 190;
  std::vector<LegendEntry> legend;
  for (std::size_t key = 0; key < colours.size(); ++key) {
    const double share = picture.keys[key].share;
    legend.push_back({fmt::format("{}  {}", fit_text(picture.keys[key].name, widest_name),
                                  share < 0.0005 ? "<0.1%" : format_percent(share)),
                      colours[key]});
  }
  return legend;
}

Raster raster_of(std::span<const std::uint8_t> keys, std::size_t columns,
                 const std::vector<Colour>& colours) {
  Raster raster(columns, columns == 0 ? 0 : keys.size() / columns);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys[i] != TimelinePicture::untraced) raster.pixels[i] = colours[keys[i]].rgb;
  }
  return raster;
}

struct QueueLine {
  std::string name;
  std::vector<double> peaks;
};

/// A line a rank while they can be told apart, and otherwise their upper envelope.
std::vector<QueueLine> queue_lines(const Timeline& timeline) {
  const auto& all = timeline.picture.queue_peaks;
  std::vector<QueueLine> lines;
  if (all.size() > most_queue_lines) {
    lines.push_back({fmt::format("the longest of {}", counted(all.size(), "queue")), all[0]});
    for (const std::vector<double>& peaks : all) {
      std::ranges::transform(peaks, lines[0].peaks, lines[0].peaks.begin(),
                             [](double a, double b) { return std::fmax(a, b); });
    }
    return lines;
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Timeline::Queue& queue = timeline.queues[i];
    const std::string owner = all.size() == 1 ? "ready tasks" : fmt::format("rank {}", queue.gauge.rank);
    lines.push_back({fmt::format("{}: at most {}, mean {}", owner, format_number(queue.max),
                                 format_number(queue.mean, 3)),
                     all[i]});
  }
  return lines;
}

std::string subtitle(const Timeline& timeline) {
  std::string colouring = timeline.colouring == Colouring::activity ? "activity"
                          : timeline.colouring == Colouring::task   ? "task"
                                                                    : "function";
  if (timeline.depth && timeline.colouring != Colouring::activity) {
    colouring += fmt::format(" at depth {}", *timeline.depth);
  }
  std::string text =
      fmt::format("{}: {}, coloured by {}.", timeline.trial.full_name(),
                  counted(timeline.lanes.size(), timeline.of_workers() ? "worker" : "thread"), colouring);
  if (timeline.picture.threads_per_row > 1) {
    text += fmt::format(" Each row of pixels holds {}.", counted(timeline.picture.threads_per_row, "thread"));
  }
  double blank = 1;
  for (const TimelinePicture::Key& key : timeline.picture.keys) blank -= key.share;
  if (std::ranges::count(timeline.picture.pixels, TimelinePicture::untraced) > 0 && blank >= 0.0005) {
    const bool within = timeline.trial.focus && timeline.trial.focus->request().within;
    text +=
        fmt::format(" Blank is {} ({}).", within ? "outside the region" : "untraced", format_percent(blank));
  }
  if (timeline.has_too_many_messages)
    text += fmt::format(" Messages are drawn once the window and ranks leave at most {}.",
                        Timeline::most_messages);
  return text;
}

/// The panels under the lanes take less of a change in size than the lanes do.
double panel_height(const Canvas& canvas, double usual) {
  return std::clamp(canvas.stretched(usual), 30.0, 1.5 * usual);
}

class TimelineDrawing {
 public:
  TimelineDrawing(const Timeline& timeline, const std::vector<Colour>& colours)
      : legend_(key_legend(timeline.picture, colours)),
        lanes_(raster_of(timeline.picture.pixels, timeline.picture.columns, colours)),
        strip_(raster_of(stacked_shares(timeline.picture, strip_rows), timeline.picture.columns, colours)),
        queues_(queue_lines(timeline)),
        overlays_(timeline),
        time_{.label = "Time from the start of the trace",
              .unit = "s",
              .low = timeline.from_s,
              .high = timeline.to_s},
        lane_height_(std::min(most_lane_height, most_lanes_height / static_cast<double>(lanes_.height))) {
    for (std::size_t row = 0; row < lanes_.height; ++row)
      names_.push_back(timeline.lanes[row * timeline.picture.threads_per_row].thread.name);
    for (const QueueLine& line : queues_) {
      for (const double peak : line.peaks) tasks_.add(peak);
    }
    tasks_.add(1);
    overlays_.add_to(legend_);
  }

  double operator()(Canvas& canvas, double width) const {
    const double left = left_margin(canvas, width);
    const Ruler time = Ruler::horizontal(time_, {}, left, width - right_margin);
    double y = draw_legend(canvas, legend_, {left, 0}, width - left) + 2;
    y += draw_lanes(canvas, time, y);
    y += panel_gap;
    const Rect strip{left, y, time.end() - left, panel_height(canvas, strip_height)};
    canvas.raster(strip_, strip);
    share_ruler(canvas, y).draw(canvas, left, left);
    y = strip.bottom();
    if (!queues_.empty()) y = draw_queues(canvas, time, y + panel_gap - 4);
    return y + time.draw(canvas, y, y);
  }

 private:
  static Ruler share_ruler(const Canvas& canvas, double top) {
    return Ruler::vertical({.label = "Share", .unit = "%", .low = 0, .high = 1, .ticks = {0, 0.5, 1}}, {},
                           top, top + panel_height(canvas, strip_height));
  }

  Ruler tasks_ruler(const Canvas& canvas, double top) const {
    return Ruler::vertical({.label = "Ready tasks", .whole = true}, tasks_, top,
                           top + panel_height(canvas, queue_height));
  }

  /// Every lane is named while names fit, and otherwise every 2nd, 4th, 8th and so on.
  std::size_t name_stride(const Canvas& canvas) const {
    std::size_t stride = 1;
    while (static_cast<double>(stride) * canvas.stretched(lane_height_) <
           lane_style.size + (stride > 1 ? 4 : 1))
      stride *= 2;
    return stride;
  }

  double left_margin(const Canvas& canvas, double width) const {
    double names = 0;
    for (std::size_t row = 0; row < names_.size(); row += name_stride(canvas))
      names = std::max(names, text_width(names_[row], lane_style));
    return std::max({std::min(names, width / 4) + 6, share_ruler(canvas, 0).room(),
                     queues_.empty() ? 0 : tasks_ruler(canvas, 0).room()});
  }

  double draw_lanes(Canvas& canvas, const Ruler& time, double top) const {
    const double lane_height = canvas.stretched(lane_height_);
    const Rect box{time.start(), top, time.end() - time.start(),
                   lane_height * static_cast<double>(lanes_.height)};
    const auto y_of = [&](std::size_t row) { return top + lane_height * static_cast<double>(row); };
    canvas.raster(lanes_, box);
    for (std::size_t row = 1; lane_height >= 4 && row < lanes_.height; ++row) {
      canvas.line({box.x, y_of(row)}, {box.right(), y_of(row)},
                  {colours::paper, std::min(lane_height / 10, 2.0)});
    }
    canvas.outline(box, {colours::other, 0.4});
    overlays_.draw(canvas, time, box);
    for (std::size_t row = 0; row < names_.size(); row += name_stride(canvas)) {
      const double y = y_of(row) + lane_height / 2;
      canvas.line({box.x - 2.5, y}, {box.x, y});
      canvas.text({box.x - 5, y}, fit_text(names_[row], box.x - 5, lane_style), lane_style);
    }
    return box.height;
  }

  /// Returns the y of the panel's bottom.
  double draw_queues(Canvas& canvas, const Ruler& time, double top) const {
    std::vector<LegendEntry> legend;
    for (const QueueLine& line : queues_) {
      legend.push_back({line.name, series_colour(legend.size()), Marker::none, Dash::solid});
    }
    top += draw_legend(canvas, legend, {time.start(), top}, time.end() - time.start());
    const Ruler tasks = tasks_ruler(canvas, top);
    tasks.draw(canvas, time.start(), time.end());
    for (std::size_t i = 0; i < queues_.size() && canvas.draws(); ++i) {
      std::vector<Point> corners = step_corners(queues_[i].peaks, time, tasks);
      canvas.path(corners, {legend[i].colour, 0.6});
      corners.insert(corners.end(), {{time.end(), tasks(0)}, {time.start(), tasks(0)}});
      canvas.polygon(corners, {legend[i].colour.rgb, 0.25 / static_cast<double>(queues_.size())});
    }
    return top + panel_height(canvas, queue_height);
  }

  static std::vector<Point> step_corners(const std::vector<double>& values, const Ruler& time,
                                         const Ruler& tasks) {
    const double width = (time.end() - time.start()) / static_cast<double>(values.size());
    std::vector<Point> corners;
    for (std::size_t column = 0; column < values.size(); ++column) {
      const Point start{time.start() + width * static_cast<double>(column), tasks(values[column])};
      if (column > 0 && values[column] == values[column - 1]) {
        corners.pop_back();
      } else {
        corners.push_back(start);
      }
      corners.push_back({start.x + width, start.y});
    }
    return corners;
  }

  std::vector<LegendEntry> legend_;
  Raster lanes_;
  Raster strip_;
  std::vector<QueueLine> queues_;
  LaneOverlays overlays_;
  Axis time_;
  double lane_height_;
  std::vector<std::string> names_;  // by row
  Extent tasks_;
};

}  // namespace

std::vector<Colour> key_colours(const TimelinePicture& picture, Colouring colouring) {
  std::vector<Colour> colours;
  const RegionColours regions(picture.region_order);
  for (const TimelinePicture::Key& key : picture.keys) {
    if (key.is_rest) {
      colours.push_back(mix(colours::other, colours::muted, 0.3));
    } else if (!key.activity) {
      colours.push_back(regions.of(key.region));
    } else if (colouring == Colouring::activity) {
      colours.push_back(activity_colour(*key.activity));
    } else {
      colours.push_back(key.activity == Activity::idle       ? colours::grid
                        : key.activity == Activity::overhead ? colours::ink
                                                             : colours::muted);
    }
  }
  return colours;
}

Figure timeline_figure(const Timeline& timeline) {
  Figure figure{.title = !timeline.critical_path.empty() ? "The critical path"
                         : timeline.of_workers()         ? "What each worker did over time"
                                                         : "What each thread did over time",
                .subtitle = subtitle(timeline),
                .width = file_width};
  if (timeline.picture.pixels.empty()) {
    figure.draw = [](Canvas& canvas, double width) {
      return draw_placeholder(canvas, width, "The trace's records all have the same time");
    };
  } else {
    figure.draw = TimelineDrawing(timeline, key_colours(timeline.picture, timeline.colouring));
  }
  return figure;
}

}  // namespace perfvault
