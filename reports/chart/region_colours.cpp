#include "reports/chart/region_colours.hpp"

#include <glib.h>

#include <algorithm>
#include <array>

namespace perfvault {
namespace {

/// The same on every machine, which std::hash is not.
std::size_t name_hash(const std::string& key) { return (g_str_hash(key.c_str()) * 2654435761U) >> 8; }

}  // namespace

RegionColours::RegionColours(std::vector<std::string> order) {
  constexpr std::size_t shades = 3, tier = series_colour_count / 2;
  // Where all get a full colour, names alone decide, so that runs with the same regions agree.
  if (order.size() <= series_colour_count) std::ranges::sort(order);
  std::array<bool, tier> taken{};
  for (std::size_t rank = 0; rank < std::min(order.size(), shades * series_colour_count); ++rank) {
    if (rank % tier == 0) taken.fill(false);
    std::size_t place = name_hash(order[rank]) % tier;
    while (taken[place]) place = (place + 1) % tier;
    taken[place] = true;
    const Colour hue = series_colour(rank / tier * tier + place);
    const std::array<Colour, shades> choices{hue, mix(hue, colours::paper, 0.45),
                                             mix(hue, colours::ink, 0.4)};
    assigned_.emplace(order[rank], choices[rank / series_colour_count]);
  }
}

Colour RegionColours::of(const std::string& key) const {
  if (const auto found = assigned_.find(key); found != assigned_.end()) return found->second;
  // A blend of two hues, so that it is none of the assigned colours.
  const std::size_t hash = name_hash(key);
  const std::size_t first = hash % series_colour_count, rest = hash / series_colour_count;
  const std::size_t second = first + 1 + rest % (series_colour_count - 1);
  return mix(series_colour(first), series_colour(second), 0.2 + static_cast<double>(rest / 11 % 31) / 100);
}

}  // namespace perfvault
