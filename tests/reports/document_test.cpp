#include "reports/document/document.hpp"

#include <gmock/gmock.h>

#include <random>

#include "reports/document/table_pieces.hpp"
#include "tests/reports/legible.hpp"
#include "tests/support/support.hpp"

namespace perfvault {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

/// The indexes of the pieces on each page, for pages 100 high.
std::vector<std::vector<long>> order(const std::vector<Piece>& pieces) {
  std::vector<std::vector<long>> pages;
  for (const Page& page : paginate(pieces, 100)) {
    pages.emplace_back();
    for (const Placement& placement : page) pages.back().push_back(placement.piece - pieces.data());
  }
  return pages;
}

TEST(Pagination, KeepsAHeadingWithWhatFollows) {
  EXPECT_THAT(order({{.height = 70}, {.height = 10, .keep_with_next = true}, {.height = 30}}),
              ElementsAre(ElementsAre(0), ElementsAre(1, 2)));
}

TEST(Pagination, FillsThePageWhileAFigureWaits) {
  EXPECT_THAT(order({{.height = 60},
                     {.height = 70, .floats = true},
                     {.height = 20},
                     {.height = 10, .starts_section = true}}),
              ElementsAre(ElementsAre(0, 2), ElementsAre(1, 3)));
}

TEST(Pagination, PutsATableUnderItsHeadingIfTheFigureMustWait) {
  EXPECT_THAT(order({{.height = 50},
                     {.height = 10, .keep_with_next = true, .starts_section = true},
                     {.height = 70, .floats = true},
                     {.height = 10, .keep_with_next = true},
                     {.height = 20, .continues = true}}),
              ElementsAre(ElementsAre(0, 1, 3, 4), ElementsAre(2)));
}

TEST(Pagination, ShrinksAFigureThatNearlyFits) {
  const std::vector<Piece> pieces{{.height = 55}, {.height = 50, .floats = true}};
  const std::vector<Page> pages = paginate(pieces, 100);
  ASSERT_EQ(pages.size(), 1U);
  EXPECT_DOUBLE_EQ(pages[0][1].scale, 0.9);
}

TEST(Pagination, PlacesEveryPieceOnceAndWithinItsPage) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<Piece> pieces(random() % 20);
    for (Piece& piece : pieces) {
      piece = {.height = static_cast<double>(random() % (random() % 5 == 0 ? 150 : 30)),
               .space_before = static_cast<double>(random() % 9),
               .keep_with_next = random() % 3 == 0,
               .starts_page = random() % 15 == 0,
               .starts_section = random() % 6 == 0,
               .floats = random() % 4 == 0,
               .continues = random() % 3 == 0};
    }
    std::vector<int> placed(pieces.size());
    for (const Page& page : paginate(pieces, 100)) {
      double y = 0;
      for (const Placement& placement : page) {
        ++placed[static_cast<std::size_t>(placement.piece - pieces.data())];
        ASSERT_GE(placement.y, y);
        y = placement.y + placement.piece->height * placement.scale;
      }
      ASSERT_LE(y, 100.001) << round;
    }
    ASSERT_THAT(placed, ::testing::Each(1));
  }
}

TEST(TablePieces, FitManyColumnsAndLongNames) {
  Table table{.fields = {{"event", "Region", Style::name}, {"unused", "Unused", Style::number}},
              .rows = {{std::string(400, 'x'), Value{}}}};
  for (int column = 0; column < 11; ++column) {
    table.fields.push_back({"n", "Communication efficiency", Style::number});
    table.rows[0].emplace_back(123456.0);
  }
  const std::vector<Piece> pieces = table_pieces(table, page_text_width);
  ASSERT_EQ(pieces.size(), 2U);
  for (const Piece& piece : pieces) {
    const Figure strip{.draw = [&](Canvas& canvas, double) { return piece.draw(canvas), piece.height; }};
    EXPECT_TRUE(testing::is_legible(strip));
    EXPECT_THAT(testing::words_of(strip), Not(::testing::Contains("Unused")));
  }
}

TEST(Document, NumbersItsPartsAndRepeatsATablesHeadings) {
  Document document("A title");
  document.contents();
  document.section("Dropped");
  document.section("Rows");
  Table table{.fields = {{"n", "Ordinal", Style::count}}, .notes = {"A note."}};
  for (std::int64_t row = 0; row < 70; ++row) table.rows.push_back({row});
  document.table(table, "Many rows.");
  document.section("Figures");
  document.figure({.title = "Empty", .draw = [](Canvas&, double) { return 20.0; }}, "empty",
                  "How to read it.");
  EXPECT_EQ(document.figures().at(0).file_name, "01-empty.svg");

  const testing::Scratch scratch;
  EXPECT_EQ(document.save(scratch.path("a.pdf")), 2U);
  document.save(scratch.path("b.pdf"));
  EXPECT_TRUE(testing::read_file(scratch.path("a.pdf")) == testing::read_file(scratch.path("b.pdf")));
  EXPECT_NE(testing::read_file(scratch.path("a.pdf")).find("/Outlines"), std::string::npos);

  const std::string text =
      testing::run({.command = {"pdftotext", "-layout", scratch.path("a.pdf"), "-"}}).out;
  EXPECT_THAT(text, ContainsRegex("2 +Figures +2\n"));
  EXPECT_THAT(text,
              ContainsRegex("Ordinal.*Page 1 of 2.*Ordinal.*A note.*Figure 1 +How to read it.*Page 2 of 2"));
  EXPECT_THAT(text, Not(HasSubstr("Dropped")));
}

}  // namespace
}  // namespace perfvault
