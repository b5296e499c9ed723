// Compares the corpus's GPU traces, as stored, with values that other readers worked out.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "schema/store/store.hpp"
#include "schema/trace/timed_blocks.hpp"
#include "tests/support/support.hpp"

namespace perfvault::testing {
namespace {

using Json = nlohmann::json;
using Counts = std::map<std::string, std::pair<std::int64_t, std::int64_t>>;  // calls and time, by name

std::int64_t union_length(std::vector<DeviceInterval> work) {
  std::ranges::sort(work, {}, &DeviceInterval::start_ns);
  std::int64_t length = 0, end = 0;
  for (const DeviceInterval& piece : work) {
    length += std::max<std::int64_t>(piece.end_ns - std::max(end, piece.start_ns), 0);
    end = std::max(end, piece.end_ns);
  }
  return length;
}

/// What a trial holds of one rank, or of all.
class StoredRank {
 public:
  StoredRank(StoreReader& reader, const TrialInfo& trial, std::optional<std::int64_t> rank)
      : threads_(reader.threads(trial)), events_(reader.events(trial)), rank_(rank) {
    scan_timed<DeviceInterval>(reader, trial, {}, [&](const DeviceInterval& piece) {
      if (has(piece.stream)) work_.push_back(piece);
    });
    scan_timed<Link>(reader, trial, {}, [&](const Link& link) {
      if (has(link.to.thread)) launches_.push_back(link);
    });
    reader.scan(trial, calls_owner, EventKind::region, [&](EventIndex event, const Column& column) {
      profile_[events_[event].name].first = sum(column);
      if (events_[event].module.empty() && events_[event].name != "<untraced host code>")
        (events_[event].groups == "API" ? api_calls_ : ranges_) += sum(column);
    });
    for (const StoredMetric& metric : reader.metrics(trial)) {
      if (metric.name != "GPU_TIME" && metric.name != "time") continue;
      reader.scan(trial, metric.index, EventKind::region, [&](EventIndex event, const Column& column) {
        if (metric.name == "GPU_TIME") profile_[events_[event].name].second = sum(column);
        for (std::size_t cell = 0; metric.name == "time" && cell < column.size(); ++cell) {
          if (has(column.threads[cell]) && threads_[column.threads[cell]].thread == 0)
            main_thread_ns_[column.threads[cell]] += static_cast<std::int64_t>(column.exclusive[cell]);
        }
      });
    }
  }

  void expect(const Json& own) const {
    const auto threads_of = [&](ThreadKind kind) {
      return std::ranges::count_if(threads_, [&](const Thread& thread) {
        return thread.kind == kind && thread.rank == rank_.value_or(thread.rank);
      });
    };
    EXPECT_EQ(own["cpu_threads"], threads_of(ThreadKind::cpu));
    EXPECT_EQ(own["gpu_streams"], threads_of(ThreadKind::gpu));
    EXPECT_EQ(own["kernels"], std::ranges::count(work_, DeviceWork::kernel, &DeviceInterval::kind));
    EXPECT_EQ(own["copies"], std::ranges::count(work_, DeviceWork::copy, &DeviceInterval::kind));
    EXPECT_EQ(own["memsets"], std::ranges::count(work_, DeviceWork::fill, &DeviceInterval::kind));
    EXPECT_EQ(own["api_calls"], api_calls_);
    EXPECT_EQ(own["cpu_ranges"], ranges_);
    if (!main_thread_ns_.empty()) {
      EXPECT_EQ(own["span_ns"], std::ranges::max_element(main_thread_ns_, {}, [](const auto& entry) {
                                  return entry.second;
                                })->second);
    }
    std::int64_t kernel_ns = 0, instants = 0;
    for (const DeviceInterval& piece : work_) {
      if (piece.kind == DeviceWork::kernel) kernel_ns += piece.end_ns - piece.start_ns;
      if (piece.end_ns == piece.start_ns) ++instants;
    }
    EXPECT_EQ(own["kernel_sum_ns"], kernel_ns);
    EXPECT_EQ(own["oddities"]["gpu_zero_length"], instants);
    for (const Json& device : own["devices"]) expect_device(device);
    if (own.contains("top5_kernels")) expect_kernels(own["top5_kernels"]);
    if (own.contains("launches")) expect_launches(own["launches"]);
  }

  void expect_kernels(const Json& kernels) const { expect_counts(kernels, profile_); }

  std::int64_t copied_bytes() const {
    std::int64_t bytes = 0;
    for (const DeviceInterval& piece : work_) bytes += piece.kind == DeviceWork::copy ? piece.bytes : 0;
    return bytes;
  }

 private:
  bool has(ThreadIndex thread) const { return !rank_ || threads_.at(thread).rank == rank_; }

  std::int64_t sum(const Column& column) const {
    double total = 0;
    for (std::size_t cell = 0; cell < column.size(); ++cell)
      total += has(column.threads[cell]) ? column.exclusive[cell] : 0;
    return static_cast<std::int64_t>(total);
  }

  static void expect_counts(const Json& wanted, Counts found) {
    for (const Json& row : wanted) {
      const auto [calls, time] = found[row[0].get<std::string>()];
      EXPECT_EQ(row, Json::array({row[0], calls, time}));
    }
  }

  void expect_device(const Json& device) const {
    std::vector<DeviceInterval> all, compute, communication, copies;
    std::int64_t first = INT64_MAX, last = 0, total = 0;
    for (const DeviceInterval& piece : work_) {
      if (threads_[piece.stream].device != device["device"].dump()) continue;
      all.push_back(piece);
      const bool communicates = events_[piece.event].activity == Activity::communication;
      (piece.kind != DeviceWork::kernel ? copies : communicates ? communication : compute).push_back(piece);
      first = std::min(first, piece.start_ns);
      last = std::max(last, piece.end_ns);
      total += piece.end_ns - piece.start_ns;
    }
    EXPECT_EQ(device["window_ns"], last - first);
    EXPECT_EQ(device["sum_ns"], total);
    EXPECT_EQ(device["busy_ns"], union_length(all));
    EXPECT_EQ(device["compute_ns"], union_length(compute));
    EXPECT_EQ(device["communication_ns"], union_length(communication));
    EXPECT_EQ(device["copy_ns"], union_length(copies));
  }

  void expect_launches(const Json& wanted) const {
    std::set<EventIndex> kernels;
    for (const DeviceInterval& piece : work_) {
      if (piece.kind == DeviceWork::kernel) kernels.insert(piece.event);
    }
    std::vector<std::int64_t> delays;
    std::set<std::tuple<ThreadIndex, std::int64_t, std::int64_t>> calls;
    Counts by_range;
    for (const Link& link : launches_) {
      if (!kernels.contains(link.to.posted_in)) continue;
      delays.push_back(link.to.posted_ns - link.from.posted_ns);
      calls.emplace(link.from.thread, link.from.posted_ns, link.from.completed_ns);
      EventIndex range = link.from.posted_in;
      while (range != no_event && named(events_, range).groups == "API") range = events_[range].parent;
      auto& [count, time] = by_range[range == no_event ? "<no range>" : named(events_, range).name];
      ++count;
      time += link.to.completed_ns - link.to.posted_ns;
    }
    std::ranges::sort(delays);
    ASSERT_EQ(wanted["kernels_with_launch"], delays.size());
    EXPECT_EQ(wanted["distinct_launches"], calls.size());
    EXPECT_EQ(wanted["kernels_before_their_launch"], std::ranges::lower_bound(delays, 0) - delays.begin());
    EXPECT_EQ(wanted["median_delay_ns"], delays.at((delays.size() - 1) / 2));
    expect_counts(wanted["top5_ranges_by_kernel_time"], by_range);
  }

  std::vector<Thread> threads_;
  std::vector<Event> events_;
  std::optional<std::int64_t> rank_;
  std::vector<DeviceInterval> work_;
  std::vector<Link> launches_;
  Counts profile_;
  std::map<ThreadIndex, std::int64_t> main_thread_ns_;
  std::int64_t api_calls_ = 0, ranges_ = 0;
};

class GpuCorpus : public ::testing::TestWithParam<const char*> {};

TEST_P(GpuCorpus, HoldsWhatOtherReadersFound) {
  SKIP_WITHOUT_CORPUS();
  const Json wanted = Json::parse(read_file(corpus_path("gpu/expected.json")))["inputs"].at(GetParam());
  const Vault vault;
  vault.output({"import", corpus_path(std::string("gpu/") + GetParam())});
  Store({vault.store()}, Access::read).read([&](StoreReader& reader) {
    ASSERT_EQ(reader.trials().size(), 1U);
    const TrialInfo trial = reader.trials().front();
    if (wanted.contains("ranks")) {
      EXPECT_EQ(wanted["ranks"], trial.ranks.value_or(0));
      for (const auto& [rank, own] : wanted["own"].items()) {
        SCOPED_TRACE("rank " + rank);
        StoredRank(reader, trial, std::stoi(rank)).expect(own);
      }
      return;
    }
    const StoredRank all(reader, trial, std::nullopt);
    all.expect(wanted["own"]);
    if (wanted.contains("rocprof_stats")) all.expect_kernels(wanted["rocprof_stats"]);
    if (!wanted.contains("sql")) return;
    all.expect_kernels(wanted["sql"]["top5_kernels"]);
    EXPECT_EQ(wanted["sql"]["copy_bytes"], all.copied_bytes());
    EXPECT_EQ(wanted["sql"]["start_utc"].get<std::string>() + "Z", trial.started_at);
    EXPECT_EQ(wanted["own"]["processes"], trial.ranks.value_or(0));
  });
}

INSTANTIATE_TEST_SUITE_P(Files, GpuCorpus,
                         ::testing::Values("nsys-cloverleaf.sqlite", "nsys-saxpy-mpi-rank0.sqlite",
                                           "nsys-pytorch-2gpus.sqlite", "kineto-dlrm-8ranks/",
                                           "kineto-nccl-ns.json.gz", "kineto-2021-resnet.json.gz",
                                           "kineto-rocm-graph.json.gz", "kineto-4ranks-merged.json.gz",
                                           "rocprof-spatter.json", "rocprofv3-native.json.gz"));

}  // namespace
}  // namespace perfvault::testing
