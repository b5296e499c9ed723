#include "cli/common/parse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "engine/nearest_names.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace {

namespace po = boost::program_options;

std::vector<po::option> parse_with_boost(const Command& command, const std::vector<std::string>& words) {
  po::options_description description;
  std::vector<std::string> names;
  for (const Option& option : command.options) {
    const std::string spelling = option.letter == '\0' ? option.name : option.name + ',' + option.letter;
    description.add_options()(spelling.c_str(), new po::untyped_value(option.value.empty()));
    names.push_back("--" + option.name);
  }
  try {
    // An abbreviation that works today could stop working when an option is added.
    const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    return po::command_line_parser(words).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    const std::string typed = error.get_option_name();
    throw UsageError(fmt::format("{} has no option {}{}", command.name, typed, did_you_mean(typed, names)));
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
}

void check_operands(const Command& command, const Arguments& arguments) {
  const std::size_t count = arguments.operands.size();
  if (count >= command.least_operands && count <= command.most_operands) return;
  const std::string fault =
      count < command.least_operands
          ? "something is missing"
          : fmt::format("'{}' is one argument too many", arguments.operands[command.most_operands]);
  throw UsageError(fmt::format("{}; the usage is 'perfvault {} {}', and --help says more", fault,
                               command.name, command.operands));
}

}  // namespace

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  Arguments arguments;
  for (const po::option& parsed : parse_with_boost(command, words)) {
    auto& values = parsed.string_key.empty() ? arguments.operands : arguments.given[parsed.string_key];
    values.insert(values.end(), parsed.value.begin(), parsed.value.end());
  }
  for (const Option& option : command.options) {
    if (option.repeats || arguments.texts(option.name).size() < 2) continue;
    throw UsageError(fmt::format("--{} is given twice, and takes one value", option.name));
  }
  if (!arguments.has("help")) check_operands(command, arguments);
  return arguments;
}

}  // namespace perfvault
