// The blocks of links, collectives and device intervals. docs/internals/trace-blocks.md gives their layout.
#pragma once

#include <map>

#include "schema/blocks/block_spool.hpp"
#include "schema/store/store_reader.hpp"
#include "schema/trace/timed_rows.hpp"

namespace perfvault {

/// Writes rows of Link, Collective or DeviceInterval, which may come in any order. Its memory is bounded.
/// Blocks are smallest, and a window reads fewest, if each thread's rows come together and by time.
template <class Row>
class TimedWriter {
 public:
  explicit TimedWriter(BlockSpool& spool) : spool_(spool) {}

  /// Throws Error for a row without any time, or with one beyond `time_limit_ns`.
  void add(const Row& row);
  /// Call it after the last row.
  void finish();

 private:
  BlockSpool& spool_;
  std::map<ThreadIndex, std::vector<Row>> waiting_;
  std::size_t waiting_rows_ = 0;
};

/// Call it at most once for a trial.
void write_communicators(BlockSpool& spool, std::span<const Communicator> communicators);
std::vector<Communicator> read_communicators(StoreReader& reader, const TrialInfo& trial);

struct TimedSearch {
  std::optional<ThreadIndex> thread;  // a link's `to`, a collective's member, an interval's stream
  std::int64_t from_ns = INT64_MIN;   // rows whose earliest to latest time meets this, both ends included
  std::int64_t to_ns = INT64_MAX;
};

/// The blocks that may hold the rows of a search, for a reader that takes one at a time.
template <class Row>
class TimedBlocks {
 public:
  /// The reader and the trial must outlive it.
  TimedBlocks(StoreReader& reader, const TrialInfo& trial, const TimedSearch& search);

  std::size_t size() const { return entries_.size(); }
  std::int64_t id(std::size_t block) const { return entries_[block].id; }
  ThreadIndex owner(std::size_t block) const { return static_cast<ThreadIndex>(entries_[block].key.owner); }
  std::size_t items(std::size_t block) const { return static_cast<std::size_t>(entries_[block].key.items); }
  /// All of them, whatever their times. Throws DamagedTrial.
  std::vector<Row> rows(std::size_t block) const;

 private:
  StoreReader& reader_;
  const TrialInfo& trial_;
  std::vector<BlockEntry> entries_;
  std::size_t events_ = 0, communicators_ = 0;
};

/// Visits rows thread by thread, and decodes only the blocks that can hold them. A thread's rows come in the
/// order they were added if that was by time.
template <class Row>
void scan_timed(StoreReader& reader, const TrialInfo& trial, const TimedSearch& search,
                const std::function<void(const Row&)>& visit);

/// Decodes all the trial's blocks of these kinds. Throws DamagedTrial.
void check_timed_blocks(StoreReader& reader, const TrialInfo& trial);

}  // namespace perfvault
