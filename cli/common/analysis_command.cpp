#include "cli/common/analysis_command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/common/shared_options.hpp"
#include "engine/registry/spelling.hpp"
#include "engine/sql/analysis_tables.hpp"
#include "reports/presentation.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

std::string line_for_people(std::string_view line, const Arguments& arguments) {
  const std::string text = spelled(line, Spelling::command_line);
  return table_format(arguments) == TableFormat::markdown ? markdown_line(text) : terminal_safe(text);
}

void print_blocks(const TextBlocks& blocks, const Arguments& arguments) {
  const bool is_markdown = table_format(arguments) == TableFormat::markdown;
  for (const TextBlock& block : blocks) {
    std::vector<std::string> lines;
    lines.reserve(block.lines.size());
    for (const std::string& line : block.lines) lines.push_back(line_for_people(line, arguments));
    std::string text = (&block == blocks.data() ? "" : "\n") + join(lines, is_markdown ? "  \n" : "\n");
    if (!lines.empty()) text += is_markdown && block.table ? "\n\n" : "\n";
    print_result(text);
    if (block.table) print_table({block.table->fields, block.table->rows}, arguments);
  }
}

/// Markdown is posted where standard error is not seen, so it holds the gate's verdict and the notes too.
void print_for_people(const AnalysisResult& result, const AnalysisCall& call, const Arguments& arguments) {
  const auto text = presentation_of(call.view()).text;
  const bool is_markdown = table_format(arguments) == TableFormat::markdown;
  if (is_markdown && result.verdict) {
    for (const std::string& reason : result.verdict->reasons) {
      print_result(fmt::format("**Gate {}:** {}\n\n", result.verdict->failed ? "failed" : "passed",
                               line_for_people(reason, arguments)));
    }
  }
  if (text != nullptr) {
    print_blocks(text(result, call), arguments);
  } else {
    print_blocks({{.table = result.table}}, arguments);
  }
  for (const std::string& note : result.table.notes) {
    if (is_markdown) print_result(fmt::format("\n> {}\n", line_for_people(note, arguments)));
  }
  print_notes(result.table.notes);
}

/// Says on standard error why the gate passed or failed, and returns the exit status.
int print_verdict(const Verdict& verdict) {
  for (const std::string& reason : verdict.reasons)
    print_message(verdict.failed ? "gate failed" : "gate passed", reason);
  return verdict.failed ? exit_status::slower : exit_status::done;
}

int run_analysis(const Analysis& analysis, const Arguments& arguments) {
  const AnalysisCall call({analysis.name, named_values(analysis.parameters, arguments)},
                          {for_people(arguments), arguments.has("chart"), arguments.text("db").value_or("")});
  const Presentation& presentation = presentation_of(call.view());
  if (arguments.has("chart") && presentation.figure == nullptr)
    throw UsageError(fmt::format("{} does not go with --chart", call.view_chosen_by()));
  const AnalysisResult result = read_store(arguments, [&](StoreReader& reader) { return call.run(reader); });
  if (arguments.has("chart")) save_chart(in_focus(presentation.figure(result), focus_of(call)), arguments);
  if (for_people(arguments)) {
    print_for_people(result, call, arguments);
  } else {
    print_table(result.table, arguments);
  }
  return result.verdict ? print_verdict(*result.verdict) : exit_status::done;
}

void describe_operands(Command& command, const Parameters& parameters) {
  std::vector<std::string> words;
  command.least_operands = command.most_operands = 0;
  for (const Parameter& parameter : parameters) {
    if (!parameter.is_operand) continue;
    const std::string word = parameter.placeholder + (parameter.repeats ? "..." : "");
    words.push_back(parameter.is_required ? word : "[" + word + "]");
    if (parameter.is_required) ++command.least_operands;
    command.most_operands = parameter.repeats ? any_number : words.size();
  }
  command.operands = join(words, " ");
}

std::string sql_functions_of(const Analysis& analysis) {
  std::vector<std::string> functions;
  functions.reserve(analysis.views.size());
  for (const AnalysisView& view : analysis.views) functions.push_back(sql_signature(analysis, view));
  return "In SQL: " + join(functions, ", ") + ".";
}

Command command_of(const Analysis& analysis) {
  Command command{
      .name = analysis.name,
      .topic = analysis.topic,
      .summary = analysis.summary,
      .details = spelled(analysis.details, Spelling::command_line) + "\n" + sql_functions_of(analysis),
      .options = options_of(analysis.parameters) + format_option(),
      .run = [&analysis](const Arguments& arguments) { return run_analysis(analysis, arguments); }};
  describe_operands(command, analysis.parameters);
  if (std::ranges::any_of(analysis.views,
                          [](const AnalysisView& view) { return presentation_of(view).figure != nullptr; }))
    command.options = command.options + chart_option();
  for (const auto& example : analysis.examples)
    command.examples.push_back(command_line({analysis.name, example}));
  return command;
}

}  // namespace

std::vector<Command> analysis_commands() {
  std::vector<Command> commands;
  for (const Analysis& analysis : all_analyses()) commands.push_back(command_of(analysis));
  return commands;
}

std::optional<Command> find_analysis_command(std::string_view name) {
  const Analysis* analysis = find_analysis(name);
  return analysis != nullptr ? std::optional(command_of(*analysis)) : std::nullopt;
}

}  // namespace perfvault
