// A typed parameter, and the checked values of some. Every front end gives values as text.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>

#include "engine/registry/request.hpp"

namespace perfvault {

enum class ParameterType : std::uint8_t {
  flag,
  text,
  name,      // a text that is not empty
  choice,    // in any letter case
  count,     // a whole number
  number,    // finite
  percent,   // "5" or "5%", read as a fraction
  duration,  // "2.5" or "2500ms", read as seconds
  date,
  trials,  // a selection
  trial,   // a selection that must match one trial
};
std::string_view word(ParameterType type);

struct Parameter {
  std::string name;  // lower case, with underscores; public, and never renamed
  ParameterType type = ParameterType::text;
  std::string placeholder;  // what help calls its value: "REGEX"
  std::string help;         // the default is added to it
  std::string default_value;
  std::string default_for_people;  // where a person is given less than a program
  std::vector<std::string> choices;
  double least = 0;  // of a number of any kind, as it is written
  double most = std::numeric_limits<double>::infinity();
  bool repeats = false;
  bool is_operand = false;  // given by its position
  bool is_required = false;
  bool in_commands = true;            // otherwise the command line has another way to say it
  std::string needs;                  // a parameter that must be given with it
  std::vector<std::string> excludes;  // those that must not
  /// For a value with a form of its own. Throws UsageError.
  void (*check)(std::string_view value) = nullptr;
};

using Parameters = std::vector<Parameter>;
Parameters operator+(Parameters first, const Parameters& second);
const Parameter* find_parameter(const Parameters& parameters, std::string_view name);

/// `help`, and the default.
std::string help_of(const Parameter& parameter);
/// True for no text, "1", "true" or "yes"; false for "0", "false" or "no".
std::optional<bool> flag_is_set(std::string_view value);

/// Asking for a parameter that was not described is a fault of the program, and throws std::logic_error.
class ParameterValues {
 public:
  /// Throws UsageError for a value of the wrong form, and for arguments that do not go together.
  ParameterValues(Parameters parameters, const std::vector<NamedValue>& arguments, bool for_people = false);

  const Parameters& parameters() const { return parameters_; }
  bool takes(std::string_view name) const { return find_parameter(parameters_, name) != nullptr; }

  /// Whether it was given; a flag, whether it is set. A default does not count.
  bool has(std::string_view name) const;
  /// The values that were given.
  std::vector<std::string> texts(std::string_view name) const;

  /// Each is the value, else the default, else nothing. A choice's text is as its description has it.
  std::optional<std::string> text(std::string_view name) const;
  std::optional<std::size_t> count(std::string_view name) const;
  std::optional<double> number(std::string_view name) const;
  /// The position among the choices.
  std::optional<std::size_t> choice(std::string_view name) const;

 private:
  const Parameter& described(std::string_view name) const;
  void add(const NamedValue& argument);

  Parameters parameters_;
  std::map<std::string, std::vector<std::string>, std::less<>> given_;
  bool for_people_;
};

}  // namespace perfvault
