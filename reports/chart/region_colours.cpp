#include "reports/chart/region_colours.hpp"

#include <glib.h>

#include <array>

namespace perfvault {
namespace {

/// The same on every machine, which std::hash is not.
std::size_t name_hash(const std::string& key) { return (g_str_hash(key.c_str()) * 2654435761U) >> 8; }

}  // namespace

RegionColours::RegionColours(const std::vector<std::string>& order) {
  constexpr std::size_t shades = 3;
  std::array<bool, series_colour_count> taken{};
  for (std::size_t rank = 0; rank < std::min(order.size(), shades * series_colour_count); ++rank) {
    if (rank % series_colour_count == 0) taken.fill(false);
    std::size_t hue = name_hash(order[rank]) % series_colour_count;
    while (taken[hue]) hue = (hue + 1) % series_colour_count;
    taken[hue] = true;
    const std::array<Colour, shades> choices{series_colour(hue),
                                             mix(series_colour(hue), colours::paper, 0.45),
                                             mix(series_colour(hue), colours::ink, 0.4)};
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
