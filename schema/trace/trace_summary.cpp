#include "schema/trace/trace_summary.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

namespace perfvault {
namespace {

/// The last edge within `length` of the edge `first`. It gallops, since groups are short.
std::size_t last_edge_until(std::span<const std::int64_t> edges, std::size_t first, std::int64_t length) {
  const std::int64_t start = edges[first];
  const auto fits = [&](std::size_t edge) {
    return edges[std::min(edge, edges.size() - 1)] - start <= length;
  };
  std::size_t stride = 64;
  while (first + stride < edges.size() && fits(first + stride)) stride *= 2;
  for (stride /= 2; stride > 0; stride /= 2) first += fits(first + stride) ? stride : 0;
  return std::min(first, edges.size() - 1);
}

/// Makes each group as long as `length` allows. Gives up after `most` groups.
std::optional<Grouping> group_within(std::span<const std::int64_t> edges, std::int64_t length,
                                     std::size_t most) {
  Grouping grouping;
  grouping.cuts.reserve(most + 1);
  grouping.cuts.push_back(0);
  for (std::size_t first = 0; first + 1 < edges.size();) {
    if (grouping.cuts.size() > most) return std::nullopt;
    const std::size_t end = std::max(first + 1, last_edge_until(edges, first, length));
    if (end > first + 1) grouping.blur_ns = std::max(grouping.blur_ns, edges[end] - edges[first]);
    grouping.cuts.push_back(end);
    first = end;
  }
  return grouping;
}

/// Reduces the events of one group to a few. Every record passes through here, and a trace's events defeat
/// branch prediction, so the loops have no branches.
class StepMerger {
 public:
  /// Appends the events and shares of one step that stands for `steps` from `first` up to `end`.
  void merge(const TraceSteps& steps, std::size_t first, std::size_t end, TraceSteps& summary) {
    gather(steps, first, end);
    if (count_ <= few) {
      place_by_counting();
    } else {
      place_by_sorting();
    }
    sample(steps.edges[first]);
    pour(summary);
  }

 private:
  using Integers = std::int32_t __attribute__((vector_size(16)));
  using Reals = float __attribute__((vector_size(16)));
  static constexpr std::size_t few = 128;

  /// Events and their times. The arrays are padded, so that they can be read eight at a time.
  struct Parts {
    std::vector<EventIndex> events;
    std::vector<float> ns;
  };

  template <class Lanes, class Number>
  static Lanes four_at(const std::vector<Number>& numbers, std::size_t first) {
    Lanes lanes;
    std::memcpy(&lanes, &numbers[first], sizeof lanes);
    return lanes;
  }

  void gather(const TraceSteps& steps, std::size_t first, std::size_t end) {
    count_ = steps.first_event(end) - steps.first_event(first);
    if (const std::size_t room = count_ + 8; added_.ns.size() < room) {
      added_ = placed_ = {std::vector<EventIndex>(room), std::vector<float>(room)};
    }
    if (steps.ends.empty()) {
      gather_records(steps, first, end);
    } else {
      std::copy_n(steps.events.data() + steps.first_event(first), count_, added_.events.data());
      float* next = added_.ns.data();
      for (std::size_t step = first; step < end; ++step) {
        const auto ns = static_cast<float>(steps.edges[step + 1] - steps.edges[step]);
        steps.for_each_event(step, [&](EventIndex, float share) { *next++ = ns * share; });
      }
    }
    std::fill_n(added_.events.data() + count_, 8, INT32_MAX);
    std::fill_n(added_.ns.data() + count_, 8, 0.0F);
    std::fill_n(placed_.ns.data(), count_ + 8, 0.0F);
  }

  /// Neighbouring samples often have one event, and then make one part.
  void gather_records(const TraceSteps& steps, std::size_t first, std::size_t end) {
    const std::int64_t* const edges = steps.edges.data();
    const EventIndex* const events = steps.events.data();
    std::size_t part = 0;
    std::int64_t start = edges[first];
    EventIndex event = events[first];
    for (std::size_t step = first; step < end; ++step) {
      const std::int64_t is_new = events[step] != event ? 1 : 0;
      part += static_cast<std::size_t>(is_new);
      start += (edges[step] - start) & -is_new;
      added_.events[part] = event = events[step];
      added_.ns[part] = static_cast<float>(edges[step + 1] - start);
    }
    count_ = part + 1;
  }

  /// A part's place is the number of lower events, which sorts the parts and adds up equal events at once.
  void place_by_counting() {
    for (std::size_t i = 0; i < count_; i += 8) {
      const auto own =
          std::array{four_at<Integers>(added_.events, i), four_at<Integers>(added_.events, i + 4)};
      Integers low{}, high{};
      for (std::size_t j = 0; j < count_; j += 4) {
        const auto others = four_at<Integers>(added_.events, j);
        low -= (others[0] < own[0]) + (others[1] < own[0]) + (others[2] < own[0]) + (others[3] < own[0]);
        high -= (others[0] < own[1]) + (others[1] < own[1]) + (others[2] < own[1]) + (others[3] < own[1]);
      }
      put_four(own[0], four_at<Reals>(added_.ns, i), low);
      put_four(own[1], four_at<Reals>(added_.ns, i + 4), high);
    }
  }

  void put_four(Integers events, Reals ns, Integers places) {
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k)
      put(static_cast<EventIndex>(events[k]), ns[k], static_cast<std::uint32_t>(places[k]));
  }

  void place_by_sorting() {
    std::vector<std::uint64_t> order(count_);
    for (std::size_t i = 0; i < count_; ++i) order[i] = std::uint64_t{added_.events[i]} << 32 | i;
    std::ranges::sort(order);
    std::size_t place = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      place += i > 0 && order[i] >> 32 != order[i - 1] >> 32 ? 1 : 0;
      const auto part = static_cast<std::uint32_t>(order[i]);
      put(added_.events[part], added_.ns[part], place);
    }
  }

  void put(EventIndex event, float ns, std::size_t place) {
    placed_.events[place] = event;
    placed_.ns[place] += ns;
  }

  struct Split {
    std::size_t heavy = 0;  // the events with `least_ns` or more
    float light_ns = 0;     // the time of the others
  };

  Split split(float least_ns) const {
    Integers heavy{};
    Reals light{};
    for (std::size_t i = 0; i < count_; i += 4) {
      const auto ns = four_at<Reals>(placed_.ns, i);
      heavy -= ns >= least_ns;
      light += ns >= least_ns ? Reals{} : ns;
    }
    return {static_cast<std::size_t>(heavy[0] + heavy[1] + heavy[2] + heavy[3]),
            light[0] + light[1] + light[2] + light[3]};
  }

  /// The time that one sample stands for, once every event with at least that much has a place of its own.
  float sample_ns() const {
    constexpr float any_time = 1e-6F;
    if (split(any_time).heavy <= events_per_step) return any_time;
    float step = split(HUGE_VALF).light_ns / events_per_step;
    for (std::size_t heavy_before = 0;;) {
      const auto [heavy, light_ns] = split(step);
      if (heavy <= heavy_before || heavy >= events_per_step) return step;
      heavy_before = heavy;
      step = light_ns / static_cast<float>(events_per_step - heavy);
    }
  }

  /// Moves the events that a sample falls on to the front. Samples are counted in 65,536ths.
  void sample(std::int64_t seed) {
    constexpr float one = 65536;
    const float step = sample_ns();
    const float per_ns = one / step;
    // The first sample's place varies from step to step, or the same events would always be missed.
    std::uint64_t hash = static_cast<std::uint64_t>(seed) * 0x9E3779B97F4A7C15U;
    hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15U;
    auto samples = static_cast<std::uint32_t>(hash >> 48);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count_; i += 4) {
      const auto ns = four_at<Reals>(placed_.ns, i);
      const auto weights = __builtin_convertvector(ns >= step ? Reals{} + one : ns * per_ns + 0.5F, Integers);
      const auto events = four_at<Integers>(placed_.events, i);
      const Reals stands_for = ns >= step ? ns : Reals{} + step;
#pragma GCC unroll 4
      for (std::size_t k = 0; k < 4; ++k) {
        placed_.events[kept] = static_cast<EventIndex>(events[k]);
        placed_.ns[kept] = stands_for[k];
        const std::uint32_t before = samples >> 16;
        samples += static_cast<std::uint32_t>(weights[k]);
        kept += (samples >> 16) - before;
      }
    }
    count_ = kept;
  }

  void pour(TraceSteps& summary) const {
    float total_ns = 0;
    for (std::size_t i = 0; i < count_; ++i) total_ns += placed_.ns[i];
    const float scale = TraceSteps::whole_share / total_ns;
    float so_far = 0.5F;
    std::uint32_t given = 0;
    for (std::size_t i = 0; i < count_; ++i) {
      so_far += placed_.ns[i] * scale;
      const auto due = static_cast<std::uint32_t>(so_far);
      if (due == given) continue;
      summary.events.push_back(placed_.events[i]);
      summary.shares.push_back(due - given);
      given = due;
    }
    summary.ends.push_back(static_cast<std::uint32_t>(summary.events.size()));
  }

  std::size_t count_ = 0;
  Parts added_;
  Parts placed_;  // by event; places that no event took have no time
};

/// Calls `visit(first step, end step)` for each group that takes time, and returns their edges.
template <class Visit>
std::vector<std::int64_t> for_each_group(std::span<const std::int64_t> edges, const Grouping& grouping,
                                         Visit&& visit) {
  std::vector<std::int64_t> kept{edges.front()};
  for (std::size_t group = 0; group + 1 < grouping.cuts.size(); ++group) {
    const std::size_t end = grouping.cuts[group + 1];
    if (edges[end] == kept.back()) continue;
    visit(grouping.cuts[group], end);
    kept.push_back(edges[end]);
  }
  return kept;
}

template <class T>
void extend(std::vector<T>& values, const std::vector<T>& more) {
  values.insert(values.end(), more.begin(), more.end());
}

void extend_edges(std::vector<std::int64_t>& edges, const std::vector<std::int64_t>& more) {
  if (!edges.empty()) edges.pop_back();
  extend(edges, more);
}

}  // namespace

Grouping group_steps(std::span<const std::int64_t> edges, std::size_t most) {
  if (auto exact = group_within(edges, 0, most)) return std::move(*exact);
  // Any two neighbours are longer together than the limit, so this one leaves few enough groups.
  const std::int64_t span = edges.back() - edges.front();
  std::int64_t enough = span / static_cast<std::int64_t>(most / 2) + 1;
  Grouping best = group_within(edges, enough, edges.size()).value_or(Grouping{});
  // Steady records need just over half of that, so the search starts there, and goes on by ratios.
  double too_short = 0.5;
  for (double length = static_cast<double>(enough) * 0.55; static_cast<double>(enough) > too_short * 1.25;
       length = std::sqrt(too_short * static_cast<double>(enough))) {
    auto grouping = group_within(edges, static_cast<std::int64_t>(length), most);
    if (!grouping) {
      too_short = length;
      continue;
    }
    best = std::move(*grouping);
    enough = best.blur_ns;
    if (best.cuts.size() * 8 > most * 7) break;
  }
  return best;
}

TraceSteps summarise(const TraceSteps& steps, const Grouping& grouping) {
  TraceSteps summary;
  summary.events.reserve(events_per_step * grouping.cuts.size());
  summary.shares.reserve(events_per_step * grouping.cuts.size());
  StepMerger merger;
  summary.edges = for_each_group(steps.edges, grouping, [&](std::size_t first, std::size_t end) {
    merger.merge(steps, first, end, summary);
  });
  return summary;
}

GaugeSteps summarise(const GaugeSteps& steps, const Grouping& grouping) {
  GaugeSteps summary;
  summary.edges = for_each_group(steps.edges, grouping, [&](std::size_t first, std::size_t end) {
    double peak = unknown;
    for (std::size_t step = first; step < end; ++step) {
      if (steps.edges[step + 1] > steps.edges[step]) peak = std::fmax(peak, steps.values[step]);
    }
    summary.values.push_back(peak);
  });
  return summary;
}

void append(TraceSteps& steps, const TraceSteps& next) {
  const auto offset = static_cast<std::uint32_t>(steps.events.size());
  for (const std::uint32_t end : next.ends) steps.ends.push_back(offset + end);
  extend_edges(steps.edges, next.edges);
  extend(steps.events, next.events);
  extend(steps.shares, next.shares);
}

void append(GaugeSteps& steps, const GaugeSteps& next) {
  extend_edges(steps.edges, next.edges);
  extend(steps.values, next.values);
}

}  // namespace perfvault
