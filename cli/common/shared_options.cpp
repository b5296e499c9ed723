#include "cli/common/shared_options.hpp"

#include "engine/registry/spelling.hpp"

namespace perfvault {
namespace {

std::string option_name(const Parameter& parameter) { return flag_of(parameter.name).substr(2); }

}  // namespace

Options options_of(const Parameters& parameters) {
  Options options;
  for (const Parameter& parameter : parameters) {
    if (parameter.is_operand || !parameter.in_commands) continue;
    options.push_back({option_name(parameter), parameter.placeholder,
                       spelled(help_of(parameter), Spelling::command_line), parameter.repeats,
                       parameter.name == "limit" ? 'n' : '\0', parameter.choices});
  }
  return options;
}

std::vector<NamedValue> named_values(const Parameters& parameters, const Arguments& arguments) {
  std::vector<NamedValue> values;
  auto operand = arguments.operands.begin();
  for (const Parameter& parameter : parameters) {
    if (parameter.is_operand) {
      while (operand != arguments.operands.end()) {
        values.push_back({parameter.name, *operand++});
        if (!parameter.repeats) break;
      }
    } else if (parameter.type == ParameterType::flag) {
      if (arguments.has(option_name(parameter))) values.push_back({parameter.name});
    } else {
      for (std::string& text : arguments.texts(option_name(parameter)))
        values.push_back({parameter.name, std::move(text)});
    }
  }
  return values;
}

Options selection_options() { return options_of(filter_parameters()); }

Selection selection_of(const Arguments& arguments, std::vector<std::string> patterns) {
  const Parameters filters = filter_parameters();
  return selection_of(ParameterValues(filters, named_values(filters, arguments)), std::move(patterns));
}

}  // namespace perfvault
