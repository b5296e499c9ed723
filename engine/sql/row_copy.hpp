#pragma once

#include <span>
#include <unordered_map>

#include "engine/sql/virtual_table.hpp"
#include "schema/base/temporary.hpp"

namespace perfvault {

/// The rows of one pass, with an index. SQLite would build the like for a join, but not on a virtual table.
/// Only the index of a large copy stays in memory; its rows go to a temporary file.
class RowCopy {
 public:
  struct Layout {
    std::vector<std::size_t> columns;  // those that are kept, rising
    std::vector<std::size_t> keys;     // those that are looked up by equality
    std::optional<std::size_t> order;  // one of integers that is looked up by range
  };
  /// `layout` must outlive it.
  RowCopy(Rows& rows, const Layout& layout);
  RowCopy(const RowCopy&) = delete;
  RowCopy& operator=(const RowCopy&) = delete;

  /// Mixes in the next key. Values that SQL takes for equal give the same hash.
  static std::uint32_t hash(std::uint32_t so_far, const Cell& key);

  struct Entry {
    std::uint32_t hash = 0;
    std::uint32_t row = 0;
    std::int64_t order = 0;
  };
  /// The rows whose keys have this hash, and whose `order` is in the range, both ends included.
  std::span<const Entry> find(std::uint32_t hash, std::pair<std::int64_t, std::int64_t> range) const;
  std::span<const Entry> all() const { return index_; }

  std::size_t bytes_in_memory() const { return index_.capacity() * sizeof(Entry) + newest_.capacity(); }

  Cell cell(std::uint32_t row, std::size_t column) const;
  RowKey key(std::uint32_t row) const;

 private:
  /// A row is its RowKey's position, then a type and 8 bytes for each cell.
  static constexpr std::size_t cell_bytes = 9;
  void append(const Cell& cell, std::string_view& last_text, std::uint64_t& last_number);
  void spill();

  const Layout& layout_;
  std::size_t row_bytes_;
  std::vector<Entry> index_;
  std::vector<std::pair<std::uint32_t, decltype(RowKey::group)>> groups_;  // each with its first row
  std::unordered_map<std::string, std::uint64_t> text_numbers_;
  std::vector<std::string_view> texts_;
  std::string newest_;
  std::optional<TemporaryFile> file_;
  std::shared_ptr<void> mapping_;
  const char* bytes_ = nullptr;
};

}  // namespace perfvault
