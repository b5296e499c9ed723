#include "schema/trace/trace_reader.hpp"

#include <algorithm>
#include <mutex>

#include "schema/store/query.hpp"

namespace perfvault {

struct TraceReader::Fetcher {
  const StoreReader& reader;
  TrialId trial;
  Query query;
  std::mutex mutex;
  std::map<std::int64_t, Block> indexes;  // of the threads' lines, which are read at the start anyway

  Block fetch(const BlockKey& key) {
    if (key.kind == trace_kinds.index) return indexes.at(key.owner);
    reader.throw_if_cancelled();
    const std::lock_guard lock(mutex);
    query.with(trial, key.kind, key.owner, key.level, key.first);
    if (!query.next()) fail_block("a block of its trace is missing");
    Block block{key, query.text(0), query.integer(1), query.text(2)};
    query.next();  // ends the statement
    return block;
  }
};

TraceReader::TraceReader(StoreReader& reader, const TrialInfo& trial, std::size_t events)
    : fetcher_(new Fetcher{reader, trial.id,
                           Query(reader.connection(),
                                 "SELECT codec, checksum, data FROM stored_block WHERE trial_id = ? "
                                 "AND kind = ? AND owner = ? AND level = ? AND first = ?")}),
      source_([this](const BlockKey& key) { return fetcher_->fetch(key); }),
      events_(events) {
  std::optional<TimeSpan> all;
  const auto widen = [&](TimeSpan span) {
    all = all ? TimeSpan{std::min(all->from_ns, span.from_ns), std::max(all->to_ns, span.to_ns)} : span;
  };
  // Times and counts are taken from these keys, so each must pass its checksum, even if it is never decoded.
  const auto verified_keys = [&](std::string_view kind) {
    std::map<std::size_t, BlockKey> keys;
    for (const BlockEntry& entry : reader.find_blocks(trial, {kind})) {
      Block block = reader.block(entry);
      if (block.checksum != checksum(block.key, block.data)) fail_block("its checksum does not match");
      if (kind != gauge_kinds.index) widen({entry.key.first, entry.key.last});
      keys.emplace(static_cast<std::size_t>(entry.key.owner), entry.key);
      if (kind == trace_kinds.index) fetcher_->indexes.emplace(entry.key.owner, std::move(block));
    }
    return keys;
  };
  naming_damage(trial, [&] {
    lines_ = verified_keys(trace_kinds.index);
    gauges_ = verified_keys(gauge_kinds.index);
    verified_keys(span_kind);
    if (reader.find_blocks(trial, {.kind = totals_kind, .level = 0}).size() != lines_.size()) {
      fail_block("a block of its trace is missing");
    }
    for (const auto& line : lines_) {
      if (line.first >= trial.thread_count()) fail_block("its trace has a thread that it lacks");
      threads_.push_back(static_cast<ThreadIndex>(line.first));
    }
  });
  span_ = all.value_or(TimeSpan{});
}

TraceReader::~TraceReader() = default;

}  // namespace perfvault
