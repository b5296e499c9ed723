#include "engine/registry/request.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/registry/analysis.hpp"
#include "engine/registry/shell_words.hpp"
#include "engine/registry/spelling.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// A value that starts with a dash must not be taken for the next option.
void add_option_words(std::vector<std::string>& words, std::string_view name, const std::string& value) {
  if (value.starts_with('-')) return words.push_back(flag_of(name) + "=" + value);
  words.insert(words.end(), {flag_of(name), value});
}

std::string sql_literal(const Parameter& parameter, const ParameterValues& values) {
  if (parameter.type == ParameterType::flag) return "1";
  std::vector<std::string> texts = values.texts(parameter.name);
  for (std::string& text : texts) text = quoted_for_sql(text);
  if (texts.empty()) return "NULL";
  return texts.size() == 1 ? texts[0] : fmt::format("json_array({})", join(texts, ", "));
}

}  // namespace

std::string quoted_for_shell(std::string_view text) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+:,./_-";
  if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

std::string command_line(const AnalysisRequest& request, std::string_view store) {
  const Parameters& parameters = analysis_named(request.analysis).parameters;
  std::vector<std::string> operands, options;
  for (const Parameter& parameter : parameters) {
    for (const auto& [name, value] : request.arguments) {
      if (parameter.is_operand && name == parameter.name) operands.push_back(value);
    }
  }
  for (const auto& [name, value] : request.arguments) {
    // What the analysis does not describe, such as a chart's file, is the command's own.
    const Parameter* parameter = find_parameter(parameters, name);
    if (parameter != nullptr && parameter->is_operand) continue;
    if (parameter != nullptr ? parameter->type == ParameterType::flag : value.empty()) {
      if (flag_is_set(value).value_or(true)) options.push_back(flag_of(name));
    } else {
      add_option_words(options, name, value);
    }
  }
  if (!store.empty()) add_option_words(options, "db", std::string(store));
  if (std::ranges::any_of(operands, [](const std::string& word) { return word.starts_with('-'); })) {
    options.emplace_back("--");
    std::swap(operands, options);
  }
  std::string line = "perfvault " + request.analysis;
  for (const auto* words : {&operands, &options}) {
    for (const std::string& word : *words) line += " " + quoted_for_shell(word);
  }
  return line;
}

std::string sql_query(const AnalysisRequest& request) {
  AnalysisRequest described = request;
  std::erase_if(described.arguments, [&](const NamedValue& argument) {
    return find_parameter(analysis_named(request.analysis).parameters, argument.name) == nullptr;
  });
  const AnalysisCall call(described);
  std::vector<std::string> operands, conditions;
  for (const Parameter& parameter : call.analysis().parameters) {
    if (!call.has(parameter.name)) continue;
    const std::string literal = sql_literal(parameter, call);
    if (parameter.is_operand) {
      operands.push_back(literal);
    } else {
      conditions.push_back(fmt::format("{} = {}", sql_column_of(parameter.name), literal));
    }
  }
  return fmt::format("SELECT * FROM {}({}){}{}", call.view().name, join(operands, ", "),
                     conditions.empty() ? "" : " WHERE ", join(conditions, " AND "));
}

}  // namespace perfvault
