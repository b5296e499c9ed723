#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfvault {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);  // ASCII letters only
std::string_view base_name(std::string_view path);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// "1 thread", "2,048 threads".
std::string counted(std::size_t count, std::string_view noun);
/// "0-3, 7, 9-12", from rising numbers; after `most` ranges it ends with ", ...".
std::string ranges(const std::vector<std::int64_t>& numbers, std::size_t most = 8);

/// Replaces NUL, and bytes that are not UTF-8, by U+FFFD.
std::string valid_utf8(std::string_view bytes);
void make_valid_utf8(std::string& bytes);

/// The whole text as a number, in any locale.
std::optional<double> parse_real(std::string_view text);
std::optional<std::int64_t> parse_integer(std::string_view text);
/// The finite number that a tag's or a metadata item's value spells, blanks aside; otherwise NaN.
double number_in(std::string_view value);

}  // namespace perfvault
