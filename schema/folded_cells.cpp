#include "schema/folded_cells.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace perfvault {
namespace {

constexpr std::size_t group_size = FoldedCells::group_size;
/// Added to a whole number, it leaves that in the low bits.
constexpr double whole_shift = 0x1p52;

/// Each of a group's arrays has this head. Then follow the low `width` bytes of each value, since the others
/// are those of `first`.
struct [[gnu::packed]] ArrayHead {
  std::uint64_t first;
  std::uint8_t width;
  bool is_shifted;
};
constexpr std::size_t longest_group = 3 * (sizeof(ArrayHead) + group_size * sizeof(double));

/// Calls `use` with a number of the type that has `width` bytes, unless that is 0.
template <class Use>
void with_type_of(std::uint8_t width, Use use) {
  if (width == 1) use(std::uint8_t{});
  if (width == 2) use(std::uint16_t{});
  if (width == 4) use(std::uint32_t{});
  if (width == 8) use(std::uint64_t{});
}

template <class Bits>
char* fold_bits(char* out, const std::array<Bits, group_size>& values, bool is_shifted) {
  Bits varying = 0;
  for (const Bits value : values) varying |= value ^ values[0];
  const auto bytes = static_cast<unsigned>(std::bit_width(varying) + 7) / 8;
  const ArrayHead head{values[0], static_cast<std::uint8_t>(bytes == 0 ? 0 : std::bit_ceil(bytes)),
                       is_shifted};
  std::memcpy(out, &head, sizeof head);
  with_type_of(head.width, [&]<class Narrow>(Narrow) {
    std::array<Narrow, group_size> narrow;
    for (std::size_t i = 0; i < group_size; ++i) narrow[i] = static_cast<Narrow>(values[i] ^ values[0]);
    std::memcpy(out + sizeof head, narrow.data(), sizeof narrow);
  });
  return out + sizeof head + head.width * group_size;
}

char* fold_reals(char* out, const std::array<double, group_size>& values) {
  std::array<std::uint64_t, group_size> bits;
  std::uint64_t lost = 0;
  for (std::size_t i = 0; i < group_size; ++i) {
    const double shifted = values[i] + whole_shift;
    bits[i] = std::bit_cast<std::uint64_t>(shifted);
    lost |= std::bit_cast<std::uint64_t>(shifted - whole_shift) ^ std::bit_cast<std::uint64_t>(values[i]);
  }
  if (lost != 0) std::memcpy(bits.data(), values.data(), sizeof bits);
  return fold_bits(out, bits, lost == 0);
}

template <class Value>
const char* unfold_array(const char* __restrict in, Value* __restrict out) {
  ArrayHead head{};
  std::memcpy(&head, in, sizeof head);
  in += sizeof head;
  const auto fill = [&](auto value_of) {
    if (head.width == 0) std::fill_n(out, group_size, value_of(0U));
    with_type_of(head.width, [&]<class Narrow>(Narrow) {
      std::array<Narrow, group_size> narrow;
      std::memcpy(narrow.data(), in, sizeof narrow);
      for (std::size_t i = 0; i < group_size; ++i) out[i] = value_of(narrow[i]);
    });
  };
  const std::uint64_t first = head.first;
  if constexpr (std::is_integral_v<Value>) {
    fill([first](auto low) { return static_cast<Value>(static_cast<Value>(first) ^ low); });
  } else if (head.is_shifted) {
    fill([first](auto low) { return std::bit_cast<double>(first ^ low) - whole_shift; });
  } else {
    fill([first](auto low) { return std::bit_cast<double>(first ^ low); });
  }
  return in + head.width * group_size;
}

}  // namespace

void FoldedCells::add(Group& group, std::size_t count) {
  if (!pieces_.empty()) {  // its end has long left the cache
    const std::string& piece = pieces_.back();
    for (std::size_t at = piece.size(); at < std::min(piece.size() + 256, piece.capacity()); at += 64)
      __builtin_prefetch(piece.data() + at, 1);
  }
  unsigned out_of_order = group.threads[0] <= last_thread_;
  for (std::size_t i = 1; i < count; ++i) out_of_order |= group.threads[i] <= group.threads[i - 1];
  is_in_order_ = is_in_order_ && out_of_order == 0;
  last_thread_ = group.threads[count - 1];
  for (std::size_t i = count; i < group_size; ++i) {
    group.threads[i] = group.threads[0];
    group.exclusive[i] = group.exclusive[0];
    group.inclusive[i] = group.inclusive[0];
  }

  std::array<char, longest_group> folded;
  char* end = fold_bits(folded.data(), group.threads, false);
  end = fold_reals(end, group.exclusive);
  end = fold_reals(end, group.inclusive);
  const auto size = static_cast<std::size_t>(end - folded.data());
  if (pieces_.empty() || pieces_.back().size() + size > pieces_.back().capacity())
    pieces_.emplace_back().reserve(std::clamp<std::size_t>(2 * bytes_, 2 * size, 8U << 10));
  pieces_.back().append(folded.data(), size);
  bytes_ += size;
  size_ += count;
}

void FoldedCells::copy_to(Column& column) const {
  const auto resize = [&](std::size_t size) {
    column.threads.resize(size);
    column.exclusive.resize(size);
    column.inclusive.resize(size);
  };
  resize((size_ + group_size - 1) / group_size * group_size);
  std::size_t cell = 0;
  for (const std::string& piece : pieces_) {
    for (const char* in = piece.data(); in != piece.data() + piece.size(); cell += group_size) {
      in = unfold_array(in, &column.threads[cell]);
      in = unfold_array(in, &column.exclusive[cell]);
      in = unfold_array(in, &column.inclusive[cell]);
    }
  }
  resize(size_);
}

const Column& unfolded(const Column& column) {
  if (!column.folded) return column;
  thread_local Column copy;
  column.folded->copy_to(copy);
  return copy;
}

void unfold(Column& column) {
  if (const auto folded = std::move(column.folded)) folded->copy_to(column);
}

void unfold(Cells& cells) {
  for (auto& entry : cells) unfold(entry.second);
}

void unfold(Trial& trial) {
  unfold(trial.calls);
  for (MetricValues& values : trial.metrics) unfold(values.cells);
}

}  // namespace perfvault
