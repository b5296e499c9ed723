#include "importers/tau/fields.hpp"

#include <fast_float/fast_float.h>

#include "schema/base/text.hpp"

namespace perfvault::tau {
namespace {

bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

/// Nearly all of a profile's numbers are short and whole, and so exact without a general conversion.
const char* parse_number(const char* first, const char* end, double& number) {
  constexpr std::ptrdiff_t exact_digits = 15;
  std::uint64_t whole = 0;
  const char* next = first;
  for (; next != end && *next >= '0' && *next <= '9'; ++next)
    whole = 10 * whole + static_cast<unsigned>(*next - '0');
  if (next != first && next - first <= exact_digits && (next == end || is_blank(*next))) {
    number = static_cast<double>(static_cast<std::int64_t>(whole));
    return next;
  }
  const auto result = fast_float::from_chars(first, end, number);
  return result.ec == std::errc() && (result.ptr == end || is_blank(*result.ptr)) ? result.ptr : nullptr;
}

}  // namespace

bool parse_numbers(std::string_view text, std::span<double> numbers) {
  const char* next = text.data();
  const char* const end = next + text.size();
  const auto skip_blanks = [&] {
    while (next != end && is_blank(*next)) ++next;
  };
  for (double& number : numbers) {
    skip_blanks();
    next = parse_number(next, end, number);
    if (next == nullptr) return false;
  }
  skip_blanks();
  return next == end;
}

std::optional<Counter::Cell> counter_cell(std::span<const double, 5> numbers) {
  if (!(numbers[0] >= 0 && numbers[0] < 0x1p63)) return std::nullopt;
  return Counter::Cell{.samples = static_cast<std::int64_t>(numbers[0]),
                       .min = numbers[2],
                       .max = numbers[1],
                       .mean = numbers[3],
                       .sum_squares = numbers[4]};
}

std::string excerpt(std::string_view line) {
  constexpr std::size_t shown = 60;
  return "'" + valid_utf8(line.substr(0, shown)) + (line.size() > shown ? "...'" : "'");
}

}  // namespace perfvault::tau
