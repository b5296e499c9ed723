// Version 4 databases: meta.db, profile.db or cct.db, and trace.db.
#include <fmt/core.h>

#include "importers/hpctoolkit/traces.hpp"
#include "importers/hpctoolkit/v4_values.hpp"
#include "schema/base/error.hpp"
#include "schema/base/parallel.hpp"

namespace perfvault::hpctoolkit {
namespace {

struct TraceLine {
  At record;
  std::uint32_t profile;
  std::string_view records;
};

std::vector<TraceLine> find_trace_lines(const V4File& file) {
  const Array records = file.records(0, 24);
  std::vector<TraceLine> lines;
  ByteBudget budget(file.size());
  for (std::uint64_t index = 0; index < records.count; ++index) {
    const At record = records[index];
    const auto first = record.field<std::uint64_t>(8);
    const auto end = record.field<std::uint64_t>(16);
    if (end < first || (end - first) % RecordLayout{}.size != 0)
      fail_at(record, "a trace has part of a record");
    budget.spend(end - first, record);
    lines.push_back({record, record.field<std::uint32_t>(0), records_at(record, 8, end - first, 1)});
  }
  return lines;
}

class V4Reader {
 public:
  explicit V4Reader(const Database& database) : database_(database) {}

  Trial read() {
    trial_.format = "hpctoolkit-v4";
    with("trace.db", [&](const std::string& path) {
      lines_ = find_trace_lines(trace_file_.emplace(path, "trce", "trace.db", FileBytes::Loading::on_demand));
      for (const TraceLine& line : lines_) database_.expect(line.records.size());
    });
    with("meta.db", [&](const std::string& path) {
      const V4File file(path, "meta", "_meta.db");
      meta_ = read_meta(file, tree_, profile_, trial_);
      hashes_ = file.hash();
    });
    read_values();
    profile_.release(trial_);
    with("trace.db", [&](const std::string&) {
      if (trace_file_) read_traces(*trace_file_);
    });
    complete_profile(trial_);
    trial_.content_hash = hash_bytes(hashes_);
    return std::move(trial_);
  }

 private:
  /// Runs `read` on the file's path if it is there.
  bool with(std::string_view name, const std::function<void(const std::string&)>& read) const {
    const std::string_view entry = database_.find(name);
    if (!entry.empty()) reading(entry, [&] { read(database_.path(entry)); });
    return !entry.empty();
  }

  void read_values() {
    const auto from_profiles = [&](const std::string& path) {
      const V4File file(path, "prof", "_prof.db", FileBytes::Loading::on_demand);
      database_.expect(file.size());
      threads_ = read_profile_db(file, meta_, tree_, profile_, trial_);
      hashes_ += file.hash();
      database_.advance(file.size());
    };
    if (with("profile.db", from_profiles)) return;

    std::vector<std::uint32_t> traced;
    for (const TraceLine& line : lines_) traced.push_back(line.profile);
    const auto from_contexts = [&](const std::string& path) {
      const V4File file(path, "ctxt", "__ctx.db");
      threads_ = read_cct_db(&file, traced, meta_, tree_, profile_, trial_);
      hashes_ += file.hash();
    };
    if (with("cct.db", from_contexts)) return;
    if (traced.empty()) {
      throw Error(
          "profile.db and cct.db, which hold the values, are missing; copy the whole folder that hpcprof "
          "wrote");
    }
    threads_ = read_cct_db(nullptr, traced, meta_, tree_, profile_, trial_);
  }

  void read_traces(const V4File& file) {
    std::vector<const TraceLine*> by_thread(trial_.threads.size());
    for (const TraceLine& line : lines_) {
      const auto thread = threads_.find(line.profile);
      if (thread == threads_.end() || by_thread[thread->second] != nullptr) {
        fail_at(line.record,
                fmt::format("a trace names profile {}, which is not a thread or has a trace already",
                            line.profile));
      }
      by_thread[thread->second] = &line;
    }
    Traces traces(trial_, database_, tree_, meta_.contexts);
    parallel_for(by_thread.size(), [&](std::size_t thread) {
      if (by_thread[thread] == nullptr) return;
      traces.read(static_cast<ThreadIndex>(thread), file.file(), by_thread[thread]->records, {});
    });
    hashes_ += traces.finish();
  }

  const Database& database_;
  Trial trial_;
  ContextTree tree_;
  Profile profile_{tree_};
  Meta meta_;
  ProfileThreads threads_;
  std::optional<V4File> trace_file_;
  std::vector<TraceLine> lines_;
  std::string hashes_;
};

}  // namespace

Trial read_v4(const Database& database) { return V4Reader(database).read(); }

}  // namespace perfvault::hpctoolkit
