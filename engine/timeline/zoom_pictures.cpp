#include "engine/timeline/zoom_pictures.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "engine/profile/region_order.hpp"
#include "engine/timeline/column_sweep.hpp"
#include "engine/timeline/time_classes.hpp"

namespace perfvault {
namespace {

static_assert(TimeClasses::outside == PaintedLanes::blank);
constexpr std::size_t most_zoom_keys = TimelinePicture::untraced - activity_count;

TimelinePicture with_legend(const TraceScope& scope, const TimeClasses& classes, const PaintedLanes& lanes,
                            std::span<const double> shares) {
  TimeClasses::Legend legend = classes.legend(shares, most_zoom_keys);
  TimelinePicture picture{.keys = std::move(legend.keys),
                          .region_order = region_order(scope.trial.reader(), scope.trial.info())};
  fill_picture(picture, lanes, legend.key_of);
  return picture;
}

std::vector<std::vector<double>> longest_queue(const TraceScope& scope, std::size_t columns) {
  std::set<std::int64_t> ranks;
  for (const ThreadIndex thread : scope.threads) ranks.insert(scope.trial.threads()[thread].rank);
  std::vector<std::vector<double>> longest;
  for (const auto& [rank, gauge] : ready_queues(scope.trial.reader().gauges(scope.trial.info()))) {
    if (!ranks.contains(rank) || !scope.traces.has_gauge(gauge)) continue;
    longest.resize(1, std::vector<double>(columns, unknown));
    std::ranges::transform(gauge_peaks(scope.traces, gauge, scope.window(), columns), longest[0],
                           longest[0].begin(), [](double a, double b) { return std::fmax(a, b); });
  }
  return longest;
}

/// Chooses the stack that one column shows.
class StackChooser {
 public:
  StackChooser(const CallStacks& stacks, std::size_t events) : stacks_(stacks), inclusive_(events) {}

  /// `own` has the parts by `slot` of the innermost frame. Returns frames, outermost first.
  const std::vector<EventIndex>& choose(const PixelParts& own) {
    inclusive_.clear();
    for (const std::uint32_t key : own.keys()) {
      for (EventIndex frame = key - 1; frame != no_event; frame = stacks_.caller(frame))
        inclusive_.add(frame, own[key]);
    }
    by_depth_.assign(inclusive_.keys().begin(), inclusive_.keys().end());
    std::ranges::sort(by_depth_, {},
                      [&](EventIndex frame) { return std::pair(stacks_.depth(frame), frame); });
    chosen_.clear();
    float whole = 1;
    for (auto next = by_depth_.begin(); next != by_depth_.end();) {
      const EventIndex caller = chosen_.empty() ? no_event : chosen_.back();
      EventIndex best = no_event;
      float callees = 0;
      for (; next != by_depth_.end() && stacks_.depth(*next) == chosen_.size() + 1; ++next) {
        if (stacks_.caller(*next) != caller) continue;
        callees += inclusive_[*next];
        if (best == no_event || inclusive_[*next] > inclusive_[best]) best = *next;
      }
      if (callees < whole / 2) break;
      chosen_.push_back(best);
      whole = inclusive_[best];
    }
    return chosen_;
  }

 private:
  const CallStacks& stacks_;
  PixelParts inclusive_;
  std::vector<EventIndex> by_depth_, chosen_;
};

}  // namespace

TimelinePicture lanes_picture(const TraceScope& scope, const TimelineOptions& options, PictureSize size) {
  const TimeClasses classes(scope, options.depth, scope.colouring(options));
  const PaintedLanes lanes =
      paint_lanes(scope.traces, scope.threads, scope.window(), size, classes.by_slot(), classes.size());
  std::vector<double> shares;
  for (const std::vector<float>& by_column : lanes.shares)
    shares.push_back(std::accumulate(by_column.begin(), by_column.end(), 0.0) /
                     static_cast<double>(size.columns));
  TimelinePicture picture = with_legend(scope, classes, lanes, shares);
  picture.queue_peaks = longest_queue(scope, size.columns);
  return picture;
}

TimelinePicture calls_picture(const TraceScope& scope, ThreadIndex thread, PictureSize size) {
  const std::size_t events = scope.activities.size();
  std::vector<std::uint32_t> frame_slots{0};
  for (EventIndex event = 0; event < events; ++event)
    frame_slots.push_back(scope.counts[slot(event)] ? scope.stacks.innermost(event) + 1 : 0);
  const TimeClasses classes(scope, std::nullopt, Colouring::function);
  const PixelColumns columns(scope.window(), size.columns);
  ColumnSweep sweep(scope.traces.line(thread), columns, static_cast<std::int64_t>(columns.width_ns() / 4));
  StackChooser chooser(scope.stacks, events);
  PixelParts own(events + 1);
  PaintedLanes rows{size.columns};
  std::vector<double> shares(classes.size());
  for (std::size_t column = 0; column < size.columns; ++column, own.clear()) {
    scope.trial.reader().throw_if_cancelled();
    sweep.add_column(column, frame_slots, own);
    const std::vector<EventIndex>& stack = chooser.choose(own);
    const std::size_t depth = std::min(stack.size(), size.rows);
    rows.pixels.resize(std::max(rows.pixels.size(), depth * size.columns), PaintedLanes::blank);
    for (std::size_t row = 0; row < depth; ++row) {
      const std::uint32_t number = TimeClasses::of_region(scope.stacks.region(stack[row]));
      rows.pixels[row * size.columns + column] = number;
      shares[number] += 1 / static_cast<double>(size.columns);
    }
  }
  return with_legend(scope, classes, rows, shares);
}

}  // namespace perfvault
