#include "schema/base/text.hpp"

#include <fmt/core.h>
#include <glib.h>

#include <charconv>
#include <cmath>
#include <limits>

namespace perfvault {
namespace {

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  Number value{};
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  if (result.ec != std::errc() || result.ptr != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return text.substr(0, 0);
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = g_ascii_tolower(letter);
  return lower;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string joined;
  for (const auto& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string counted(std::size_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string ranges(const std::vector<std::int64_t>& numbers, std::size_t most) {
  std::vector<std::string> parts;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    if (parts.size() == most) return join(parts, ", ") + ", ...";
    while (last + 1 < numbers.size() && numbers[last + 1] - 1 <= numbers[last]) ++last;
    parts.push_back(numbers[first] == numbers[last] ? std::to_string(numbers[first])
                                                    : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return join(parts, ", ");
}

std::string valid_utf8(std::string_view bytes) {
  std::string text(bytes);
  make_valid_utf8(text);
  return text;
}

void make_valid_utf8(std::string& bytes) {
  if (g_utf8_validate_len(bytes.data(), bytes.size(), nullptr) != 0) return;
  gchar* valid = g_utf8_make_valid(bytes.data(), static_cast<gssize>(bytes.size()));
  bytes = valid;
  g_free(valid);
}

std::optional<double> parse_real(std::string_view text) { return parse_number<double>(text); }
std::optional<std::int64_t> parse_integer(std::string_view text) { return parse_number<std::int64_t>(text); }

double number_in(std::string_view value) {
  const std::optional<double> number = parse_real(trim(value));
  return number && std::isfinite(*number) ? *number : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace perfvault
