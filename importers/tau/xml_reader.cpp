#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "importers/common/input.hpp"
#include "importers/tau/fields.hpp"
#include "importers/tau/profile_builder.hpp"
#include "importers/tau/tau.hpp"
#include "importers/tau/xml_fragments.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::tau {
namespace {

/// From the ids in the file to the builder's indexes.
using Ids = std::unordered_map<std::int64_t, std::uint32_t>;

struct Definitions {
  Ids metrics;
  Ids timers;
  Ids counters;
};

/// One `interval_data` element: for each timer, calls, subroutines and two values a metric.
struct TimerRows {
  std::vector<MetricIndex> metrics;
  std::vector<EventIndex> timers;
  std::vector<double> values;

  std::size_t width() const { return 2 + 2 * metrics.size(); }
};

/// A thread's values are held until the end, since a later snapshot replaces an earlier one.
struct ThreadData {
  Definitions definitions;
  std::map<std::string, std::string> metadata;
  std::size_t snapshots = 0;
  std::vector<TimerRows> timer_rows;
  std::vector<std::pair<std::uint32_t, Counter::Cell>> counters;
};

class XmlProfile : public XmlHandler {
 public:
  void start(std::string_view element, XmlAttributes attributes) override {
    text_.clear();
    if (skipped_depth_ == 0 && element == "derivedprofile" && attributes.text("derivedentity") == "total" &&
        !has_profiles_ && !threads_.empty()) {
      open_profile(0);
      is_summary_ = true;
    } else if (skipped_depth_ > 0 || element.ends_with("derivedprofile") || element == "derivedentity" ||
               element == "derivedatomic_data") {
      ++skipped_depth_;  // statistics over threads, which the store works out itself
    } else if (element == "thread") {
      open_thread(attributes);
    } else if (element == "definitions") {
      const std::string_view owner = required(attributes, "thread");
      thread_ = owner == "*" ? whole_trial : find_thread(owner);
    } else if (element == "profile") {
      if (std::exchange(is_summary_, false)) {
        threads_.front().snapshots = 0;
        threads_.front().timer_rows.clear();
      }
      has_profiles_ = true;
      open_profile(find_thread(required(attributes, "thread")));
    } else if (element == "metric" || element == "event" || element == "userevent") {
      id_ = integer(required(attributes, "id"));
      name_.clear();
      detail_.clear();
    } else if (element == "attribute") {
      name_.clear();
      detail_.clear();
    } else if (element == "interval_data" || element == "derivedinterval_data") {
      open_timer_rows(required(attributes, "metrics"));
    } else if (element == "atomic_data") {
      open_data(Data::counters);
    }
    if (data_ != Data::none && !element.ends_with("_data"))
      throw Error("an element stands among the numbers");
  }

  void text(std::string_view part) override {
    if (skipped_depth_ > 0) return;
    for (auto newline = part.find('\n'); data_ != Data::none && newline != std::string_view::npos;
         newline = part.find('\n')) {
      text_ += part.substr(0, newline);
      read_row();
      part.remove_prefix(newline + 1);
    }
    text_ += part;
    limits::line_bytes.check(text_.size());
  }

  void end(std::string_view element) override {
    if (skipped_depth_ > 0) {
      --skipped_depth_;
    } else if (data_ != Data::none) {
      read_row();
      data_ = Data::none;
    } else if (element == "name") {
      name_ = text_;
    } else if (element == "value" || element == "group") {
      detail_ = text_;
    } else if (element == "metric") {
      definitions().metrics[id_] = builder_.metric(name_);
    } else if (element == "event") {
      definitions().timers[id_] = builder_.timer(name_, detail_);
    } else if (element == "userevent") {
      definitions().counters[id_] = builder_.counter(name_);
    } else if (element == "attribute") {
      (thread_ == whole_trial ? shared_ : threads_[thread_]).metadata[name_] = detail_;
    } else if (element == "thread" || element == "definitions" || element.ends_with("profile")) {
      thread_ = whole_trial;
    }
    text_.clear();
  }

  Trial finish(std::string content_hash, const ImportOptions& options) {
    if (!threads_.empty() && !has_profiles_ && !is_summary_)
      throw Error("the file is cut off before its first profile or summary; copy it again");
    add_metadata(shared_, whole_trial);
    std::vector<std::string> empty;
    std::size_t replaced = 0;
    for (const auto& [id, thread] : thread_ids_) {
      if (threads_[thread].snapshots == 0 && empty.size() < 8) empty.push_back(id);
      if (threads_[thread].snapshots > 1) replaced += threads_[thread].snapshots - 1;
    }
    for (ThreadIndex thread = 0; thread < threads_.size(); ++thread)
      add_thread(std::exchange(threads_[thread], {}), thread);
    if (is_summary_) {
      builder_.hold_sums();
      builder_.add_note(
          Severity::info,
          "the file is a summary (TAU_SUMMARY=1), so the values are sums over threads, without "
          "user events, and analyses of balance are not available; unset it to keep each thread's");
    } else if (!empty.empty()) {
      builder_.add_note(Severity::warning,
                        "the file may be cut off: it has no profile for thread " + join(empty, ", "));
    }
    if (replaced > 0) {
      builder_.add_note(Severity::info, fmt::format("kept each thread's last snapshot, and skipped {}",
                                                    counted(replaced, "earlier snapshot")));
    }
    builder_.share_metadata();
    return builder_.finish(std::move(content_hash), options);
  }

 private:
  enum class Data : std::uint8_t { none, timers, counters };

  static std::string_view required(XmlAttributes attributes, std::string_view name) {
    const auto value = attributes.find(name);
    if (!value) throw Error(fmt::format("an element lacks its attribute '{}'", name));
    return *value;
  }

  static std::int64_t integer(std::string_view text) {
    const auto value = parse_integer(trim(text));
    if (!value || !std::in_range<std::int32_t>(*value))
      throw Error("expected a 32-bit integer, not " + excerpt(text));
    return *value;
  }

  Definitions& definitions() { return (thread_ == whole_trial ? shared_ : threads_[thread_]).definitions; }

  /// A thread's own definition, or else the one for all threads.
  std::uint32_t look_up(Ids Definitions::*ids, double id, std::string_view noun) {
    if (std::abs(id) <= INT32_MAX && id == std::trunc(id)) {
      for (const Definitions* scope : {&definitions(), &shared_.definitions}) {
        const auto found = (scope->*ids).find(static_cast<std::int64_t>(id));
        if (found != (scope->*ids).end()) return found->second;
      }
    }
    throw Error(fmt::format("{} {} is not defined", noun, id));
  }

  ThreadIndex find_thread(std::string_view id) const {
    const auto found = thread_ids_.find(id);
    if (found == thread_ids_.end()) throw Error(fmt::format("thread {} is not defined", excerpt(id)));
    return found->second;
  }

  void open_thread(XmlAttributes attributes) {
    const ThreadId id{integer(required(attributes, "node")), integer(required(attributes, "context")),
                      integer(required(attributes, "thread"))};
    thread_ = builder_.thread(id);
    const bool is_new = thread_ == threads_.size();
    const auto [entry, added] = thread_ids_.emplace(required(attributes, "id"), thread_);
    if (added != is_new || entry->second != thread_) {
      throw Error(fmt::format("thread {} is defined twice, as if by two runs", dotted(id)));
    }
    if (is_new) threads_.emplace_back();
  }

  void open_profile(ThreadIndex thread) {
    thread_ = thread;
    ++threads_[thread].snapshots;
    threads_[thread].timer_rows.clear();
    threads_[thread].counters.clear();
  }

  void open_data(Data data) {
    if (thread_ == whole_trial || data_ != Data::none) throw Error("values stand outside a thread's profile");
    data_ = data;
  }

  void open_timer_rows(std::string_view metric_ids) {
    open_data(Data::timers);
    TimerRows rows;
    while (!(metric_ids = trim(metric_ids)).empty()) {
      const std::string_view id = metric_ids.substr(0, metric_ids.find(' '));
      const MetricIndex metric = look_up(&Definitions::metrics, static_cast<double>(integer(id)), "metric");
      if (std::ranges::count(rows.metrics, metric) > 0) throw Error("a metric is listed twice");
      rows.metrics.push_back(metric);
      metric_ids.remove_prefix(id.size());
    }
    threads_[thread_].timer_rows.push_back(std::move(rows));
  }

  /// "17 2128 0 2728216 2728216"
  void read_row() {
    if (!trim(text_).empty()) {
      ThreadData& thread = threads_[thread_];
      numbers_.resize(1 + (data_ == Data::timers ? thread.timer_rows.back().width() : 5));
      if (!parse_numbers(text_, numbers_)) {
        throw Error(fmt::format("expected {} numbers, not {}", numbers_.size(), excerpt(text_)));
      }
      if (data_ == Data::timers) {
        TimerRows& rows = thread.timer_rows.back();
        rows.timers.push_back(look_up(&Definitions::timers, numbers_[0], "event"));
        rows.values.insert(rows.values.end(), numbers_.begin() + 1, numbers_.end());
      } else {
        const auto cell = counter_cell(std::span(numbers_).subspan<1, 5>());
        if (!cell) throw Error("expected a count of samples in " + excerpt(text_));
        thread.counters.emplace_back(look_up(&Definitions::counters, numbers_[0], "user event"), *cell);
      }
    }
    text_.clear();
  }

  void add_metadata(const ThreadData& data, ThreadIndex thread) {
    for (const auto& [key, value] : data.metadata) builder_.add_metadata({key, value, thread});
  }

  void add_thread(const ThreadData& data, ThreadIndex thread) {
    add_metadata(data, thread);
    for (const TimerRows& rows : data.timer_rows) {
      const double* values = rows.values.data();
      for (const EventIndex timer : rows.timers) {
        // Each element repeats the calls.
        if (&rows == &data.timer_rows.front()) builder_.add_calls(thread, timer, values[0], values[1]);
        values += 2;
        for (const MetricIndex metric : rows.metrics) {
          builder_.add_value(thread, timer, metric, values[0], values[1]);
          values += 2;
        }
      }
    }
    for (auto [counter, cell] : data.counters) {
      cell.thread = thread;
      builder_.add_counter_cell(counter, cell);
    }
  }

  ProfileBuilder builder_{"tau-xml"};
  ThreadData shared_;
  std::vector<ThreadData> threads_;
  std::map<std::string, ThreadIndex, std::less<>> thread_ids_;

  ThreadIndex thread_ = whole_trial;  // whose element is open
  Data data_ = Data::none;
  bool has_profiles_ = false;
  bool is_summary_ = false;  // the first thread holds the sums over all
  std::size_t skipped_depth_ = 0;
  std::int64_t id_ = 0;
  std::string name_;
  std::string detail_;  // an event's groups, or an attribute's value
  std::string text_;
  std::vector<double> numbers_;
};

/// Editors and converters add a byte-order mark and a declaration, which may stand at the very start only.
std::string_view without_prologue(std::string_view start) {
  start = without_byte_order_mark(start);
  const std::size_t end = start.starts_with("<?xml") ? start.find("?>") : std::string_view::npos;
  if (end != std::string_view::npos) start.remove_prefix(end + 2);
  if (start.substr(0, start.find("<profile_xml")).find("<!DOCTYPE") != std::string_view::npos) {
    throw Error("the XML has a DOCTYPE, which TAU never writes; entities are not expanded, so remove it");
  }
  return start;
}

Trial read_xml(const Source& source, const ImportOptions& options) {
  InputStream stream(source.path, options.progress);
  XmlProfile profile;
  XmlFragments parser(profile);
  parser.feed(without_prologue(stream.next()));
  for (std::string_view piece = stream.next(); !piece.empty(); piece = stream.next()) parser.feed(piece);
  parser.finish();
  if (stream.cut_off()) throw Error("its zipped data is cut off; copy it again");
  return profile.finish(stream.hash(), options);
}

bool is_merged_profile(const std::string& name) {
  return lower_case(without_compression_suffix(name)) == "tauprofile.xml";
}

bool claim_xml(Source& source) {
  if (!source.is_folder) {
    return trim(without_byte_order_mark(source.prefix)).starts_with('<') &&
           source.prefix.find("<profile_xml") != std::string::npos;
  }
  return std::ranges::any_of(source.entries, is_merged_profile);
}

Trial read_file_or_folder(const Source& source, const ImportOptions& options) {
  if (!source.is_folder) return read_xml(source, options);
  if (std::ranges::count_if(source.entries, is_merged_profile) != 1) {
    throw Error("the folder holds more than one tauprofile.xml; name the one to import");
  }
  const std::string& name = *std::ranges::find_if(source.entries, is_merged_profile);
  Trial trial;
  reading(name, [&] { trial = read_xml({.path = source.path + "/" + name}, options); });
  if (std::ranges::count(source.entries, "profile.0.0.0") > 0) {
    trial.notes.push_back(
        {Severity::info, fmt::format("read {}; name profile.0.0.0 to import the files beside it", name)});
  }
  return trial;
}

}  // namespace

const Importer xml_importer{"TAU merged profiles (tauprofile.xml)", claim_xml, read_file_or_folder};

}  // namespace perfvault::tau
