#include "engine/analyses/row_limit.hpp"
#include "engine/messages/wait_tables.hpp"

namespace perfvault {
namespace {

template <WaitsBy by>
AnalysisResult run_waits(AnalysisScope& scope, const AnalysisCall& call) {
  WaitSummary result = summarise_waits(scope.trial(), by);
  Table table = limited(std::move(result.table), call);
  std::string conclusion = result.conclusion;
  return {std::move(table), std::move(result), {}, std::move(conclusion)};
}

template <WaitsBy by>
AnalysisView waits_view(const std::string& choice, const char* summary, const char* report_title = "") {
  AnalysisView view{.name = "waits",
                    .summary = summary,
                    .fields = [] { return wait_fields(by); },
                    .run = run_waits<by>,
                    .positional = {"from", "to"},
                    .report_title = report_title};
  if (by == WaitsBy::kind) return view;
  view.name += "_by_" + choice;
  view.chosen_by = {{"by", choice}};
  return view;
}

}  // namespace

Analysis describe_waits() {
  return {
      .name = "waits",
      .summary = "Where ranks wait for each other, and who makes them wait, from a trace",
      .details =
          "A wait is the part of an MPI call before the partner that it needs has arrived. Seconds are "
          "summed over the ranks.\nTo find a wait's cause, it follows the chain of waiting ranks to the one "
          "that was running, and charges the wait to that rank and its region. The causes add up to the "
          "waits.",
      .parameters =
          Parameters{choice_parameter("by", "kind|event|thread|cause",
                                      "give a row for each kind of wait, call path, thread or cause",
                                      {"kind", "event", "thread", "cause"}),
                     limit_for_people()} +
          focus_parameters() + trial_parameters(),
      .views = {waits_view<WaitsBy::kind>("kind", "A row for each kind of wait", "How ranks wait"),
                waits_view<WaitsBy::event>("event", "A row for each call path and kind of wait"),
                waits_view<WaitsBy::thread>("thread", "A row for each thread and kind of wait"),
                waits_view<WaitsBy::cause>("cause", "A row for each thread and region that makes others wait",
                                           "Who makes them wait")},
      .examples = {{{"trials", "@12"}}, {{"trials", "@12"}, {"by", "cause"}, {"chart", "causes.svg"}}}};
}

}  // namespace perfvault
