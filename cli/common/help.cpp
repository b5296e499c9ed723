#include "cli/common/help.hpp"

#include <fmt/core.h>

#include <array>

#include "cli/common/option_groups.hpp"
#include "reports/table/characters.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t width = 96;
constexpr std::string_view purpose = "keep and analyse HPC performance measurements in one SQLite file";
constexpr std::string_view about_selections =
    "A trial is one stored run. TRIALS selects some by id, as in @12, or by name, as in "
    "application[/experiment[/name]]; quote a name that has the wildcard *. TRIAL must select exactly one.";
constexpr std::string_view about_statuses =
    "0 for success, 1 for a failure, 2 for wrong usage, and 3 if --fail-above found a slowdown.";
constexpr std::array<std::string_view, 4> topic_titles{"Collect measurements", "Look at runs", "Analyse runs",
                                                       "Maintain the store"};

std::vector<std::string> paragraphs(std::string_view text) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    parts.emplace_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), parts.back().size() + 1));
    if (parts.back().empty()) parts.pop_back();
  }
  return parts;
}

std::string wrapped(std::string_view text, std::size_t indent = 0) {
  return join(wrap_words(text, width - indent), "\n" + std::string(indent, ' ')) + "\n";
}

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    escaped += letter == '\\'   ? "\\e"
               : letter == '-'  ? "\\-"
               : letter == '\'' ? "\\(aq"
                                : std::string(1, letter);
  }
  return escaped + "\n";
}

}  // namespace

std::string_view topic_title(Topic topic) { return topic_titles[static_cast<std::size_t>(topic)]; }

std::string option_usage(const Option& option) {
  const std::string letter = option.letter == '\0' ? "" : fmt::format("-{}, ", option.letter);
  return fmt::format("{}--{}{}{}", letter, option.name, option.value.empty() ? "" : " ", option.value);
}

std::string command_usage(const Command& command) {
  return std::string(trim(fmt::format("perfvault {} [options] {}", command.name, command.operands)));
}

std::string overview(const std::vector<Command>& commands) {
  std::string text = fmt::format("perfvault: {}.\n\nUsage: perfvault COMMAND [options] ...\n", purpose);
  std::size_t column = 0;
  for (const Command& command : commands) column = std::max(column, command.name.size() + 2);
  std::optional<Topic> topic;
  for (const Command& command : commands) {
    if (topic != command.topic) text += fmt::format("\n{}\n", topic_title(command.topic));
    topic = command.topic;
    text += fmt::format("  {:<{}}{}", command.name, column, wrapped(command.summary, column + 2));
  }
  return text + fmt::format(R"(
Examples
  perfvault record --profile --app solver -- mpirun -np 4 ./solver
  perfvault diagnose solver
  perfvault import --app gromacs --experiment strong runs/*.ppk
  perfvault scaling gromacs/strong
  perfvault report gromacs/strong -o gromacs.pdf

{}'perfvault COMMAND --help' gives a command's options and examples.
{})",
                            wrapped(about_selections),
                            wrapped(fmt::format("The exit status is {}", about_statuses)));
}

std::string help(const Command& command) {
  std::string text = fmt::format("Usage: {}\n\n{}", command_usage(command), wrapped(command.summary + "."));
  for (const auto& paragraph : paragraphs(command.details)) text += "\n" + wrapped(paragraph);
  if (command.operands.find("TRIAL") != std::string::npos) text += "\n" + wrapped(about_selections);

  std::size_t column = 0;
  for (const Option& option : command.options) column = std::max(column, option_usage(option).size() + 2);
  const auto list = [&](std::string_view title, const Options& options) {
    if (!options.empty()) text += fmt::format("\n{}\n", title);
    for (const Option& option : options)
      text += fmt::format("  {:<{}}{}", option_usage(option), column, wrapped(option.help, column + 2));
  };
  const GroupedOptions options = grouped_options(command);
  list("Options", options.own);
  for (const OptionGroup& group : options.shared) list(group.title, group.options);
  return text + "\nExamples\n  " + join(command.examples, "\n  ") + "\n";
}

std::string man_page(const std::vector<Command>& commands, std::string_view version) {
  std::string page =
      fmt::format(".TH PERFVAULT 1 \"\" \"perfvault {}\"\n.SH NAME\nperfvault \\- {}\n", version, purpose);
  page += ".SH SYNOPSIS\n.B perfvault\nCOMMAND [options] ...\n.SH DESCRIPTION\n" + roff(about_selections) +
          ".SH COMMANDS\n";
  for (const Command& command : commands) {
    page += ".SS\n" + roff(command_usage(command)) + roff(command.summary + ".");
    for (const auto& paragraph : paragraphs(command.details)) page += ".PP\n" + roff(paragraph);
    for (const Option& option : command.options)
      page += ".TP\n.B\n" + roff(option_usage(option)) + roff(option.help);
    page += ".PP\n.EX\n";
    for (const auto& example : command.examples) page += roff(example);
    page += ".EE\n";
  }
  return page +
         ".SH ENVIRONMENT\n.TP\n.B PERFVAULT_DB\nThe store, unless \\-\\-db names one.\n.SH EXIT STATUS\n" +
         roff(about_statuses);
}

std::string bash_completion(const std::vector<Command>& commands) {
  std::string names, cases, values;
  for (const Command& command : commands) {
    names += command.name + " ";
    std::string options;
    for (const Option& option : command.options) {
      options += "--" + option.name + " ";
      // A choice with a space in it would have to be quoted as it is typed.
      std::vector<std::string> choices = option.choices;
      std::erase_if(choices, [](const std::string& choice) { return choice.find(' ') != std::string::npos; });
      if (!choices.empty())
        values +=
            fmt::format("      '{} --{}') words='{}' ;;\n", command.name, option.name, join(choices, " "));
    }
    cases += fmt::format("      {}) words='{}' ;;\n", command.name, trim(options));
  }
  return fmt::format(R"(_perfvault() {{
  local words=''
  if ((COMP_CWORD == 1)); then
    words='{}--help --version'
  elif [[ $2 == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  else
    case "${{COMP_WORDS[1]}} $3" in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _perfvault perfvault
)",
                     names, cases, values);
}

}  // namespace perfvault
