// Every real database against expected.json.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "schema/base/text.hpp"
#include "schema/trace/trace_writer.hpp"
#include "tests/importers/hpctoolkit/reading.hpp"
#include "tests/support/support.hpp"

namespace perfvault::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;

std::string metric_name(std::string name) {
  for (const std::string_view suffix : {" (I)", ":Sum"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  return name;
}

/// The thread of a legacy `[rank, thread]`, or of "NODE=7 RANK=0 THREAD=2". `repeat` counts through a fork's.
ThreadIndex find_thread(const Trial& trial, const json& id, std::size_t repeat = 0) {
  const auto part = [&](const std::string& kind) -> std::int64_t {
    const auto text = id.get<std::string>();
    const std::size_t at = text.find(kind + "=");
    return at == std::string::npos ? -1 : std::stoll(text.substr(at + kind.size() + 1));
  };
  const std::int64_t rank =
      id.is_array() ? id[0].get<std::int64_t>() : std::max<std::int64_t>(part("RANK"), 0);
  const std::int64_t number =
      id.is_array() ? id[1].get<std::int64_t>() : std::max(part("THREAD"), part("GPUSTREAM"));
  const bool gpu = id.is_array() ? number >= 500 : part("GPUSTREAM") >= 0;
  for (ThreadIndex index = 0; index < trial.threads.size(); ++index) {
    const Thread& thread = trial.threads[index];
    if (thread.rank != rank || thread.thread != number || (thread.kind == ThreadKind::gpu) != gpu) continue;
    if (id.is_string() && thread.host != fmt::format("{:08x}", part("NODE"))) continue;
    if (repeat-- == 0) return index;
  }
  throw std::runtime_error("no thread " + id.dump());
}

std::vector<ThreadIndex> find_threads(const Trial& trial, const json& ids) {
  std::vector<ThreadIndex> threads;
  std::map<std::string, std::size_t> repeats;
  for (const json& id : ids) threads.push_back(find_thread(trial, id, repeats[id.dump()]++));
  return threads;
}

double sum(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

void check_thread_totals(const Trial& trial, const json& expected) {
  ASSERT_EQ(trial.threads.size(), expected["threads"].get<std::size_t>());
  const json& ids = expected["thread_ids_first8"];
  const std::vector<ThreadIndex> first =
      ids.is_null() ? std::vector<ThreadIndex>{0, 1, 2} : find_threads(trial, ids);
  EXPECT_EQ(trial.metrics.size(), expected["inclusive_total"].size());
  std::set<std::size_t> with_values;
  for (const auto& [name, total] : expected["inclusive_total"].items()) {
    SCOPED_TRACE(name);
    for (const EventKind kind : {EventKind::region, EventKind::path}) {
      const auto totals = thread_totals(trial, metric_named(trial, metric_name(name)), kind);
      EXPECT_NEAR(sum(totals), total["sum"].get<double>(), 1e-9 * sum(totals));
      for (std::size_t index = 0; index < first.size(); ++index) {
        EXPECT_NEAR(totals[first[index]], total["per_thread_first8"][index].get<double>(),
                    1e-9 * totals[first[index]]);
      }
      for (std::size_t thread = 0; thread < totals.size(); ++thread) {
        if (totals[thread] != 0) with_values.insert(thread);
      }
    }
  }
  const json& empty = expected.contains("all_zero_threads") ? expected["all_zero_threads"]
                                                            : expected["threads_without_values"];
  EXPECT_EQ(trial.threads.size() - with_values.size(), empty.get<std::size_t>());
}

void check_sums(const Trial& trial, const json& expected) {
  for (const auto& [name, total] : expected["xml_inclusive_total"].items()) {
    const MetricValues& values = metric_named(trial, metric_name(name));
    EXPECT_TRUE(values.metric.sums_only);
    EXPECT_NEAR(thread_totals(trial, values, EventKind::region).back() / total.get<double>(), 1, 1e-5)
        << name;
  }
}

void check_top_five(const Trial& trial, const json& expected) {
  const MetricValues& values = metric_named(trial, metric_name(expected["metric"]));
  std::map<std::string, double> separate;
  std::map<std::string, double> physical;
  for (const auto& [index, column] : values.cells) {
    if (trial.events[trial.events[index].kind == EventKind::path ? trial.events[index].region : index].name ==
        "<pruned>")
      continue;
    if (trial.events[index].kind == EventKind::region)
      separate[trial.events[index].name] = sum(column.exclusive);
    if (trial.events[index].kind == EventKind::path && sum(column.exclusive) != 0) {
      physical[stack_of(trial, index, false).back()] += sum(column.exclusive);
    }
  }
  for (const auto& [rule, costs] :
       {std::pair{"inlined_separate", separate}, std::pair{"physical", physical}}) {
    std::vector<double> sorted;
    for (const auto& [name, cost] : costs) sorted.push_back(cost);
    std::sort(sorted.rbegin(), sorted.rend());
    for (std::size_t place = 0; place < expected[rule].size(); ++place) {
      const auto cost = expected[rule][place][1].get<double>();
      EXPECT_NEAR(costs.at(expected[rule][place][0]), cost, 1e-9 * cost) << rule << place;
      EXPECT_NEAR(sorted[place], cost, 1e-9 * cost) << rule << place;
    }
  }
}

std::int64_t nanoseconds(const json& text) { return std::stoll(text.get<std::string>()); }

void check_probe(const Trial& trial, const TraceRecords& line, const json& probe) {
  const auto after =
      std::upper_bound(line.times_ns.begin(), line.times_ns.end(), nanoseconds(probe["time_ns"]));
  const auto record = static_cast<std::size_t>(after - line.times_ns.begin()) - 1;
  ASSERT_EQ(record, probe["record_index"].get<std::size_t>());
  EXPECT_EQ(line.times_ns[record], nanoseconds(probe["record_time_ns"]));
  EXPECT_EQ(json(stack_of(trial, line.events[record], false)), probe["stack"]);
  EXPECT_EQ(json(stack_of(trial, line.events[record])), probe.value("stack_with_inlined", probe["stack"]));
}

void check_trace(const Trial& trial, const json& expected) {
  std::vector<TraceRecords> lines;
  std::size_t records = 0;
  std::set<std::int64_t> ends;
  for (ThreadIndex thread = 0; thread < trial.threads.size(); ++thread) {
    const std::vector<std::int64_t>& times = lines.emplace_back(read_trace(*trial.blocks, thread)).times_ns;
    records += times.size();
    if (!times.empty()) ends.insert({times.front(), times.back()});
  }
  ASSERT_EQ(records, expected["records"].get<std::size_t>());
  if (records == 0) return;
  EXPECT_EQ(*ends.begin(), nanoseconds(expected["min_ns"]));
  EXPECT_EQ(*ends.rbegin(), nanoseconds(expected["max_ns"]));
  EXPECT_EQ(trial.started_us, *ends.begin() / 1000);
  const std::vector<ThreadIndex> first = find_threads(trial, expected["line_ids_first8"]);
  for (std::size_t line = 0; line < first.size(); ++line) {
    EXPECT_EQ(lines[first[line]].times_ns.size(),
              expected["records_per_line_first8"][line].get<std::size_t>());
  }
  for (const json& probe : expected["probes"]) {
    const auto line = probe["line"].get<std::size_t>();
    check_probe(trial, lines[line < first.size() ? first[line] : find_thread(trial, probe["line_id"])],
                probe);
  }
}

class HpctoolkitCorpus : public ::testing::TestWithParam<const char*> {};

TEST_P(HpctoolkitCorpus, AgreesWithExpectedValues) {
  SKIP_WITHOUT_CORPUS();
  const std::string name = GetParam();
  static const json databases = json::parse(read_file(corpus_path("hpctoolkit/expected.json")))["databases"];
  const json& expected = databases.at(name);
  const Trial trial = read_hpctoolkit(corpus_path("hpctoolkit/" + name));

  EXPECT_EQ(trial.format, name.starts_with("v4") ? "hpctoolkit-v4" : "hpctoolkit-legacy");
  EXPECT_TRUE(is_depth_first(trial));
  if (expected["threads"].is_null()) check_sums(trial, expected);
  if (!expected["threads"].is_null()) check_thread_totals(trial, expected);
  if (expected.contains("top5_exclusive")) check_top_five(trial, expected["top5_exclusive"]);
  if (expected.contains("trace")) check_trace(trial, expected["trace"]);

  const std::string notes = all_notes(trial);
  EXPECT_EQ(notes.find("<pruned>") != std::string::npos, name == "legacy-dataframe-2") << notes;
  if (name == "legacy-cpi-misnamed-mdb") {
    EXPECT_THAT(notes, HasSubstr("The threads hold 75.004% of the total"));
  } else if (!trial.metrics.empty()) {
    EXPECT_THAT(notes, Not(HasSubstr("warning")));
  }
  double least = 0;
  for (const MetricValues& values : trial.metrics) {
    for (const auto& [event, column] : values.cells) {
      for (const double value : column.exclusive) least = std::min(least, value);
    }
  }
  EXPECT_EQ(least, 0);
}

INSTANTIATE_TEST_SUITE_P(
    Databases, HpctoolkitCorpus,
    ::testing::Values("legacy-allgather", "legacy-cpi-4", "legacy-cpi-misnamed-mdb", "legacy-dataframe-2",
                      "legacy-empty", "legacy-inline", "legacy-kripke-64", "legacy-kripke-partial",
                      "legacy-lulesh", "legacy-no-gpu-trace", "legacy-nometric", "legacy-pop-8",
                      "legacy-smg2000-32", "legacy-upc-is-32", "legacy-vectoradd-gpu", "v4-cpi",
                      "v4-derived-metrics", "v4-inline", "v4-issue-233", "v4-lammps-openmp", "v4-loop-fork",
                      "v4-loops-cputime-t", "v4-loops-cuda-nvidiapc-t", "v4-loops-hip-amd-t", "v4-loops-perf",
                      "v4-pingpong", "v4-small", "v4-small-nostruct", "v4-vectoradd-gpu", "v4-x"),
    [](const auto& database) {
      std::string name = database.param;
      std::replace(name.begin(), name.end(), '-', '_');
      return name;
    });

TEST(HpctoolkitCorpusRefusals, NameTheFormatAndTheRemedy) {
  SKIP_WITHOUT_CORPUS();
  for (const std::string_view file : {"", "/profile.db", "/experiment.xml"}) {
    EXPECT_THAT(hpctoolkit_refusal(corpus_path("hpctoolkit/interim-pingpong") + std::string(file)),
                HasSubstr("development format of HPCToolkit (XML version 4.0); run a released hpcprof"));
  }
  EXPECT_THAT(hpctoolkit_refusal(corpus_path("hpctoolkit/v4-loop-inline")), HasSubstr("pre-release"));
}

TEST(HpctoolkitCorpusCct, GivesTheTotalsOfProfileDb) {
  SKIP_WITHOUT_CORPUS();
  const Scratch scratch;
  const std::string folder = corpus_path("hpctoolkit/v4-lammps-openmp");
  for (const std::string name : {"meta.db", "cct.db", "trace.db"})
    scratch.write(name, read_file(folder + "/" + name));
  std::vector<std::vector<double>> totals;
  for (const std::string& path : {folder, scratch.folder()}) {
    const Trial trial = read_hpctoolkit(path);
    totals.push_back(thread_totals(trial, trial.metrics.at(0), EventKind::region));
    std::sort(totals.back().begin(), totals.back().end());
  }
  EXPECT_EQ(totals[0], totals[1]);
}

}  // namespace
}  // namespace perfvault::testing
