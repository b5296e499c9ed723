#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "engine/regression/detector.hpp"
#include "engine/regression/student.hpp"
#include "engine/sql/lake/lake_tables.hpp"

namespace perfvault {
namespace {

/// Every argument is an array of doubles, in which NaN is unknown.
std::vector<double> array_argument(const TableScan& scan, std::string_view name) {
  const std::string bytes = scan.text(name).value_or("");
  std::vector<double> values(bytes.size() / sizeof(double));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(double));
  return values;
}

/// The regions of each run, from arrays with an entry for each run and region.
class GivenProfiles {
 public:
  GivenProfiles(const TableScan& scan, std::size_t runs) : profiles_(runs) {
    const std::vector<double> run = array_argument(scan, "arg_runs"),
                              region = array_argument(scan, "arg_regions"),
                              value = array_argument(scan, "arg_values"),
                              peak = array_argument(scan, "arg_peaks"),
                              waiting = array_argument(scan, "arg_waits");
    for (const auto* array : {&region, &value, &peak, &waiting}) {
      if (array->size() != run.size()) throw Error("the arrays of a series must be equally long");
    }
    for (std::size_t at = 0; at < run.size(); ++at) {
      if (!(run[at] >= 0 && run[at] < static_cast<double>(runs) && region[at] >= 0 && region[at] < 0x1p32))
        throw Error("a series' runs and regions must be numbered from 0");
      const auto number = static_cast<std::size_t>(region[at]);
      profiles_[static_cast<std::size_t>(run[at])].push_back({number, value[at], peak[at]});
      waits_[number] = waiting[at] != 0;
    }
  }

  void offer_to(RunData& data) const {
    data.profile = [this](std::size_t run) { return profiles_[run]; };
    data.waits = [this](std::size_t region) { return waits_.at(region); };
    data.follow = [this](const std::vector<std::size_t>& regions) {
      std::vector<std::vector<double>> values;
      values.reserve(regions.size());
      for (const std::size_t region : regions) values.push_back(follow(region));
      return values;
    };
  }

 private:
  /// As in `changes`, an unknown value is taken as the one before.
  std::vector<double> follow(std::size_t region) const {
    std::vector<double> values;
    for (const std::vector<RegionValue>& profile : profiles_) {
      const auto found = std::ranges::find(profile, region, &RegionValue::region);
      const double value = found == profile.end() ? 0 : found->value;
      values.push_back(std::isfinite(value) ? value : values.empty() ? 0 : values.back());
    }
    return values;
  }

  std::vector<std::vector<RegionValue>> profiles_;
  std::map<std::size_t, bool> waits_;
};

class SeriesChangeRows : public Rows {
 public:
  explicit SeriesChangeRows(const TableScan& scan) {
    RunData data{array_argument(scan, "arg_totals")};
    const std::vector<double> least_change = array_argument(scan, "arg_least_change");
    if (least_change.size() != 1 ||
        !std::ranges::all_of(data.totals, [](double total) { return std::isfinite(total); }))
      throw Error("a series needs finite totals, and one least change");
    if (data.totals.size() < 2 * shortest_level) return;
    const GivenProfiles profiles(scan, data.totals.size());
    profiles.offer_to(data);
    changes_ = detect_changes(data, least_change[0]);
  }

  bool next() override { return next_++ < changes_.size(); }
  RowKey key() override { return {.position = next_}; }

  Cell cell(std::size_t column) override {
    const DetectedChange& change = changes_[next_ - 1];
    const RegionShift* cause = change.causes.empty() ? nullptr : change.causes.data();
    const Cell cells[] = {static_cast<std::int64_t>(change.run),
                          change.before,
                          change.after,
                          relative_change(change.before, change.after),
                          change.p_value,
                          std::int64_t{change.hidden ? 1 : 0},
                          cause != nullptr ? Cell(static_cast<std::int64_t>(cause->region)) : Cell(),
                          cause != nullptr ? relative_change(cause->before, cause->after) : unknown};
    return cells[column];
  }

 private:
  std::vector<DetectedChange> changes_;
  std::size_t next_ = 0;
};

}  // namespace

VirtualTable series_changes_table() {
  std::vector<VirtualColumn> columns{
      {"run", "INTEGER"},  {"before", "REAL"},       {"after", "REAL"},     {"change", "REAL"},
      {"p_value", "REAL"}, {"is_hidden", "INTEGER"}, {"region", "INTEGER"}, {"region_change", "REAL"}};
  for (const char* name :
       {"arg_least_change", "arg_totals", "arg_runs", "arg_regions", "arg_values", "arg_peaks", "arg_waits"})
    columns.push_back({name, "BLOB", Pushdown::argument});
  return {.name = "stored_series_changes",
          .columns = std::move(columns),
          .open = [](TableScan& scan) { return std::make_unique<SeriesChangeRows>(scan); },
          .streams = true,
          .reads_store = false};
}

}  // namespace perfvault
