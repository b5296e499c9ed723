#include <fmt/core.h>
#include <gmock/gmock.h>

#include "reports/table/render.hpp"

namespace perfvault {
namespace {

std::string markdown_cell(const std::string& text) {
  const std::string table = render_table({{{"k"}}, {{text}}}, TableFormat::markdown);
  return table.substr(std::string_view("| k |\n| --- |\n").size());
}

TEST(Markdown, HasPeoplesColumnsWithNumbersOnTheRight) {
  const Table table{{{"event", "Region", Style::name},
                     {"id", "", Style::id, Audience::programs},
                     {"time", "Time", Style::quantity, Audience::all, "s"},
                     {"change", "Change", Style::change}},
                    {{"solve", std::int64_t{1}, 0.0123, 0.051}, {"MPI_Wait", std::int64_t{2}, 2.5, Value()}}};
  EXPECT_EQ(render_table(table, TableFormat::markdown),
            "| Region | Time | Change |\n| --- | ---: | ---: |\n| solve | 12.3 ms | +5.1% |\n| `MPI_Wait` | "
            "2.50 s | - |\n");
}

TEST(Markdown, UsersTextStaysText) {
  for (const std::string text :
       {"<b>x</b>", "[a](b)", "*a*", "@team", "#12", "!3", "$x$", "&lt;", ":tada:", "http://a", "www.a.b"})
    EXPECT_EQ(markdown_cell(text), "| `" + text + "` |\n");
  EXPECT_EQ(markdown_cell("operator|"), "| `operator\\|` |\n");
  EXPECT_EQ(markdown_cell("`a``"), "| ``` `a`` ``` |\n");
  EXPECT_EQ(markdown_cell("a\nb"), "| `a\\nb` |\n");
  EXPECT_EQ(markdown_cell(""), "|  |\n");
}

TEST(TableWriter, RowsBeyondItsMemoryComeBackWholeAndAligned) {
  const std::string name(150, 'x');
  Table table{{{"n"}, {"name"}}};
  std::string csv = "n,name\n", text = "    n  name\n-----  " + std::string(150, '-') + "\n";
  for (std::int64_t n = 0; n < 30'000; ++n) {
    table.rows.push_back({n, name});
    csv += fmt::format("{},{}\n", n, name);
    text += fmt::format("{:5}  {}\n", n, name);
  }
  EXPECT_TRUE(render_table(table, TableFormat::csv) == csv);
  EXPECT_TRUE(render_table(table, TableFormat::table) == text);
}

}  // namespace
}  // namespace perfvault
