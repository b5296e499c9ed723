// How a note or an error names a parameter or a command, without knowing how its reader gives them.
//
//   fmt::format("{} shows all", mention("limit", "0"))   // --limit 0, or: the argument limit = '0'
#pragma once

#include <string>
#include <string_view>

namespace perfvault {

/// Unicode keeps these noncharacters for a program's own use. A front end replaces what they enclose; see
/// engine/registry/spelling.hpp.
namespace mention_marks {
inline constexpr std::string_view parameter = "\uFDD0", command = "\uFDD1", value = "\uFDD2", end = "\uFDD3";
}

/// `parameter` as its description names it: "order_by".
inline std::string mention(std::string_view parameter, std::string_view value = {}) {
  std::string text = std::string(mention_marks::parameter).append(parameter);
  if (!value.empty()) text.append(mention_marks::value).append(value);
  return text.append(mention_marks::end);
}

/// An analysis or another command: 'perfvault top', or in SQL top(). With `words`, which follow the name and
/// may hold mentions of parameters, it is a command line for every reader.
inline std::string mention_command(std::string_view name, std::string_view words = {}) {
  std::string text = std::string(mention_marks::command).append(name);
  if (!words.empty()) text.append(" ").append(words);
  return text.append(mention_marks::end);
}

}  // namespace perfvault
