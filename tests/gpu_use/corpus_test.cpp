#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <span>

#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using Expected = nlohmann::json;
using ::testing::HasSubstr;

long long nanoseconds_in(const Row& row, const std::string& key) {
  return std::llround(row.number(key) * 1e9);
}

void expect_device(const Row& row, const Expected& device) {
  EXPECT_EQ(row.number("device"), device.at("device").get<double>());
  for (const auto& [key, theirs] :
       std::map<std::string, std::string>{{"window_s", "window_ns"},
                                          {"busy_s", "busy_ns"},
                                          {"idle_s", "idle_ns"},
                                          {"summed_s", "sum_ns"},
                                          {"compute_s", "compute_ns"},
                                          {"communication_s", "communication_ns"},
                                          {"copy_s", "copy_ns"},
                                          {"exposed_communication_s", "communication_exposed_ns"},
                                          {"exposed_copy_s", "copy_exposed_ns"}})
    EXPECT_EQ(nanoseconds_in(row, key), device.at(theirs).get<long long>()) << key;
  if (const auto communication = device.at("communication_ns").get<double>(); communication > 0) {
    EXPECT_NEAR(row.number("overlap"), device.at("communication_overlapped_ns").get<double>() / communication,
                1e-12);
  } else {
    EXPECT_TRUE(row.is_null("overlap"));
  }
}

/// Each of `top` is a name, a count and nanoseconds.
void expect_top(const std::vector<Row>& table, const Expected& top, const std::string& count,
                const std::string& time) {
  for (const Expected& one : top) {
    const auto name = one.at(0).get<std::string>();
    const auto row = std::ranges::find_if(table, [&](const Row& other) {
      return other.text("event") == name || other.text("event") == name + " [host]";
    });
    ASSERT_NE(row, table.end()) << name;
    EXPECT_EQ(row->number(count), one.at(1).get<double>()) << name;
    EXPECT_EQ(nanoseconds_in(*row, time), one.at(2).get<long long>()) << name;
  }
}

/// `own` is what a separately written reader found on these ranks.
void expect_ranks(const Vault& vault, const std::string& ranks, std::span<const Row> devices,
                  const Expected& own) {
  ASSERT_EQ(devices.size(), own.at("devices").size());
  const auto sum = [&](const std::string& key) {
    double total = 0;
    for (const Row& device : devices) total += device.number(key);
    return total;
  };
  for (std::size_t at = 0; at < devices.size(); ++at) expect_device(devices[at], own.at("devices").at(at));
  EXPECT_EQ(sum("streams"), own.at("gpu_streams").get<double>());
  EXPECT_EQ(sum("kernels"), own.at("kernels").get<double>());
  EXPECT_EQ(sum("copies"), own.at("copies").get<double>() + own.at("memsets").get<double>());

  const auto by = [&](const char* what) {
    return rows(vault, {"gpu", "@1", "--by", what, "--ranks", ranks, "--limit", "0"});
  };
  if (own.contains("top5_kernels")) expect_top(by("kernel"), own.at("top5_kernels"), "calls", "seconds");
  if (!own.contains("launches")) return;
  const Expected& launches = own.at("launches");
  expect_top(by("launch"), launches.at("top5_ranges_by_kernel_time"), "kernels", "kernel_s");
  EXPECT_EQ(sum("launched_kernels"), launches.at("kernels_with_launch").get<double>());
  if (devices.size() == 1) {
    EXPECT_EQ(nanoseconds_in(devices[0], "median_delay_s"), launches.at("median_delay_ns").get<long long>());
    EXPECT_EQ(nanoseconds_in(devices[0], "span_s"), own.at("span_ns").get<long long>());
  }
}

void expect_as_holistic_trace_analysis(const Row& device, const Expected& theirs) {
  for (const std::string part : {"window", "idle", "compute"})
    EXPECT_NEAR(device.number(part + "_s") * 1e6, theirs.at(part + "_us").get<double>(), 0.01) << part;
  if (!theirs.at("overlap_percent").is_null()) {
    EXPECT_NEAR(device.number("overlap") * 100, theirs.at("overlap_percent").get<double>(), 0.005);
  }
}

class GpuUseInCorpus : public ::testing::TestWithParam<const char*> {};

TEST_P(GpuUseInCorpus, EqualsTheSeparatelyWorkedValues) {
  SKIP_WITHOUT_CORPUS();
  const Expected input =
      Expected::parse(read_file(corpus_path("gpu/expected.json"))).at("inputs").at(GetParam());
  const Vault vault;
  vault.output({"import", corpus_path(std::string("gpu/") + GetParam())});
  const std::vector<Row> devices = rows(vault, {"gpu", "@1"});

  const Expected& own = input.at("own");
  if (own.contains("devices")) expect_ranks(vault, "0-", devices, own);
  for (std::size_t at = 0; !own.contains("devices") && at < own.size(); ++at) {
    const std::string rank = fmt::format("{}", devices.at(at).number("rank"));
    SCOPED_TRACE("rank " + rank);
    expect_ranks(vault, rank, std::span(devices).subspan(at, 1), own.at(rank));
    if (input.contains("hta")) expect_as_holistic_trace_analysis(devices[at], input.at("hta").at(rank));
  }
  if (input.contains("sql")) {
    const auto kernels = rows(vault, {"gpu", "@1", "--by", "kernel", "--limit", "0"});
    expect_top(kernels, input.at("sql").at("top5_kernels"), "calls", "seconds");
    double bytes = 0;
    for (const Row& row : kernels) bytes += row.text("event").starts_with("Memcpy") ? row.number("bytes") : 0;
    EXPECT_EQ(bytes, input.at("sql").at("copy_bytes").get<double>());
  }

  double idle_s = 0;
  for (const Row& device : devices) idle_s += device.number("idle_s");
  for (const Row& cause : rows(vault, {"gpu", "@1", "--by", "idle", "--limit", "0"}))
    idle_s -= cause.number("idle_s");
  EXPECT_NEAR(idle_s, 0, 1e-10);
}

INSTANTIATE_TEST_SUITE_P(Traces, GpuUseInCorpus,
                         ::testing::Values("nsys-cloverleaf.sqlite", "nsys-saxpy-mpi-rank0.sqlite",
                                           "nsys-pytorch-2gpus.sqlite", "kineto-dlrm-8ranks/",
                                           "kineto-nccl-ns.json.gz", "kineto-2021-resnet.json.gz",
                                           "kineto-rocm-graph.json.gz", "kineto-4ranks-merged.json.gz",
                                           "rocprof-spatter.json", "rocprofv3-native.json.gz"));

Row first_corpus_row(const std::string& input, std::vector<std::string> command) {
  const Vault vault;
  vault.output({"import", corpus_path(input)});
  command.emplace_back("@1");
  return rows(vault, command).at(0);
}

TEST(GpuUseOfProfilers, AnIdleGpuIsBlamedOnTheHostsCall) {
  SKIP_WITHOUT_CORPUS();
  // Its host's long "DEVICE SYNCHRONIZE" makes the context, and waits for no kernel.
  const Row lulesh = first_corpus_row("scorep/lulesh-cuda.cubex", {"diagnose"});
  EXPECT_EQ(lulesh.text("finding"), "idle-gpu");
  EXPECT_GT(lulesh.number("share"), 0.99);
  EXPECT_THAT(lulesh.text("message"), HasSubstr("cuDevicePrimaryCtxRetain"));
  EXPECT_THAT(first_corpus_row("hpctoolkit/v4-vectoradd-gpu", {"diagnose"}).text("message"),
              HasSubstr("cudaMalloc"));
}

TEST(GpuUseOfProfilers, HpcToolkitsTraceAgreesWithItsProfile) {
  SKIP_WITHOUT_CORPUS();
  const Row site = first_corpus_row("hpctoolkit/v4-loops-hip-amd-t", {"gpu", "--by", "launch"});
  EXPECT_EQ(site.text("short_name"), "main");
  EXPECT_EQ(site.number("kernels"), 100);
  EXPECT_NEAR(site.number("seconds"), 1.527, 0.0005);  // its metric GKER
}

TEST(GpuUseOfProfilers, HpcToolkitsProfileAloneGivesWhatItsTraceDoes) {
  SKIP_WITHOUT_CORPUS();
  const std::string run = "hpctoolkit/v4-vectoradd-gpu";
  const Vault vault;
  for (const std::string file : {"/meta.db", "/profile.db", "/cct.db"})
    vault.write("run" + file, read_file(corpus_path(run + file)));
  vault.output({"import", vault.path("run")});
  const Row profile = rows(vault, {"gpu", "@1"}).at(0), trace = first_corpus_row(run, {"gpu"});
  for (const char* key : {"busy_s", "compute_s", "exposed_copy_s"})
    EXPECT_NEAR(profile.number(key), trace.number(key), 2e-9) << key;
  EXPECT_TRUE(profile.is_null("idle_s"));  // it has no clock of the host
}

TEST(GpuUseOfProfilers, StarPusGpuWorkersAreDevices) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  vault.output({"import", corpus_path("paje/starpu13-cholesky-3gpu-simulated.trace")});
  const auto devices = rows(vault, {"gpu", "@1"}), workers = rows(vault, {"timeline", "@1"});
  ASSERT_EQ(devices.size(), 3);
  for (std::size_t at = 0; at < devices.size(); ++at) {
    EXPECT_EQ(workers.at(at).text("thread"), fmt::format("CUDA{}_0", devices[at].number("device")));
    EXPECT_NEAR(devices[at].number("compute_s"), workers.at(at).number("working_s"), 1e-9);
  }
}

}  // namespace
}  // namespace perfvault::testing
