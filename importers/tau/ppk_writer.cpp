#include <fmt/core.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <bit>

#include "importers/common/cursor.hpp"
#include "importers/tau/java_text.hpp"
#include "importers/tau/names.hpp"
#include "importers/tau/ppk_format.hpp"
#include "importers/tau/ppk_plan.hpp"
#include "importers/tau/tau.hpp"
#include "schema/base/error.hpp"
#include "schema/base/output_file.hpp"
#include "schema/base/text.hpp"

namespace perfvault::tau {
namespace {

constexpr std::size_t piece_size = 1U << 20;

/// Java's DataOutput.
struct PackedOutput {
  std::string bytes;
  std::size_t shortened_texts = 0;

  template <class Number>
  void number(Number value) {
    value =
        load<Number, std::endian::big>(reinterpret_cast<const char*>(&value));  // a swap is its own inverse
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void integer(std::integral auto value) { number(static_cast<std::int32_t>(value)); }
  void thread_id(ThreadId id) {
    for (const std::int64_t part : {id.node, id.context, id.thread}) integer(part);
  }
  void text(std::string_view utf8) {
    std::string encoded = to_java_text(utf8);
    if (encoded.size() > longest_java_text) {
      std::size_t end = longest_java_text;
      while ((encoded[end] & 0xC0) == 0x80) --end;
      encoded.resize(end);
      ++shortened_texts;
    }
    number(static_cast<std::uint16_t>(encoded.size()));
    bytes += encoded;
  }
};

/// One thread's rows: for each of its timers, the calls, the subroutines and two values a metric.
struct ThreadRows {
  std::vector<std::uint32_t> timers;
  std::vector<double> values;
  std::vector<std::pair<std::uint32_t, const Counter::Cell*>> counters;
};

/// Adding to 0, or multiplying by 1, would change the bits of -0 and of some NaNs.
void accumulate(double& slot, double value, double factor) {
  if (factor != 1) value *= factor;
  slot = std::bit_cast<std::uint64_t>(slot) == 0 ? value : slot + value;
}

std::vector<ThreadRows> rows_by_thread(const Trial& trial, const PpkPlan& plan) {
  std::vector<PpkPlan::Series> all_series{{.cells = &trial.calls}};
  all_series.insert(all_series.end(), plan.metrics.begin(), plan.metrics.end());
  const std::size_t width = 2 * all_series.size();
  std::vector<ThreadRows> threads(trial.threads.size());

  const auto add = [&](std::uint32_t timer, std::size_t series, EventIndex event, bool with_inclusive) {
    const auto found = all_series[series].cells->find(event);
    if (found == all_series[series].cells->end()) return;
    const Column& column = found->second;
    for (std::size_t i = 0; i < column.size(); ++i) {
      if (column.threads[i] == whole_trial) continue;
      ThreadRows& rows = threads[column.threads[i]];
      if (rows.timers.empty() || rows.timers.back() != timer) {
        rows.timers.push_back(timer);
        rows.values.resize(rows.values.size() + width);
      }
      double* pair = &rows.values[rows.values.size() - width + 2 * series];
      accumulate(pair[0], column.exclusive[i], all_series[series].factor);
      if (with_inclusive) accumulate(pair[1], column.inclusive[i], all_series[series].factor);
    }
  };
  for (std::uint32_t timer = 0; timer < plan.timers.size(); ++timer) {
    for (std::size_t series = 0; series < all_series.size(); ++series) {
      for (const EventIndex event : plan.timers[timer].events) add(timer, series, event, true);
      if (series == 0) continue;  // a loop is not a call
      for (const EventIndex place : plan.timers[timer].places) add(timer, series, place, false);
    }
  }
  for (std::uint32_t counter = 0; counter < trial.counters.size(); ++counter) {
    for (const Counter::Cell& cell : trial.counters[counter].cells) {
      if (cell.thread != whole_trial) threads[cell.thread].counters.emplace_back(counter, &cell);
    }
  }
  return threads;
}

void write_header(const PpkPlan& plan, PackedOutput& out) {
  std::vector<std::vector<const Metadata*>> by_thread(plan.threads.size());
  std::vector<const Metadata*> shared;
  for (const Metadata& item : plan.metadata)
    (item.thread == whole_trial ? shared : by_thread[item.thread]).push_back(&item);

  PackedOutput header;
  const auto write_items = [&](const std::vector<const Metadata*>& items) {
    header.integer(items.size());
    for (const Metadata* item : items) {
      header.text(item->key);
      header.text(item->value);
    }
  };
  header.integer(0);  // reserved bytes
  write_items(shared);
  header.integer(plan.threads.size());
  for (std::size_t thread = 0; thread < plan.threads.size(); ++thread) {
    header.thread_id(plan.threads[thread]);
    write_items(by_thread[thread]);
  }
  if (header.bytes.size() > INT32_MAX)
    throw Error("the trial's metadata is over the 2 GiB that a PPK file holds");

  out.bytes += ppk_magic;
  out.integer(ppk_version);
  out.integer(1);  // a reader of version 1 skips the header
  out.integer(header.bytes.size());
  out.bytes += header.bytes;
  out.shortened_texts += header.shortened_texts;
}

void write_definitions(const Trial& trial, const PpkPlan& plan, PackedOutput& out) {
  out.integer(plan.metrics.size());
  for (const PpkPlan::Series& metric : plan.metrics) out.text(metric.name);

  std::map<std::string_view, std::size_t> groups;
  for (const PpkPlan::Timer& timer : plan.timers) {
    for (const std::string_view group : split_groups(timer.groups)) groups.emplace(group, 0);
  }
  out.integer(groups.size());
  std::size_t next_group = 0;
  for (auto& [name, index] : groups) {
    out.text(name);
    index = next_group++;
  }

  out.integer(plan.timers.size());
  for (const PpkPlan::Timer& timer : plan.timers) {
    out.text(timer.name);
    const std::vector<std::string_view> own = split_groups(timer.groups);
    out.integer(own.size());
    for (const std::string_view group : own) out.integer(groups.at(group));
  }

  out.integer(trial.counters.size());
  for (const Counter& counter : trial.counters) out.text(counter.name);
}

/// Returns how many sample counts did not fit.
std::size_t write_rows(const ThreadRows& rows, PackedOutput& out) {
  out.integer(rows.timers.size());
  for (std::size_t row = 0; row < rows.timers.size(); ++row) {
    const std::size_t width = rows.values.size() / rows.timers.size();
    out.integer(rows.timers[row]);
    for (std::size_t i = 0; i < width; ++i) out.number(rows.values[row * width + i]);
  }
  std::size_t capped = 0;
  out.integer(rows.counters.size());
  for (const auto& [counter, cell] : rows.counters) {
    if (cell->samples > INT32_MAX) ++capped;
    out.integer(counter);
    out.integer(std::min<std::int64_t>(cell->samples, INT32_MAX));
    for (const double value : {cell->min, cell->max, cell->mean, cell->sum_squares}) out.number(value);
  }
  return capped;
}

class GzipOutput {
 public:
  explicit GzipOutput(OutputFile& file) : file_(file) {
    isal_deflate_init(stream_.get());
    stream_->gzip_flag = IGZIP_GZIP;
    stream_->level = 3;
    stream_->level_buf = workspace_.data();
    stream_->level_buf_size = static_cast<std::uint32_t>(workspace_.size());
  }

  void write(std::string_view bytes) {
    for (; !bytes.empty(); bytes.remove_prefix(std::min(bytes.size(), piece_size))) {
      stream_->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
      stream_->avail_in = static_cast<std::uint32_t>(std::min(bytes.size(), piece_size));
      while (stream_->avail_in > 0) deflate();
    }
  }

  void finish() {
    stream_->end_of_stream = 1;
    while (stream_->internal_state.state != ZSTATE_END) deflate();
  }

 private:
  void deflate() {
    stream_->next_out = reinterpret_cast<std::uint8_t*>(zipped_.data());
    stream_->avail_out = static_cast<std::uint32_t>(zipped_.size());
    if (isal_deflate(stream_.get()) != COMP_OK) throw Error("cannot compress the PPK file");
    file_.write({zipped_.data(), zipped_.size() - stream_->avail_out});
  }

  OutputFile& file_;
  std::unique_ptr<isal_zstream> stream_ = std::make_unique<isal_zstream>();
  std::vector<std::uint8_t> workspace_ = std::vector<std::uint8_t>(ISAL_DEF_LVL3_DEFAULT);
  std::string zipped_ = std::string(piece_size, '\0');
};

}  // namespace

std::vector<Note> pack_ppk(const Trial& trial, const std::function<void(std::string_view)>& write) {
  PpkPlan plan = plan_ppk(trial);
  PackedOutput out;
  write_header(plan, out);
  write_definitions(trial, plan, out);

  const std::vector<ThreadRows> threads = rows_by_thread(trial, plan);
  std::size_t capped = 0;
  out.integer(threads.size());
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    out.thread_id(plan.threads[thread]);
    capped += write_rows(threads[thread], out);
    if (out.bytes.size() >= piece_size || thread + 1 == threads.size()) {
      write(out.bytes);
      out.bytes.clear();
    }
  }
  if (out.shortened_texts > 0) {
    plan.notes.push_back({Severity::info, fmt::format("cut {} to the 65,535 bytes that a PPK file holds",
                                                      counted(out.shortened_texts, "text"))});
  }
  if (capped > 0) {
    plan.notes.push_back(
        {Severity::warning, fmt::format("capped {} at the 2,147,483,647 that a PPK file holds",
                                        counted(capped, "sample count"))});
  }
  return std::move(plan.notes);
}

std::vector<Note> write_ppk(const Trial& trial, const std::string& path) {
  OutputFile file(path);
  GzipOutput gzip(file);
  std::vector<Note> notes = pack_ppk(trial, [&](std::string_view bytes) { gzip.write(bytes); });
  gzip.finish();
  file.commit();
  return notes;
}

}  // namespace perfvault::tau
