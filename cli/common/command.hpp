// Each analysis is a command (see analysis_command.hpp). Any other command is a file that describes itself in
// a `Command`, and registers that with a `Registration`.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/registry/topic.hpp"

namespace perfvault {

namespace exit_status {
inline constexpr int done = 0, failed = 1, wrong_usage = 2, slower = 3;
}

struct Option {
  std::string name;   // without its dashes
  std::string value;  // what help calls its value; empty for a flag
  std::string help;
  bool repeats = false;
  char letter = '\0';
  std::vector<std::string> choices;  // for completion
};

using Options = std::vector<Option>;
Options operator+(Options first, const Options& second);

/// A parsed command line. A value of the wrong form throws UsageError, naming the option.
struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>, std::less<>> given;

  bool has(std::string_view option) const { return given.contains(option); }
  std::optional<std::string> text(std::string_view option) const;
  std::vector<std::string> texts(std::string_view option) const;
  /// Finite, and at least `least`.
  std::optional<double> number(std::string_view option, double least = -1e308) const;
  std::optional<std::size_t> count(std::string_view option, std::size_t least = 0) const;
  /// The position of the value among `choices`, in any letter case; 0 if the option is not given.
  std::size_t choice(std::string_view option, const std::vector<std::string>& choices) const;
};

struct Command {
  std::string name;
  Topic topic = Topic::analyse;
  std::string operands;  // as in the usage line: "TRIAL EVENT"
  std::size_t least_operands = 1;
  std::size_t most_operands = 1;
  std::string summary;                // a short line with no full stop
  std::string details;                // paragraphs; wrapped for the terminal
  Options options;                    // --db, --wait and --help are added
  std::vector<std::string> examples;  // whole command lines
  std::function<int(const Arguments&)> run;
};

inline constexpr std::size_t any_number = SIZE_MAX;

/// At namespace scope: `const Registration registration(describe);`, where `Command describe()`.
struct Registration {
  explicit Registration(Command (*describe)()) noexcept;
  Command (*describe)();
  const Registration* next;
};

/// By topic, then name.
std::vector<Command> all_commands();
/// Quicker than a search through all, since each is described only on request.
std::optional<Command> find_command(std::string_view name);

}  // namespace perfvault
