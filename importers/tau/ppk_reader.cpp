#include <fmt/core.h>

#include <algorithm>

#include "importers/common/cursor.hpp"
#include "importers/common/input.hpp"
#include "importers/tau/java_text.hpp"
#include "importers/tau/names.hpp"
#include "importers/tau/ppk_format.hpp"
#include "importers/tau/profile_builder.hpp"
#include "importers/tau/tau.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::tau {
namespace {

constexpr Limit metadata_items{1U << 20, "metadata items of one thread"};
constexpr Limit group_count{1U << 20, "groups"};
constexpr Limit groups_of_timer{256, "groups of one timer"};
constexpr Limit header_bytes{INT32_MAX, "header bytes"};

std::int32_t int_at(const char* bytes) { return load<std::int32_t, std::endian::big>(bytes); }
double real_at(const char* bytes) { return load<double, std::endian::big>(bytes); }

/// Java's DataInput over a stream of pieces.
class PackedInput {
 public:
  explicit PackedInput(InputStream& stream) : stream_(stream) {}

  std::uint64_t position() const { return delivered_ - piece_.size(); }
  /// Names the part being read, for messages.
  void enter(std::string_view part) { part_ = part; }

  /// The next `size` bytes, valid until the next call.
  const char* take(std::size_t size) {
    if (size > piece_.size()) return take_across_pieces(size);
    const char* bytes = piece_.data();
    piece_.remove_prefix(size);
    return bytes;
  }

  void skip(std::uint64_t size) {
    while (size > piece_.size()) {
      size -= piece_.size();
      if (!next_piece()) fail_cut_off();
    }
    piece_.remove_prefix(size);
  }

  /// Returns how many bytes were left.
  std::uint64_t skip_to_end() {
    const std::uint64_t start = position();
    while (next_piece()) {
    }
    if (stream_.cut_off()) fail_cut_off();
    return position() - start;
  }

  std::int32_t integer() { return int_at(take(4)); }

  std::uint32_t count(const Limit& limit) {
    const std::int32_t value = integer();
    if (value < 0) fail(fmt::format("{} {}", value, limit.what));
    limit.check(static_cast<std::uint32_t>(value));
    return static_cast<std::uint32_t>(value);
  }

  std::string text() {
    const std::size_t size = load<std::uint16_t, std::endian::big>(take(2));
    return from_java_text({take(size), size});
  }

  /// The item of `list` that an index in the file stands for.
  template <class Item>
  const Item& item(const std::vector<Item>& list, std::int32_t index, std::string_view noun) const {
    if (static_cast<std::uint32_t>(index) >= list.size()) fail_index(index, list.size(), noun);
    return list[static_cast<std::uint32_t>(index)];
  }

  [[noreturn]] void fail(std::string_view found) const {
    throw Error(fmt::format(
        "the PPK file is damaged: it has {} in its {}, before unzipped byte {}; pack the profiles again",
        found, part_, position()));
  }

 private:
  bool next_piece() {
    piece_ = stream_.next();
    delivered_ += piece_.size();
    return !piece_.empty();
  }

  [[gnu::noinline]] const char* take_across_pieces(std::size_t size) {
    joined_.assign(piece_);
    while (joined_.size() < size) {
      if (!next_piece()) fail_cut_off();
      const std::string_view part = piece_.substr(0, size - joined_.size());
      joined_ += part;
      piece_.remove_prefix(part.size());
    }
    return joined_.data();
  }

  [[noreturn]] void fail_index(std::int32_t index, std::size_t size, std::string_view noun) const {
    fail(fmt::format("{} number {} of {}", noun, index, size));
  }

  [[noreturn]] void fail_cut_off() const {
    throw Error(fmt::format("the PPK file is cut off in its {}, at unzipped byte {}; copy or pack it again",
                            part_, position()));
  }

  InputStream& stream_;
  std::string_view piece_;
  std::string joined_;
  std::uint64_t delivered_ = 0;
  std::string_view part_ = "header";
};

class PpkReader {
 public:
  PpkReader(const std::string& path, Progress* progress) : stream_(path, progress) {}

  Trial read(const ImportOptions& options) {
    read_header();
    read_metrics();
    read_timers();
    input_.enter("list of user events");
    for (auto n = input_.count(limits::events); n > 0; --n)
      counters_.push_back(builder_.counter(input_.text()));
    read_threads();
    if (const std::uint64_t extra = input_.skip_to_end()) {
      builder_.add_note(Severity::warning,
                        fmt::format("skipped {} after the last thread", counted(extra, "byte")));
    }
    return builder_.finish(stream_.hash(), options);
  }

 private:
  void read_header() {
    if (std::string_view(input_.take(ppk_magic.size()), ppk_magic.size()) != ppk_magic)
      input_.fail("no PPK signature");
    const std::int32_t version = input_.integer();
    const std::int32_t lowest_reader = input_.integer();
    if (lowest_reader > ppk_version) {
      throw Error(
          fmt::format("the file needs a reader of PPK version {}, and this one reads versions 1 and 2; "
                      "import the profile files that it was packed from",
                      lowest_reader));
    }
    const std::uint32_t size = input_.count(header_bytes);
    if (version < 2) return input_.skip(size);

    input_.skip(input_.count(header_bytes));
    input_.enter("metadata");
    for (Metadata& item : read_metadata()) builder_.add_metadata(std::move(item));
    for (auto n = input_.count(limits::threads); n > 0; --n) {
      const ThreadId id = read_thread_id();
      if (!thread_metadata_.emplace(id, read_metadata()).second)
        input_.fail("thread " + dotted(id) + " twice");
    }
  }

  std::vector<Metadata> read_metadata() {
    std::vector<Metadata> items;
    const std::uint32_t count = input_.count(metadata_items);
    items.reserve(std::min(count, 64U));
    while (items.size() < count) {
      items.push_back({input_.text(), input_.text()});
    }
    return items;
  }

  ThreadId read_thread_id() {
    const char* bytes = input_.take(12);
    return {int_at(bytes), int_at(bytes + 4), int_at(bytes + 8)};
  }

  void read_metrics() {
    input_.enter("list of metrics");
    metric_count_ = input_.count(limits::metrics);
    for (MetricIndex metric = 0; metric < metric_count_; ++metric) {
      const std::string name = input_.text();
      if (builder_.metric(name) == metric) continue;
      // ParaProf lets a user derive the same metric twice.
      if (builder_.metric(fmt::format("{} ({})", name, metric + 1)) != metric) input_.fail("a metric twice");
    }
  }

  void read_timers() {
    input_.enter("list of groups");
    std::vector<std::string> groups;
    for (auto n = input_.count(group_count); n > 0; --n) groups.push_back(input_.text());

    input_.enter("list of timers");
    for (auto n = input_.count(limits::events); n > 0; --n) {
      const std::string name = input_.text();
      std::vector<std::string> own;
      for (auto k = input_.count(groups_of_timer); k > 0; --k)
        own.push_back(input_.item(groups, input_.integer(), "group"));
      timers_.push_back(builder_.timer(name, join(own, group_separator)));
    }
  }

  void read_threads() {
    input_.enter("threads' values");
    const std::uint32_t count = input_.count(limits::threads);
    std::size_t items = 0;
    for (const auto& entry : thread_metadata_) items += entry.second.size();
    builder_.expect_metadata(items);
    for (ThreadIndex thread = 0; thread < count; ++thread) {
      const ThreadId id = read_thread_id();
      if (builder_.thread(id) != thread) input_.fail("thread " + dotted(id) + " twice");
      if (auto entry = thread_metadata_.extract(id)) {
        for (Metadata& item : entry.mapped())
          builder_.add_metadata({std::move(item.key), std::move(item.value), thread});
      }
      read_timer_values(thread);
      read_counter_values(thread);
    }
    if (!thread_metadata_.empty()) {
      builder_.add_note(
          Severity::warning,
          fmt::format("skipped {} with metadata but no values, the first being {}",
                      counted(thread_metadata_.size(), "thread"), dotted(thread_metadata_.begin()->first)));
    }
  }

  /// A thread lists each timer or user event at most once.
  std::int32_t row_count(std::size_t defined, std::string_view noun) {
    const std::int32_t count = input_.integer();
    if (static_cast<std::uint32_t>(count) > defined) {
      input_.fail(fmt::format("{} rows for {}", count, counted(defined, noun)));
    }
    return count;
  }

  void read_timer_values(ThreadIndex thread) {
    const std::size_t row_size = 20 + std::size_t{16} * metric_count_;
    for (auto n = row_count(timers_.size(), "timer"); n > 0; --n) {
      const char* row = input_.take(row_size);
      const EventIndex timer = input_.item(timers_, int_at(row), "timer");
      builder_.add_calls(thread, timer, real_at(row + 4), real_at(row + 12));
      const char* values = row + 20;
      for (MetricIndex metric = 0; metric < metric_count_; ++metric, values += 16) {
        builder_.add_value(thread, timer, metric, real_at(values), real_at(values + 8));
      }
    }
  }

  void read_counter_values(ThreadIndex thread) {
    for (auto n = row_count(counters_.size(), "user event"); n > 0; --n) {
      const char* row = input_.take(40);
      builder_.add_counter_cell(input_.item(counters_, int_at(row), "user event"),
                                {.thread = thread,
                                 .samples = int_at(row + 4),
                                 .min = real_at(row + 8),
                                 .max = real_at(row + 16),
                                 .mean = real_at(row + 24),
                                 .sum_squares = real_at(row + 32)});
    }
  }

  InputStream stream_;
  PackedInput input_{stream_};
  ProfileBuilder builder_{"tau-ppk"};
  std::map<ThreadId, std::vector<Metadata>> thread_metadata_;
  MetricIndex metric_count_ = 0;
  std::vector<EventIndex> timers_;
  std::vector<std::uint32_t> counters_;
};

bool claim_ppk(Source& source) { return !source.is_folder && source.prefix.starts_with(ppk_magic); }

Trial read_ppk(const Source& source, const ImportOptions& options) {
  return PpkReader(source.path, options.progress).read(options);
}

}  // namespace

const Importer ppk_importer{.description = "TAU packed profiles (.ppk)",
                            .claim = claim_ppk,
                            .read = read_ppk,
                            .reads_side_by_side = true};

}  // namespace perfvault::tau
