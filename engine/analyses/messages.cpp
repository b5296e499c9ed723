#include "engine/analyses/row_limit.hpp"
#include "engine/messages/traffic.hpp"

namespace perfvault {
namespace {

template <Table (*table_of)(const Traffic&)>
AnalysisResult run_messages(AnalysisScope& scope, const AnalysisCall& call) {
  Traffic result = traffic(scope.trial());
  if (call.text("by") == "host" && result.hosts.empty())
    throw NotAvailable("the trace of " + result.trial.label() + " does not name the hosts of its ranks");
  Table table = limited(table_of(result), call);
  std::string conclusion = traffic_sentence(result);
  return {std::move(table), std::move(result), {}, std::move(conclusion)};
}

}  // namespace

Analysis describe_messages() {
  return {
      .name = "messages",
      .topic = Topic::look,
      .summary = "Who sends how much to whom, from a trace",
      .details =
          "It counts every point-to-point send between the ranks of MPI_COMM_WORLD. The chart is the matrix "
          "of senders and receivers.",
      .parameters = Parameters{choice_parameter("by", "pair|size|host",
                                                "give a row for each pair of ranks, range of sizes, or host",
                                                {"pair", "size", "host"}),
                               limit_for_people()} +
                    focus_parameters() + trial_parameters(),
      .views = {{.name = "messages",
                 .summary = "A row for each pair of ranks, the heaviest first",
                 .fields = [] { return traffic_pair_table({}).fields; },
                 .run = run_messages<traffic_pair_table>,
                 .positional = {"from", "to"},
                 .report_title = "Messages"},
                {.name = "messages_by_size",
                 .summary = "A row for each class of sizes",
                 .fields = [] { return traffic_size_table({}).fields; },
                 .run = run_messages<traffic_size_table>,
                 .chosen_by = {{"by", "size"}},
                 .positional = {"from", "to"}},
                {.name = "messages_by_host",
                 .summary = "A row for each host, with its traffic within and to other hosts",
                 .fields = [] { return traffic_host_table({}).fields; },
                 .run = run_messages<traffic_host_table>,
                 .chosen_by = {{"by", "host"}},
                 .positional = {"from", "to"}}},
      .examples = {{{"trials", "@12"}, {"chart", "matrix.svg"}}, {{"trials", "@12"}, {"by", "size"}}}};
}

}  // namespace perfvault
