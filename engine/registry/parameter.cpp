#include "engine/registry/parameter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/nearest_names.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

[[noreturn]] void refuse_value(const Parameter& parameter, std::string_view form, std::string_view value) {
  throw UsageError(fmt::format("{} takes {}, not '{}'", mention(parameter.name), form, value));
}

std::string range_in_words(const Parameter& parameter) {
  if (std::isinf(parameter.most))
    return std::isinf(parameter.least) ? "" : fmt::format(" from {:g} up", parameter.least);
  return fmt::format(" from {:g} to {:g}", parameter.least, parameter.most);
}

std::size_t read_count(const Parameter& parameter, std::string_view written) {
  const auto value = parse_integer(trim(written));
  if (!value || static_cast<double>(*value) < parameter.least || static_cast<double>(*value) > parameter.most)
    refuse_value(parameter, "a whole number" + range_in_words(parameter), written);
  return static_cast<std::size_t>(*value);
}

double read_number(const Parameter& parameter, std::string_view written) {
  const bool is_percent = parameter.type == ParameterType::percent;
  const bool is_duration = parameter.type == ParameterType::duration;
  std::string_view digits = trim(written);
  if (is_percent && digits.ends_with('%')) digits = trim(digits.substr(0, digits.size() - 1));
  std::optional<double> value = parse_real(digits);
  try {
    if (is_duration) value = parse_duration(digits);
  } catch (const UsageError&) {
    value.reset();  // the message below names the parameter
  }
  if (value && std::isfinite(*value) && *value >= parameter.least && *value <= parameter.most)
    return is_percent ? *value / 100 : *value;
  const std::string range = range_in_words(parameter);
  refuse_value(parameter,
               is_percent    ? fmt::format("a percentage{}, such as 5 or 2.5%", range)
               : is_duration ? fmt::format("a time{}, such as 2.5 or 250ms", range)
                             : fmt::format("a number{}, such as 2.5", range),
               written);
}

std::size_t read_choice(const Parameter& parameter, std::string_view written) {
  for (std::size_t at = 0; at < parameter.choices.size(); ++at) {
    if (lower_case(parameter.choices[at]) == lower_case(trim(written))) return at;
  }
  refuse_value(parameter, fmt::format("one of '{}'", join(parameter.choices, "', '")), written);
}

/// The value as it is kept.
std::string checked_value(const Parameter& parameter, const std::string& value) {
  if (parameter.check != nullptr) parameter.check(value);
  switch (parameter.type) {
    case ParameterType::choice:
      return parameter.choices[read_choice(parameter, value)];
    case ParameterType::flag:
      if (!flag_is_set(value)) refuse_value(parameter, "1 or 0", value);
      break;
    case ParameterType::name:
      if (value.empty()) throw UsageError(fmt::format("{} needs a name", mention(parameter.name)));
      break;
    case ParameterType::count:
      read_count(parameter, value);
      break;
    case ParameterType::number:
    case ParameterType::percent:
    case ParameterType::duration:
      read_number(parameter, value);
      break;
    case ParameterType::date:
      parse_date(value);
      break;
    case ParameterType::text:
    case ParameterType::trials:
    case ParameterType::trial:
      break;
  }
  return value;
}

}  // namespace

std::string_view word(ParameterType type) {
  constexpr std::array words{"flag",    "text",     "name", "choice", "count", "number",
                             "percent", "duration", "date", "trials", "trial"};
  return words.at(static_cast<std::size_t>(type));
}

Parameters operator+(Parameters first, const Parameters& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

const Parameter* find_parameter(const Parameters& parameters, std::string_view name) {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  return found == parameters.end() ? nullptr : &*found;
}

std::string help_of(const Parameter& parameter) {
  std::string help = parameter.help + (parameter.repeats && !parameter.is_operand ? "; may repeat" : "");
  if (parameter.default_value.empty()) return help;
  if (parameter.default_for_people.empty())
    return fmt::format("{} (default: {})", help, parameter.default_value);
  return fmt::format("{} (default: {} in a table for people, otherwise {})", help,
                     parameter.default_for_people, parameter.default_value);
}

std::optional<bool> flag_is_set(std::string_view value) {
  const std::string text = lower_case(trim(value));
  if (text.empty() || text == "1" || text == "true" || text == "yes") return true;
  if (text == "0" || text == "false" || text == "no") return false;
  return std::nullopt;
}

ParameterValues::ParameterValues(Parameters parameters, const std::vector<NamedValue>& arguments,
                                 bool for_people)
    : parameters_(std::move(parameters)), for_people_(for_people) {
  for (const NamedValue& argument : arguments) add(argument);
  for (const Parameter& parameter : parameters_) {
    if (!has(parameter.name)) continue;
    if (!parameter.needs.empty() && !has(parameter.needs))
      throw UsageError(fmt::format("{} needs {}", mention(parameter.name), mention(parameter.needs)));
    for (const std::string& other : parameter.excludes) {
      if (has(other))
        throw UsageError(fmt::format("{} does not go with {}", mention(parameter.name), mention(other)));
    }
  }
}

void ParameterValues::add(const NamedValue& argument) {
  const Parameter* parameter = find_parameter(parameters_, argument.name);
  if (parameter == nullptr) {
    std::vector<std::string> names;
    for (const Parameter& known : parameters_) names.push_back(known.name);
    throw UsageError(
        fmt::format("there is no parameter '{}'{}", argument.name, did_you_mean(argument.name, names)));
  }
  std::string value = checked_value(*parameter, argument.value);
  if (parameter->type == ParameterType::flag && flag_is_set(value) == false) return;
  if (has(argument.name) && !parameter->repeats)
    throw UsageError(fmt::format("{} is given twice, and takes one value", mention(argument.name)));
  given_[argument.name].push_back(std::move(value));
}

const Parameter& ParameterValues::described(std::string_view name) const {
  const Parameter* parameter = find_parameter(parameters_, name);
  if (parameter == nullptr) throw std::logic_error(fmt::format("the parameter '{}' is not described", name));
  return *parameter;
}

bool ParameterValues::has(std::string_view name) const { return given_.contains(described(name).name); }

std::vector<std::string> ParameterValues::texts(std::string_view name) const {
  return has(name) ? given_.find(name)->second : std::vector<std::string>{};
}

std::optional<std::string> ParameterValues::text(std::string_view name) const {
  if (has(name)) return given_.find(name)->second.back();
  const Parameter& parameter = described(name);
  if (for_people_ && !parameter.default_for_people.empty()) return parameter.default_for_people;
  return parameter.default_value.empty() ? std::nullopt : std::optional(parameter.default_value);
}

std::optional<std::size_t> ParameterValues::count(std::string_view name) const {
  const auto written = text(name);
  return written ? std::optional(read_count(described(name), *written)) : std::nullopt;
}

std::optional<double> ParameterValues::number(std::string_view name) const {
  const auto written = text(name);
  return written ? std::optional(read_number(described(name), *written)) : std::nullopt;
}

std::optional<std::size_t> ParameterValues::choice(std::string_view name) const {
  const auto written = text(name);
  return written ? std::optional(read_choice(described(name), *written)) : std::nullopt;
}

}  // namespace perfvault
