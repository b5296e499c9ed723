#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "importers/common/progress.hpp"

namespace perfvault {

struct LinesRead {
  std::string hash;
  bool ends_mid_line = false;
};

/// Visits a text file's lines, less a byte order mark and their ends. An Error of `visit` gains the line's
/// number. Throws Error if zipped data is cut off.
LinesRead for_each_line(const std::string& path, Progress* progress,
                        const std::function<void(std::string_view line, std::size_t number)>& visit);

/// The lines of a `Source::prefix`, likewise, without a last one that the prefix may have cut.
std::vector<std::string_view> lines_of_prefix(std::string_view prefix);

/// The start of a user's text, in quotes, for a message.
std::string excerpt(std::string_view text);

}  // namespace perfvault
