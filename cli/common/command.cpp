#include "cli/common/command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/common/analysis_command.hpp"
#include "cli/common/process.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constinit const Registration* last_registration = nullptr;

}  // namespace

Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<std::string> Arguments::texts(std::string_view option) const {
  const auto found = given.find(option);
  return found == given.end() ? std::vector<std::string>{} : found->second;
}

std::optional<std::string> Arguments::text(std::string_view option) const {
  const auto values = texts(option);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::optional<double> Arguments::number(std::string_view option, double least) const {
  const auto written = text(option);
  if (!written) return std::nullopt;
  const auto value = parse_real(trim(*written));
  if (!value || !std::isfinite(*value)) {
    throw UsageError(fmt::format("--{} takes a number such as 2.5, not '{}'", option, *written));
  }
  if (*value < least)
    throw UsageError(fmt::format("--{} must be at least {}, not {}", option, least, *written));
  return value;
}

std::optional<std::size_t> Arguments::count(std::string_view option, std::size_t least) const {
  const auto written = text(option);
  if (!written) return std::nullopt;
  const auto value = parse_integer(trim(*written));
  if (!value || *value < static_cast<std::int64_t>(least)) {
    throw UsageError(fmt::format("--{} takes a whole number from {} up, not '{}'", option, least, *written));
  }
  return static_cast<std::size_t>(*value);
}

std::size_t Arguments::choice(std::string_view option, const std::vector<std::string>& choices) const {
  const auto written = text(option);
  if (!written) return 0;
  for (std::size_t at = 0; at < choices.size(); ++at) {
    if (lower_case(choices[at]) == lower_case(*written)) return at;
  }
  throw UsageError(fmt::format("--{} takes one of '{}', not '{}'", option, join(choices, "', '"), *written));
}

Registration::Registration(Command (*describe_command)()) noexcept
    : describe(describe_command), next(last_registration) {
  last_registration = this;
}

std::vector<Command> all_commands() {
  std::vector<Command> commands = analysis_commands();
  for (const Registration* entry = last_registration; entry != nullptr; entry = entry->next)
    commands.push_back(entry->describe());
  for (Command& command : commands) command.options = command.options + process_options();
  std::sort(commands.begin(), commands.end(), [](const Command& a, const Command& b) {
    return std::tie(a.topic, a.name) < std::tie(b.topic, b.name);
  });
  return commands;
}

std::optional<Command> find_command(std::string_view name) {
  std::optional<Command> found;
  for (const Registration* entry = last_registration; entry != nullptr && !found; entry = entry->next) {
    if (Command command = entry->describe(); command.name == name) found = std::move(command);
  }
  if (!found) found = find_analysis_command(name);
  if (found) found->options = std::move(found->options) + process_options();
  return found;
}

}  // namespace perfvault
