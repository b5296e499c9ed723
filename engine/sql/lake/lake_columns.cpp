#include <sstream>

#include "engine/sql/lake/lake_tables.hpp"
#include "engine/sql/lake/trial_export.hpp"

namespace perfvault {
namespace {

constexpr std::size_t full_chunk_bytes = 8U << 20;

template <class Item>
std::string_view buffer_of(const std::vector<Item>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
}

class LakeColumnRows : public Rows {
 public:
  explicit LakeColumnRows(TableScan& scan)
      : reader_(scan.reader()), wanted_(scan.text("arg_trials").value_or("")) {}

  bool next() override {
    ++position_;
    if (chunk_ && ++column_ < chunk_->columns.size()) return true;
    column_ = 0;
    while (!(chunk_ = chunks_.take(full_chunk_bytes)) && step()) continue;
    if (!chunk_) chunk_ = chunks_.take(0);
    return chunk_.has_value();
  }

  RowKey key() override { return {.position = position_}; }

  Cell cell(std::size_t index) override {
    if (!chunk_) return {};
    const ChunkColumn& column = chunk_->columns[column_];
    const Cell cells[] = {chunk_->table,
                          static_cast<std::int64_t>(chunk_->columns.size() - column_ - 1),
                          column.name,
                          column.type,
                          buffer_of(column.valid),
                          buffer_of(column.values),
                          buffer_of(column.offsets),
                          column.texts};
    return cells[index];
  }

 private:
  /// False once all trials are done.
  bool step() try {
    if (!export_) {
      std::int64_t id = 0;
      char equals = 0;
      if (!(wanted_ >> id >> equals >> key_)) return false;
      const std::optional<TrialInfo> info = reader_.trial(TrialId{id});
      if (!info) return true;  // removed since it was listed
      if (!info->damage.empty()) throw DamagedTrial(*info, info->damage);
      export_.emplace(reader_, *info, key_, chunks_);
    }
    if (export_ && !export_->step()) export_.reset();
    return true;
  } catch (const DamagedTrial& error) {
    chunks_[LakeTable::problem].add({{"trial_key", key_}, {"message", std::string_view(error.what())}});
    export_.reset();
    return true;
  }

  StoreReader& reader_;
  std::istringstream wanted_;
  std::string key_;
  LakeChunks chunks_;
  std::optional<TrialExport> export_;
  std::optional<ColumnChunk> chunk_;
  std::size_t column_ = 0;
  std::uint64_t position_ = 0;
};

}  // namespace

VirtualTable lake_columns_table() {
  return {.name = "stored_lake_columns",
          .columns = {{"lake_table", "TEXT"},
                      {"columns_left", "INTEGER"},  // of this chunk
                      {"name", "TEXT"},
                      {"type", "TEXT"},
                      {"valid", "BLOB"},
                      {"numbers", "BLOB"},
                      {"offsets", "BLOB"},
                      {"texts", "BLOB"},
                      {"arg_trials", "TEXT", Pushdown::argument}},
          .open = [](TableScan& scan) { return std::make_unique<LakeColumnRows>(scan); },
          .streams = true};
}

}  // namespace perfvault
