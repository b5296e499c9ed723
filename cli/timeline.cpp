#include <fmt/core.h>

#include <algorithm>

#include "cli/common/shared_options.hpp"
#include "reports/figures/timeline_figure.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// "0-3,7,12-"
std::vector<RankRange> parse_ranks(std::string_view text) {
  std::vector<RankRange> ranks;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view part = trim(text.substr(start, text.find(',', start) - start));
    const std::size_t dash = part.find('-');
    const auto first = parse_integer(trim(part.substr(0, dash)));
    const auto last = dash == std::string_view::npos ? first
                      : dash + 1 == part.size()      ? INT64_MAX
                                                     : parse_integer(trim(part.substr(dash + 1)));
    if (!first || !last || *last < *first) {
      throw UsageError(fmt::format("--ranks takes ranks and rising ranges, such as 0-15,32, not '{}'", text));
    }
    ranks.push_back({*first, *last});
    start = std::min(text.find(',', start), text.size()) + 1;
  }
  return ranks;
}

TimelineOptions timeline_options_of(const Arguments& arguments) {
  TimelineOptions options{.from_s = arguments.number("from", 0),
                          .to_s = arguments.number("to", 0),
                          .depth = arguments.count("depth", 1),
                          .rules = analysis_options_of(arguments).rules,
                          .picture = arguments.has("chart")};
  if (const auto ranks = arguments.text("ranks")) options.ranks = parse_ranks(*ranks);
  if (arguments.has("color")) {
    options.colouring = static_cast<Colouring>(arguments.choice("color", {"function", "task", "activity"}));
  }
  if (lower_case(arguments.text("metric").value_or("time")) != "time") {
    throw UsageError("a trace records time and no other metric, so leave out --metric");
  }
  return options;
}

void print_stacks(const Arguments& arguments, double at_s, const TimelineOptions& options) {
  for (const std::string_view other : {"from", "to", "by", "color", "chart"}) {
    if (arguments.has(other)) {
      throw UsageError(fmt::format("--at prints the stacks at one time, so it does not go with --{}", other));
    }
  }
  print_table(read_trial_view(arguments, [&](TrialView& trial) { return stacks_at(trial, at_s, options); }),
              arguments);
}

int run_timeline(const Arguments& arguments) {
  const TimelineOptions options = timeline_options_of(arguments);
  if (const auto at_s = arguments.number("at", 0)) {
    print_stacks(arguments, *at_s, options);
    return exit_status::done;
  }
  const bool by_thread = arguments.choice("by", {"thread", "event"}) == 0;
  const Timeline result =
      read_trial_view(arguments, [&](TrialView& trial) { return timeline(trial, options); });
  // First, since a reader such as `head` may end the program while it prints.
  if (arguments.has("chart")) save_chart(timeline_figure(result), arguments);
  print_table(by_thread ? timeline_table(result) : timeline_function_table(result), arguments);
  if (by_thread && !result.queues.empty() && for_people(arguments)) {
    print_result("\n");
    print_table(timeline_queue_table(result), arguments);
  }
  return exit_status::done;
}

Command describe_timeline() {
  return {
      .name = "timeline",
      .topic = Topic::look,
      .operands = "TRIAL",
      .summary = "What each thread or worker did over time, from a trace",
      .details =
          "Times are seconds from the trace's start. The table gives each thread's exact time by activity. "
          "Where the trace has a ready queue, idle time is split: 'no task was ready' blames the task graph, "
          "and 'tasks were waiting' the scheduler. The chart has a lane a thread, in which a pixel shows "
          "what filled most of it, with the shares over time and the ready queue beneath.",
      .options =
          Options{{"from", "S", "start of the window (default: 0)"},
                  {"to", "S", "end of the window (default: the trace's end)"},
                  {"ranks", "LIST", "only these ranks, such as 0-15,32"},
                  {"depth", "N",
                   "name each stack by its Nth frame, where 1 is the outermost (default: its MPI call, or "
                   "else its innermost frame)"},
                  {"color", "function|task|activity",
                   "what the chart's colours show (default: activity for workers, otherwise function)"},
                  {"by", "thread|event", "a row a thread, or a row a function (default: thread)"},
                  {"at", "S", "print each thread's call stack at this time"},
                  {"metric", "time", "a trace has no other metric"}} +
          activity_options() + selection_options() + format_option() + chart_option(),
      .examples = {"perfvault timeline @12 --chart timeline.svg",
                   "perfvault timeline @12 --from 2.5 --to 3 --ranks 0-15 --depth 3 --chart zoom.png",
                   "perfvault timeline @12 --at 2.75"},
      .run = run_timeline};
}

const Registration timeline_command(describe_timeline);

}  // namespace
}  // namespace perfvault
