#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "importers/papi/importer.hpp"
#include "importers/papi/library.hpp"
#include "importers/papi/process_file.hpp"
#include "tests/importers/trial_probe.hpp"
#include "tests/support/papi_samples.hpp"
#include "tests/support/support.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TrialProbe read_files(const std::map<std::string, std::string>& files) {
  const Scratch scratch;
  for (const auto& [name, text] : files) scratch.write("papi_hl_output/" + name, text);
  return {papi_importer, scratch.path("papi_hl_output")};
}

TrialProbe read_json(const std::string& text) { return read_files({{"rank_482913.json", text}}); }

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

TEST(PapiOutput, SumsCallsAndTakesChildrenOutOfExclusiveValues) {
  const TrialProbe probe = read_json(papi7_output({papi_steps(12), {{"step", -1, 50, 8}}}));
  EXPECT_EQ(probe.trial.threads.at(1).name, "rank 0 thread 1");
  EXPECT_EQ(probe.trial.metrics.front().metric.clock, Clock::wall);
  EXPECT_EQ(probe.time("main").exclusive, 500);
  EXPECT_EQ(probe.time("step").exclusive, 12 * 300);
  EXPECT_EQ(probe.time("main => step => compute", 0, EventKind::path).inclusive, 12 * 700);
  EXPECT_EQ(probe.time("step", 1, EventKind::path).inclusive, 50);
  EXPECT_EQ(probe.calls("compute"), 12);
  EXPECT_EQ(probe.cell(probe.metric("perf::PAGE-FAULTS").cells, "step", 1).inclusive, 8);
  EXPECT_THAT(probe.notes(), HasSubstr("26 values from PAPI_hl_read"));
}

TEST(PapiOutput, CountsARecursion100000DeepOnce) {
  const TrialProbe probe = read_json(papi7_output({papi_recursion(100'000)}));
  EXPECT_EQ(probe.time("recurse").inclusive, 1'000'000);
  EXPECT_EQ(probe.time("recurse").exclusive, 1'000'000);
  EXPECT_EQ(probe.calls("recurse"), 100'000);
}

TEST(PapiOutput, ExclusiveValuesOfRandomTreesAreWhatWasPutIn) {
  std::mt19937 random(6);
  for (int round = 0; round < 20; ++round) {
    PapiThread calls;
    std::map<std::string, double> expected;
    for (unsigned id = 0; id < 40; ++id) {
      const auto own = static_cast<std::int64_t>(random() % 1000);
      calls.push_back({"r" + std::to_string(random() % 6), static_cast<int>(random() % (id + 1)) - 1});
      expected[calls.back().name] += static_cast<double>(own);
      for (auto at = static_cast<int>(id); at >= 0; at = calls[static_cast<std::size_t>(at)].parent) {
        calls[static_cast<std::size_t>(at)].nanoseconds += own;
      }
    }
    const TrialProbe probe = read_json(papi7_output({calls}));
    for (const auto& [name, own] : expected) EXPECT_EQ(probe.time(name).exclusive, own);
  }
}

TEST(PapiOutput, LeavesLayout6sExclusiveValuesUnknown) {
  const TrialProbe probe =
      read_files({{"rank_aB3xYz", papi6_output({{{"work", -1, 30, 6}}, {{"main", -1, 90, 4}}})}});
  EXPECT_EQ(probe.trial.call_tree, CallTree::none);
  EXPECT_EQ(probe.time("main", 0).inclusive, 90);  // 180 cycles at 2 GHz, on the thread with the lowest id
  EXPECT_TRUE(std::isnan(probe.time("main", 0).exclusive));
  EXPECT_EQ(probe.calls("work", 1), 2);
  EXPECT_EQ(probe.cell(probe.metric("perf::PAGE-FAULTS").cells, "work", 1).inclusive, 6);
}

TEST(PapiOutput, NeverSumsOrSubtractsReadings) {
  const TrialProbe probe =
      read_json(papi7_output({{{"a", -1, 9, 50}, {"b", 0, 1, 30}, {"b", 0, 1, 40}}}, "instant"));
  const MetricValues& readings = probe.metric("perf::PAGE-FAULTS");
  EXPECT_FALSE(readings.metric.additive);
  EXPECT_EQ(probe.cell(readings.cells, "a").exclusive, 50);
  EXPECT_EQ(probe.cell(readings.cells, "b").inclusive, 40);
}

TEST(PapiOutput, ReadsNamesAsPapiWritesThemWithoutEscapes) {
  for (const std::string name :
       {R"(read "input")", R"(C:\new\table\)", R"(a", "b":{)", "two\nlines", "a => b"}) {
    EXPECT_EQ(read_json(papi7_output({{{name, -1, 7}}})).time(name).inclusive, 7) << name;
    EXPECT_EQ(read_json(papi6_output({{{name, -1, 7}}})).time(name).inclusive, 7) << name;
  }
}

TEST(PapiOutput, ReadsAFileHoweverItWasSaved) {
  const std::string clean = papi7_output({papi_steps(12)});
  auto json = nlohmann::json::parse(clean);  // sorts the keys: "10" comes before "2"
  json["threads"]["0"]["regions"]["0"]["name"] = "é \"main\"";
  for (const std::string& text :
       {"\xEF\xBB\xBF" + replaced(clean, "\n", "\r\n"), gzipped(clean), json.dump()}) {
    EXPECT_EQ(read_json(text).time("step").exclusive, 12 * 300);
  }
  EXPECT_EQ(read_json(replaced(clean, "main", R"(\u00e9 \"a\")")).time("é \"a\"").exclusive, 500);
  EXPECT_EQ(read_json(json.dump(2, ' ', true)).time("é \"main\"").exclusive, 500);
}

TEST(PapiOutput, TellsRanksFromRandomNumbersAndNamesMissingOnes) {
  const std::string text = papi7_output({papi_steps(1)});
  const TrialProbe ranks = read_files({{"rank_000000.json", text}, {"rank_000003.json", text}});
  EXPECT_EQ(ranks.trial.threads.at(1).rank, 3);
  EXPECT_THAT(ranks.notes(), HasSubstr("warning: No file for ranks 1-2"));
  EXPECT_EQ(read_files({{"rank_204817.json", text}, {"rank_730112.json", text}}).trial.threads.at(1).rank, 1);
  EXPECT_THAT(([&] {
                read_files({{"rank_000000.json", text}, {"rank_0000", text}});
              }),
              ThrowsMessage<Error>(HasSubstr("rank 0 has two files")));
}

TEST(PapiOutput, LeavesAnEventUnknownOnARankThatDidNotCountIt) {
  const std::string text = papi7_output({papi_steps(1)});
  const TrialProbe probe =
      read_files({{"rank_000000.json", text},
                  {"rank_000001.json", replaced(text, "perf::PAGE-FAULTS", "PAPI_TOT_INS")}});
  EXPECT_TRUE(std::isnan(probe.cell(probe.metric("PAPI_TOT_INS").cells, "main", 0).inclusive));
  EXPECT_EQ(probe.cell(probe.metric("PAPI_TOT_INS").cells, "main", 1).inclusive, 3);
  EXPECT_THAT(probe.notes(), HasSubstr("did not count PAPI_TOT_INS"));
}

TEST(PapiOutput, TakesTheFolderItsParentOrOneFile) {
  const Scratch scratch;
  const std::string text = papi7_output({papi_steps(1)});
  scratch.write("run/papi_hl_output/rank_000000.json", text);
  const std::string file = scratch.write("run/papi_hl_output/rank_000001.json", text);
  for (const std::string& path : {scratch.path("run"), scratch.path("run/papi_hl_output"), file}) {
    EXPECT_EQ(TrialProbe(papi_importer, path).trial.threads.size(), 2U) << path;
  }
  scratch.write("kept/rank_730112.json", text);
  EXPECT_EQ(TrialProbe(papi_importer, scratch.write("kept/rank_204817.json", text)).trial.threads.size(), 1U);
}

TEST(PapiOutput, RefusesWithTheCause) {
  const std::string text = papi7_output({papi_steps(1)});
  for (const auto& refusal :
       std::map<std::string, std::string>{{"line 47: a second run begins here", text + text},
                                          {"'many' is not a number", replaced(text, "700", "many")},
                                          {"region 0 names 0 as its parent", papi7_output({{{"a", 0, 1}}})},
                                          {"holds no regions", papi7_output({{}})}}) {
    EXPECT_THAT([&] { read_json(refusal.second); }, ThrowsMessage<Error>(HasSubstr(refusal.first)));
  }
}

TEST(PapiOutput, RefusesEveryTruncationAndNamesTheFile) {
  for (const std::string& text : {papi7_output({papi_steps(1)}), papi6_output({papi_steps(1)})}) {
    for (std::size_t size = 0; size + 1 < text.size(); ++size) {
      EXPECT_THROW(papi::parse_process_file(text.substr(0, size)), Error) << size;
    }
    EXPECT_THAT([&] { read_json(text.substr(0, 300)); },
                ThrowsMessage<Error>(HasSubstr("rank_482913.json: it is cut off")));
  }
}

TEST(PapiOutput, DescribesAnyTrialsPapiMetricsWithPapisTexts) {
  Trial trial;
  for (const char* name : {"PAPI_L2_DCM", "TIME", "PAPI_NO_SUCH"})
    trial.metrics.push_back({.metric = {.name = name}});
  papi::describe_metrics(trial);
  EXPECT_EQ(trial.metrics[0].metric.description, "Level 2 data cache misses");
  EXPECT_EQ(trial.metrics[1].metric.description, "");
  EXPECT_EQ(trial.metrics[2].metric.description, "");
}

/// Checks one thread's entries of expected.json, whose paths are joined by " / ".
void expect_thread(const TrialProbe& probe, ThreadIndex thread, const nlohmann::json& entries) {
  const EventKind kind = probe.trial.call_tree == CallTree::complete ? EventKind::path : EventKind::region;
  for (const auto& entry : entries.items()) {
    const std::string event = replaced(entry.key(), " / ", " => ");
    const nlohmann::json& expected = entry.value();
    SCOPED_TRACE(event);
    const auto cell = [&](const std::string& metric) {
      return probe.cell(probe.metric(metric).cells, event, thread, kind);
    };
    EXPECT_EQ(probe.cell(probe.trial.calls, event, thread, kind).exclusive, expected["calls"].get<double>());
    for (const auto& value : expected["inclusive"].items()) {
      EXPECT_EQ(cell(value.key()).inclusive, value.value().get<double>());
      if (kind == EventKind::path) {
        EXPECT_EQ(cell(value.key()).exclusive, expected["exclusive"][value.key()].get<double>());
      }
    }
    if (expected.contains("seconds_from_cycles")) {
      EXPECT_NEAR(cell("real_time_nsec").inclusive / 1e9, expected["seconds_from_cycles"].get<double>(),
                  1e-9);
    }
  }
}

TEST(PapiOutput, AgreesWithTheCorpus) {
  SKIP_WITHOUT_CORPUS();
  const auto sets = nlohmann::json::parse(read_file(corpus_path("papi/expected.json")))["sets"];
  for (const auto& set : sets.items()) {
    if (!set.value()["valid_json"].get<bool>()) continue;
    SCOPED_TRACE(set.key());
    const TrialProbe probe(papi_importer, corpus_path("papi/" + set.key()));
    ASSERT_EQ(probe.trial.threads.size(), set.value()["thread_count"].get<std::size_t>());
    ThreadIndex thread = 0;
    for (const auto& entries : set.value()["threads"]) expect_thread(probe, thread++, entries);
  }
  EXPECT_EQ(
      TrialProbe(papi_importer, corpus_path("papi/unescaped-quote-7.0")).time("read \"input\"").inclusive,
      360636);
  EXPECT_THAT([] { TrialProbe(papi_importer, corpus_path("papi/appended-7.0")); },
              ThrowsMessage<Error>(HasSubstr("a second run begins here")));
}

}  // namespace
}  // namespace perfvault::testing
