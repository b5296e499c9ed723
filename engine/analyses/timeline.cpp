#include "engine/timeline/timeline.hpp"

#include "engine/registry/analysis.hpp"
#include "engine/timeline/stretches.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

void expect_time(std::string_view metric) {
  if (lower_case(metric) == "time") return;
  throw UsageError("a trace records time and no other metric, so leave out " + mention("metric"));
}

TimelineOptions timeline_options_of(AnalysisScope& scope, const AnalysisCall& call) {
  TimelineOptions options = lane_options(call, scope.options().rules);
  options.picture = call.purpose().figure;
  options.all_cores = call.purpose().for_people;
  return options;
}

template <Table (*table_of)(const Timeline&)>
AnalysisResult run_timeline(AnalysisScope& scope, const AnalysisCall& call) {
  Timeline result = timeline(scope.trial(), timeline_options_of(scope, call));
  return {table_of(result), std::move(result)};
}

AnalysisResult run_timeline_stacks(AnalysisScope& scope, const AnalysisCall& call) {
  return {stacks_at(scope.trial(), call.number("at").value(), timeline_options_of(scope, call))};
}

AnalysisResult run_timeline_longest(AnalysisScope& scope, const AnalysisCall& call) {
  return {longest_stretch_table(
      longest_stretches(scope.trial(), call.text("longest").value(), timeline_options_of(scope, call)))};
}

Parameters timeline_parameters() {
  return {choice_parameter("by", "thread|event", "give a row for each thread, or for each function",
                           {"thread", "event"}),
          {"at", ParameterType::duration, "TIME", "each thread's call stack at this time"},
          {"longest", ParameterType::name, "REGION",
           "when each thread was longest in this region without a break"},
          {.name = "metric",
           .type = ParameterType::choice,
           .placeholder = "time",
           .help = "a trace has no other metric",
           .choices = {"time"},
           .check = expect_time}};
}

}  // namespace

Analysis describe_timeline() {
  return {.name = "timeline",
          .topic = Topic::look,
          .summary = "What each thread or worker did over time, from a trace",
          .details =
              "Times are seconds from the trace's start. The table gives each thread's exact time by "
              "activity. Where the trace has a ready queue, idle time is split in two: 'no task was ready' "
              "points to the task graph, and 'tasks were waiting' to the scheduler. The chart has a lane for "
              "each thread, where each pixel shows what ran for most of its time. The shares over time and "
              "the ready queue are drawn below.",
          .parameters = focus_parameters() + lane_parameters() + timeline_parameters() + rule_parameters() +
                        trial_parameters(),
          .views = {{.name = "timeline",
                     .summary = "A row for each thread",
                     .fields = [] { return timeline_table({}).fields; },
                     .run = run_timeline<timeline_table>,
                     .positional = {"from", "to"}},
                    {.name = "timeline_by_event",
                     .summary = "A row for each function",
                     .fields = [] { return timeline_function_table({}).fields; },
                     .run = run_timeline<timeline_function_table>,
                     .chosen_by = {{"by", "event"}},
                     .positional = {"from", "to"}},
                    {.name = "timeline_stacks",
                     .summary = "A row for each thread, with its call stack at one time",
                     .fields = stack_fields,
                     .run = run_timeline_stacks,
                     .chosen_by = {{"at"}},
                     .refuses = {{"from"}, {"to"}, {"within"}, {"by"}, {"color"}},
                     .positional = {"at"}},
                    {.name = "timeline_longest",
                     .summary = "A row for each thread, with its longest stretch in one region",
                     .fields = [] { return longest_stretch_table({}).fields; },
                     .run = run_timeline_longest,
                     .chosen_by = {{"longest"}},
                     .refuses = {{"at"}, {"by"}, {"color"}, {"depth"}},
                     .positional = {"longest", "from", "to"}}},
          .examples = {{{"trials", "@12"}, {"chart", "timeline.svg"}},
                       {{"trials", "@12"},
                        {"from", "2.5"},
                        {"to", "3"},
                        {"ranks", "0-15"},
                        {"depth", "3"},
                        {"chart", "zoom.png"}},
                       {{"trials", "@12"}, {"at", "2.75"}},
                       {{"trials", "@12"}, {"longest", "MPI_Allreduce"}}}};
}

}  // namespace perfvault
