#include "engine/sql/profile_tables.hpp"

#include <algorithm>
#include <deque>

namespace perfvault {
namespace {

class MeasurementRows : public TrialRows {
 public:
  enum {
    trial_id,
    thread,
    event_id,
    event,
    metric,
    unit,
    calls,
    subroutine_calls,
    exclusive,
    inclusive,
    region_id,
    region
  };

  MeasurementRows(TableScan& scan, EventKind kind) : TrialRows(scan), kind_(kind) {}

  RowKey key() override {
    const auto& [index, values] = columns_.front();
    return key_in_trial(std::uint64_t{blocks_.front().first->index} << 32 | index, values.threads[cell_]);
  }

  Cell cell(std::size_t column) override {
    const auto& [index, values] = columns_.front();
    const StoredMetric& about = *blocks_.front().first;
    const std::vector<Event>& events = trial().events();
    switch (column) {
      case trial_id:
        return number(trial().info().id);
      case thread:
        return thread_id(values.threads[cell_]);
      case event_id:
        return events[index].id;
      case event:
        if (name_.empty()) name_ = path_name(events, index);
        return name_;
      case metric:
        return about.name;
      case unit:
        return about.unit;
      case calls:
        return call_count(&Column::exclusive);
      case subroutine_calls:
        return call_count(&Column::inclusive);
      case exclusive:
        return values.exclusive[cell_] / about.stored_per_unit;
      case inclusive:
        return values.inclusive[cell_] / about.stored_per_unit;
      case region_id:
        return events[events[index].region].id;
      default:
        return events[events[index].region].name;
    }
  }

 private:
  void start_trial() override {
    const auto wanted_metric = scan().text("metric");
    find_wanted_events();
    find_wanted_thread();
    call_blocks_ = scan().reader().find_blocks(trial().info(), {word(kind_), calls_owner});
    call_block_ = nullptr;
    for (const StoredMetric& about : trial().metrics()) {
      if (wanted_metric && about.name != *wanted_metric) continue;
      for (auto& entry : scan().reader().find_blocks(trial().info(), {word(kind_), about.index})) {
        const auto first = std::lower_bound(wanted_.begin(), wanted_.end(), entry.key.first);
        if (first != wanted_.end() && *first <= entry.key.last)
          blocks_.emplace_back(&about, std::move(entry));
      }
    }
  }

  std::uint64_t size_in_trial() override {
    const std::uint64_t most_of_a_block =
        wanted_.size() * (wanted_thread_ ? 1 : std::max<std::size_t>(trial().info().thread_count(), 1));
    std::uint64_t cells = 0;
    for (const auto& block : std::exchange(blocks_, {}))
      cells += std::min(static_cast<std::uint64_t>(block.second.key.items), most_of_a_block);
    return cells;
  }

  void find_wanted_events() {
    const auto id = scan().integer("event_id");
    const auto name = scan().text("event");
    const std::vector<Event>& events = trial().events();
    scan().add_search_work();
    wanted_.clear();
    for (EventIndex index = 0; index < events.size(); ++index) {
      if (events[index].kind != kind_ || (id && events[index].id != *id)) continue;
      if (!name || name->ends_with(named(events, index).name)) wanted_.push_back(index);
    }
  }

  void find_wanted_thread() {
    wanted_thread_.reset();
    const auto id = scan().integer("thread_id");
    if (!id) return;
    const auto& threads = trial().threads();
    if (threads.empty() || *id < threads.front().id || *id > threads.back().id) return wanted_.clear();
    wanted_thread_ = static_cast<ThreadIndex>(*id - threads.front().id);
  }

  bool next_in_trial() override {
    if (!columns_.empty()) {
      if (++cell_ < columns_.front().second.size()) return true;
      columns_.pop_front();
      if (columns_.empty()) blocks_.pop_front();
    }
    while (columns_.empty() && !blocks_.empty()) {
      decode(blocks_.front().second,
             [&](EventIndex index, const Column& values) { keep_if_wanted(index, values); });
      if (columns_.empty()) blocks_.pop_front();
    }
    cell_ = 0;
    name_.clear();
    return !columns_.empty();
  }

  void keep_if_wanted(EventIndex index, const Column& values) {
    if (values.size() == 0 || !std::binary_search(wanted_.begin(), wanted_.end(), index)) return;
    if (!wanted_thread_) {
      columns_.emplace_back(index, values);
    } else if (const auto at = cell_of(values, *wanted_thread_)) {
      columns_.emplace_back(index, Column{})
          .second.add(*wanted_thread_, values.exclusive[*at], values.inclusive[*at]);
    }
  }

  static std::optional<std::size_t> cell_of(const Column& values, ThreadIndex owner) {
    const auto found = std::lower_bound(values.threads.begin(), values.threads.end(), owner);
    if (found == values.threads.end() || *found != owner) return std::nullopt;
    return static_cast<std::size_t>(found - values.threads.begin());
  }

  void decode(const BlockEntry& entry, const ColumnVisitor& visit) {
    const TrialInfo& info = trial().info();
    scan().add_work(static_cast<std::uint64_t>(entry.key.items + 8 * (entry.key.last - entry.key.first)));
    naming_damage(info, [&] { read_columns(scan().reader().block(entry), info.thread_count(), visit); });
  }

  /// Calls lie in blocks of their own, which are read only if a query asks for them.
  Cell call_count(std::vector<double> Column::*member) {
    const EventIndex index = columns_.front().first;
    const auto block = std::partition_point(call_blocks_.begin(), call_blocks_.end(),
                                            [&](const BlockEntry& entry) { return entry.key.last < index; });
    if (block == call_blocks_.end()) return {};
    if (call_block_ != &*block) {
      calls_.clear();
      decode(*block, [&](EventIndex counted, const Column& values) { calls_.emplace(counted, values); });
      call_block_ = &*block;
    }
    const auto found = calls_.find(index);
    const auto at =
        found == calls_.end() ? std::nullopt : cell_of(found->second, columns_.front().second.threads[cell_]);
    return at ? Cell((found->second.*member)[*at]) : Cell();
  }

  EventKind kind_;
  std::vector<EventIndex> wanted_;
  std::optional<ThreadIndex> wanted_thread_;
  std::deque<std::pair<const StoredMetric*, BlockEntry>> blocks_;  // the first is the one in `columns_`
  std::deque<std::pair<EventIndex, Column>> columns_;
  std::size_t cell_ = 0;
  std::string name_;
  std::vector<BlockEntry> call_blocks_;
  const BlockEntry* call_block_ = nullptr;
  Cells calls_;
};

class CounterRows : public TrialRows {
 public:
  using TrialRows::TrialRows;

  RowKey key() override {
    const auto [counter, values] = rows_[next_ - 1];
    return key_in_trial(static_cast<std::uint64_t>(counter - counters_.data()),
                        static_cast<std::uint64_t>(values - counter->cells.data()));
  }

  Cell cell(std::size_t column) override {
    const Counter::Cell& values = *rows_[next_ - 1].second;
    const Cell cells[] = {number(trial().info().id),
                          thread_id(values.thread),
                          rows_[next_ - 1].first->name,
                          values.samples,
                          values.min,
                          values.max,
                          values.mean,
                          values.sum_squares};
    return cells[column];
  }

 private:
  void start_trial() override {
    const auto name = scan().text("name");
    const auto thread = scan().integer("thread_id");
    counters_ = scan().reader().counters(trial().info());
    rows_.clear();
    next_ = 0;
    for (const Counter& counter : counters_) {
      scan().add_work(4 * (counter.cells.size() + 1));
      if (name && counter.name != *name) continue;
      for (const auto& values : counter.cells) {
        if (!thread || thread_id(values.thread) == Cell(*thread)) rows_.emplace_back(&counter, &values);
      }
    }
  }
  bool next_in_trial() override { return next_++ < rows_.size(); }
  std::uint64_t size_in_trial() override { return rows_.size(); }

  std::vector<Counter> counters_;
  std::vector<std::pair<const Counter*, const Counter::Cell*>> rows_;
  std::size_t next_ = 0;
};

class TrialEventRows : public TrialRows {
 public:
  using TrialRows::TrialRows;

  RowKey key() override { return key_in_trial(0, next_); }

  Cell cell(std::size_t column) override {
    const Event& event = trial().events()[next_ - 1];
    const Cell cells[] = {number(trial().info().id), event.id, named(trial().events(), next_ - 1).name,
                          word(event.kind), event.groups.empty() ? Cell() : Cell(event.groups)};
    return cells[column];
  }

 private:
  void start_trial() override {
    next_ = 0;
    scan().add_search_work();
  }
  std::uint64_t size_in_trial() override { return trial().events().size(); }
  bool next_in_trial() override { return next_++ < trial().events().size(); }

  EventIndex next_ = 0;
};

VirtualTable measurement_table(std::string name, EventKind kind) {
  std::vector<VirtualColumn> columns{trial_id_column(),
                                     thread_id_column(),
                                     {"event_id", "INTEGER", Pushdown::equality, 20},
                                     {"event", "TEXT", Pushdown::equality, 20},
                                     {"metric", "TEXT", Pushdown::equality, 2},
                                     {"unit", "TEXT"},
                                     {"calls", "REAL"},
                                     {"subroutine_calls", "REAL"},
                                     {"exclusive", "REAL"},
                                     {"inclusive", "REAL"}};
  if (kind == EventKind::path) columns.insert(columns.end(), {{"region_id", "INTEGER"}, {"region", "TEXT"}});
  return {std::move(name), std::move(columns),
          [kind](TableScan& scan) { return std::make_unique<MeasurementRows>(scan, kind); }};
}

}  // namespace

std::vector<VirtualTable> profile_tables() {
  return {measurement_table("measurement", EventKind::region),
          measurement_table("path_measurement", EventKind::path),
          measurement_table("overlay_measurement", EventKind::overlay),
          {"counter",
           {trial_id_column(),
            thread_id_of_small_table(),
            {"name", "TEXT", Pushdown::equality, 2},
            {"samples", "INTEGER"},
            {"min", "REAL"},
            {"max", "REAL"},
            {"mean", "REAL"},
            {"sum_squares", "REAL"}},
           [](TableScan& scan) { return std::make_unique<CounterRows>(scan); }},
          {"trial_event",
           {trial_id_column(),
            {"event_id", "INTEGER", Pushdown::none, 100},
            {"event", "TEXT", Pushdown::none, 100},
            {"kind", "TEXT"},
            {"groups", "TEXT"}},
           [](TableScan& scan) { return std::make_unique<TrialEventRows>(scan); }}};
}

}  // namespace perfvault
