#include <fmt/core.h>

#include "cli/common/output.hpp"
#include "recorder/counters.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

Value yes_or_no(bool answer) { return std::string(answer ? "yes" : "no"); }

int run_counters(const Arguments& arguments) {
  const bool all = arguments.has("all");
  const std::optional<std::string> no_attach = recorder::attach_refusal();
  Table table{.fields = {{"counter", "counter"},
                         {"in_regions", "in regions"},
                         {"whole_command", "whole command"},
                         {"description", "description", Style::sentence},
                         {"reason", "why not", Style::sentence, all ? Audience::all : Audience::programs}}};
  std::size_t hidden = 0;
  for (const recorder::CounterInfo& counter : recorder::survey_counters(arguments.has("native"))) {
    if (counter.refusal && !all) {
      ++hidden;
      continue;
    }
    const std::optional<std::string>& reason = counter.refusal ? counter.refusal : no_attach;
    table.rows.push_back({counter.name, yes_or_no(!counter.refusal), yes_or_no(!reason), counter.description,
                          reason ? Value(*reason) : Value()});
  }
  if (no_attach) {
    table.notes.push_back(
        fmt::format("No counter can be counted for a whole command: {}. Its wall time, CPU time, "
                    "peak memory and page faults are recorded all the same.",
                    *no_attach));
  }
  if (hidden > 0) {
    table.notes.push_back(
        fmt::format("{} that PAPI knows cannot be counted here; --all says why.", counted(hidden, "event")));
  }
  print_table(table, arguments);
  return exit_status::done;
}

Command describe_counters() {
  return {.name = "counters",
          .topic = Topic::collect,
          .least_operands = 0,
          .most_operands = 0,
          .summary = "List the PAPI counters that this machine can really count",
          .details =
              "It tries each PAPI preset and each generic kernel event, because PAPI lists some as available "
              "that cannot be counted. The table says whether 'perfvault record' can count each one in a "
              "program's PAPI regions, and for the command as a whole.",
          .options = Options{{"all", "", "also list those that cannot be counted, with the reason"},
                             {"native", "", "also try the processor's own events"}} +
                     format_option(),
          .examples = {"perfvault counters", "perfvault counters --all --format csv"},
          .run = run_counters};
}

const Registration counters_command(describe_counters);

}  // namespace
}  // namespace perfvault
