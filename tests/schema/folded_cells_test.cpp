#include "schema/folded_cells.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

namespace perfvault {
namespace {

Column folded_column(const Column& plain) {
  const auto cells = std::make_shared<FoldedCells>();
  FoldedCells::Group group{};
  for (std::size_t cell = 0; cell < plain.size(); ++cell) {
    const std::size_t row = cell % FoldedCells::group_size;
    group.threads.at(row) = plain.threads[cell];
    group.exclusive.at(row) = plain.exclusive[cell];
    group.inclusive.at(row) = plain.inclusive[cell];
    if (row + 1 == FoldedCells::group_size || cell + 1 == plain.size()) cells->add(group, row + 1);
  }
  return {.folded = cells};
}

std::vector<std::uint64_t> all_bits(const Column& column) {
  std::vector<std::uint64_t> bits(column.threads.begin(), column.threads.end());
  for (const auto* values : {&column.exclusive, &column.inclusive}) {
    for (const double value : *values) bits.push_back(std::bit_cast<std::uint64_t>(value));
  }
  return bits;
}

TEST(FoldedCells, KeepEveryBit) {
  std::mt19937_64 random(1);
  const std::array odd{-0.0, 0.5, -3.0, 0x1p52, 0x1p53 + 2, -0x1p52, 5e-324, HUGE_VAL, std::nan("7")};
  for (int round = 0; round < 600; ++round) {
    const auto shift = random() % 64;
    const auto value = [&] {
      if (round % 4 == 0 && random() % 50 == 0) return odd.at(random() % odd.size());
      if (round % 4 == 1) return std::bit_cast<double>(random() >> shift);
      return static_cast<double>(random() >> shift >> 1);
    };
    Column plain;
    for (auto n = 1 + random() % (round % 100 == 0 ? 3000 : 100); n > 0; --n)
      plain.add(static_cast<ThreadIndex>(random() >> shift >> 1), value(), value());
    Column column = folded_column(plain);
    ASSERT_EQ(cell_count(column), plain.size());
    ASSERT_EQ(all_bits(unfolded(column)), all_bits(plain)) << round;
    unfold(column);
    ASSERT_EQ(column.folded, nullptr);
    ASSERT_EQ(all_bits(column), all_bits(plain)) << round;
  }
}

TEST(FoldedCells, AreUnfoldedOnlyIfTheyNeedSorting) {
  Column plain;
  for (ThreadIndex thread = 0; thread < 70; ++thread) plain.add(thread, 1, 2);
  Column in_order = folded_column(plain);
  sort_and_merge(in_order);
  EXPECT_NE(in_order.folded, nullptr);

  for (std::size_t cell = 1; cell < plain.size(); ++cell) {
    Column repeating = plain;
    --repeating.threads[cell];
    Column column = folded_column(repeating);
    sort_and_merge(column);
    ASSERT_EQ(column.size(), 69U) << cell;
    EXPECT_EQ(column.inclusive[cell - 1], 4);
  }
}

}  // namespace
}  // namespace perfvault
