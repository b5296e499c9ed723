#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "schema/base/text.hpp"
#include "tests/formats/reading.hpp"

namespace perfvault::testing {
namespace {

/// "1.5 compiler=gcc; 2 compiler=clang"
std::string times_and_tags(std::string_view text, const ImportOptions& options = {}) {
  std::vector<std::string> runs;
  for (const NamedRun& run : runs_in(text, options).runs) {
    runs.push_back(fmt::format("{}", run.trial.metrics.at(0).total_max));
    for (const auto& [key, value] : run.tags) runs.back() += fmt::format(" {}={}", key, value);
  }
  return join(runs, "; ");
}

RC_GTEST_PROP(TableSpellings, AnyDialectGivesTheSameRuns, ()) {
  const std::string separator = *rc::gen::element(",", ";", "\t", "|");
  const std::string line_end = *rc::gen::element("\n", "\r\n", "\r");
  const std::string mark = *rc::gen::element(".", ",");
  const bool quotes_all = *rc::gen::arbitrary<bool>();
  const auto line = [&](std::vector<std::string> cells) {
    for (std::string& cell : cells) {
      if (quotes_all || cell.find_first_of(separator + "\"\n") != std::string::npos)
        cell = '"' + with_each(cell, "\"", "\"\"") + '"';
    }
    return join(cells, separator) + line_end;
  };
  std::string csv = *rc::gen::element<std::string>("", "\xEF\xBB\xBF");
  csv +=
      *rc::gen::element<std::string>("", "Run times, March; 2026" + line_end, line({"Time", ""}) + line_end);
  csv += line({"label", "time"});
  nlohmann::json json;
  std::vector<std::string> expected;
  const auto piece =
      rc::gen::element<std::string>("a", ",", ";", "\"", "\n", "\\", " b", "\u00e9", "|", "\t");
  for (int left = *rc::gen::inRange(1, 6); left > 0; --left) {
    const std::string label =
        "x" + join(*rc::gen::resize(6, rc::gen::container<std::vector<std::string>>(piece)), "") + "y";
    const double time = *rc::gen::inRange(0, 1'000'000) / 4.0;
    csv += line({label, with_each(fmt::format("{:.2f}", time), ".", mark)});
    csv += *rc::gen::element<std::string>("", line_end, line({"", ""}));
    json.push_back({{"label", label}, {"time", time}});
    expected.push_back(fmt::format("{} label={}", time, label));
  }
  RC_ASSERT(times_and_tags(csv) == join(expected, "; "));
  RC_ASSERT(times_and_tags(json.dump()) == join(expected, "; "));
}

TEST(TableSpellings, WhatSpreadsheetsAndScriptsAddChangesNothing) {
  for (const char* text : {
           "size,time\n0.5,1234.5\n2,2\n",
           "sep=;\nsize;time\n0,5;1.234,5\n2;2\n",
           "size;time\n0,5;1\u00a0234,5\n2;2\nTotal;1236,5\n",
           "size , time,\n0.5 , \"1,234.5\",\n2, 2.0D+00,",
           "# made by run.sh\n# size,time\n0.5,1234.5\n# again\nsize,time\n2,2\nExported by the sheet\n",
           "Report,\nMade,2026\n,\nsize,Time (ms)\n0.5,1234500\n2,2000\n",
           "size,time\n-,[ms]\n0.5,1234500\n2,2000\n",
           ",size,elapsedMs\n0,0.5,1234500\n1,2,2000\n",
           "size,time,unit\n0.5,1234500,ms\n2,2,s\n",
           "size,time\n0.5,0:20:34.5\n2,2000 ms\n",
           "size,time\n0.5,20m34.500s\n2,0:02.00\n",
           "{\"size\": 0.5, \"time\": 1234.5}\n\n{\"time\": \"2\", \"size\": 2, \"all\": [1]}\n",
           R"({"runs": [{"size": 0.5, "time": 1234.5}, {"size": 2, "time": 2, "note": null}]})",
       }) {
    EXPECT_EQ(times_and_tags(text), "1234.5 size=0.5; 2 size=2") << text;
  }
  EXPECT_EQ(times_and_tags("time\n1-02:03:04\n"), "93784");
  EXPECT_EQ(times_and_tags(R"({"host": "a", "runs": [{"time": 1, "params": {"n": 4}}]})"),
            "1 host=a params.n=4");
}

TEST(TableSpellings, ADoubtfulNumberIsNotGuessed) {
  EXPECT_THAT(refusal_of("n;time\n1;1.234\n"),
              HasSubstr("line 2: '1.234' under 'time' may have a decimal mark or"));
  EXPECT_THAT(refusal_of("n\ttime\n1\t1,234\n"), HasSubstr("say --decimal"));
  EXPECT_EQ(times_and_tags("n;time\n1;1.234\n", {.table = {.decimal_mark = DecimalMark::comma}}), "1234 n=1");
  EXPECT_EQ(times_and_tags("n;time\n1;1.234\n2;0.125\n"), "1.234 n=1; 0.125 n=2");
  EXPECT_EQ(times_and_tags("n;time\n1.024;1.234\n2;0,5\n"), "1234 n=1024; 0.5 n=2");
  EXPECT_THAT(refusal_of("n;time\n1;1.5\n2;2,5\n"),
              HasSubstr("line 3: '2,5' under 'time' has a decimal comma, but '1.5'"));
  EXPECT_THAT(refusal_of("n,time\n1,2:03\n"), HasSubstr("'2:03' under 'time' is not a time"));
  EXPECT_THAT(refusal_of("n,time_min\n1,2\n", {.table = {.time_columns = {"time_min"}}}),
              HasSubstr("minimum or in minutes"));
  EXPECT_THAT(refusal_of("n,time_ms\n1,2\n", {.seconds_per_time_unit = 1}),
              HasSubstr("another unit than --time-unit"));
}

TEST(TableSpellings, EachRefusalNamesThePlaceAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"n,time\n1,2\n2,2,5\n", "line 3: it has 3 cells, and the headings are 2; put quotes around"},
      {"n,time,m\n1,2,3\n\n2,2",
       "line 4: it has 2 cells, and the headings are 3; check that the file is whole"},
      {"n,time\n\"a\nb\",2\n\"c,3\n", "line 4: a quoted cell does not end"},
      {"n,time\n1,2\n2,#DIV/0!\n", "line 3: '#DIV/0!' under 'time' is not a time"},
      {"n,time\n1,-2\n", "line 2: '-2' under 'time' is a negative time"},
      {"n,time\n1,2\ncaf\xE9,2\n", "line 3: it is not UTF-8"},
      {"n,n,time\n1,1,2\n", "two columns have the heading 'n'"},
      {"n,time\n", "headings, but no rows"},
      {"1,2\n3,4\n", "no row of headings"},
      {"n,speed\n1,2\n", "say with --time-column which column holds the time: 'n', 'speed'"},
      {"n,time,duration\n1,2,3\n", "holds the time: 'time', 'duration'"},
      {"date,time\n01/02/2026,2\n", "line 2: the date '01/02/2026' could be"},
      {"date,time\n45730,2\n", "line 2: '45730' looks like a spreadsheet's count of days"},
      {"rank,time\n0,1\nall,1\n", "line 3: 'all' under 'rank' is not the number of a rank"},
      {"{\"time\": 1}\n{\"time\": NaN}\n", "line 2: it is not JSON"},
      {"[{\"time\": 1}, 2]", "record 2: it is not an object"},
      {"{\"time\": [1, 2]}", "it has no rows; write a list of objects"}};
  for (const auto& [text, message] : cases)
    EXPECT_THAT(refusal_of(text, {}, "times.csv"), HasSubstr(message));
}

}  // namespace
}  // namespace perfvault::testing
