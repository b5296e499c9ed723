#include "cli/common/reference.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/common/help.hpp"
#include "cli/common/option_groups.hpp"
#include "engine/registry/spelling.hpp"
#include "engine/sql/analysis_tables.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::string_view reference_opening = R"(# Options and keys

This page lists every command with its options, and the keys of its output. The keys are the column names in CSV, JSON, SQL
and Python. [Using the commands](commands.md) explains what the commands have in common.

```sh
perfvault scaling --help    # one command's part of this page
```

<!-- scripts/reference writes this page. Edit the commands' descriptions, and not this file. -->
)";

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

std::string markdown_prose(std::string_view text) { return escaped(text, "\\*<|~$"); }

std::string link_to_section(const std::string& title, std::string_view text) {
  std::string anchor = lower_case(title);
  std::ranges::replace(anchor, ' ', '-');
  return fmt::format("[{}](#{})", text, anchor);
}

std::string option_table(const Options& options) {
  if (options.empty()) return {};
  std::string table = "\n| Option | Meaning |\n|---|---|\n";
  for (const Option& option : options)
    table += fmt::format("| `{}` | {} |\n", escaped(option_usage(option), "|"), markdown_prose(option.help));
  return table;
}

std::string key_table(const Analysis& analysis) {
  std::string table = "\n| SQL function | Rows | Keys |\n|---|---|---|\n";
  for (const AnalysisView& view : analysis.views) {
    std::vector<std::string> keys, choices;
    for (const Field& field : view.fields()) {
      if (field.audience != Audience::people) keys.push_back(field.key);
    }
    choices.reserve(view.chosen_by.size());
    for (const NamedValue& argument : view.chosen_by)
      choices.emplace_back(trim(flag_of(argument.name) + " " + argument.value));
    table +=
        fmt::format("| `{}` | {}{} | `{}` |\n", sql_signature(analysis, view), markdown_prose(view.summary),
                    choices.empty() ? "" : " (`" + join(choices, "` or `") + "`)", join(keys, "`, `"));
  }
  return table;
}

std::string command_section(const Command& command) {
  const Analysis* analysis = find_analysis(command.name);
  std::string text = fmt::format("\n### {}\n\n{}.\n\n```sh\n{}\n```\n", command.name,
                                 markdown_prose(command.summary), command_usage(command));
  const GroupedOptions options = grouped_options(command);
  text += option_table(options.own);
  std::vector<std::string> links;
  links.reserve(options.shared.size());
  for (const OptionGroup& group : options.shared)
    links.push_back(link_to_section(group.title, lower_case(group.title)));
  text += fmt::format("\nShared options: {}.\n", join(links, ", "));
  return analysis == nullptr ? text : text + key_table(*analysis);
}

}  // namespace

std::string markdown_reference(const std::vector<Command>& commands) {
  std::string contents = "\n| To | Commands |\n|---|---|\n", sections;
  for (auto command = commands.begin(); command != commands.end();) {
    const Topic topic = command->topic;
    std::vector<std::string> links;
    sections += fmt::format("\n## {}\n", topic_title(topic));
    for (; command != commands.end() && command->topic == topic; ++command) {
      links.push_back(link_to_section(command->name, command->name));
      sections += command_section(*command);
    }
    contents += fmt::format("| {} | {} |\n", topic_title(topic), join(links, ", "));
  }
  sections += "\n## Shared options\n";
  for (const OptionGroup& group : shared_option_groups())
    sections += fmt::format("\n### {}\n{}", group.title, option_table(group.options));
  return std::string(reference_opening) + contents + sections;
}

}  // namespace perfvault
