#include "reports/figures/message_figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include "reports/chart/bars.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_matrix_cells = 128;  // each way, so that one cell can still be seen
constexpr double matrix_side = 300;
constexpr std::size_t most_wait_bars = 15;

/// The matrix in square blocks of ranks, coloured by the logarithm of their traffic.
class MatrixDrawing {
 public:
  explicit MatrixDrawing(const Traffic& traffic)
      : in_bytes_(traffic.total.bytes > 0),
        block_(std::bit_ceil(static_cast<std::size_t>(traffic.last_rank) / most_matrix_cells + 1)),
        cells_(static_cast<std::size_t>(traffic.last_rank) / block_ + 1),
        raster_(cells_, cells_) {
    std::map<std::pair<std::size_t, std::size_t>, double> sums;
    for (const Traffic::Pair& pair : traffic.pairs) {
      if (pair.receiver < 0 || pair.sender < 0) continue;
      sums[{static_cast<std::size_t>(pair.receiver) / block_,
            static_cast<std::size_t>(pair.sender) / block_}] +=
          in_bytes_ ? pair.volume.bytes : static_cast<double>(pair.volume.messages);
    }
    for (const auto& [cell, sum] : sums) range_.add(std::max(sum, 1.0));
    // A scale of less than a decade would make small differences look large.
    if (range_.low < range_.high) range_.add(std::max(range_.high / 10, 1.0));
    for (const auto& [cell, sum] : sums) {
      const double span = std::log(range_.high / range_.low);
      raster_.set(cell.first, cells_ - 1 - cell.second,
                  colour_at(span > 0 ? std::log(std::max(sum, 1.0) / range_.low) / span : 1));
    }
  }

  std::size_t block() const { return block_; }
  bool in_bytes() const { return in_bytes_; }

  double operator()(Canvas& canvas, double width) const {
    if (range_.empty()) return draw_placeholder(canvas, width, "The trace names no receiver");
    constexpr double key_room = 90, top = 4;
    const double left = Ruler::vertical(ranks_axis("Sender"), {}, top, top + matrix_side).room();
    const double side = std::max(40.0, std::min(canvas.stretched(matrix_side), width - left - key_room));
    const Rect box{left, top, side, side};
    canvas.raster(raster_, box);
    canvas.outline(box, {colours::other, 0.4});
    Ruler::vertical(ranks_axis("Sender"), {}, top, box.bottom()).draw(canvas, left, left);
    draw_key(canvas, {box.right() + 14, top, 10, std::min(side, 140.0)});
    return box.bottom() + Ruler::horizontal(ranks_axis("Receiver"), {}, left, box.right())
                              .draw(canvas, box.bottom(), box.bottom());
  }

 private:
  /// The palest colours are left out, so that the least traffic differs from none.
  static Colour colour_at(double fraction) { return heat_colour(0.25 + 0.75 * fraction); }

  Axis ranks_axis(const std::string& role) const {
    const std::size_t ranks = cells_ * block_;
    Axis axis{
        .label = role + "'s rank", .whole = true, .low = -0.5, .high = static_cast<double>(ranks) - 0.5};
    for (std::size_t rank = 0; rank < ranks; rank += std::bit_ceil((ranks + 7) / 8))
      axis.ticks.push_back(static_cast<double>(rank));
    return axis;
  }

  void draw_key(Canvas& canvas, Rect box) const {
    const auto name = [&](double fraction) {
      const double value = range_.low * std::pow(range_.high / range_.low, fraction);
      canvas.text({box.right() + 4, box.bottom() - fraction * box.height},
                  in_bytes_ ? format_quantity(value, "B") : format_fixed(value, 0),
                  {.anchor = Anchor::middle});
    };
    if (range_.low == range_.high) {
      box.height = box.width;
      canvas.fill(box, colour_at(1));
      return name(0.5);
    }
    Raster scale(1, 64);
    for (std::size_t row = 0; row < scale.height; ++row)
      scale.set(0, row, colour_at(1 - static_cast<double>(row) / 63));
    canvas.raster(scale, box);
    for (const double fraction : {0.0, 0.5, 1.0}) name(fraction);
  }

  bool in_bytes_;
  std::size_t block_, cells_;
  Raster raster_;
  Extent range_;
};

}  // namespace

Figure message_matrix_figure(const Traffic& traffic) {
  const MatrixDrawing drawing(traffic);
  const std::string blocks =
      drawing.block() == 1 ? "" : fmt::format(" A cell sums {0} senders and {0} receivers.", drawing.block());
  return {.title = drawing.in_bytes() ? "Bytes sent from rank to rank" : "Messages sent from rank to rank",
          .subtitle = fmt::format("{}: colours are logarithmic, and blank is no message.{}",
                                  traffic.trial.full_name(), blocks),
          .draw = drawing};
}

Figure message_sizes_figure(const Traffic& traffic) {
  Bars bars{.title = "Messages by size",
            .subtitle = traffic.trial.full_name(),
            .axis = {.label = "Share", .unit = "%"},
            .series = {{.name = "Of the messages"}, {.name = "Of the bytes"}}};
  for (const auto& [least, volume] : traffic.sizes) {
    bars.labels.push_back(size_class_phrase(least));
    bars.series[0].values.push_back(static_cast<double>(volume.messages) /
                                    static_cast<double>(traffic.total.messages));
    bars.series[1].values.push_back(volume.bytes / traffic.total.bytes);
  }
  return bars_figure(std::move(bars));
}

Figure message_hosts_figure(const Traffic& traffic) {
  const bool in_bytes = traffic.total.bytes > 0;
  const auto amount = [&](const Traffic::Volume& volume) {
    return in_bytes ? volume.bytes : static_cast<double>(volume.messages);
  };
  Bars bars{.title = "Traffic within and between hosts",
            .subtitle = traffic.trial.full_name(),
            .axis = {.label = in_bytes ? "Sent" : "Messages sent", .unit = in_bytes ? "B" : "count"},
            .series = {{.name = "Within the host"}, {.name = "To other hosts"}},
            .stacked = true};
  for (const auto& [name, host] : traffic.hosts) {
    bars.labels.push_back(name);
    bars.series[0].values.push_back(amount(host.within));
    bars.series[1].values.push_back(amount(host.sent));
  }
  return bars_figure(std::move(bars));
}

Figure waits_figure(const WaitSummary& waits) {
  constexpr std::array titles{"Waiting by kind", "Where ranks wait", "Which threads wait",
                              "Who makes others wait"};
  const std::size_t shown = std::min(waits.groups.size(), most_wait_bars);
  Bars bars{
      .title = titles[static_cast<std::size_t>(waits.by)],
      .subtitle = waits.trial.full_name() +
                  (shown < waits.groups.size()
                       ? fmt::format(": the {} largest of {}", shown,
                                     format_fixed(static_cast<double>(waits.groups.size()), 0))
                       : ""),
      .axis = {.label = waits.by == WaitsBy::thread ? "Waiting" : "Waiting, summed over ranks", .unit = "s"},
      .stacked = waits.by == WaitsBy::event || waits.by == WaitsBy::thread};
  const auto groups = std::span(waits.groups).first(shown);
  BarSeries sums;
  for (const WaitSummary::Group& group : groups) {
    const double sum = std::reduce(group.seconds.begin(), group.seconds.end());
    sums.values.push_back(sum);
    bars.labels.push_back(group.label);
    bars.notes.push_back(std::isnan(sum) ? "not available" : format_quantity(sum, "s"));
  }
  if (!bars.stacked) bars.series.push_back(std::move(sums));
  for (std::size_t kind = 0; bars.stacked && kind < wait_kinds.size(); ++kind) {
    BarSeries series{.name = std::string(wait_kinds[kind].title), .colour = series_colour(kind)};
    for (const WaitSummary::Group& group : groups) series.values.push_back(group.seconds[kind]);
    if (std::ranges::any_of(series.values, [](double seconds) { return seconds > 0; }))
      bars.series.push_back(std::move(series));
  }
  return bars_figure(std::move(bars));
}

Figure replay_figure(const IdealReplay& replay) {
  const double imbalance = replay.useful_max_s - replay.useful_mean_s;
  const double serialisation = replay.ideal_runtime_s - replay.useful_max_s;
  return bars_figure(
      {.title = "What an ideal network would save",
       .subtitle = replay.trial.full_name() + ": the mean rank, from MPI_Init to MPI_Finalize",
       .axis = {.label = "Time", .unit = "s"},
       .labels = {"As run", "On an ideal network"},
       .series = {{"Outside MPI",
                   {replay.useful_mean_s, replay.useful_mean_s},
                   activity_colour(Activity::working)},
                  {"Load imbalance", {imbalance, imbalance}, activity_colour(Activity::idle)},
                  {"Serialisation", {serialisation, serialisation}, activity_colour(Activity::overhead)},
                  {"Transfer",
                   {replay.runtime_s - replay.ideal_runtime_s, 0},
                   activity_colour(Activity::communication)}},
       .stacked = true,
       .notes = {format_quantity(replay.runtime_s, "s"), format_quantity(replay.ideal_runtime_s, "s")}});
}

}  // namespace perfvault
