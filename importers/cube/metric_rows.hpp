// One metric's N.index and N.data: a row for each call node, with a value for each location.
#pragma once

#include <bit>

#include "importers/cube/anchor.hpp"

namespace perfvault::cube {

struct ValueType {
  enum class Kind : std::uint8_t { real, with_sign, without_sign };
  Kind kind = Kind::real;
  std::size_t bytes = 8;
};

/// Nothing for the types that hold several numbers.
std::optional<ValueType> value_type_named(std::string_view name);

/// The call nodes in the order in which an inclusive metric's index counts them: a node's children all get
/// their numbers before any of them is expanded. An exclusive metric's counts in the document's order.
std::vector<std::size_t> inclusive_order(const std::vector<CallNode>& nodes);

class MetricRows {
 public:
  /// Throws Error unless the two members fit each other and the definitions.
  MetricRows(std::string_view index, std::string_view data, ValueType type, std::size_t nodes,
             std::size_t locations);

  /// False if that position has no row, and so only zeros. A long double holds any 64-bit count exactly.
  bool read(std::size_t position, std::vector<long double>& values) const;

 private:
  template <std::endian order>
  void locate_rows(std::string_view index, std::string_view data);

  ValueType type_;
  std::size_t locations_;
  bool is_big_endian_ = false, is_compressed_ = false;
  std::vector<std::string_view> rows_;  // by position
};

}  // namespace perfvault::cube
