// Splits the members in two for as long as there is a real gap. Two-means proposes a direction, the members'
// mixes (their shares of cost by place) are projected on it, and the widest gap along it is judged.
// Distances are the share of cost that one mix would have to move to become the other.
#include "engine/balance/clustering.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

namespace perfvault {
namespace {

constexpr double least_gap = 0.15;
constexpr double least_gap_of_distance = 0.4;   // of the distance between the two sides' centres
constexpr double least_gap_in_steps = 4;        // of the median step between neighbours: a gradient has 1
constexpr std::size_t members_per_stray = 200;  // so many members may have one that lies in the gap
/// The share of a side's cost that the other side must lack.
constexpr double least_own_share = 0.2;
constexpr double least_own_share_alone = 0.5;
constexpr double least_extra_share = 0.3;
constexpr std::size_t members_per_master = 32;  // fewer than one in so many with an extra job are no kind
constexpr double barely = 0.01;                 // of the other side's cost in a place
/// The mix of a member that does less than this part of the mean is noise, and is drawn towards zero.
constexpr double slight = 0.1;
constexpr std::size_t seed_places = 3;
constexpr int most_rounds = 6;

using Members = std::vector<std::size_t>;
using Vector = std::vector<double>;
struct Split {
  Members low, high;
};

double sum_of(const Vector& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

Profiles mixes_of(Profiles profiles) {
  const double floor = slight * sum_of(profiles.costs) / static_cast<double>(profiles.members());
  for (auto row = profiles.costs.begin(); row != profiles.costs.end();) {
    const auto end = row + static_cast<std::ptrdiff_t>(profiles.places);
    const double total = std::max(std::accumulate(row, end, 0.0), floor);
    for (; row != end; ++row) *row = total > 0 ? *row / total : 0;
  }
  return profiles;
}

Vector centre_of(const Profiles& profiles, const Members& members) {
  Vector centre(profiles.places);
  for (const std::size_t member : members) {
    std::transform(centre.begin(), centre.end(), profiles.row(member), centre.begin(), std::plus());
  }
  for (double& value : centre) value /= static_cast<double>(members.size());
  return centre;
}

/// The line from one mix to another, graduated in distance.
struct Direction {
  Direction(const Vector& from, const Vector& to) {
    double square = 0;
    for (std::size_t place = 0; place < from.size(); ++place) {
      const double step = steps.emplace_back(to[place] - from[place]);
      square += step * step;
      length += std::abs(step) / 2;
    }
    for (double& step : steps) step *= square > 0 ? length / square : 0;
    start = std::inner_product(steps.begin(), steps.end(), from.begin(), 0.0);
  }
  double position(const double* mix) const {
    return std::transform_reduce(steps.begin(), steps.end(), mix, -start);
  }

  Vector steps;
  double start = 0;
  double length = 0;
};

template <class IsHigh>
Split divide(const Members& members, IsHigh is_high) {
  Split split;
  for (const std::size_t member : members) (is_high(member) ? split.high : split.low).push_back(member);
  return split;
}

/// Where two-means starts from: either side of the mean in the places that vary most, and the oddest member.
std::vector<Split> seeds_of(const Profiles& mixes, const Members& members) {
  const Vector centre = centre_of(mixes, members);
  Vector variation(mixes.places);
  std::pair<double, std::size_t> oddest{0, members[0]};
  for (const std::size_t member : members) {
    double oddness = 0;
    for (std::size_t place = 0; place < mixes.places; ++place) {
      const double step = mixes.row(member)[place] - centre[place];
      variation[place] += step * step;
      oddness += std::abs(step);
    }
    oddest = std::max(oddest, {oddness, member});
  }
  std::vector<Split> seeds;
  while (seeds.size() < std::min(seed_places, mixes.places)) {
    const auto place =
        static_cast<std::size_t>(std::max_element(variation.begin(), variation.end()) - variation.begin());
    variation[place] = -1;
    seeds.push_back(
        divide(members, [&](std::size_t member) { return mixes.row(member)[place] > centre[place]; }));
  }
  seeds.push_back(divide(members, [&](std::size_t member) { return member == oddest.second; }));
  return seeds;
}

/// Nothing if the sides are too close for any gap, or one is empty.
std::optional<Direction> two_means(const Profiles& mixes, const Members& members, Split split) {
  for (int round = 1; !split.low.empty() && !split.high.empty(); ++round) {
    const Direction direction(centre_of(mixes, split.low), centre_of(mixes, split.high));
    if (round > 1 && direction.length < least_gap) break;
    Split next = divide(members, [&](std::size_t member) {
      return direction.position(mixes.row(member)) > direction.length / 2;
    });
    if (next.low == split.low || round == most_rounds) return direction;
    split = std::move(next);
  }
  return std::nullopt;
}

std::optional<Split> split_at_gap(const Profiles& mixes, const Members& members, const Direction& direction) {
  Vector positions;
  for (const std::size_t member : members) positions.push_back(direction.position(mixes.row(member)));
  std::sort(positions.begin(), positions.end());
  Vector steps;
  for (std::size_t at = 1; at < positions.size(); ++at) steps.push_back(positions[at] - positions[at - 1]);

  const std::size_t span = 1 + members.size() / members_per_stray;
  const auto gap_at = [&](std::size_t first) { return positions[first + span] - positions[first]; };
  std::size_t widest = 0;
  for (std::size_t first = 1; first + span < positions.size(); ++first) {
    if (gap_at(first) > gap_at(widest)) widest = first;
  }
  const auto within = steps.begin() + static_cast<std::ptrdiff_t>(widest);
  const auto cut = std::max_element(within, within + static_cast<std::ptrdiff_t>(span));
  const double border = positions[static_cast<std::size_t>(cut - steps.begin())] + *cut / 2;

  std::sort(steps.begin(), steps.end());
  const double usual_step = steps.size() > 1 ? steps[(steps.size() - 1) / 2] : 0;
  const double needed =
      std::max({least_gap, least_gap_of_distance * direction.length, least_gap_in_steps * usual_step});
  if (gap_at(widest) < needed) return std::nullopt;
  return divide(members, [&](std::size_t member) { return direction.position(mixes.row(member)) > border; });
}

/// The share of `own` that is in places where `other` has at most `ratio` times as much.
double share_beyond(const Vector& own, const Vector& other, double ratio) {
  double beyond = 0;
  for (std::size_t place = 0; place < own.size(); ++place) {
    if (other[place] <= ratio * own[place]) beyond += own[place] - other[place];
  }
  return beyond > 0 ? beyond / sum_of(own) : 0;
}

/// Each side does what the other does far less of; or several members do much that the rest do not.
/// A few members with an extra job do serial work, and are no kind of their own.
bool do_different_things(const Profiles& profiles, const Split& split) {
  const Vector low = centre_of(profiles, split.low), high = centre_of(profiles, split.high);
  const double mutual = std::min(share_beyond(low, high, 0.5), share_beyond(high, low, 0.5));
  const std::size_t fewer = std::min(split.low.size(), split.high.size());
  if (fewer == 1 || fewer * members_per_master < split.low.size() + split.high.size())
    return mutual >= least_own_share_alone;
  // Members that do next to nothing lack everything, which is imbalance.
  const bool both_busy = std::min(sum_of(low), sum_of(high)) > slight * std::max(sum_of(low), sum_of(high));
  const double extra = std::max(share_beyond(low, high, barely), share_beyond(high, low, barely));
  return mutual >= least_own_share || (both_busy && extra >= least_extra_share);
}

std::optional<Split> find_split(const Profiles& profiles, const Profiles& mixes, const Members& members) {
  if (members.size() < 2) return std::nullopt;
  for (Split& seed : seeds_of(mixes, members)) {
    const auto direction = two_means(mixes, members, std::move(seed));
    auto split = direction ? split_at_gap(mixes, members, *direction) : std::nullopt;
    if (split && !split->low.empty() && !split->high.empty() && do_different_things(profiles, *split))
      return split;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::vector<std::size_t>> find_kinds(const Profiles& profiles) {
  if (profiles.members() == 0) return {};
  const Profiles mixes = mixes_of(profiles);
  std::vector<Members> kinds{Members(profiles.members())};
  std::iota(kinds[0].begin(), kinds[0].end(), 0);
  for (std::size_t at = 0; at < kinds.size() && kinds.size() < most_kinds;) {
    if (auto split = find_split(profiles, mixes, kinds[at])) {
      kinds[at] = std::move(split->low);
      kinds.push_back(std::move(split->high));
    } else {
      ++at;
    }
  }
  std::sort(kinds.begin(), kinds.end(), [](const Members& a, const Members& b) {
    return a.size() != b.size() ? a.size() > b.size() : a[0] < b[0];
  });
  return kinds;
}

}  // namespace perfvault
