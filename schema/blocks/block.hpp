// A block is a checksummed, compressed sequence of arrays. docs/internals/file-format.md gives the bytes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace perfvault {

/// Where a block belongs in its trial. The kind says what the other fields count.
struct BlockKey {
  std::string kind;
  std::int64_t owner = 0;  // a metric, thread or gauge
  std::int64_t level = 0;
  std::int64_t first = 0;  // the events or times that it covers, both ends included
  std::int64_t last = 0;
  std::int64_t items = 0;  // cells or records
};

struct Block {
  BlockKey key;
  std::string codec;
  std::int64_t checksum = 0;  // of the key and the data
  std::string data;
};

class BlockEncoder {
 public:
  /// `rising` stores differences between neighbours: smaller for times and indexes, and right for any values.
  enum class Order { any, rising };
  void add_integers(std::span<const std::int64_t> values, Order order = Order::any);
  void add_indexes(std::span<const std::uint32_t> values, Order order = Order::any);
  /// Keeps every bit. Whole numbers are narrowed.
  void add_reals(std::span<const double> values);
  void add_texts(std::span<const std::string> values);
  /// Compresses what was added, and leaves the encoder empty.
  Block finish(BlockKey key);

 private:
  std::string payload_;
};

/// Gives a block's arrays back in the order they were added. Throws DamagedBlock for anything else.
class BlockDecoder {
 public:
  explicit BlockDecoder(const Block& block);
  std::vector<std::int64_t> integers();
  std::vector<std::uint32_t> indexes();
  std::vector<double> reals();
  std::vector<std::string> texts();

 private:
  std::string payload_;
  std::size_t position_ = 0;
};

std::int64_t checksum(const BlockKey& key, std::string_view data);
/// Throws DamagedBlock unless the block is as it was written.
void verify_checksum(const Block& block);

/// Throws DamagedBlock, which `naming_damage` turns into an Error that names the trial.
[[noreturn]] void fail_block(std::string_view reason);

}  // namespace perfvault
