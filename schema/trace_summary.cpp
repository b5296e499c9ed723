#include "schema/trace_summary.hpp"

#include <algorithm>
#include <array>
#include <cmath>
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
class Mixer {
 public:
  /// Appends the events and shares of one step that stands for `steps` from `first` up to `end`.
  void mix(const TraceSteps& steps, std::size_t first, std::size_t end, TraceSteps& summary) {
    gather(steps, first, end);
    if (added_.size() <= few) {
      place_by_counting();
    } else {
      place_by_sorting();
    }
    keep_if([](Part& part) { return part.ns > 0; });
    if (parts_.size() > events_per_step) sample(steps.edges[first]);
    pour(summary);
  }

 private:
  static constexpr std::size_t few = 128;
  struct Part {
    EventIndex event;
    float ns;
  };

  void gather(const TraceSteps& steps, std::size_t first, std::size_t end) {
    added_.resize(steps.first_event(end) - steps.first_event(first));
    Part* next = added_.data();
    for (std::size_t step = first; step < end; ++step) {
      const auto ns = static_cast<float>(steps.edges[step + 1] - steps.edges[step]);
      steps.for_each_event(step, [&](EventIndex event, float share) { *next++ = {event, ns * share}; });
    }
    parts_.assign(added_.size(), {});
  }

  /// A part's place is the number of lower events, which sorts the parts and adds up equal events at once.
  void place_by_counting() {
    using Lanes = std::int32_t __attribute__((vector_size(16)));
    std::array<Lanes, few / 4> events;
    const std::size_t count = added_.size();
    events[(count - 1) / 4] = Lanes{} + INT32_MAX;
    for (std::size_t i = 0; i < count; ++i) events[i / 4][i % 4] = static_cast<std::int32_t>(added_[i].event);
    for (std::size_t i = 0; i < count; i += 4) {
      Lanes places{};
      for (std::size_t j = 0; j < count; j += 4) {
        const Lanes others = events[j / 4];
        const Lanes own = events[i / 4];
        places -= (others[0] < own) + (others[1] < own) + (others[2] < own) + (others[3] < own);
      }
      for (std::size_t k = i; k < std::min(i + 4, count); ++k) put(added_[k], places[k - i]);
    }
  }

  void place_by_sorting() {
    std::ranges::sort(added_, {}, &Part::event);
    std::int32_t place = 0;
    for (std::size_t i = 0; i < added_.size(); ++i) {
      place += i > 0 && added_[i].event != added_[i - 1].event ? 1 : 0;
      put(added_[i], place);
    }
  }

  void put(Part part, std::int32_t place) {
    Part& placed = parts_[static_cast<std::size_t>(place)];
    placed = {part.event, placed.ns + part.ns};
  }

  template <class Test>
  void keep_if(Test test) {
    std::size_t kept = 0;
    for (Part part : parts_) {
      const bool keep = test(part);
      parts_[kept] = part;
      kept += keep ? 1 : 0;
    }
    parts_.resize(kept);
  }

  float total_ns() const {
    float total = 0;
    for (const Part& part : parts_) total += part.ns;
    return total;
  }

  /// The time that one sample stands for, once every event with at least that much has a place of its own.
  float sample_ns() const {
    float step = total_ns() / events_per_step;
    for (std::size_t heavy_before = 0;;) {
      std::size_t heavy = 0;
      float light_ns = 0;
      for (const Part& part : parts_) {
        heavy += part.ns >= step ? 1 : 0;
        light_ns += part.ns >= step ? 0 : part.ns;
      }
      if (heavy <= heavy_before || heavy >= events_per_step) return step;
      heavy_before = heavy;
      step = light_ns / static_cast<float>(events_per_step - heavy);
    }
  }

  void sample(std::int64_t seed) {
    const float step = sample_ns();
    // The first sample's place varies from step to step, or the same events would always be missed.
    std::uint64_t hash = static_cast<std::uint64_t>(seed) * 0x9E3779B97F4A7C15U;
    hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15U;
    float samples = (static_cast<float>(hash >> 56) + 0.5F) / 256;
    const float per_ns = 1 / step;
    keep_if([&](Part& part) {
      const auto before = static_cast<int>(samples);
      samples += std::min(part.ns * per_ns, 1.0F);
      part.ns = std::max(part.ns, step);
      return static_cast<int>(samples) > before;
    });
  }

  void pour(TraceSteps& summary) const {
    const float scale = TraceSteps::whole_share / total_ns();
    float so_far = 0.5F;
    std::uint32_t given = 0;
    for (const Part& part : parts_) {
      so_far += part.ns * scale;
      const auto due = static_cast<std::uint32_t>(so_far);
      if (due == given) continue;
      summary.events.push_back(part.event);
      summary.shares.push_back(due - given);
      given = due;
    }
    summary.ends.push_back(static_cast<std::uint32_t>(summary.events.size()));
  }

  std::vector<Part> added_;
  std::vector<Part> parts_;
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
  Mixer mixer;
  summary.edges = for_each_group(steps.edges, grouping, [&](std::size_t first, std::size_t end) {
    mixer.mix(steps, first, end, summary);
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
