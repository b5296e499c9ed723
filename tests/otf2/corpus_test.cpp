// Real traces, against values that were worked out from what otf2-print shows of them.
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "schema/base/text.hpp"
#include "tests/otf2/traces.hpp"

namespace perfvault::testing {
namespace {

using nlohmann::json;

void expect_profile(const TraceImports& vault, const json& profile) {
  const std::string time = "and metric = 'time'";
  EXPECT_NEAR(vault.number("sum(exclusive_sum)", "profile", time), profile["total_exclusive_s"], 2e-9);
  EXPECT_EQ(vault.number("sum(calls)", "profile", time), profile["visits"]);
  EXPECT_EQ(vault.number("count(*)", "profile", time), profile["regions_visited"]);
  const auto top =
      vault.select("event, exclusive_sum, calls", "profile", time + " order by exclusive_sum desc limit 5");
  for (std::size_t at = 0; at < top.size(); ++at) {
    EXPECT_EQ(top[at].text("event"), profile["top5_exclusive"][at][0]);
    EXPECT_NEAR(top[at].number("exclusive_sum"), profile["top5_exclusive"][at][1], 1e-9);
    EXPECT_EQ(top[at].number("calls"), profile["top5_exclusive"][at][2]);
  }
  const json counters = profile.value("counter_totals", json::object());
  for (const auto& [name, total] : counters.items())
    EXPECT_EQ(vault.number("sum(exclusive_sum)", "profile", "and metric = '" + name + "'"), total);
}

void expect_messages(const StoredTimedRows& stored, const json& messages) {
  std::map<std::pair<std::int64_t, std::int64_t>, std::pair<std::int64_t, std::int64_t>> by_pair;
  std::int64_t sends = 0, bytes = 0, matched = 0;
  for (const Link& link : stored.links) {
    if (link.from.posted_ns == no_time) continue;
    auto& [pair_sends, pair_bytes] =
        by_pair[{stored.threads[link.from.thread].rank, stored.threads[link.to.thread].rank}];
    ++sends;
    ++pair_sends;
    bytes += link.bytes;
    pair_bytes += link.bytes;
    if (link.to.completed_ns == no_time) continue;
    ++matched;
    ASSERT_LE(link.from.posted_ns, link.to.completed_ns);
  }
  EXPECT_EQ(sends, messages["sends"]);
  EXPECT_EQ(bytes, messages["bytes"]);
  EXPECT_EQ(matched, messages["matched"]);
  EXPECT_EQ(std::ssize(stored.links) - sends, messages["unmatched_receives"]);
  for (const json& row : messages["by_pair"])
    EXPECT_EQ(json(by_pair[{row[0], row[1]}]), json({row[2], row[3]}));

  std::set<std::pair<std::uint32_t, std::int64_t>> instances;
  for (const Collective& part : stored.collectives) {
    if (stored.communicators[part.communicator].members.size() > 1)
      instances.emplace(part.communicator, part.number);
  }
  EXPECT_EQ(stored.collectives.size(), messages["collective_records"]);
  EXPECT_EQ(instances.size(), messages["collective_instances"]);
}

/// The notes have these words, with the count before them, if and only if the count is above 0.
void expect_noted(const std::string& notes, const json& count, const std::string& noun,
                  const std::string& words) {
  const bool noted = notes.find(words) != std::string::npos;
  EXPECT_EQ(noted, count > 0) << words;
  if (noted) {
    EXPECT_THAT(notes, HasSubstr(counted(count, noun)));
  }
}

class Otf2Corpus : public ::testing::TestWithParam<std::string> {};

TEST_P(Otf2Corpus, GivesTheExpectedValues) {
  SKIP_WITHOUT_CORPUS();
  const json expected = json::parse(read_file(corpus_path("scorep/expected.json")))["otf2"].at(GetParam());
  const TraceImports vault;
  vault.import(corpus_path("scorep/" + GetParam()));
  const StoredTimedRows stored(vault);
  const json& profile = expected["profile"];
  EXPECT_EQ(vault.number("ranks", "trial"), expected["ranks"]);
  EXPECT_EQ(stored.threads.size(), expected["threads"]);
  EXPECT_EQ(std::ranges::count(stored.threads, ThreadKind::gpu, &Thread::kind),
            expected["locations_by_type"].value("ACCELERATOR_STREAM", 0));
  EXPECT_NEAR(vault.number("runtime_s", "trial"), profile["largest_thread_total_s"], 1e-9);
  EXPECT_EQ(vault.text("value", "metadata", "and key = 'otf2_version'"), expected["otf2_version"]);
  expect_profile(vault, profile);

  const std::string notes = vault.notes();
  expect_noted(notes, profile["regions_left_open"], "region", "never leaves");
  expect_noted(notes, profile["mismatched_leaves"], "case", "leaves another region");
  expect_noted(notes, profile["steps_back_in_time"], "record", "steps back");
  const json early = expected.value("violations_as_recorded", json::object());
  expect_noted(notes, early.value("messages", 0), "message", "received before");
  expect_noted(notes, early.value("collective_dependencies", 0), "case", "leaving a collective");
  std::vector<std::int64_t> shifts;
  for (const double seconds : vault.shifts_s())
    shifts.push_back(std::llround(seconds * expected["ticks_per_second"].get<double>()));
  EXPECT_EQ(json(shifts), expected.value("clock_shifts_ticks", json::array()));

  if (!expected.contains("messages")) {
    EXPECT_EQ(stored.links.size() + stored.collectives.size(), 0U);
    return;
  }
  const json& messages = expected["messages"];
  expect_messages(stored, messages);
  expect_noted(notes, messages["unmatched_sends"], "send", "No receive matches");
  expect_noted(notes, messages["receive_requests_never_completed"], "receive request", "senders are unknown");
  expect_noted(notes, messages["length_mismatches"], "message", "differ in length");
}

TEST(Otf2CorpusFolder, GainsTheMetricsOfItsCubeFiles) {
  SKIP_WITHOUT_CORPUS();
  const TraceImports vault;
  const std::string name = "subcomm-10ranks";
  ASSERT_EQ(
      run({.command = {"tar", "xf", corpus_path("scorep/" + name + ".tar.gz"), "-C", vault.folder()}}).status,
      0);
  for (const char* file : {"profile.cubex", "scout.cubex"})
    vault.write(name + "/" + file, read_file(corpus_path("scorep/" + name + "-" + file)));
  vault.import(name);
  const json expected = json::parse(read_file(corpus_path("scorep/expected.json")));
  expect_profile(vault, expected["otf2"][name + ".tar.gz"]["profile"]);
  EXPECT_EQ(vault.number("sum(exclusive_sum)", "profile", "and metric = 'bytes_sent'"), 29'883'000);
  EXPECT_NEAR(
      vault.number("exclusive_sum", "profile", "and metric = 'mpi_latesender' and event = 'MPI_Waitall'"),
      0.239419822, 1e-9);
  EXPECT_EQ(vault.warnings(), "");
}

INSTANTIATE_TEST_SUITE_P(Traces, Otf2Corpus,
                         ::testing::Values("pingpong-papi", "planted-exact", "late-sender-4ranks.tar.gz",
                                           "subcomm-10ranks.tar.gz", "stencil-32ranks.tar.gz",
                                           "jacobi-mpi-openmp-cuda.tar.gz", "cloverleaf-openacc.tar.gz",
                                           "hip-power-metrics.tar.gz", "eztrace-planted.tar.gz",
                                           "eztrace-mixed.tar.gz", "eztrace-ring-2m-events.tar.gz"));

TEST(Otf2AndCube, TheRegionsOfOneRunMatch) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  for (const char* name : {"scorep/late-sender-4ranks-profile.cubex", "scorep/late-sender-4ranks.tar.gz"})
    vault.output({"import", corpus_path(name)});
  const std::vector<Row> regions = rows(vault, {"compare", "@1", "@2"});
  EXPECT_EQ(regions.size(), 11);
  for (const Row& region : regions) EXPECT_NEAR(region.number("difference"), 0, 1e-6) << region.text("event");
}

}  // namespace
}  // namespace perfvault::testing
