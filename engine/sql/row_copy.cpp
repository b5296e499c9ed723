#include "engine/sql/row_copy.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace perfvault {
namespace {

constexpr std::size_t most_bytes_in_memory = 16U << 20;

template <class Type>
Type load_bytes(const char* bytes) {
  Type value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

bool comes_before(const RowCopy::Entry& a, const RowCopy::Entry& b) {
  if (a.hash != b.hash) return a.hash < b.hash;
  return a.order != b.order ? a.order < b.order : a.row < b.row;
}

}  // namespace

RowCopy::RowCopy(Rows& rows, const Layout& layout)
    : layout_(layout), row_bytes_(sizeof(RowKey::position) + cell_bytes * layout.columns.size()) {
  std::vector<std::pair<std::string_view, std::uint64_t>> last_texts(layout.columns.size(), {"", 0});
  texts_.emplace_back();
  while (rows.next()) {
    Entry entry{.row = static_cast<std::uint32_t>(index_.size())};
    for (const std::size_t column : layout.keys) entry.hash = hash(entry.hash, rows.cell(column));
    if (layout.order) entry.order = std::get<std::int64_t>(rows.cell(*layout.order));
    index_.push_back(entry);

    const RowKey key = rows.key();
    if (groups_.empty() || groups_.back().second != key.group) groups_.emplace_back(entry.row, key.group);
    newest_.append(reinterpret_cast<const char*>(&key.position), sizeof key.position);
    for (std::size_t at = 0; at < layout.columns.size(); ++at)
      append(rows.cell(layout.columns[at]), last_texts[at].first, last_texts[at].second);
    if (newest_.size() >= most_bytes_in_memory) spill();
  }
  if (!layout.keys.empty() || layout.order) {
    std::sort(index_.data(), index_.data() + index_.size(),
              [](const Entry& a, const Entry& b) { return comes_before(a, b); });
  }
  bytes_ = newest_.data();
  if (!file_) return;
  spill();
  newest_.shrink_to_fit();
  const std::size_t size = index_.size() * row_bytes_;
  void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, file_->descriptor(), 0);
  if (start == MAP_FAILED) fail_in_temporary_folder();
  mapping_.reset(start, [size](void* pages) { munmap(pages, size); });
  bytes_ = static_cast<const char*>(start);
}

void RowCopy::append(const Cell& cell, std::string_view& last_text, std::uint64_t& last_number) {
  std::uint64_t bits = 0;
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
    bits = std::bit_cast<std::uint64_t>(*integer);
  } else if (const auto* real = std::get_if<double>(&cell)) {
    bits = std::bit_cast<std::uint64_t>(*real);
  } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
    if (*text != last_text) {
      const auto [known, is_new] = text_numbers_.try_emplace(std::string(*text), texts_.size());
      if (is_new) texts_.emplace_back(known->first);
      last_text = known->first;
      last_number = known->second;
    }
    bits = last_number;
  }
  std::array<char, cell_bytes> bytes{static_cast<char>(cell.index())};
  std::memcpy(bytes.data() + 1, &bits, sizeof bits);
  newest_.append(bytes.data(), bytes.size());
}

void RowCopy::spill() {
  (file_ ? *file_ : file_.emplace()).append(newest_);
  newest_.clear();
}

std::uint32_t RowCopy::hash(std::uint32_t so_far, const Cell& key) {
  std::uint64_t bits = 0;
  if (const auto* integer = std::get_if<std::int64_t>(&key)) {
    bits = static_cast<std::uint64_t>(*integer);
  } else if (const auto* real = std::get_if<double>(&key)) {
    bits = fits_an_integer(*real) ? static_cast<std::uint64_t>(static_cast<std::int64_t>(*real))
                                  : std::bit_cast<std::uint64_t>(*real);
  } else if (const auto* text = std::get_if<std::string_view>(&key)) {
    bits = std::hash<std::string_view>{}(*text);
  }
  // Neighbouring ids stay neighbours in the last key, which spares the cache where a join goes through them.
  return so_far * 0x9e3779b1U + static_cast<std::uint32_t>(bits + (bits >> 32) * 0x85ebca6bU);
}

std::span<const RowCopy::Entry> RowCopy::find(std::uint32_t hash,
                                              std::pair<std::int64_t, std::int64_t> range) const {
  const Entry* const end = index_.data() + index_.size();
  const Entry* const first =
      std::lower_bound(index_.data(), end, Entry{hash, 0, range.first},
                       [](const Entry& a, const Entry& b) { return comes_before(a, b); });
  const auto fits = [&](const Entry& entry) { return entry.hash == hash && entry.order <= range.second; };
  std::ptrdiff_t step = 1;  // mostly there are few
  while (step < end - first && fits(first[step])) step *= 2;
  return {first, std::partition_point(first, first + std::min(step, end - first), fits)};
}

Cell RowCopy::cell(std::uint32_t row, std::size_t column) const {
  const auto kept = std::ranges::find(layout_.columns, column);
  if (kept == layout_.columns.end()) throw std::logic_error("SQLite reads a column that it did not announce");
  const char* bytes = bytes_ + row * row_bytes_ + sizeof(RowKey::position) +
                      static_cast<std::size_t>(kept - layout_.columns.begin()) * cell_bytes;
  switch (*bytes++) {
    case Cell(std::int64_t{}).index():
      return load_bytes<std::int64_t>(bytes);
    case Cell(double{}).index():
      return load_bytes<double>(bytes);
    case Cell(std::string_view{}).index():
      return texts_[load_bytes<std::uint64_t>(bytes)];
    default:
      return {};
  }
}

RowKey RowCopy::key(std::uint32_t row) const {
  const auto next =
      std::ranges::partition_point(groups_, [&](const auto& group) { return group.first <= row; });
  return {std::prev(next)->second, load_bytes<std::uint64_t>(bytes_ + row * row_bytes_)};
}

}  // namespace perfvault
