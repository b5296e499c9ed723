#include "engine/sql/lake/column_chunk.hpp"

#include <bit>
#include <cmath>

namespace perfvault {

void ChunkColumn::add(const Cell& cell) {
  const std::size_t row = values.size();
  if (row % 8 == 0) valid.push_back(0);
  if (const auto* real = std::get_if<double>(&cell); real != nullptr && std::isfinite(*real)) {
    type = "real";
    values.push_back(std::bit_cast<std::int64_t>(*real));
  } else if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
    type = "integer";
    values.push_back(*integer);
  } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
    type = "text";
    values.push_back(number_of(*text));
  } else {
    return values.push_back(0);
  }
  valid.back() |= static_cast<std::uint8_t>(1U << row % 8);
}

std::int64_t ChunkColumn::number_of(std::string_view text) {
  if (last_number_ >= 0 && text == last_text_) return last_number_;
  last_text_ = text;
  const auto [entry, is_new] = numbers_.try_emplace(last_text_, std::ssize(numbers_));
  if (is_new) {
    if (offsets.empty()) offsets.push_back(0);
    texts += text;
    offsets.push_back(static_cast<std::int32_t>(texts.size()));
  }
  return last_number_ = entry->second;
}

void ColumnChunk::add(std::initializer_list<NamedCell> row) {
  if (columns.empty()) {
    for (const NamedCell& cell : row) columns.emplace_back().name = cell.first;
  }
  auto column = columns.begin();
  for (const NamedCell& cell : row) (column++)->add(cell.second);
  ++rows;
}

std::size_t ColumnChunk::bytes() const {
  std::size_t bytes = 0;
  for (const ChunkColumn& column : columns) bytes += rows * sizeof(std::int64_t) + column.texts.size();
  return bytes;
}

}  // namespace perfvault
