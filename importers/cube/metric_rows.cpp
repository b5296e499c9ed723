#include "importers/cube/metric_rows.hpp"

#include <fmt/core.h>

#include "importers/common/cursor.hpp"
#include "importers/cube/members.hpp"
#include "schema/base/error.hpp"

namespace perfvault::cube {
namespace {

constexpr std::string_view index_mark = "CUBEX.INDEX", data_mark = "CUBEX.DATA",
                           compressed_mark = "ZCUBEX.DATA";
constexpr std::uint8_t sparse_index = 1, dense_index = 3;

template <class Number, std::endian order>
void decode_as(std::string_view row, std::vector<long double>& values) {
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] = load<Number, order>(row.data() + at * sizeof(Number));
}

template <std::endian order>
void decode(std::string_view row, ValueType type, std::vector<long double>& values) {
  if (type.kind == ValueType::Kind::real) return decode_as<double, order>(row, values);
  // A counter that ran backwards is stored as 2^64 less a little, so 64 bits are always read with a sign.
  if (type.bytes == 8) return decode_as<std::int64_t, order>(row, values);
  const bool has_sign = type.kind == ValueType::Kind::with_sign;
  if (type.bytes == 4)
    return (has_sign ? decode_as<std::int32_t, order> : decode_as<std::uint32_t, order>)(row, values);
  if (type.bytes == 2)
    return (has_sign ? decode_as<std::int16_t, order> : decode_as<std::uint16_t, order>)(row, values);
  (has_sign ? decode_as<std::int8_t, order> : decode_as<std::uint8_t, order>)(row, values);
}

}  // namespace

std::optional<ValueType> value_type_named(std::string_view name) {
  using enum ValueType::Kind;
  if (name == "DOUBLE" || name == "FLOAT" || name == "MINDOUBLE" || name == "MAXDOUBLE")
    return ValueType{real, 8};
  if (name == "INTEGER") return ValueType{with_sign, 8};
  for (const std::size_t bytes : {1U, 2U, 4U, 8U}) {
    if (name == fmt::format("INT{}", 8 * bytes)) return ValueType{with_sign, bytes};
    if (name == fmt::format("UINT{}", 8 * bytes)) return ValueType{without_sign, bytes};
  }
  return std::nullopt;
}

std::vector<std::size_t> inclusive_order(const std::vector<CallNode>& nodes) {
  std::vector<std::vector<std::size_t>> children(nodes.size());
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (nodes[node].parent != no_parent) children[nodes[node].parent].push_back(node);
  }
  // The nodes are expanded in the document's order.
  std::vector<std::size_t> order;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (nodes[node].parent == no_parent) order.push_back(node);
    order.insert(order.end(), children[node].begin(), children[node].end());
  }
  return order;
}

MetricRows::MetricRows(std::string_view index, std::string_view data, ValueType type, std::size_t nodes,
                       std::size_t locations)
    : type_(type), locations_(locations), is_compressed_(data.starts_with(compressed_mark)), rows_(nodes) {
  if (!index.starts_with(index_mark) || !(is_compressed_ || data.starts_with(data_mark)))
    throw Error("its index or data is not Cube's; copy the file again");
  index.remove_prefix(index_mark.size());
  data.remove_prefix(is_compressed_ ? compressed_mark.size() : data_mark.size());
  is_big_endian_ = BigEndianCursor(index).read<std::uint32_t>() == 1;
  is_big_endian_ ? locate_rows<std::endian::big>(index, data) : locate_rows<std::endian::little>(index, data);
}

template <std::endian order>
void MetricRows::locate_rows(std::string_view index, std::string_view data) {
  Cursor<order> positions(index), content(data), table(data);
  const auto one = positions.template read<std::uint32_t>();
  positions.take(2);
  const auto kind = positions.template read<std::uint8_t>();
  if (one != 1 || (kind != sparse_index && kind != dense_index))
    throw Error("its index is damaged; copy the file again");
  const std::uint64_t count = kind == dense_index ? rows_.size() : positions.template read<std::uint32_t>();
  if (is_compressed_) {
    if (table.template read<std::uint64_t>() != count)
      throw Error("its index and its data differ in their rows");
    content.take(count * 3 + 1, 8);
  } else if (data.size() != count * locations_ * type_.bytes) {
    throw Error(fmt::format("its data has {} bytes, where {} rows of {} locations are expected", data.size(),
                            count, locations_));
  }
  const Cursor<order> streams(data.substr(content.position()));
  for (std::uint64_t row = 0; row < count; ++row) {
    const std::uint64_t position = kind == dense_index ? row : positions.template read<std::uint32_t>();
    if (position >= rows_.size() || !rows_[position].empty())
      throw Error(fmt::format("its index names call path {} twice, or beyond the {} that are defined",
                              position, rows_.size()));
    if (!is_compressed_) {
      rows_[position] = content.take(locations_, type_.bytes);
      continue;
    }
    table.take(8);
    const auto offset = table.template read<std::uint64_t>();
    rows_[position] = streams.at(offset).take(table.template read<std::uint64_t>());
  }
}

bool MetricRows::read(std::size_t position, std::vector<long double>& values) const {
  std::string_view row = rows_[position];
  if (row.empty()) return false;
  std::string inflated;
  if (is_compressed_) {
    inflate(row, locations_ * type_.bytes, [&](std::string_view piece) { inflated += piece; });
    if (inflated.size() != locations_ * type_.bytes)
      throw Error("a compressed row is too short; copy the file again");
    row = inflated;
  }
  values.resize(locations_);
  is_big_endian_ ? decode<std::endian::big>(row, type_, values)
                 : decode<std::endian::little>(row, type_, values);
  return true;
}

}  // namespace perfvault::cube
