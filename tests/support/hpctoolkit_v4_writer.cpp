#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <stdexcept>

#include "tests/support/hpctoolkit_run.hpp"

namespace perfvault::testing {
namespace {

static_assert(std::endian::native == std::endian::little);
using std::size_t, std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

/// A file whose structures are first given room, then filled.
class Layout {
 public:
  Layout(std::string_view tag, size_t sections) : bytes_("HPCTOOLKIT" + std::string(tag) + "\4") {
    bytes_.resize(16 + 16 * sections);
  }

  size_t reserve(size_t size) {
    bytes_.resize((bytes_.size() + 7) / 8 * 8 + size);
    return bytes_.size() - size;
  }
  template <class Number, class Value>
  void set(size_t offset, Value value) {
    const auto number = static_cast<Number>(value);
    std::memcpy(&bytes_[offset], &number, sizeof number);
  }
  size_t section(size_t index, size_t size) {
    const size_t start = reserve(size);
    set<uint64_t>(16 + 16 * index, size);
    set<uint64_t>(24 + 16 * index, start);
    return start;
  }
  /// Room for `size` bytes, and a pointer to it at `holder`.
  size_t link(size_t holder, size_t size) {
    const size_t start = reserve(size);
    set<uint64_t>(holder, start);
    return start;
  }
  void text(size_t holder, std::string_view text) {
    bytes_.replace(link(holder, text.size() + 1), text.size(), text);
  }
  std::string finish(std::string_view footer) { return std::move(bytes_.append(footer)); }

 private:
  std::string bytes_;
};

constexpr size_t scope_count = 3;  // point, function, execution
size_t value_id(size_t metric, size_t scope) { return scope_count * metric + scope; }
size_t statistic_id(size_t metric, size_t scope) { return scope_count * metric + (scope + 1) % scope_count; }
/// Odd ids are left to instructions, which have values but are not in the tree.
uint32_t context_id(int context) { return 2 * static_cast<uint32_t>(context + 1); }
size_t profile_index(const HpcRun& run, size_t thread) { return run.threads.size() - thread; }
bool starts_frame(const HpcContext& context) {
  return context.role == PathRole::frame || context.role == PathRole::inlined;
}

void write_metrics(Layout& out, const HpcRun& run, const V4Options& options) {
  const size_t section = out.section(2, 32);
  const size_t scopes = out.link(section + 16, 16 * scope_count);
  out.set<uint16_t>(section + 24, scope_count);
  out.set<uint8_t>(section + 26, 16);
  for (size_t scope = 0; scope < scope_count; ++scope) {
    const char* names[] = {"point", options.function_scope ? "function" : "custom", "execution"};
    const int types[] = {1, options.function_scope ? 3 : 0, 2};
    out.text(scopes + 16 * scope, names[scope]);
    out.set<uint8_t>(scopes + 16 * scope + 8, types[scope]);
  }
  const size_t strides[] = {32U + options.longer_records, 16U + options.longer_records,
                            24U + options.longer_records};
  for (size_t index = 0; index < 3; ++index) out.set<uint8_t>(section + 12 + index, strides[index]);
  out.set<uint32_t>(section + 8, run.metrics.size());
  const size_t metrics = out.link(section, strides[0] * run.metrics.size());
  for (size_t metric = 0; metric < run.metrics.size(); ++metric) {
    const size_t record = metrics + strides[0] * metric;
    out.text(record, run.metrics[metric]);
    const size_t instances = out.link(record + 8, strides[1] * scope_count);
    const size_t summaries = out.link(record + 16, strides[2] * scope_count);
    out.set<uint16_t>(record + 24, scope_count);
    out.set<uint16_t>(record + 26, scope_count);
    for (size_t scope = 0; scope < scope_count; ++scope) {
      out.set<uint64_t>(instances + strides[1] * scope, scopes + 16 * scope);
      out.set<uint16_t>(instances + strides[1] * scope + 8, value_id(metric, scope));
      out.set<uint64_t>(summaries + strides[2] * scope, scopes + 16 * scope);
      out.text(summaries + strides[2] * scope + 8, "$$");
      out.set<uint16_t>(summaries + strides[2] * scope + 18, statistic_id(metric, scope));
    }
  }
}

class TreeWriter {
 public:
  TreeWriter(Layout& out, const HpcRun& run) : out_(out), run_(run) {}

  /// The run's roots become entries.
  void write() {
    const size_t count = run_.contexts.size();
    std::vector<size_t> children_bytes(count + 1);
    const auto holder = [&](size_t index) {
      return run_.contexts[index].parent < 0 ? count : static_cast<size_t>(run_.contexts[index].parent);
    };
    for (size_t index = 0; index < count; ++index) children_bytes[holder(index)] += record_bytes(index);
    const size_t section = out_.section(3, 16);
    std::vector<size_t> next_child(count + 1);
    next_child[count] = out_.link(section, children_bytes[count]);
    out_.set<uint16_t>(section + 8, children_bytes[count] / 32);
    out_.set<uint8_t>(section + 10, 32);
    for (size_t index = 0; index < count; ++index) {
      const size_t record = next_child[holder(index)];
      next_child[holder(index)] += record_bytes(index);
      out_.set<uint64_t>(record, children_bytes[index]);
      if (children_bytes[index] > 0) next_child[index] = out_.link(record + 8, children_bytes[index]);
      out_.set<uint32_t>(record + 16, context_id(static_cast<int>(index)));
      describe(record, run_.contexts[index]);
    }
  }

 private:
  size_t record_bytes(size_t index) const {
    return run_.contexts[index].parent < 0 ? 32 : starts_frame(run_.contexts[index]) ? 40 : 48;
  }

  void describe(size_t record, const HpcContext& context) {
    if (context.parent < 0) {
      out_.set<uint16_t>(record + 20, 1);
      out_.text(record + 24, context.name);
    } else if (starts_frame(context)) {
      out_.set<uint8_t>(record + 20, 1);
      out_.set<uint8_t>(record + 21, context.role == PathRole::frame ? 1 : 2);
      out_.set<uint8_t>(record + 23, 1);
      out_.set<uint64_t>(record + 32, function(context));
    } else {
      out_.set<uint8_t>(record + 20, 2);
      out_.set<uint8_t>(record + 22, context.role == PathRole::loop ? 1 : 2);
      out_.set<uint8_t>(record + 23, 2);
      out_.set<uint64_t>(record + 32, file(context.file));
      out_.set<uint32_t>(record + 40, context.line);
    }
  }

  size_t file(const std::string& path) {
    size_t& record = files_[path];
    if (record == 0) {
      record = out_.reserve(16);
      out_.text(record + 8, path);
    }
    return record;
  }

  size_t function(const HpcContext& context) {
    size_t& record = functions_[{context.name, context.file}];
    if (record == 0) {
      record = out_.reserve(40);
      out_.text(record, context.name);
      out_.set<uint64_t>(record + 24, file(context.file));
      out_.set<uint32_t>(record + 32, context.line);
    }
    return record;
  }

  Layout& out_;
  const HpcRun& run_;
  std::map<std::string, size_t> files_;
  std::map<std::pair<std::string, std::string>, size_t> functions_;
};

std::string meta_db(const HpcRun& run, const V4Options& options) {
  Layout out("meta", 8);
  out.text(out.section(0, 16), "simulated");
  const char* kinds[] = {"SUMMARY", "THREAD", "RANK", "NODE", "GPUSTREAM"};  // not in hpcprof's order
  const size_t section = out.section(1, 16);
  const size_t names = out.link(section, 8 * std::size(kinds));
  out.set<uint8_t>(section + 8, std::size(kinds));
  for (size_t kind = 0; kind < std::size(kinds); ++kind) out.text(names + 8 * kind, kinds[kind]);
  write_metrics(out, run, options);
  TreeWriter(out, run).write();
  return out.finish("_meta.db");
}

struct Cell {
  size_t outer;  // a context in profile.db, a metric id in cct.db
  size_t inner;  // a metric id in profile.db, a profile in cct.db
  double value;
};

std::vector<Cell> cells_of(const HpcRun& run, const HpcThread& thread, size_t (*id)(size_t, size_t)) {
  std::vector<Cell> cells;
  for (size_t metric = 0; metric < thread.own.size(); ++metric) {
    const auto add = [&](uint32_t context, size_t scope, double value) {
      if (value != 0) cells.push_back({context, id(metric, scope), value});
    };
    const std::vector<double> inclusive = run.inclusive(thread, metric);
    std::vector<double> own = thread.own[metric];
    own.resize(run.contexts.size());
    std::vector<double> within_frame = own;
    for (size_t index = own.size(); index-- > 0;) {
      const HpcContext& context = run.contexts[index];
      if (!starts_frame(context)) within_frame[static_cast<size_t>(context.parent)] += within_frame[index];
      const uint32_t number = context_id(static_cast<int>(index));
      for (size_t scope = 0; scope < scope_count; ++scope) add(number + 1, scope, own[index]);
      add(number, 1, within_frame[index]);
      add(number, 2, inclusive[index]);
    }
    add(0, 2, inclusive.back());
  }
  return cells;
}

template <class Outer, class Inner>
void write_cells(Layout& out, size_t record, std::vector<Cell> cells) {
  std::stable_sort(cells.begin(), cells.end(),
                   [](const Cell& one, const Cell& other) { return one.outer < other.outer; });
  std::vector<size_t> starts;
  out.set<uint64_t>(record, cells.size());
  size_t at = out.link(record + 8, (sizeof(Inner) + 8) * cells.size());
  for (size_t index = 0; index < cells.size(); ++index, at += sizeof(Inner) + 8) {
    if (index == 0 || cells[index].outer != cells[index - 1].outer) starts.push_back(index);
    out.set<Inner>(at, cells[index].inner);
    out.set<double>(at + sizeof(Inner), cells[index].value);
  }
  out.set<Outer>(record + 16, starts.size());
  at = out.link(record + 24, (sizeof(Outer) + 8) * starts.size());
  for (const size_t start : starts) {
    out.set<Outer>(at, cells[start].outer);
    out.set<uint64_t>(at + sizeof(Outer), start);
    at += sizeof(Outer) + 8;
  }
}

/// The one array of profile.db, cct.db or trace.db.
size_t write_array(Layout& out, size_t count, size_t stride) {
  const size_t section = out.section(0, 32);
  out.set<uint32_t>(section + 8, count);
  out.set<uint8_t>(section + 12, stride);
  return out.link(section, count * stride);
}

void write_identity(Layout& out, size_t holder, const HpcThread& thread) {
  const size_t tuple = out.link(holder, 8 + 3 * 16);
  out.set<uint16_t>(tuple, 3);
  out.set<uint8_t>(tuple + 8, 3);
  out.set<uint16_t>(tuple + 10, 1);
  out.set<uint64_t>(tuple + 16, 0xa8c00471);
  out.set<uint8_t>(tuple + 24, 2);
  out.set<uint32_t>(tuple + 28, thread.rank);
  out.set<uint8_t>(tuple + 40, thread.thread < 500 ? 1 : 4);
  out.set<uint32_t>(tuple + 44, thread.thread);
}

std::string profile_db(const HpcRun& run, const V4Options& options) {
  Layout out("prof", 2);
  const size_t threads = options.thread_profiles ? run.threads.size() : 0;
  const size_t stride = 48U + options.longer_records;
  const size_t records = write_array(out, threads + 1, stride);
  write_cells<uint32_t, uint16_t>(out, records, cells_of(run, run.sum(), statistic_id));
  out.set<uint32_t>(records + 40, 1);
  for (size_t thread = 0; thread < threads; ++thread) {
    const size_t record = records + stride * profile_index(run, thread);
    write_cells<uint32_t, uint16_t>(out, record, cells_of(run, run.threads[thread], value_id));
    write_identity(out, record + 32, run.threads[thread]);
  }
  return out.finish("_prof.db");
}

std::string cct_db(const HpcRun& run, const V4Options& options) {
  std::vector<std::vector<Cell>> by_context(context_id(static_cast<int>(run.contexts.size())));
  for (size_t thread = run.threads.size(); thread-- > 0;) {
    for (const Cell& cell : cells_of(run, run.threads[thread], value_id)) {
      by_context[cell.outer].push_back({cell.inner, profile_index(run, thread), cell.value});
    }
  }
  Layout out("ctxt", 1);
  const size_t stride = 32U + options.longer_records;
  const size_t records = write_array(out, by_context.size(), stride);
  for (size_t context = 0; context < by_context.size(); ++context) {
    write_cells<uint16_t, uint32_t>(out, records + stride * context, std::move(by_context[context]));
  }
  return out.finish("__ctx.db");
}

/// All of trace.db before the records, of which each thread has `counts[thread]`.
std::string trace_head(const HpcRun& run, const std::vector<size_t>& counts, const V4Options& options) {
  Layout out("trce", 1);
  const size_t stride = 24U + options.longer_records;
  const size_t lines = write_array(out, counts.size(), stride);
  size_t next = out.reserve(0);
  for (size_t thread = 0; thread < counts.size(); ++thread) {
    out.set<uint32_t>(lines + stride * thread, profile_index(run, thread));
    out.set<uint64_t>(lines + stride * thread + 8, next);
    next += 12 * counts[thread];
    out.set<uint64_t>(lines + stride * thread + 16, next);
  }
  return out.finish("");
}

std::string trace_records(const std::vector<HpcRecord>& records) {
  std::string bytes(12 * records.size(), '\0');
  for (size_t index = 0; index < records.size(); ++index) {
    const uint32_t id = context_id(records[index].context);
    std::memcpy(&bytes[12 * index], &records[index].time_ns, 8);
    std::memcpy(&bytes[12 * index + 8], &id, 4);
  }
  return bytes;
}

}  // namespace

Files v4_files(const HpcRun& run, const V4Options& options) {
  Files files{{"meta.db", meta_db(run, options)}, {"profile.db", profile_db(run, options)}};
  if (!options.thread_profiles) return files;
  files["cct.db"] = cct_db(run, options);
  std::vector<size_t> counts;
  std::string records;
  for (const HpcThread& thread : run.threads) {
    counts.push_back(thread.trace.size());
    records += trace_records(thread.trace);
  }
  if (!records.empty()) files["trace.db"] = trace_head(run, counts, options) + records + "trace.db";
  return files;
}

void write_v4_database(const std::string& folder, const RunShape& shape) {
  RunShape untraced = shape;
  untraced.records = 0;
  const HpcRun run = random_run(untraced);
  write_files(folder, {{"meta.db", meta_db(run, {})}, {"profile.db", profile_db(run, {})}});
  std::ofstream out(folder + "/trace.db", std::ios::binary);
  out << trace_head(run, std::vector<size_t>(shape.threads, shape.records), {});
  for (size_t thread = 0; thread < shape.threads; ++thread)
    out << trace_records(random_trace(run, shape, thread));
  if (!(out << "trace.db").flush()) throw std::runtime_error("cannot write " + folder + "/trace.db");
}

}  // namespace perfvault::testing
