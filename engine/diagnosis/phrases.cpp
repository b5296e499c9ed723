#include "engine/diagnosis/phrases.hpp"

#include <fmt/core.h>

#include <cmath>

#include "schema/base/digits.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

std::string three_digits(double value) {
  const double size = std::abs(value);
  return with_separators(fmt::format("{:.{}f}", value,
                                     size == 0 || size >= 99.95 ? 0
                                     : size >= 9.995            ? 1
                                                                : 2));
}

}  // namespace

std::string amount_phrase(double value, std::string_view metric, std::string_view unit) {
  const double size = std::abs(value);
  if (unit == "s") {
    if (size == 0 || size >= 0.9995) return three_digits(value) + " s";
    return size >= 0.9995e-3 ? three_digits(1e3 * value) + " ms" : three_digits(1e6 * value) + " µs";
  }
  for (const auto& [scale, name] : {std::pair(1e12, "trillion"), {1e9, "billion"}, {1e6, "million"}}) {
    if (size >= scale) return fmt::format("{} {} {}", three_digits(value / scale), name, metric);
  }
  return fmt::format("{} {}", three_digits(value), metric);
}

std::string percent_phrase(double fraction) {
  return fmt::format("{:.{}f}%", 100 * fraction, std::abs(fraction) < 0.0995 ? 1 : 0);
}

std::string list_phrase(std::vector<std::string> items) {
  if (items.size() < 2) return join(items, "");
  const std::string last = std::move(items.back());
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

std::string ranks_phrase(const std::vector<std::int64_t>& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + ranges(ranks, 4);
}

std::string capitalised(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] = static_cast<char>(text[0] - 'a' + 'A');
  return text;
}

}  // namespace perfvault
