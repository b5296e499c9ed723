#pragma once

#include <array>

#include "schema/trial.hpp"

namespace perfvault {

/// A long column's cells in a fraction of the memory, with every bit kept. A profile of many thousand ranks
/// waits like this between its reader and `pack`.
class FoldedCells {
 public:
  static constexpr std::size_t group_size = 32;
  struct Group {
    std::array<ThreadIndex, group_size> threads;
    std::array<double, group_size> exclusive;
    std::array<double, group_size> inclusive;
  };

  /// Takes the first `count` cells, at least one, and overwrites the others. Only the last group may be
  /// short.
  void add(Group& group, std::size_t count);

  std::size_t size() const { return size_; }
  /// Whether each thread comes after the one before.
  bool is_in_order() const { return is_in_order_; }
  void copy_to(Column& column) const;

 private:
  std::vector<std::string> pieces_;  // of whole groups; they never move, as one growing array would
  std::size_t bytes_ = 0;
  std::size_t size_ = 0;
  std::int64_t last_thread_ = -1;
  bool is_in_order_ = true;
};

/// Of any column, folded or not.
inline std::size_t cell_count(const Column& column) {
  return column.folded ? column.folded->size() : column.size();
}
/// The column itself, or else a plain copy that is valid until the next call on this thread.
const Column& unfolded(const Column& column);

/// These make columns plain for good.
void unfold(Column& column);
void unfold(Cells& cells);
void unfold(Trial& trial);

}  // namespace perfvault
