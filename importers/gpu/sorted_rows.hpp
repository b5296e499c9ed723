#pragma once

#include <algorithm>
#include <optional>
#include <queue>
#include <span>
#include <type_traits>
#include <vector>

#include "schema/base/temporary.hpp"

namespace perfvault::gpu {

/// Sorts more rows than memory holds, through sorted runs in a temporary file.
template <class Row>
class SortedRows {
  static_assert(std::has_unique_object_representations_v<Row>, "rows are written as they lie in memory");

 public:
  explicit SortedRows(std::size_t rows_in_memory = 1U << 21) : rows_in_memory_(rows_in_memory) {}

  void add(const Row& row) {
    if (held_.size() == rows_in_memory_) spill();
    held_.push_back(row);
  }

  /// Visits the rows in rising order. Call it once.
  template <class Visit>
  void drain(Visit visit) {
    if (!runs_.empty()) {
      spill();
      held_ = std::vector<Row>();
      return merge(visit);
    }
    std::sort(held_.begin(), held_.end());
    for (const Row& row : held_) visit(row);
    held_ = std::vector<Row>();
  }

 private:
  struct Run {
    std::uint64_t next = 0, end = 0;  // rows of the file
    std::vector<Row> loaded;
    std::size_t at = 0;
  };

  void spill() {
    std::sort(held_.begin(), held_.end());
    TemporaryFile& file = file_ ? *file_ : file_.emplace();
    file.append({reinterpret_cast<const char*>(held_.data()), held_.size() * sizeof(Row)});
    const std::uint64_t first = runs_.empty() ? 0 : runs_.back().end;
    runs_.push_back({first, first + held_.size()});
    held_.clear();
  }

  /// Whether the run has a row at `at`.
  bool load(Run& run) {
    if (run.at < run.loaded.size()) return true;
    if (run.next == run.end || !file_) return false;
    run.loaded.resize(std::min<std::uint64_t>(run.end - run.next, 4096));
    file_->read(run.next * sizeof(Row),
                {reinterpret_cast<char*>(run.loaded.data()), run.loaded.size() * sizeof(Row)});
    run.next += run.loaded.size();
    run.at = 0;
    return true;
  }

  template <class Visit>
  void merge(Visit& visit) {
    const auto is_later = [](const Run* a, const Run* b) { return b->loaded[b->at] < a->loaded[a->at]; };
    std::priority_queue<Run*, std::vector<Run*>, decltype(is_later)> heads;
    for (Run& run : runs_) {
      if (load(run)) heads.push(&run);
    }
    while (!heads.empty()) {
      Run& run = *heads.top();
      heads.pop();
      visit(run.loaded[run.at++]);
      if (load(run)) heads.push(&run);
    }
  }

  std::size_t rows_in_memory_;
  std::vector<Row> held_;
  std::vector<Run> runs_;
  std::optional<TemporaryFile> file_;
};

}  // namespace perfvault::gpu
