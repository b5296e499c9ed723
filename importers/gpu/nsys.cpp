#include <fmt/core.h>

#include <array>

#include "importers/common/input.hpp"
#include "importers/common/rank_names.hpp"
#include "importers/gpu/foreign_database.hpp"
#include "importers/gpu/readers.hpp"
#include "schema/base/text.hpp"

namespace perfvault::gpu {
namespace {

/// The variables in which launchers give a rank and the number of ranks, the innermost launcher first.
constexpr std::array<std::pair<const char*, const char*>, 5> rank_variables{{
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PALS_RANKID", ""},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
}};
/// Stores get shared, and an environment holds secrets. No other variable is copied.
constexpr std::array copied_variables{"SLURM_JOB_ID", "SLURM_JOB_NUM_NODES", "SLURM_CLUSTER_NAME",
                                      "PBS_JOBID",    "LSB_JOBID",           "OMP_NUM_THREADS"};

/// By `copyKind`, in the words of PyTorch's traces.
constexpr std::array<std::string_view, 14> copy_names{
    "Memcpy",      "Memcpy HtoD",           "Memcpy DtoH",           "Memcpy HtoA",          "Memcpy AtoH",
    "Memcpy AtoA", "Memcpy AtoD",           "Memcpy DtoA",           "Memcpy DtoD",          "Memcpy HtoH",
    "Memcpy PtoP", "Memcpy HtoD (Unified)", "Memcpy DtoH (Unified)", "Memcpy DtoD (Unified)"};

constexpr std::int64_t nvtx_thread_name = 39, nvtx_nested_range = 59, nvtx_loose_range = 60;
constexpr int thread_bits = 24;
constexpr std::int64_t id_mask = (std::int64_t{1} << thread_bits) - 1;

using Settings = std::map<std::string, std::string>;

Settings environment_of(const ForeignDatabase& database) {
  Settings variables;
  const auto add = [&](std::string_view assignment) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) return;
    std::string_view value = assignment.substr(equals + 1);
    if (value.size() > 1 && value.starts_with('"') && value.ends_with('"'))
      value = value.substr(1, value.size() - 2);
    variables.try_emplace(std::string(assignment.substr(0, equals)), value);
  };
  database.scan("META_DATA_CAPTURE", {"name", "value"}, [&](const Query& row) {
    if (row.bytes(0).ends_with(":ENVIRONMENT_VARIABLE")) add(row.bytes(1));
  });
  database.scan("TARGET_INFO_SYSTEM_ENV", {"name", "value"}, [&](const Query& row) {
    if (row.bytes(0) != "DeviceEnvironment") return;
    for (std::string_view rest = row.bytes(1); !rest.empty();) {
      const std::size_t length = std::min(rest.find(';'), rest.size() - 1);
      add(rest.substr(0, rest[length] == ';' ? length : length + 1));
      rest.remove_prefix(length + 1);
    }
  });
  return variables;
}

/// By the global id of the process, less a thread's bits.
std::map<std::int64_t, std::int64_t> mpi_ranks_in(const ForeignDatabase& database) {
  std::map<std::int64_t, std::int64_t> ranks;
  database.scan("MPI_RANKS", {"globalTid", "rank"},
                [&](const Query& row) { ranks.emplace(row.integer(0) >> thread_bits, row.integer(1)); });
  if (!ranks.empty() || database.tables().contains("META_DATA_EXPORT")) return ranks;
  // Older exports only name the thread.
  database.scan("NVTX_EVENTS", {"eventType", "text", "globalTid"}, [&](const Query& row) {
    if (row.integer(0) != nvtx_thread_name || !row.bytes(1).starts_with("MPI Rank ")) return;
    if (const auto rank = rank_in_name(row.bytes(1))) ranks.emplace(row.integer(2) >> thread_bits, *rank);
  });
  return ranks;
}

/// "cudaMemcpy" from "cudaMemcpy_v3020". The driver's "cuMemAlloc_v2" is a name of its own.
std::string_view without_api_version(std::string_view name) {
  const std::size_t mark = name.rfind("_v");
  const bool has_version =
      mark != std::string_view::npos && name.size() - mark >= 6 && parse_integer(name.substr(mark + 2));
  return has_version ? name.substr(0, mark) : name;
}

class NsysReader {
 public:
  NsysReader(const std::string& path, Job& job)
      : database_(path), job_(job), ranks_(mpi_ranks_in(database_)) {}

  void read() {
    database_.scan("StringIds", {"id", "value"},
                   [&](const Query& row) { strings_[row.integer(0)] = row.bytes(1); });
    read_description();
    read_work("KERNEL", "demangledName",
              [&](const Query& row) { return job_.name(string(row, 6), SpanKind::kernel); });
    read_work("MEMCPY", "copyKind", [&](const Query& row) {
      const auto kind = static_cast<std::size_t>(row.integer(6));
      return job_.name(copy_names.at(kind < copy_names.size() ? kind : 0), SpanKind::copy);
    });
    read_work("MEMSET", "value", [&](const Query&) { return job_.name("Memset", SpanKind::fill); });
    read_work("GRAPH_TRACE", "graphId", [&](const Query&) {
      job_.count(Severity::warning,
                 "Counted {} of CUDA graphs as one kernel each, gaps and copies included. To see into them, "
                 "profile with --cuda-graph-trace=node.",
                 "run");
      return job_.name("CUDA graph", SpanKind::kernel);
    });
    read_calls("CUPTI_ACTIVITY_KIND_RUNTIME", "nameId");
    for (const char* kind : {"P2P", "COLLECTIVES", "START_WAIT", "OTHER"})
      read_calls(fmt::format("MPI_{}_EVENTS", kind), "textId");
    read_ranges();
    name_threads();
  }

 private:
  std::string_view string(const Query& row, int column) const {
    const auto found = row.is_null(column) ? strings_.end() : strings_.find(row.integer(column));
    return found == strings_.end() ? std::string_view() : found->second;
  }

  ProcessIndex process_of(std::int64_t global_id) {
    const std::int64_t key = global_id >> thread_bits;
    const auto [entry, is_new] = processes_.try_emplace(key);
    if (is_new) {
      const auto rank = ranks_.find(key);
      entry->second =
          job_.add_process({.id = key & id_mask,
                            .rank = rank == ranks_.end() ? std::nullopt : std::optional(rank->second),
                            .host = host_,
                            .zero_ns = zero_ns_});
    }
    return entry->second;
  }

  LaneIndex thread_of(std::int64_t global_id) {
    const auto [entry, is_new] = threads_.try_emplace(global_id);
    if (is_new) entry->second = job_.host_lane(process_of(global_id), global_id & id_mask);
    return entry->second;
  }

  /// From the first two columns.
  static Span span_of(const Query& row) {
    if (row.is_null(0)) throw Error("a row has no start; export the report again");
    return {.start_ns = row.integer(0), .end_ns = row.is_null(1) ? still_open : checked_time(row.integer(1))};
  }

  static std::int64_t correlation_of(const Query& row, int column) {
    return row.integer(column) == 0 ? no_correlation : row.integer(column);
  }

  void read_description() {
    database_.scan("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"}, [&](const Query& row) {
      zero_ns_ = checked_time(row.integer(0));
      job_.started_ns = std::min(job_.started_ns.value_or(zero_ns_), zero_ns_);
    });
    for (const char* table : {"META_DATA_EXPORT", "EXPORT_META_DATA"}) {
      database_.scan(table, {"name", "value"}, [&](const Query& row) {
        if (row.bytes(0) == "EXPORT_PRODUCT_VERSION")
          job_.describe("producer", "Nsight Systems " + row.text(1));
        if (row.bytes(0) == "EXPORT_SCHEMA_VERSION") job_.describe("export_schema", row.bytes(1));
      });
    }
    database_.scan("TARGET_INFO_SYSTEM_ENV", {"name", "value"}, [&](const Query& row) {
      if (row.bytes(0) == "Hostname") host_ = row.bytes(1);
      if (row.bytes(0) == "CpuDescription") job_.describe("cpu", trim(row.bytes(1)));
      if (row.bytes(0) == "CudaDriverVersion") job_.describe("cuda_driver_version", row.bytes(1));
    });
    database_.scan("META_DATA_CAPTURE", {"name", "value"}, [&](const Query& row) {
      if (row.bytes(0) == "PROCESS_0:COMMAND") job_.describe("program", base_name(row.bytes(1)));
    });
    database_.scan("TARGET_INFO_GPU", {"name"},
                   [&](const Query& row) { job_.describe("gpu", row.bytes(0)); });
    Settings environment = environment_of(database_);
    for (const char* variable : copied_variables) job_.describe(variable, environment[variable]);
  }

  /// `detail` is column 6 of the rows that `name_of` gets.
  void read_work(std::string_view kind, std::string_view detail,
                 const std::function<NameIndex(const Query&)>& name_of) {
    database_.scan(fmt::format("CUPTI_ACTIVITY_KIND_{}", kind),
                   {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", detail, "bytes"},
                   [&](const Query& row) {
                     Span span = span_of(row);
                     span.lane = job_.stream_lane(process_of(row.integer(2)), row.integer(3), "stream",
                                                  row.integer(4));
                     span.name = name_of(row);
                     span.correlation = correlation_of(row, 5);
                     span.amount = row.optional_integer(7).value_or(-1);
                     job_.add(span);
                   });
  }

  void read_calls(const std::string& table, std::string_view name) {
    database_.scan(table, {"start", "end", "globalTid", name, "correlationId"}, [&](const Query& row) {
      Span span = span_of(row);
      span.lane = thread_of(row.integer(2));
      span.name = job_.name(without_api_version(string(row, 3)), SpanKind::call);
      span.correlation = correlation_of(row, 4);
      job_.add(span);
    });
  }

  void read_ranges() {
    database_.scan(
        "NVTX_EVENTS", {"start", "end", "globalTid", "eventType", "text", "textId"}, [&](const Query& row) {
          const std::int64_t type = row.integer(3);
          if (type != nvtx_nested_range && type != nvtx_loose_range) return;
          Span span = span_of(row);
          span.lane = thread_of(row.integer(2));
          span.name = job_.name(row.is_null(4) ? string(row, 5) : row.bytes(4),
                                type == nvtx_nested_range ? SpanKind::range : SpanKind::loose_range);
          job_.add(span);
        });
  }

  void name_threads() {
    database_.scan("ThreadNames", {"globalTid", "nameId"}, [&](const Query& row) {
      if (const auto found = threads_.find(row.integer(0)); found != threads_.end())
        job_.lanes[found->second].label = string(row, 1);
    });
  }

  ForeignDatabase database_;
  Job& job_;
  std::map<std::int64_t, std::int64_t> ranks_;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::map<std::int64_t, ProcessIndex> processes_;
  std::map<std::int64_t, LaneIndex> threads_;
  std::string host_;
  std::int64_t zero_ns_ = 0;
};

}  // namespace

std::optional<FileIdentity> identify_nsys(const std::string& path, std::string_view prefix) {
  // An export has no application id. A store has one, and must not be opened a second time.
  constexpr std::size_t application_id_at = 68;
  if (!prefix.starts_with(std::string_view("SQLite format 3\0", 16)) ||
      prefix.substr(std::min(application_id_at, prefix.size()), 4).find_first_not_of('\0') !=
          std::string_view::npos)
    return std::nullopt;
  const ForeignDatabase database(path);
  const auto& tables = database.tables();
  if (!tables.contains("StringIds") ||
      !(tables.contains("META_DATA_EXPORT") || tables.contains("EXPORT_META_DATA") ||
        tables.contains("CUPTI_ACTIVITY_KIND_KERNEL")))
    return std::nullopt;

  Settings environment = environment_of(database);
  FileIdentity identity{.job =
                            fmt::format("{}.{}", environment["SLURM_JOB_ID"], environment["SLURM_STEP_ID"])};
  for (const auto& [rank, ranks] : rank_variables) {
    identity.rank = parse_integer(environment[rank]);
    if (!identity.rank) continue;
    identity.ranks = parse_integer(environment[ranks]);
    break;
  }
  if (const auto ranks = mpi_ranks_in(database); !ranks.empty()) {
    if (identity.rank != ranks.begin()->second) identity.ranks.reset();
    identity.rank = ranks.begin()->second;
  }
  return identity;
}

std::string read_nsys(const std::string& path, Job& job, Progress* progress) {
  job.format = "nsys";
  NsysReader(path, job).read();
  InputStream input(path, progress);
  while (!input.next().empty()) continue;
  return input.hash();
}

}  // namespace perfvault::gpu
