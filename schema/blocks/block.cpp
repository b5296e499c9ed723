#include "schema/blocks/block.hpp"

#include <xxhash.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>

#include "schema/base/error.hpp"
#include "schema/limits.hpp"

// Adds a copy of a function for processors with AVX2, which the loader chooses.
#if defined(__x86_64__) && !defined(__clang__)
#define WITH_AVX2 [[gnu::target_clones("avx2", "default")]]
#else
#define WITH_AVX2
#endif

namespace perfvault {
namespace {

static_assert(std::endian::native == std::endian::little, "headers are copied as they lie in memory");

constexpr std::string_view codec_name = "planes+zstd";
constexpr int zstd_level = 1;
constexpr Limit array_items{limits::events.most, "values in one block"};

enum class Form : std::uint8_t { integers, differences, whole_reals, real_bits };

/// A stored number is `base + step * digits`, modulo 2^64. Differences are summed from `start`.
struct ArrayHeader {
  Form form = Form::integers;
  std::uint8_t width = 1;
  std::uint16_t reserved = 0;
  std::uint32_t count = 0;
  std::uint64_t base = 0;
  std::uint64_t step = 1;
  std::uint64_t start = 0;
};
static_assert(sizeof(ArrayHeader) == 32);

/// Reused, because fresh memory for every array costs more than encoding it.
std::span<std::uint64_t> scratch(std::size_t count) {
  array_items.check(count);
  thread_local std::vector<std::uint64_t> numbers;
  if (numbers.size() < count) numbers.resize(count);
  return {numbers.data(), count};
}

/// Divides the multiples of one number by multiplying with its inverse modulo 2^64, which is many times
/// faster.
class ExactDivisor {
 public:
  explicit ExactDivisor(std::uint64_t divisor)
      : twos_(std::countr_zero(divisor)), most_(UINT64_MAX / divisor) {
    const std::uint64_t odd = divisor >> twos_;
    inverse_ = odd;
    for (int right_bits = 3; right_bits < 64; right_bits *= 2)
      inverse_ *= 2 - odd * inverse_;  // Newton's method
  }
  std::uint64_t quotient(std::uint64_t multiple) const { return std::rotr(multiple * inverse_, twos_); }
  bool divides(std::uint64_t number) const { return quotient(number) <= most_; }

 private:
  int twos_;
  std::uint64_t most_;
  std::uint64_t inverse_;
};

/// Takes out the smallest number and the common factor, such as a sampling period or 1000 ns.
WITH_AVX2 void narrow(ArrayHeader& header, std::span<std::uint64_t> numbers) {
  auto least = INT64_MAX;
  for (const auto number : numbers) least = std::min(least, static_cast<std::int64_t>(number));
  const std::uint64_t base = header.base = static_cast<std::uint64_t>(least);
  for (auto& number : numbers) number -= base;

  const auto first = std::find_if(numbers.begin(), numbers.end(), [](auto number) { return number != 0; });
  if (first == numbers.end()) return;
  std::uint64_t factor = *first;
  ExactDivisor divisor(factor);
  for (auto number = first; number != numbers.end() && factor > 1; ++number) {
    if (!divisor.divides(*number)) divisor = ExactDivisor(factor = std::gcd(factor, *number));
  }
  if (factor == 1) return;
  header.step = factor;
  for (auto& number : numbers) number = divisor.quotient(number);
}

/// Writes all the lowest bytes, then all the next ones: high bytes are alike, and compress to little.
WITH_AVX2 void append_planes(std::string& payload, ArrayHeader header,
                             std::span<const std::uint64_t> numbers) {
  std::uint64_t bits = 1;
  for (const auto number : numbers) bits |= number;
  header.width = static_cast<std::uint8_t>((std::bit_width(bits) + 7) / 8);
  header.count = static_cast<std::uint32_t>(numbers.size());
  payload.append(reinterpret_cast<const char*>(&header), sizeof header);

  const std::size_t count = numbers.size();
  const std::size_t offset = payload.size();
  payload.resize(offset + count * header.width);
  for (unsigned plane = 0; plane < header.width; ++plane) {
    char* __restrict out = payload.data() + offset + plane * count;
    const std::uint64_t* __restrict in = numbers.data();
    for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<char>(in[i] >> (8 * plane));
  }
}

template <class Integer>
void append_integers(std::string& payload, std::span<const Integer> values, BlockEncoder::Order order) {
  const auto numbers = scratch(values.size());
  const auto bits = [&](std::size_t i) { return static_cast<std::uint64_t>(values[i]); };
  ArrayHeader header;
  if (order == BlockEncoder::Order::rising && values.size() > 1) {
    header.form = Form::differences;
    for (std::size_t i = 1; i < values.size(); ++i) numbers[i] = bits(i) - bits(i - 1);
    numbers[0] = numbers[1];  // any other first difference might widen them all
    header.start = bits(0) - numbers[0];
  } else {
    for (std::size_t i = 0; i < values.size(); ++i) numbers[i] = bits(i);
  }
  narrow(header, numbers);
  append_planes(payload, header, numbers);
}

/// False, with `numbers` spoilt, unless every value is a whole number from 0 to 2^52, and none is -0.
WITH_AVX2 bool to_whole_numbers(std::span<const double> values, std::span<std::uint64_t> numbers) {
  if (values.empty()) return true;
  if (values[0] != std::floor(values[0])) return false;
  // Adding 2^52 leaves a small whole number in the low bits, which needs no branch or conversion.
  constexpr auto shift_bits = std::bit_cast<std::uint64_t>(0x1p52);
  std::uint64_t changed = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double shifted = values[i] + 0x1p52;
    numbers[i] = std::bit_cast<std::uint64_t>(shifted) ^ shift_bits;
    changed |= (std::bit_cast<std::uint64_t>(shifted - 0x1p52) ^ std::bit_cast<std::uint64_t>(values[i])) |
               numbers[i] >> 52;
  }
  return changed == 0;
}

std::string_view take(const std::string& payload, std::size_t& position, std::uint64_t size) {
  if (size > payload.size() - position) fail_block("it ends early");
  position += size;
  return std::string_view(payload).substr(position - size, size);
}

struct Array {
  ArrayHeader header;
  const unsigned char* planes = nullptr;
};

Array read_array(const std::string& payload, std::size_t& position, Form one, Form other) {
  ArrayHeader header;
  std::memcpy(&header, take(payload, position, sizeof header).data(), sizeof header);
  if ((header.form != one && header.form != other) || header.width < 1 || header.width > 8 ||
      header.count > array_items.most) {
    fail_block("an array is not of the expected form");
  }
  const std::string_view planes = take(payload, position, std::uint64_t{header.count} * header.width);
  return {header, reinterpret_cast<const unsigned char*>(planes.data())};
}

/// Goes from planes to values in one pass. Returns the bits that any of the numbers has.
template <unsigned width, class Value, class Convert>
std::uint64_t join_planes(const Array& array, Value* __restrict values, Convert convert) {
  const ArrayHeader header = array.header;
  const std::size_t count = header.count;
  const unsigned char* __restrict planes = array.planes;
  const auto number_at = [&](std::size_t i) {
    std::uint64_t digits = 0;
    for (unsigned plane = 0; plane < width; ++plane)
      digits |= std::uint64_t{planes[plane * count + i]} << (8 * plane);
    return header.base + header.step * digits;
  };
  std::uint64_t bits = 0;
  if (header.form == Form::differences) {
    std::uint64_t sum = header.start;
    for (std::size_t i = 0; i < count; ++i) {
      bits |= sum += number_at(i);
      values[i] = convert(sum);
    }
  } else {
    for (std::size_t i = 0; i < count; ++i) {
      bits |= number_at(i);
      values[i] = convert(number_at(i));
    }
  }
  return bits;
}

template <class Value, class Convert>
std::vector<Value> values_of(const Array& array, Convert convert, std::uint64_t most = UINT64_MAX) {
  static constexpr std::array by_width{join_planes<1, Value, Convert>, join_planes<2, Value, Convert>,
                                       join_planes<3, Value, Convert>, join_planes<4, Value, Convert>,
                                       join_planes<5, Value, Convert>, join_planes<6, Value, Convert>,
                                       join_planes<7, Value, Convert>, join_planes<8, Value, Convert>};
  std::vector<Value> values(array.header.count);
  if (by_width[array.header.width - 1U](array, values.data(), convert) > most)
    fail_block("an index is out of range");
  return values;
}

}  // namespace

void BlockEncoder::add_integers(std::span<const std::int64_t> values, Order order) {
  append_integers(payload_, values, order);
}

void BlockEncoder::add_indexes(std::span<const std::uint32_t> values, Order order) {
  append_integers(payload_, values, order);
}

void BlockEncoder::add_reals(std::span<const double> values) {
  const auto numbers = scratch(values.size());
  ArrayHeader header{.form = Form::whole_reals};
  if (to_whole_numbers(values, numbers)) {
    narrow(header, numbers);
  } else {
    header.form = Form::real_bits;
    std::memcpy(numbers.data(), values.data(), values.size_bytes());
  }
  append_planes(payload_, header, numbers);
}

void BlockEncoder::add_texts(std::span<const std::string> values) {
  std::vector<std::int64_t> sizes;
  for (const auto& text : values) sizes.push_back(static_cast<std::int64_t>(text.size()));
  add_integers(sizes);
  for (const auto& text : values) payload_ += text;
}

Block BlockEncoder::finish(BlockKey key) {
  limits::block_bytes.check(payload_.size());
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  thread_local std::string packed;
  packed.resize(std::max(packed.size(), ZSTD_compressBound(payload_.size())));
  const std::size_t size = ZSTD_compressCCtx(context.get(), packed.data(), packed.size(), payload_.data(),
                                             payload_.size(), zstd_level);
  if (ZSTD_isError(size) != 0)
    throw Error(std::string("cannot compress a block: ") + ZSTD_getErrorName(size));
  payload_.clear();

  Block block{.key = std::move(key), .codec = std::string(codec_name), .data = packed.substr(0, size)};
  block.checksum = checksum(block.key, block.data);
  return block;
}

BlockDecoder::BlockDecoder(const Block& block) {
  verify_checksum(block);
  if (block.codec != codec_name) fail_block("its codec '" + block.codec + "' is unknown");
  const auto size = ZSTD_getFrameContentSize(block.data.data(), block.data.size());
  // zstd's best case is 128 KiB from 4 bytes.
  if (size > limits::block_bytes.most || size > block.data.size() << 15) fail_block("it has no valid size");
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  payload_.resize(size);
  if (ZSTD_decompressDCtx(context.get(), payload_.data(), size, block.data.data(), block.data.size()) !=
      size) {
    fail_block("it does not decompress");
  }
}

std::vector<std::int64_t> BlockDecoder::integers() {
  return values_of<std::int64_t>(read_array(payload_, position_, Form::integers, Form::differences),
                                 [](std::uint64_t number) { return static_cast<std::int64_t>(number); });
}

std::vector<std::uint32_t> BlockDecoder::indexes() {
  return values_of<std::uint32_t>(
      read_array(payload_, position_, Form::integers, Form::differences),
      [](std::uint64_t number) { return static_cast<std::uint32_t>(number); }, UINT32_MAX);
}

std::vector<double> BlockDecoder::reals() {
  const Array array = read_array(payload_, position_, Form::whole_reals, Form::real_bits);
  if (array.header.form == Form::real_bits)
    return values_of<double>(array, [](std::uint64_t number) { return std::bit_cast<double>(number); });
  return values_of<double>(
      array, [](std::uint64_t number) { return static_cast<double>(static_cast<std::int64_t>(number)); });
}

std::vector<std::string> BlockDecoder::texts() {
  std::vector<std::string> values;
  for (const auto size : integers())
    values.emplace_back(take(payload_, position_, static_cast<std::uint64_t>(size)));
  return values;
}

std::int64_t checksum(const BlockKey& key, std::string_view data) {
  const std::array numbers{key.owner, key.level, key.first, key.last, key.items};
  auto hash = XXH3_64bits(key.kind.data(), key.kind.size());
  hash = XXH3_64bits_withSeed(numbers.data(), sizeof numbers, hash);
  return static_cast<std::int64_t>(XXH3_64bits_withSeed(data.data(), data.size(), hash));
}

void verify_checksum(const Block& block) {
  if (block.checksum != checksum(block.key, block.data)) fail_block("a block's checksum does not match");
}

void fail_block(std::string_view reason) { throw DamagedBlock(std::string(reason)); }

}  // namespace perfvault
