// The words and numbers that findings' sentences are made of.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace perfvault {

/// Three digits: "49.5 s", "120 ms", "1.31 billion cycles".
std::string amount_phrase(double value, std::string_view metric, std::string_view unit);
/// "86%"; below 10%, "8.6%".
std::string percent_phrase(double fraction);
/// "a", "a and b", "a, b and c".
std::string list_phrase(std::vector<std::string> items);
/// "rank 3", "ranks 0-3, 7".
std::string ranks_phrase(const std::vector<std::int64_t>& ranks);
std::string capitalised(std::string text);

}  // namespace perfvault
