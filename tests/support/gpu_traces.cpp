#include "tests/support/gpu_traces.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <fstream>
#include <memory>
#include <stdexcept>

#include "tests/support/support.hpp"

namespace perfvault::testing {
namespace {

std::string kineto_head(int rank, int world_size) {
  return fmt::format(R"({{"schemaVersion":1,"deviceProperties":[{{"id":0,"name":"Simulated GPU"}}],
"distributedInfo":{{"backend":"nccl","rank":{},"world_size":{}}},"traceEvents":[
{{"ph":"M","name":"thread_name","pid":7,"tid":7,"args":{{"name":"python"}}}})",
                     rank, world_size);
}

constexpr std::string_view kineto_tail = R"(],"baseTimeNanoseconds":1700000000000000000})";

/// As in real files, the events are not in time order.
std::string kineto_step(std::int64_t step, std::int64_t start_us) {
  const std::int64_t at = start_us + 100 * step;
  return fmt::format(R"json(,
{{"ph":"X","cat":"kernel","name":"void ns::gemm<float>(float*)","pid":0,"tid":3,"ts":{3}.5,"dur":40.001,"args":{{"device":0,"stream":3,"correlation":{0},"grid":[1,1,1]}}}},
{{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":7,"tid":"7","ts":{2},"dur":5,"args":{{"correlation":{0}}}}},
{{"ph":"X","cat":"user_annotation","name":"ProfilerStep#{0}","pid":7,"tid":7,"ts":{1},"dur":90}},
{{"ph":"X","cat":"cpu_op","name":"aten::mm","pid":7,"tid":7,"ts":{1},"dur":20}},
{{"ph":"X","cat":"cuda_runtime","name":"cudaDeviceSynchronize","pid":7,"tid":7,"ts":{3},"dur":45,"args":{{"correlation":-{0}}}}},
{{"ph":"X","cat":"gpu_user_annotation","name":"forward","pid":0,"tid":3,"ts":{3},"dur":60}},
{{"ph":"s","cat":"ac2g","name":"ac2g","id":{0},"pid":7,"tid":7,"ts":{2}}})json",
                     step + 1, at, at + 10, at + 30);
}

}  // namespace

std::string kineto_trace(int rank, int world_size, int steps, std::int64_t start_us) {
  std::string text = kineto_head(rank, world_size);
  for (int step = 0; step < steps; ++step) text += kineto_step(step, start_us);
  return text.append(kineto_tail);
}

void write_large_kineto_trace(const std::string& path, std::uint64_t bytes) {
  std::ofstream file(path);
  file << kineto_head(0, 1);
  std::uint64_t written = 0;
  for (std::int64_t step = 0; written < bytes && file; ++step) {
    const std::string events = kineto_step(step, 1000);
    file << events;
    written += events.size();
  }
  if (!(file << kineto_tail << std::flush)) throw std::runtime_error("cannot write " + path);
}

std::string rocprof_trace() {
  return R"json({ "traceEvents":[{}
,{"args":{"name":"CPU HIP API"},"ph":"M","pid":2,"name":"process_name"}
,{"args":{"name":"Markers and Ranges"},"ph":"M","pid":0,"name":"process_name"}
,{"args":{"name":"COPY"},"ph":"M","pid":1,"name":"process_name"}
,{"args":{"name":"GPU2"},"ph":"M","pid":8,"name":"process_name"}
,{"args":{"name":"GPU Barriers2"},"ph":"M","pid":520,"name":"process_name"}
,{"ph":"X","name":"solve","pid":0,"tid":9,"ts":"1","dur":"8","args":{"BeginNs":"1000","EndNs":"9000","tid":"9"}}
,{"ph":"X","name":"hipMemcpy","pid":"2","tid":"9","ts":"1","dur":"0","args":{"BeginNs":"1100","EndNs":"1900","tid":"9"}}
,{"ph":"X","name":"k(int) [clone .kd]","pid":8,"tid":9,"ts":"2","dur":"1","args":{"gpu-id":"2","queue-id":"0","BeginNs":"2001","EndNs":"3500"}}
,{"ph":"X","name":"k(int) [clone .kd]","pid":8,"tid":9,"ts":"3","dur":"1","args":{"gpu-id":"2","queue-id":"0","BeginNs":"3400","EndNs":"4400"}}
,{"ph":"X","name":"barrier","pid":520,"tid":0,"ts":"4","dur":"4","args":{"dev-id":"2","queue-id":"0","BeginNs":"4400","EndNs":"8400"}}
,{"ph":"X","name":"FillBuffer","pid":1,"tid":0,"ts":"5","dur":"0","args":{"dev-id":"2","queue-id":"0","BeginNs":"5000","EndNs":"5100"}}
,{"ph":"X","name":"async-copy:0:9","pid":1,"tid":0,"ts":"6","dur":"0","args":{"BeginNs":"6000","EndNs":"6300"}}
],"otherData":{"version":"1","version":"2"}})json";
}

std::string rocprofv3_trace(int pid, std::int64_t start_ns) {
  return fmt::format(R"json({{"rocprofiler-sdk-tool":[{{
"metadata":{{"node":{{"hostname":"n1"}},"pid":{0},"init_time":{1},"fini_time":{6},"command":["/bin/app","-n"]}},
"agents":[{{"id":{{"handle":10}},"type":1}},{{"id":{{"handle":11}},"type":2,"product_name":"Simulated GPU"}}],
"buffer_records":{{
"kernel_dispatch":[{{"correlation_id":{{"internal":2}},"start_timestamp":{3},"end_timestamp":{4},"dispatch_info":{{"agent_id":{{"handle":11}},"queue_id":{{"handle":1}},"kernel_id":5}},"stream_id":{{"handle":4}}}}],
"hip_api":[{{"kind":1,"operation":1,"correlation_id":{{"internal":2}},"thread_id":{0},"start_timestamp":{2},"end_timestamp":{3}}},
{{"kind":1,"operation":0,"correlation_id":{{"internal":3}},"thread_id":{0},"start_timestamp":{4},"end_timestamp":{5}}}],
"marker_api":[{{"kind":2,"operation":0,"correlation_id":{{"internal":1}},"thread_id":{0},"start_timestamp":{1},"end_timestamp":{6}}}],
"memory_copy":[{{"kind":0,"operation":0,"correlation_id":{{"internal":3}},"start_timestamp":{4},"end_timestamp":{5},"src_agent_id":{{"handle":10}},"dst_agent_id":{{"handle":11}},"bytes":64,"stream_id":{{"handle":4}}}}]}},
"strings":{{"buffer_records":[{{"kind":"MEMORY_COPY","operations":["MEMORY_COPY_HOST_TO_DEVICE"]}},{{"kind":"HIP_RUNTIME_API","operations":["hipMemcpy","hipLaunchKernel"]}}],"marker_api":[{{"key":1,"value":"solve"}}]}},
"kernel_symbols":[{{"kernel_id":5,"kernel_name":"_Z1ki.kd","formatted_kernel_name":"k(int)"}}]}}]}})json",
                     pid, start_ns, start_ns + 10, start_ns + 20, start_ns + 120, start_ns + 150,
                     start_ns + 200);
}

std::string plain_chrome_trace() {
  return R"([{"ph":"M","name":"thread_name","pid":4,"tid":"io","args":{"name":"reader"}},
{"ph":"B","name":"main","pid":4,"tid":4,"ts":10},
{"ph":"B","name":"all of \"main\" [\\","pid":4,"tid":4,"ts":10},
{"ph":"X","name":"inner","cat":"kernel","pid":4,"tid":4,"ts":1.2e1,"dur":3},
{"ph":"E","pid":4,"tid":4,"ts":30},
{"ph":"E","pid":4,"tid":4,"ts":30},
{"ph":"X","name":"read","pid":4,"tid":"io","ts":11,"dur":2},
{"ph":"X","name":"other","pid":9,"tid":9,"ts":11,"dur":4},
{"ph":"C","name":"memory","pid":4,"ts":12,"args":{"heap":1.5}}])";
}

std::string nsys_export(const std::string& more_sql) {
  // A global id is the process's number times 2^24, plus the thread's.
  const std::string sql = R"sql(PRAGMA page_size = 512; PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);
INSERT INTO StringIds VALUES (1, 'saxpy(float *)'), (2, 'cudaLaunchKernel_v7000'), (3, 'cudaLaunchKernel'),
  (4, 'cudaMemcpy_v3020'), (5, 'MPI_Waitall');
CREATE TABLE META_DATA_EXPORT (name, value);
CREATE TABLE META_DATA_CAPTURE (name, value);
INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE', 'OMP_NUM_THREADS="4"'),
  ('PROCESS_0:ENVIRONMENT_VARIABLE', 'API_TOKEN="sesame"'), ('PROCESS_0:ARGUMENT_0', '--password=sesame');
CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs);
INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1700000000000000000);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, globalPid, deviceId, streamId, correlationId, demangledName);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (300, 700, 7 << 24, 1, 7, 1, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, globalPid, deviceId, streamId, correlationId, copyKind, bytes);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (750, 800, 7 << 24, 1, 7, 2, 2, 4096);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (210, 240, (7 << 24) + 7, 1, 2), (200, 250, (7 << 24) + 7, 1, 3),
  (400, 850, (7 << 24) + 7, 2, 4);
CREATE TABLE NVTX_EVENTS (start, end, globalTid, eventType, text, textId);
INSERT INTO NVTX_EVENTS VALUES (100, 300, (7 << 24) + 7, 59, 'step, seq = 3, op_id = 12', NULL);
)sql" + more_sql;
  const Scratch scratch;
  {
    sqlite3* opened = nullptr;
    sqlite3_open(scratch.path("export").c_str(), &opened);
    const std::unique_ptr<sqlite3, int (*)(sqlite3*)> database(opened, sqlite3_close);
    if (sqlite3_exec(opened, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
      throw std::runtime_error(sqlite3_errmsg(opened));
  }
  return read_file(scratch.path("export"));
}

}  // namespace perfvault::testing
