#include "engine/nearest_names.hpp"

#include <algorithm>
#include <numeric>

#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_names = 3;
constexpr std::size_t letters_compared = 200;

/// Levenshtein's distance.
std::size_t edits(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view typed, std::vector<std::string> known) {
  std::sort(known.begin(), known.end());
  known.erase(std::unique(known.begin(), known.end()), known.end());
  if (known.empty()) return {};

  const std::string wanted = lower_case(typed.substr(0, letters_compared));
  std::vector<std::pair<std::size_t, std::string>> ranked;
  for (auto& name : known) {
    const std::string lower = lower_case(name);
    const std::size_t distance = edits(wanted, lower.substr(0, letters_compared));
    const bool holds_it = lower.find(wanted) != std::string::npos;
    ranked.emplace_back(holds_it ? std::min<std::size_t>(distance, 2) : distance, std::move(name));
  }
  std::sort(ranked.begin(), ranked.end());

  std::vector<std::string> nearest;
  for (const auto& [distance, name] : ranked) {
    if (nearest.size() < most_names && distance <= 2 * ranked[0].first + 1)
      nearest.push_back("'" + name + "'");
  }
  return "; did you mean " + join(nearest, " or ") + "?";
}

}  // namespace perfvault
