#include "engine/registry/spelling.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/registry/analysis.hpp"
#include "schema/base/mention.hpp"

namespace perfvault {
namespace {

std::string spelled_command(std::string_view name, Spelling spelling) {
  if (spelling == Spelling::sql && find_analysis(name) != nullptr) return fmt::format("{}()", name);
  return fmt::format("'perfvault {}'", name);
}

std::string spelled_parameter(std::string_view inside, Spelling spelling, bool starts_sentence) {
  const std::string_view name = inside.substr(0, inside.find(mention_marks::value));
  const std::string_view value =
      inside.substr(std::min(inside.size(), name.size() + mention_marks::value.size()));
  if (spelling == Spelling::command_line)
    return fmt::format("{}{}{}", flag_of(name), value.empty() ? "" : " ", value);
  return fmt::format("{} argument {}{}", starts_sentence ? "The" : "the", name,
                     value.empty() ? "" : " = " + quoted_for_sql(value));
}

}  // namespace

std::string spelled(std::string_view text, Spelling spelling) {
  const bool is_sentence = text.ends_with('.');  // a note is; an error is not
  std::string result;
  for (std::size_t end = 0; (end = text.find(mention_marks::end)) != std::string_view::npos;) {
    const std::string_view part = text.substr(0, end);
    const std::size_t start =
        std::min(part.find(mention_marks::parameter), part.find(mention_marks::command));
    result += part.substr(0, start);
    if (start == std::string_view::npos) {
      result += mention_marks::end;
    } else if (const auto inside = part.substr(start + mention_marks::parameter.size());
               part.substr(start).starts_with(mention_marks::command)) {
      result += spelled_command(inside, spelling);
    } else {
      result +=
          spelled_parameter(inside, spelling, is_sentence && (result.empty() || result.ends_with(". ")));
    }
    text.remove_prefix(end + mention_marks::end.size());
  }
  return result.append(text);
}

Table spelled(Table table, Spelling spelling) {
  for (std::string& note : table.notes) note = spelled(note, spelling);
  for (std::size_t field = 0; field < table.fields.size(); ++field) {
    if (table.fields[field].style != Style::sentence) continue;
    for (auto& row : table.rows) {
      if (auto* text = std::get_if<std::string>(&row[field])) *text = spelled(*text, spelling);
    }
  }
  return table;
}

std::string flag_of(std::string_view parameter) {
  std::string flag = std::string("--").append(parameter);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::string quoted_for_sql(std::string_view text) {
  std::string literal = "'";
  for (const char letter : text) literal.append(letter == '\'' ? 2 : 1, letter);
  return literal + "'";
}

}  // namespace perfvault
