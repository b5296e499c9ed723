#include "cli/common/analysis_command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/common/shared_options.hpp"
#include "engine/registry/spelling.hpp"
#include "reports/presentation.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

void print_blocks(const TextBlocks& blocks, const Arguments& arguments) {
  for (const TextBlock& block : blocks) {
    std::string text = &block == blocks.data() ? "" : "\n";
    for (const std::string& line : block.lines)
      text += terminal_safe(spelled(line, Spelling::command_line)) + "\n";
    print_result(text);
    if (block.table) print_table({block.table->fields, block.table->rows}, arguments);
  }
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
  if (arguments.has("chart")) save_chart(presentation.figure(result), arguments);
  if (table_format(arguments) == TableFormat::table && presentation.text != nullptr) {
    print_blocks(presentation.text(result, call), arguments);
    print_notes(result.table.notes);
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

Command command_of(const Analysis& analysis) {
  Command command{
      .name = analysis.name,
      .topic = analysis.topic,
      .summary = analysis.summary,
      .details = spelled(analysis.details, Spelling::command_line),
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

}  // namespace perfvault
