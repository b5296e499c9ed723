// The lines and numbers that TAU's text and XML profiles have in common.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "schema/model.hpp"

namespace perfvault::tau {

/// Reads numbers between blanks into `numbers`. False unless the text is exactly that many of them.
bool parse_numbers(std::string_view text, std::span<double> numbers);

/// From samples, max, min, mean and sum of squares. Nothing unless `samples` is a count.
std::optional<Counter::Cell> counter_cell(std::span<const double, 5> numbers);

/// The start of a line, quoted for a message.
std::string excerpt(std::string_view line);

}  // namespace perfvault::tau
