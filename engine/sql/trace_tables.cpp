#include "engine/sql/trace_tables.hpp"

#include <algorithm>
#include <tuple>

#include "engine/activity.hpp"
#include "engine/timeline/call_stacks.hpp"
#include "schema/trace/trace_reader.hpp"

namespace perfvault {
namespace {

/// What every pass over a trial's lines needs, and would take longer to read than a short pass itself.
struct TrialLines {
  explicit TrialLines(TrialView& trial)
      : traces(trial.reader(), trial.info(), trial.events().size()), stacks(trial.events()) {}
  TraceReader traces;
  CallStacks stacks;
  std::vector<Activity> activities;  // once a query has asked
  std::vector<Gauge> gauges;         // likewise
};

/// Goes through the wanted lines of each trial, and through their records in the range of `time_ns`.
class LineRows : public TrialRows {
 public:
  explicit LineRows(TableScan& scan) : TrialRows(scan) {
    std::tie(first_ns_, last_ns_) = scan.range("time_ns");
  }

  RowKey key() final {
    return key_in_trial(owner(), (next_block_ - 1) * std::size_t{records_per_block} + step());
  }

 protected:
  /// The owners of the lines to visit.
  virtual std::vector<std::size_t> wanted_lines() = 0;
  /// Null if the line can be skipped.
  virtual const LineIndex* open_line(std::size_t owner) = 0;
  virtual std::uint64_t line_records() const = 0;
  virtual std::span<const std::int64_t> open_block(std::size_t number) = 0;
  virtual bool wanted(std::size_t /*step*/) const { return true; }

  TrialLines& lines() const { return *lines_; }
  const TraceReader& traces() const { return lines_->traces; }
  std::size_t owner() const { return owners_[next_owner_ - 1]; }
  std::size_t step() const { return next_step_ - 1; }
  std::int64_t time() const { return edges_[step()]; }
  std::int64_t duration() const { return edges_[next_step_] - time(); }
  bool is_last_of_line() const { return next_block_ == line_blocks_ && next_step_ + 1 == edges_.size(); }

 private:
  static constexpr std::uint64_t line_work = 1000;

  void start_trial() final {
    owners_.clear();
    next_owner_ = 0;
    if (!trial().info().has_trace && scan().reader().gauges(trial().info()).empty()) return;
    if (!scan().kept()) {
      scan().kept() = std::make_shared<TrialLines>(trial());
      scan().add_work(line_work * trial().info().thread_count());
    }
    lines_ = static_cast<TrialLines*>(scan().kept().get());
    scan().add_search_work();
    owners_ = wanted_lines();
  }

  std::uint64_t size_in_trial() final {
    std::uint64_t records = 0;
    naming_damage(trial().info(), [&] {
      for (const std::size_t line : owners_) {
        const LineIndex* const index = open_line(line);
        if (index == nullptr) continue;
        const auto [first, end] = blocks_starting_in(*index, first_ns_, last_ns_);
        records +=
            std::min<std::uint64_t>((std::max(first, end) - first) * records_per_block, line_records());
      }
    });
    return records;
  }

  bool next_in_trial() final {
    for (;;) {
      while (next_step_ < end_step_) {
        if (wanted(next_step_++)) return true;
      }
      if (next_block_ == end_block_ && next_owner_ == owners_.size()) return false;
      naming_damage(trial().info(), [&] { next_block_ < end_block_ ? start_block() : start_line(); });
    }
  }

  void start_line() {
    scan().add_work(line_work);
    const LineIndex* const index = open_line(owners_[next_owner_++]);
    if (index == nullptr) return;
    line_blocks_ = index->blocks();
    std::tie(next_block_, end_block_) = blocks_starting_in(*index, first_ns_, last_ns_);
  }

  void start_block() {
    edges_ = open_block(next_block_++);
    scan().add_work(edges_.size());
    const auto times = edges_.first(edges_.size() - 1);
    next_step_ = static_cast<std::size_t>(std::ranges::lower_bound(times, first_ns_) - times.begin());
    end_step_ = static_cast<std::size_t>(std::ranges::upper_bound(times, last_ns_) - times.begin());
  }

  std::int64_t first_ns_ = 0, last_ns_ = 0;
  TrialLines* lines_ = nullptr;
  std::vector<std::size_t> owners_;
  std::span<const std::int64_t> edges_;
  std::size_t next_owner_ = 0;
  std::size_t next_block_ = 0, end_block_ = 0, line_blocks_ = 0;
  std::size_t next_step_ = 0, end_step_ = 0;
};

class TraceRows : public LineRows {
 public:
  enum { trial_id, thread, time_ns, offset_s, duration_ns, event_id, event, activity, path_id, path };
  using LineRows::LineRows;

  Cell cell(std::size_t column) override {
    const EventIndex index = records_.events[step()];
    const std::vector<Event>& events = trial().events();
    const EventIndex region = lines().stacks.region(index);
    const bool has_path = index != no_event && events[index].kind == EventKind::path;
    switch (column) {
      case trial_id:
        return number(trial().info().id);
      case thread:
        return thread_id(static_cast<ThreadIndex>(owner()));
      case time_ns:
        return time();
      case offset_s:
        return static_cast<double>(time() - traces().span().from_ns) / 1e9;
      case duration_ns:
        return is_last_of_line() && !line_->index().end_known ? Cell() : Cell(duration());
      case event_id:
        return region == no_event ? Cell() : Cell(events[region].id);
      case event:
        return region == no_event ? Cell() : Cell(events[region].name);
      case activity:
        if (lines().activities.empty()) lines().activities = event_activities(events, {});
        return word(index == no_event ? Activity::idle : lines().activities[index]);
      case path_id:
        return has_path ? Cell(events[index].id) : Cell();
      default:
        return has_path ? Cell(path_ = path_name(events, index)) : Cell();
    }
  }

 private:
  std::vector<std::size_t> wanted_lines() override {
    find_wanted_events();
    const auto id = scan().integer("thread_id");
    std::vector<std::size_t> threads;
    for (const ThreadIndex index : traces().threads()) {
      if (!id || trial().threads()[index].id == *id) threads.push_back(index);
    }
    return threads;
  }

  void find_wanted_events() {
    const auto id = scan().integer("event_id");
    const auto name = scan().text("event");
    const auto wanted_path = scan().integer("path_id");
    const std::vector<Event>& events = trial().events();
    wanted_.clear();
    if (!id && !name && !wanted_path) return;
    wanted_.resize(events.size() + 1);
    for (EventIndex index = 0; index < events.size(); ++index) {
      const Event& region = events[lines().stacks.region(index)];
      wanted_[slot(index)] = (!id || region.id == *id) && (!name || region.name == *name) &&
                             (!wanted_path || events[index].id == *wanted_path);
    }
  }

  bool is_wanted(EventIndex index) const { return wanted_.empty() || wanted_[slot(index)]; }
  bool wanted(std::size_t at) const override { return is_wanted(records_.events[at]); }

  const LineIndex* open_line(std::size_t index) override {
    line_ = traces().line(static_cast<ThreadIndex>(index));
    const auto test = [&](EventIndex one) { return is_wanted(one); };
    if (!wanted_.empty() && std::ranges::none_of(line_->totals().times.events, test)) return nullptr;
    return &line_->index().line;
  }

  std::uint64_t line_records() const override { return static_cast<std::uint64_t>(line_->records()); }

  std::span<const std::int64_t> open_block(std::size_t number) override {
    records_ = line_->block(number);
    return records_.edges;
  }

  std::vector<bool> wanted_;  // by `slot`; empty without a condition on events
  std::optional<TraceLine> line_;
  TraceSteps records_;
  std::string path_;
};

class GaugeRows : public LineRows {
 public:
  enum { trial_id, thread, owner_name, rank, name, ready_tasks, time_ns, offset_s, duration_ns, value };
  using LineRows::LineRows;

  Cell cell(std::size_t column) override {
    const Gauge& gauge = lines().gauges[owner()];
    switch (column) {
      case trial_id:
        return number(trial().info().id);
      case thread:
        return thread_id(gauge.thread);
      case owner_name:
        return gauge.owner;
      case rank:
        return gauge.rank;
      case name:
        return gauge.name;
      case ready_tasks:
        return std::int64_t{gauge.ready_tasks};
      case time_ns:
        return time();
      case offset_s:
        return static_cast<double>(time() - traces().span().from_ns) / 1e9;
      case duration_ns:
        return is_last_of_line() ? std::max<std::int64_t>(traces().span().to_ns - time(), 0) : duration();
      default:
        return values_.values[step()];
    }
  }

 private:
  std::vector<std::size_t> wanted_lines() override {
    if (lines().gauges.empty()) lines().gauges = scan().reader().gauges(trial().info());
    const auto id = scan().integer("thread_id");
    const auto wanted_name = scan().text("name");
    const auto wanted_owner = scan().text("owner");
    const auto ready = scan().integer("ready_tasks");
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < lines().gauges.size(); ++index) {
      const Gauge& gauge = lines().gauges[index];
      if (traces().has_gauge(index) && (!id || thread_id(gauge.thread) == Cell(*id)) &&
          (!wanted_name || gauge.name == *wanted_name) && (!wanted_owner || gauge.owner == *wanted_owner) &&
          (!ready || *ready == std::int64_t{gauge.ready_tasks})) {
        found.push_back(index);
      }
    }
    return found;
  }

  const LineIndex* open_line(std::size_t index) override {
    return &line_.emplace(traces().gauge(index)).index();
  }

  std::uint64_t line_records() const override { return static_cast<std::uint64_t>(line_->records()); }

  std::span<const std::int64_t> open_block(std::size_t number) override {
    values_ = line_->block(number);
    return values_.edges;
  }

  std::optional<GaugeLine> line_;
  GaugeSteps values_;
};

}  // namespace

std::vector<VirtualTable> trace_tables() {
  const VirtualColumn time_ns{"time_ns", "INTEGER", Pushdown::range, 10};
  return {{"trace",
           {trial_id_column(),
            thread_id_column(),
            time_ns,
            {"offset_s", "REAL"},
            {"duration_ns", "INTEGER"},
            {"event_id", "INTEGER", Pushdown::equality, 4},
            {"event", "TEXT", Pushdown::equality, 4},
            {"activity", "TEXT"},
            {"path_id", "INTEGER", Pushdown::equality, 4},
            {"path", "TEXT"}},
           [](TableScan& scan) { return std::make_unique<TraceRows>(scan); }},
          {"gauge",
           {trial_id_column(),
            thread_id_column(),
            {"owner", "TEXT", Pushdown::equality, 4},
            {"rank", "INTEGER"},
            {"name", "TEXT", Pushdown::equality, 4},
            {"ready_tasks", "INTEGER", Pushdown::equality, 2},
            time_ns,
            {"offset_s", "REAL"},
            {"duration_ns", "INTEGER"},
            {"value", "REAL"}},
           [](TableScan& scan) { return std::make_unique<GaugeRows>(scan); }}};
}

}  // namespace perfvault
