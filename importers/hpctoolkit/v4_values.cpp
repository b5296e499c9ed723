#include "importers/hpctoolkit/v4_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "importers/hpctoolkit/database.hpp"
#include "importers/hpctoolkit/threads.hpp"

namespace perfvault::hpctoolkit {
namespace {

using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

template <class Number>
Number little(const char* bytes) {
  return load<Number, std::endian::little>(bytes);
}

/// What is left when equal sums, added up in another order, are subtracted.
constexpr double difference_rounding = 1e-13;

struct StoredValue {
  MetricIndex metric;
  Node node;
  bool inclusive;
  double value;
};

/// Values exist for instructions that hpcprof left out of the tree. Their lines hold that cost already.
void keep(std::vector<StoredValue>& kept, const Numbering& numbering, uint16_t id, Node node, double value) {
  if (node == IdTable::none || id >= numbering.slots.size()) return;
  if (const std::optional<Slot>& slot = numbering.slots[id]) {
    kept.push_back({slot->metric, node, slot->inclusive, value});
  }
}

/// On entry, `own` still holds the children's cost: of all of them, or with `within_frame` of all but calls.
void subtract_children(std::vector<Reading>& readings, const ContextTree& tree, bool within_frame) {
  struct Subtree {
    Node node;
    double cost;
  };
  std::vector<Subtree> finished;
  for (std::size_t index = readings.size(); index-- > 0;) {
    Reading& reading = readings[index];
    const double whole = reading.own;
    double children = 0;
    for (; !finished.empty() && tree.contains(reading.node, finished.back().node); finished.pop_back()) {
      children += finished.back().cost;
    }
    reading.own = whole - children;
    if (reading.node == root_node || std::abs(reading.own) < difference_rounding * std::abs(whole))
      reading.own = 0;
    finished.push_back({reading.node, within_frame && tree.starts_frame(reading.node) ? 0 : whole});
  }
}

/// The cost within a frame is preferred: a difference of inclusive values would lose digits.
void add_costs(std::vector<StoredValue>& stored, const Numbering& numbering, const ContextTree& tree,
               ThreadCosts& costs) {
  std::sort(stored.begin(), stored.end(), [](const StoredValue& one, const StoredValue& other) {
    return std::tie(one.metric, one.node) < std::tie(other.metric, other.node);
  });
  std::vector<Reading> readings;
  for (std::size_t next = 0; next < stored.size(); readings.clear()) {
    const MetricIndex metric = stored[next].metric;
    const bool within_frame = numbering.scopes[metric].within_frame;
    for (; next < stored.size() && stored[next].metric == metric; ++next) {
      const StoredValue& value = stored[next];
      if (readings.empty() || readings.back().node != value.node) readings.push_back({value.node});
      if (value.inclusive) readings.back().inclusive = value.value;
      if (value.inclusive != within_frame) readings.back().own = value.value;
    }
    subtract_children(readings, tree, within_frame);
    costs.add(metric, readings, binary_rounding);
  }
}

/// Packed values, and an index that cuts them into runs: by context in profile.db, by metric in cct.db.
template <class Key, class InnerKey>
class SparseValues {
 public:
  explicit SparseValues(At record)
      : record_(record),
        values_(records_at(record, 8, record.field<uint64_t>(0), value_size)),
        index_(records_at(record, 24, record.field<Key>(16), index_size)) {}

  uint64_t bytes() const { return values_.size() + index_.size(); }

  template <class Visit>
  void for_each(Visit visit) const {
    const uint64_t count = values_.size() / value_size;
    for (std::size_t entry = 0; entry < index_.size(); entry += index_size) {
      const auto key = little<Key>(&index_[entry]);
      const uint64_t first = start(entry);
      const uint64_t end = entry + index_size < index_.size() ? start(entry + index_size) : count;
      if (first > end || end > count) fail_at(record_, "an index points outside its values");
      for (uint64_t next = first; next < end; ++next) {
        const char* value = &values_[next * value_size];
        visit(key, little<InnerKey>(value), little<double>(value + sizeof(InnerKey)));
      }
    }
  }

  /// Before `for_each`, where the file is loaded on demand.
  void read_from(const FileBytes& file) {
    values_ = file.read(values_, value_buffer_);
    index_ = file.read(index_, index_buffer_);
  }

 private:
  uint64_t start(std::size_t entry) const { return little<uint64_t>(&index_[entry + sizeof(Key)]); }

  static constexpr std::size_t value_size = sizeof(InnerKey) + 8;
  static constexpr std::size_t index_size = sizeof(Key) + 8;
  At record_;
  std::string_view values_;
  std::string_view index_;
  std::string value_buffer_, index_buffer_;
};
using ProfileValues = SparseValues<uint32_t, uint16_t>;
using ContextValues = SparseValues<uint16_t, uint32_t>;

Thread read_identity(const V4File& file, At profile, const Meta& meta, ByteBudget& budget) {
  Thread thread;
  const auto pointer = profile.field<uint64_t>(32);
  if (pointer == 0) return thread;
  const At tuple = file.load(profile.at(pointer), 8);
  const auto count = tuple.field<uint16_t>(0);
  budget.spend(16U * count, tuple);
  file.load(tuple, 8 + 16U * count);
  for (uint64_t index = 0; index < count; ++index) {
    const At element = tuple.at(pointer + 8 + 16 * index);
    if (element.field<uint8_t>(0) >= meta.id_kinds.size()) fail_at(element, "a thread's id has no kind");
    const std::string& kind = meta.id_kinds[element.field<uint8_t>(0)];
    const bool physical = (element.field<uint16_t>(2) & 1) != 0;
    const auto logical_id = element.field<uint32_t>(4);
    if (kind == "NODE")
      thread.host = fmt::format("{:08x}", physical ? element.field<uint64_t>(8) : logical_id);
    if (kind == "RANK") thread.rank = logical_id;
    if (kind == "THREAD" || kind == "GPUSTREAM") thread.thread = logical_id;
    if (kind == "GPUDEVICE" || kind == "GPUCONTEXT") thread.context = logical_id;
    if (kind.starts_with("GPU")) thread.kind = ThreadKind::gpu;
  }
  return thread;
}

/// Gives the trial its threads. Returns their profile indexes, by thread.
std::vector<uint32_t> place_profiles(const std::vector<uint32_t>& indexes, std::vector<Thread> threads,
                                     ProfileThreads& found, Trial& trial) {
  const std::vector<ThreadIndex> places = place_threads(std::move(threads), trial);
  std::vector<uint32_t> by_thread(indexes.size());
  for (std::size_t next = 0; next < indexes.size(); ++next) {
    found[indexes[next]] = places[next];
    by_thread[places[next]] = indexes[next];
  }
  return by_thread;
}

void read_values(const V4File& file, At record, const Meta& meta, const Numbering& numbering,
                 const ContextTree& tree, ThreadCosts& costs) {
  ProfileValues values(record);
  values.read_from(file.file());
  std::vector<StoredValue> stored;
  values.for_each([&](uint32_t context, uint16_t id, double value) {
    keep(stored, numbering, id, meta.contexts.find(context), value);
  });
  add_costs(stored, numbering, tree, costs);
}

std::map<uint32_t, std::vector<StoredValue>> transpose(const V4File& file, const Meta& meta) {
  const At section = file.section(0);
  const Array contexts = array_at(section, 0, section.field<uint32_t>(8), section.field<uint8_t>(12), 32);
  std::map<uint32_t, std::vector<StoredValue>> by_profile;
  ByteBudget budget(file.size());
  for (uint32_t context = 0; context < contexts.count; ++context) {
    const ContextValues values(contexts[context]);
    budget.spend(values.bytes(), contexts[context]);
    const Node node = meta.contexts.find(context);
    values.for_each([&](uint16_t id, uint32_t profile, double value) {
      keep(by_profile[profile], meta.values, id, node, value);
    });
  }
  return by_profile;
}

}  // namespace

ProfileThreads read_profile_db(const V4File& file, const Meta& meta, const ContextTree& tree,
                               Profile& profile, Trial& trial) {
  const Array records = file.records(0, 44);
  std::vector<uint32_t> indexes;
  std::vector<Thread> threads;
  ByteBudget budget(file.size());
  for (uint32_t index = 1; index < records.count; ++index) {  // 0 is the summary of all
    if ((records[index].field<uint32_t>(40) & 1) != 0) continue;
    budget.spend(ProfileValues(records[index]).bytes(), records[index]);
    indexes.push_back(index);
    threads.push_back(read_identity(file, records[index], meta, budget));
  }
  ProfileThreads found;
  const std::vector<uint32_t> by_thread = place_profiles(indexes, std::move(threads), found, trial);
  profile.add_threads(by_thread.size(), [&](std::size_t thread, ThreadCosts& costs) {
    costs.thread = static_cast<ThreadIndex>(thread);
    read_values(file, records[by_thread[thread]], meta, meta.values, tree, costs);
  });

  if (by_thread.empty() && records.count > 0) {
    for (MetricIndex metric = 0; metric < meta.sums.scopes.size(); ++metric)
      profile.metric(metric).sums_only = true;
    profile.add_threads(1, [&](std::size_t, ThreadCosts& costs) {
      read_values(file, records[0], meta, meta.sums, tree, costs);
    });
    trial.notes.push_back({Severity::info,
                           "profile.db holds sums over threads and no thread's own values, so analyses of "
                           "balance are not available."});
  }
  return found;
}

ProfileThreads read_cct_db(const V4File* file, const std::vector<uint32_t>& traced, const Meta& meta,
                           const ContextTree& tree, Profile& profile, Trial& trial) {
  std::map<uint32_t, std::vector<StoredValue>> by_profile;
  if (file != nullptr) by_profile = transpose(*file, meta);
  for (const uint32_t index : traced) by_profile.try_emplace(index);
  std::vector<uint32_t> indexes;
  std::vector<Thread> threads;
  for (const auto& [index, stored] : by_profile) {
    indexes.push_back(index);
    threads.push_back({.thread = std::max(index, 1U) - 1});
  }
  ProfileThreads found;
  const std::vector<uint32_t> by_thread = place_profiles(indexes, std::move(threads), found, trial);
  profile.add_threads(by_thread.size(), [&](std::size_t thread, ThreadCosts& costs) {
    costs.thread = static_cast<ThreadIndex>(thread);
    std::vector<StoredValue> stored = std::move(by_profile.at(by_thread[thread]));
    add_costs(stored, meta.values, tree, costs);
  });
  trial.notes.push_back({Severity::warning,
                         "profile.db is missing, and with it the ranks, hosts and kinds of the threads: they "
                         "are numbered as CPU threads of rank 0, and those without data are left out."});
  return found;
}

}  // namespace perfvault::hpctoolkit
