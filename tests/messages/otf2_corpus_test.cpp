#include <nlohmann/json.hpp>

#include "tests/messages/traced.hpp"

namespace perfvault::testing {
namespace {

/// The corpus counts ticks, and the store whole nanoseconds, so sums of many times differ by a few.
constexpr double rounding_s = 5e-8;

class MessageCorpus : public ::testing::TestWithParam<const char*> {
 protected:
  void check_pairs() {
    std::map<std::pair<double, double>, std::pair<double, double>> pairs;
    double messages = 0, bytes = 0;
    for (const Row& row : rows(vault_, {"messages", "@1"})) {
      pairs[{row.number("sender"), row.number("receiver")}] = {row.number("messages"), row.number("bytes")};
      messages += row.number("messages");
      bytes += row.number("bytes");
    }
    EXPECT_EQ(pairs.size(), expected_["pairs"].get<std::size_t>());
    EXPECT_EQ(messages, expected_["sends"].get<double>());
    EXPECT_EQ(bytes, expected_["bytes"].get<double>());
    for (const std::vector<double> pair : expected_["by_pair"])
      EXPECT_EQ((pairs[{pair[0], pair[1]}]), std::pair(pair[2], pair[3]));
    EXPECT_EQ(query(vault_, "SELECT count(*) AS n FROM message WHERE receive_completed_ns NOTNULL")
                  .at(0)
                  .number("n"),
              expected_["matched"].get<double>());
  }

  void check_waits() {
    const std::vector<Row> kinds = rows(vault_, {"waits", "@1"});
    double all = 0;
    for (const Row& row : kinds) {
      EXPECT_NEAR(row.number("seconds"), expected_["wait_s"][row.text("kind")], rounding_s)
          << row.text("kind");
      all += row.number("seconds");
    }
    EXPECT_NEAR(kinds.at(5).number("until_first_sender_s"), expected_["wait_s"]["early_reduce_first_sender"],
                rounding_s);
    for (const Row& row : rows(vault_, {"waits", "@1", "--by", "cause"})) all -= row.number("seconds");
    EXPECT_NEAR(all, 0, 1e-9);
    if (!expected_.contains("late_sender_s_by_rank")) return;
    std::vector<double> by_rank(expected_["late_sender_s_by_rank"].size());
    for (const Row& row : rows(vault_, {"waits", "@1", "--by", "thread"})) {
      if (row.text("kind") == "late_sender")
        by_rank.at(static_cast<std::size_t>(row.number("rank"))) = row.number("seconds");
    }
    expect_near(by_rank, expected_["late_sender_s_by_rank"]);
  }

  void check_window() {
    const nlohmann::json& window = expected_["window"];
    if (window.is_string()) {
      for (const char* command : {"replay", "critical-path"})
        EXPECT_THAT(vault_.run({command, "@1"}).err, ::testing::HasSubstr("unmatched messages"));
      return;
    }
    const Row replay = rows(vault_, {"replay", "@1"}).at(0);
    for (const char* key : {"runtime_s", "ideal_runtime_s", "useful_mean_s", "useful_max_s"})
      EXPECT_NEAR(replay.number(key), window[key], rounding_s) << key;
    for (const char* key :
         {"load_balance", "communication_efficiency", "serialisation_efficiency", "transfer_efficiency"})
      EXPECT_NEAR(replay.number(key), window[key], 1e-9 + rounding_s / replay.number("useful_max_s")) << key;

    std::vector<double> by_rank(window["critical_path_s_by_rank"].size());
    double stretches = 0, seconds = 0;
    for (const Row& row : rows(vault_, {"critical-path", "@1", "--by", "thread"})) {
      seconds += by_rank.at(static_cast<std::size_t>(row.number("rank"))) = row.number("seconds");
      stretches += row.number("stretches");
    }
    expect_near(by_rank, window["critical_path_s_by_rank"]);
    EXPECT_NEAR(seconds, window["critical_path_s"], rounding_s);
    EXPECT_EQ(stretches - 1, window["critical_path_hops"].get<double>());
  }

  static void expect_near(const std::vector<double>& found, const std::vector<double>& expected) {
    EXPECT_THAT(found, ::testing::Pointwise(::testing::DoubleNear(rounding_s), expected));
  }

  Vault vault_;
  nlohmann::json expected_;
};

TEST_P(MessageCorpus, GivesTheExpectedValues) {
  SKIP_WITHOUT_CORPUS();
  expected_ =
      nlohmann::json::parse(read_file(corpus_path("scorep/expected.json")))["otf2"][GetParam()]["messages"];
  vault_.output({"import", corpus_path(std::string("scorep/") + GetParam())});
  check_pairs();
  check_waits();
  check_window();
}

INSTANTIATE_TEST_SUITE_P(Traces, MessageCorpus,
                         ::testing::Values("pingpong-papi", "planted-exact", "late-sender-4ranks.tar.gz",
                                           "subcomm-10ranks.tar.gz", "stencil-32ranks.tar.gz",
                                           "jacobi-mpi-openmp-cuda.tar.gz", "cloverleaf-openacc.tar.gz",
                                           "eztrace-planted.tar.gz", "eztrace-mixed.tar.gz",
                                           "eztrace-ring-2m-events.tar.gz"));

}  // namespace
}  // namespace perfvault::testing
