#include "engine/registry/spelling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/registry/analysis.hpp"
#include "engine/registry/shell_words.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

std::string spelled_command(std::string_view inside, Spelling spelling) {
  if (const Analysis* analysis = spelling == Spelling::sql ? find_analysis(inside) : nullptr)
    return fmt::format("{}()", analysis->views.front().name);
  if (spelling == Spelling::python && find_analysis(inside) != nullptr)
    return fmt::format("store.{}()", python_name(inside));
  return fmt::format("'perfvault {}'", spelled(inside, Spelling::command_line));
}

std::string python_keyword(std::string_view name, std::string_view value) {
  if (name == "db") return "perfvault.open()";
  const bool is_flag = std::ranges::any_of(all_analyses(), [&](const Analysis& analysis) {
    const Parameter* parameter = find_parameter(analysis.parameters, name);
    return parameter != nullptr && parameter->type == ParameterType::flag;
  });
  return python_name(name) + "=" + (!value.empty() ? python_literal(value) : is_flag ? "True" : "");
}

std::string spelled_parameter(std::string_view inside, Spelling spelling, bool starts_sentence) {
  const std::string_view name = inside.substr(0, inside.find(mention_marks::value));
  const std::string_view value =
      inside.substr(std::min(inside.size(), name.size() + mention_marks::value.size()));
  if (spelling == Spelling::command_line) {
    const bool is_one_word = value.find(' ') == std::string_view::npos;
    return fmt::format("{}{}{}", flag_of(name), value.empty() ? "" : " ",
                       is_one_word ? std::string(value) : quoted_for_shell(value));
  }
  if (spelling == Spelling::python) return python_keyword(name, value);
  return fmt::format("{} argument {}{}", starts_sentence ? "The" : "the", name,
                     value.empty() ? "" : " = " + quoted_for_sql(value));
}

std::size_t first_mention(std::string_view text) {
  return std::min(text.find(mention_marks::parameter), text.find(mention_marks::command));
}

/// Where the mention that starts at `start` ends. That of a command may hold those of parameters.
std::size_t end_of_mention(std::string_view text, std::size_t start) {
  std::size_t end = text.find(mention_marks::end, start);
  if (!text.substr(start).starts_with(mention_marks::command)) return end;
  while (end != std::string_view::npos && text.find(mention_marks::parameter, start) < end) {
    start = end + mention_marks::end.size();
    end = text.find(mention_marks::end, start);
  }
  return end;
}

}  // namespace

std::string spelled(std::string_view text, Spelling spelling) {
  const bool is_sentence = text.ends_with('.');  // a note is; an error is not
  std::string result;
  for (std::size_t start = 0; (start = first_mention(text)) != std::string_view::npos;) {
    const std::size_t end = end_of_mention(text, start);
    if (end == std::string_view::npos) break;
    result += text.substr(0, start);
    const std::size_t first = start + mention_marks::parameter.size();
    const std::string_view inside = text.substr(first, end - first);
    if (text.substr(start).starts_with(mention_marks::command)) {
      // A user's name may hold any marks, and must not make this recurse further.
      result += inside.find(mention_marks::command) == std::string_view::npos
                    ? spelled_command(inside, spelling)
                    : std::string(inside);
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

std::string python_name(std::string_view name) {
  constexpr std::array<std::string_view, 8> reserved{"as",   "class",  "except", "for",
                                                     "from", "global", "in",     "with"};
  std::string word(name);
  std::ranges::replace(word, '-', '_');
  return std::ranges::count(reserved, name) > 0 ? word + "_" : word;
}

std::string python_literal(std::string_view text) {
  if (const auto whole = parse_integer(text); whole && std::to_string(*whole) == text)
    return std::string(text);
  std::string literal = "'";
  for (const char letter : text) {
    if (letter == '\'' || letter == '\\') literal += '\\';
    literal += static_cast<unsigned char>(letter) < ' ' ? fmt::format("\\x{:02x}", int{letter})
                                                        : std::string(1, letter);
  }
  return literal + "'";
}

}  // namespace perfvault
