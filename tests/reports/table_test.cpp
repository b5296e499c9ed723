#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "reports/table/characters.hpp"
#include "reports/table/format.hpp"
#include "reports/table/render.hpp"
#include "schema/base/text.hpp"
#include "schema/model.hpp"
#include "tests/support/rows.hpp"

namespace perfvault {
namespace {

using ::testing::HasSubstr;

Table one_text(std::string text) { return {.fields = {{"name", "Name"}}, .rows = {{std::move(text)}}}; }

Table regions() {
  return {.fields = {{"event", "Region", Style::name},
                     {"id", "Id", Style::id, Audience::programs},
                     {"time_s", "Time", Style::quantity, Audience::all, "s"},
                     {"share", "Share", Style::percent, Audience::people}},
          .rows = {{"a_rather_long_name_of_a_solver_routine", std::int64_t{1}, 0.0123, 0.863},
                   {"日本", std::int64_t{2}, unknown, Value{}}}};
}

TEST(Format, QuantitiesTakeTheUnitThatSuitsThem) {
  EXPECT_EQ(format_quantity(0.0123, "s"), "12.3 ms");
  EXPECT_EQ(format_quantity(-4.5e-6, "s"), "-4.50 µs");
  EXPECT_EQ(format_quantity(0.99996, "s"), "1.00 s");
  EXPECT_EQ(format_quantity(9.996, "s"), "10.0 s");
  EXPECT_EQ(format_quantity(12345.6, "s"), "12,346 s");
  EXPECT_EQ(format_quantity(0, "s"), "0 s");
  EXPECT_EQ(format_quantity(512, "B"), "512 B");
  EXPECT_EQ(format_quantity(4.2 * 1024 * 1024, "B"), "4.20 MiB");
  EXPECT_EQ(format_quantity(1.31e9, "count"), "1.31 G");
  EXPECT_EQ(format_quantity(999'900, "count"), "1.00 M");
  EXPECT_EQ(format_quantity(2.5e9, "FLOP/s"), "2.50 GFLOP/s");
  EXPECT_EQ(format_quantity(0.00123, ""), "0.00123");
  EXPECT_EQ(format_quantity(INFINITY, "s"), "-");
}

TEST(Format, FollowsTheStyle) {
  EXPECT_EQ(format_value(std::int64_t{-116384}, {.style = Style::count}), "-116,384");
  EXPECT_EQ(format_value(std::int64_t{16384}, {.style = Style::id}), "16384");
  EXPECT_EQ(format_value(0.86314, {.style = Style::number}), "0.8631");
  EXPECT_EQ(format_value(0.86314, {.style = Style::percent}), "86.3%");
  EXPECT_EQ(format_value(0.051, {.style = Style::change}), "+5.1%");
  EXPECT_EQ(format_value(-0.00001, {.style = Style::change}), "0.0%");
  EXPECT_EQ(format_value(Value{}, {.style = Style::percent}), "-");
}

TEST(Format, SpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(terminal_safe("a\x1b[31m\n\xc2\x9b é"), "a\\x1b[31m\\n\\x9b é");
  EXPECT_EQ(terminal_safe(std::string("\xe2\x80") + "\xae"), "\\u202e");
  EXPECT_EQ(terminal_safe("\xff"), "\uFFFD");
}

TEST(TextTable, AlignsByDisplayWidth) {
  EXPECT_EQ(render_table(regions(), TableFormat::table),
            "Region                                     Time  Share\n"
            "--------------------------------------  -------  -----\n"
            "a_rather_long_name_of_a_solver_routine  12.3 ms  86.3%\n"
            "日本                                          -      -\n");
}

TEST(TextTable, ShortensNamesAndWrapsSentencesToFit) {
  EXPECT_THAT(render_table(regions(), TableFormat::table, 37),
              HasSubstr("\na_rather_l…er_routine  12.3 ms  86.3%\n"));
  const Table sentences{.fields = {{"n", "N", Style::id}, {"message", "Message", Style::sentence}},
                        .rows = {{std::int64_t{1}, "Half of the ranks wait for the other half to finish."}}};
  EXPECT_THAT(render_table(sentences, TableFormat::table, 35),
              HasSubstr("\n1  Half of the ranks wait for the\n   other half to finish.\n"));
}

TEST(Csv, HasPlainValuesUnderTheKeys) {
  EXPECT_EQ(render_table(regions(), TableFormat::csv),
            "event,id,time_s\na_rather_long_name_of_a_solver_routine,1,0.0123\n日本,2,\n");
}

TEST(Csv, KeepsTextAsText) {
  const auto cell = [](const char* text) { return render_table(one_text(text), TableFormat::csv).substr(5); };
  EXPECT_EQ(cell("f(a, \"b\")\n"), "\"f(a, \"\"b\"\")\n\"\n");
  EXPECT_EQ(cell("=1+1"), "\"'=1+1\"\n");
  EXPECT_EQ(cell(" @SUM(A1)"), "\"' @SUM(A1)\"\n");
  EXPECT_EQ(cell("-O3"), "\"'-O3\"\n");
  EXPECT_EQ(cell("-1.5"), "-1.5\n");
  EXPECT_EQ(cell("\x1b[0m"), "\\x1b[0m\n");
  EXPECT_EQ(cell(""), "\"\"\n");
}

TEST(Json, HasNullForUndefinedAndKeepsRepeatedKeys) {
  const auto rows = testing::parse_rows(render_table(regions(), TableFormat::json));
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_TRUE(rows[1].is_null("time_s"));
  EXPECT_FALSE(rows[0].numbers.contains("share"));
  EXPECT_EQ(render_table({.fields = {{"a"}, {"a"}}, .rows = {{1.5, 2.5}}}, TableFormat::json),
            "[\n  {\"a\": 1.5, \"a:1\": 2.5}\n]\n");
  EXPECT_EQ(render_table({.fields = {{"a"}}}, TableFormat::json), "[]\n");
}

TEST(Json, ReadsBackForAnyBytesAndAnyNumber) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string bytes(random() % 12, ' ');
    for (char& byte : bytes) byte = static_cast<char>(1 + random() % 255);
    const double number = std::ldexp(static_cast<double>(random()), static_cast<int>(random() % 600) - 300);
    const Table table{.fields = {{"text"}, {"number"}}, .rows = {{bytes, number}}};
    const auto rows = testing::parse_rows(render_table(table, TableFormat::json));
    EXPECT_EQ(rows.at(0).text("text"), valid_utf8(bytes));
    EXPECT_EQ(rows.at(0).number("number"), number);
    const std::string safe = terminal_safe(bytes);
    for (std::size_t width = 0; width < 10; ++width)
      EXPECT_LE(display_width(shorten_middle(safe, width)), width);
  }
}

}  // namespace
}  // namespace perfvault
