#include <nlohmann/json.hpp>

#include "engine/registry/analysis.hpp"
#include "reports/figures/message_figures.hpp"
#include "reports/presentation.hpp"
#include "schema/store/store.hpp"
#include "tests/messages/traced.hpp"
#include "tests/reports/legible.hpp"

namespace perfvault::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

Figure figure_of(const Vault& vault, const AnalysisRequest& request) {
  const AnalysisCall call(request, {.figure = true});
  return presentation_of(call.view())
      .figure(
          Store({vault.store()}, Access::read).read([&](StoreReader& reader) { return call.run(reader); }));
}

TEST(Messages, AreCountedByPairSizeAndHost) {
  const TracedVault vault(chain_of_waits());
  EXPECT_EQ(vault.output(
                {"sql", "SELECT sender, receiver, messages, bytes FROM messages('@1')", "--format", "csv"}),
            "sender,receiver,messages,bytes\n0,1,1,3000\n1,2,1,1000\n");
  const std::vector<Row> sizes = rows(vault, {"messages", "@1", "--by", "size"});
  ASSERT_EQ(sizes.size(), 2);
  EXPECT_EQ(sizes[0].number("least_bytes"), 512);
  EXPECT_EQ(sizes[1].number("most_bytes"), 4095);
  const std::vector<Row> hosts = rows(vault, {"messages", "@1", "--by", "host"});
  EXPECT_EQ(hosts.at(0).number("within_bytes"), 3000);
  EXPECT_EQ(hosts.at(0).number("sent_bytes"), 1000);
  EXPECT_EQ(hosts.at(1).number("received_bytes"), 1000);
  EXPECT_THAT(vault.output({"messages", "@1"}), HasSubstr("25% of the bytes go between hosts"));
  EXPECT_EQ(rows(vault, {"messages", "@1", "--from", "0.65"}).size(), 1);
}

TEST(Messages, AreRowsInSql) {
  MessageTrace trace = chain_of_waits();
  trace.message(trace.run(0, "MPI_Send", 910, 920), std::nullopt, -1);
  const TracedVault vault(trace);
  const Row row = query(vault, "SELECT * FROM message WHERE receiver = 2").at(0);
  EXPECT_EQ(row.number("sender"), 1);
  EXPECT_EQ(row.number("bytes"), 1000);
  EXPECT_EQ(row.number("send_posted_ns"), 700e6);
  EXPECT_EQ(row.number("receive_completed_ns"), 720e6);
  EXPECT_EQ(row.text("receive_event"), "MPI_Recv");
  EXPECT_TRUE(
      query(vault, "SELECT bytes FROM message WHERE receive_completed_ns IS NULL").at(0).is_null("bytes"));
  EXPECT_EQ(query(vault, "SELECT 1 FROM message WHERE receiver = 1 OR receiver = 2 OR bytes = 1000").size(),
            2);
  EXPECT_EQ(
      query(vault, "SELECT host FROM message JOIN thread ON thread.id = receiver_thread_id ORDER BY bytes")
          .at(0)
          .text("host"),
      "node1");
}

TEST(Messages, AreFlowsInAChromeTrace) {
  const TracedVault vault(chain_of_waits());
  vault.output({"export", "@1", "-o", vault.path("trace.json")});
  const auto file = nlohmann::json::parse(read_file(vault.path("trace.json")));
  std::map<int, std::vector<std::pair<int, std::int64_t>>> flows;
  for (const auto& event : file["traceEvents"]) {
    if (event["ph"] == "s" || event["ph"] == "f")
      flows[event["id"]].emplace_back(event["pid"], std::llround(event["ts"].get<double>() * 1000));
  }
  EXPECT_EQ(flows, (decltype(flows){{1, {{1, 600'000'000}, {2, 619'999'999}}},
                                    {2, {{2, 700'000'000}, {3, 719'999'999}}}}));
}

TEST(Messages, AreDrawnOnceTheWindowIsNarrowEnough) {
  MessageTrace trace(2);
  for (std::int64_t time = 0; time < 4000; time += 10)
    trace.message(trace.run(0, "MPI_Send", time, time + 1), trace.run(1, "MPI_Recv", time, time + 5));
  const TracedVault vault(trace);
  const auto legend = Contains(HasSubstr("from send to receive"));
  EXPECT_THAT(words_of(figure_of(vault, {"timeline", {{"trials", "@1"}}})), Not(legend));
  EXPECT_THAT(words_of(figure_of(vault, {"timeline", {{"trials", "@1"}, {"to", "0.5"}}})), legend);
}

TEST(Messages, EveryChartIsLegible) {
  const TracedVault vault(chain_of_waits());
  for (const char* name : {"messages", "waits", "critical-path", "replay"}) {
    for (const AnalysisView& view : analysis_named(name).views)
      EXPECT_TRUE(is_legible(figure_of(vault, for_view({name, {{"trials", "@1"}}}, view)))) << view.name;
  }
  Traffic ring{.last_rank = 16'383, .total = {1, 1}};
  for (std::int64_t rank = 0; rank < 16'384; ++rank)
    ring.pairs.push_back({rank, (rank + 1) % 16'384, {1, 8}});
  const Figure matrix = message_matrix_figure(ring);
  EXPECT_TRUE(is_legible(matrix));
  EXPECT_THAT(matrix.subtitle, HasSubstr("128 senders"));
}

}  // namespace
}  // namespace perfvault::testing
