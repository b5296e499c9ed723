#include "schema/blocks/block.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "schema/base/error.hpp"
#include "schema/blocks/block_spool.hpp"

namespace perfvault {
namespace {

/// Arrays of every width, sign and common factor.
std::vector<std::int64_t> random_integers(std::mt19937_64& random) {
  const auto shift = random() % 64;
  const auto factor = random() % 3 == 0 ? 1 + random() % 5000 : 1;
  const auto base = random() % 2 == 0 ? random() : 0;
  std::vector<std::int64_t> values(random() % 40);
  for (auto& value : values) value = static_cast<std::int64_t>(base + factor * (random() >> shift));
  return values;
}

std::vector<std::int64_t> bits_of(const std::vector<double>& values) {
  std::vector<std::int64_t> bits;
  for (const double value : values) bits.push_back(std::bit_cast<std::int64_t>(value));
  return bits;
}

std::vector<double> through_a_block(const std::vector<double>& values) {
  BlockEncoder encoder;
  encoder.add_reals(values);
  return BlockDecoder(encoder.finish({})).reals();
}

TEST(Block, IntegersComeBackInEitherOrder) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    const auto values = random_integers(random);
    BlockEncoder encoder;
    encoder.add_integers(values);
    encoder.add_integers(values, BlockEncoder::Order::rising);
    BlockDecoder decoder(encoder.finish({}));
    ASSERT_EQ(decoder.integers(), values);
    ASSERT_EQ(decoder.integers(), values);
  }
}

TEST(Block, RealsKeepEveryBit) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 2000; ++round) {
    std::vector<double> values;
    for (const auto integer : random_integers(random)) {
      values.push_back(round % 2 == 0 ? static_cast<double>(integer) : std::bit_cast<double>(integer));
    }
    ASSERT_EQ(bits_of(through_a_block(values)), bits_of(values));
  }
  for (const double odd : {-0.0, 0x1p63, -0x1p63, 0.5, 5e-324, HUGE_VAL, -HUGE_VAL, std::nan("7")}) {
    EXPECT_EQ(bits_of(through_a_block({1, odd, 3})), bits_of({1, odd, 3}));
  }
}

TEST(Block, TextsAndIndexesComeBack) {
  const std::vector<std::string> texts{"", "main", std::string("a\0b", 3)};
  const std::vector<std::uint32_t> indexes{7, UINT32_MAX, 0};
  BlockEncoder encoder;
  encoder.add_texts(texts);
  encoder.add_indexes(indexes, BlockEncoder::Order::rising);
  BlockDecoder decoder(encoder.finish({}));
  EXPECT_EQ(decoder.texts(), texts);
  EXPECT_EQ(decoder.indexes(), indexes);
  EXPECT_THROW(decoder.integers(), DamagedBlock);
}

TEST(Block, EveryFlippedBitIsCaught) {
  BlockEncoder encoder;
  encoder.add_reals(std::vector{1.5, 2.0, 3.0});
  const Block good = encoder.finish({.kind = "region", .owner = 1, .items = 3});
  for (std::size_t bit = 0; bit < good.data.size() * 8; ++bit) {
    Block bad = good;
    bad.data[bit / 8] = static_cast<char>(bad.data[bit / 8] ^ (1 << bit % 8));
    EXPECT_THROW(BlockDecoder{bad}, DamagedBlock);
  }
  Block moved = good;
  moved.key.owner = 0;
  EXPECT_THROW(BlockDecoder{moved}, DamagedBlock);
}

TEST(BlockSpool, GivesBackInOrderWhatOverflowedToDisk) {
  constexpr std::size_t size = 30U << 20;
  BlockSpool spool;
  for (const int owner : {3, 1, 0, 2})
    spool.add({.key = {.owner = owner}, .data = std::string(size, char('a' + owner))});
  std::string letters;
  spool.for_each([&](const Block& block) {
    EXPECT_EQ(block.data.size(), size);
    letters += {block.data.front(), block.data.back()};
  });
  EXPECT_EQ(letters, "aabbccdd");
}

}  // namespace
}  // namespace perfvault
