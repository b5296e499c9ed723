#include "engine/diagnosis/phrases.hpp"

#include <fmt/core.h>

#include <cmath>

#include "schema/text.hpp"

namespace perfvault {
namespace {

std::string three_digits(double value) {
  const double size = std::abs(value);
  return fmt::format("{:.{}f}", value, size == 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

}  // namespace

std::string amount_phrase(double value, std::string_view metric, std::string_view unit) {
  if (unit != "s") return fmt::format("{:.3g} {}", value, metric);
  return value == 0 || std::abs(value) >= 0.9995 ? three_digits(value) + " s"
                                                 : three_digits(1000 * value) + " ms";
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
