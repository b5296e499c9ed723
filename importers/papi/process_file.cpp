#include "importers/papi/process_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "importers/common/input.hpp"
#include "importers/papi/scanner.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::papi {
namespace {

/// Every record has room for each event of its file, and a processor counts a few dozen at most.
constexpr Limit events_in_file{1024, "PAPI events"};

class Parser {
 public:
  explicit Parser(std::string_view text) : in_(without_byte_order_mark(text)) {}

  ProcessFile parse() {
    bool has_threads = false;
    in_.object([&](std::string_view key) {
      has_threads |= key == "threads";
      read_top_level(key);
    });
    if (in_.next_is('{')) {
      in_.fail(
          "a second run begins here, which PAPI appended to the first since both ended within a second; "
          "split the file before this line, and import each part from a folder of its own");
    }
    if (!in_.at_end()) in_.fail("there is text after the end of PAPI's output; remove it");
    if (!has_threads) throw Error("it has no \"threads\", so it is not PAPI's high-level output");
    std::ranges::stable_sort(file_.threads, {}, &ThreadRecords::id);
    if (!positions_.contains(wall_clock_event) && positions_.contains("cycles") && mhz_ > 0) add_wall_clock();
    return std::move(file_);
  }

 private:
  void read_top_level(std::string_view key) {
    if (key == "threads" && in_.next_is('[')) {
      in_.array([&] { read_thread(0); });
    } else if (key == "threads") {
      in_.object([&](std::string_view id) { read_thread(integer(id)); });
    } else if (key == "event_definitions") {
      in_.object([&](std::string_view event) { read_definition(event); });
    } else if (in_.next_is('{') || in_.next_is('[')) {
      in_.skip_value();
    } else {
      file_.metadata.push_back({valid_utf8(key), valid_utf8(in_.scalar())});
      if (key == "cpu in mhz") mhz_ = parse_real(file_.metadata.back().value).value_or(0);
    }
  }

  void read_definition(std::string_view event) {
    in_.object([&](std::string_view key) {
      if (key != "type") return in_.skip_value();
      if (in_.scalar() != "delta") file_.levels.emplace_back(event);
      events_in_file.check(file_.levels.size());
    });
  }

  void read_thread(std::int64_t id) {
    ThreadRecords thread{.id = id};
    in_.object([&](std::string_view key) {
      if (key == "id") {
        thread.id = integer(in_.scalar());
      } else if (key == "regions" && in_.next_is('[')) {
        in_.array([&] {
          const auto position = static_cast<std::int64_t>(thread.regions.size());
          thread.regions.push_back(read_record({.name = in_.open_named_region(), .id = position}));
          in_.close_named_region();
        });
      } else if (key == "regions") {
        in_.object(
            [&](std::string_view region) { thread.regions.push_back(read_record({.id = integer(region)})); });
      } else {
        in_.skip_value();
      }
    });
    if (!std::ranges::is_sorted(thread.regions, {}, &RegionRecord::id)) {
      std::ranges::stable_sort(thread.regions, {}, &RegionRecord::id);
    }
    file_.threads.push_back(std::move(thread));
    limits::threads.check(file_.threads.size());
  }

  RegionRecord read_record(RegionRecord record) {
    record.values.assign(file_.events.size(), unknown);
    in_.object([&](std::string_view key) {
      if (key == "name") {
        record.name = in_.region_name();
      } else if (key == "parent_region_id") {
        record.parent = integer(in_.scalar());
      } else if (key == "region_id") {
        record.id = integer(in_.scalar());
      } else if (key == "region_count") {
        record.calls = in_.number();
      } else {
        set_value(record, position(key), read_value());
      }
    });
    return record;
  }

  // "123", or after PAPI_hl_read {"region_value":"123", "read_1":"45"}. Reads count from the region's start.
  double read_value() {
    if (!in_.next_is('{')) return in_.number();
    double total = unknown;
    in_.object([&](std::string_view key) {
      if (key == "region_value" || key == "total") {
        total = in_.number();
      } else {
        ++file_.reads;
        in_.skip_value();
      }
    });
    return total;
  }

  /// "cycles" is PAPI_get_real_cyc: a wall clock that ticks at the stated rate.
  void add_wall_clock() {
    file_.wall_clock_from_cycles = true;
    const std::size_t cycles = position("cycles");
    const std::size_t wall = position(wall_clock_event);
    for (ThreadRecords& thread : file_.threads) {
      for (RegionRecord& record : thread.regions) set_value(record, wall, record.value(cycles) * 1000 / mhz_);
    }
  }

  static void set_value(RegionRecord& record, std::size_t event, double value) {
    if (event >= record.values.size()) record.values.resize(event + 1, unknown);
    record.values[event] = value;
  }

  std::size_t position(std::string_view event) {
    if (const auto found = positions_.find(event); found != positions_.end()) return found->second;
    file_.events.emplace_back(event);
    events_in_file.check(file_.events.size());
    return positions_[std::string(event)] = file_.events.size() - 1;
  }

  std::int64_t integer(std::string_view text) const {
    const std::optional<std::int64_t> value = parse_integer(text);
    if (!value) in_.fail(fmt::format("'{:.40}' is not the number of a thread or region", valid_utf8(text)));
    return *value;
  }

  Scanner in_;
  ProcessFile file_;
  std::map<std::string, std::size_t, std::less<>> positions_;
  double mhz_ = 0;
};

}  // namespace

bool looks_like_process_file(std::string_view prefix) {
  const auto has = [&](std::string_view key) { return prefix.find(key) != std::string_view::npos; };
  return trim(without_byte_order_mark(prefix)).starts_with('{') &&
         (has("\"papi_version\"") || has("\"cpu in mhz\"") || has("\"parent_region_id\""));
}

ProcessFile parse_process_file(std::string_view text) { return Parser(text).parse(); }

}  // namespace perfvault::papi
