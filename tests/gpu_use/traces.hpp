// Kineto traces whose answers can be worked by hand. Times are microseconds.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "schema/base/text.hpp"

namespace perfvault::testing {

class WorkedTrace {
 public:
  struct Span {
    int from = 0, to = 0;
  };

  explicit WorkedTrace(int rank = 0, int ranks = 1) : rank_(rank), ranks_(ranks) {}

  void range(std::string_view name, Span time, int thread = 1) {
    add("user_annotation", name, time, thread, "");
  }
  /// Returns its correlation id.
  int call(Span time, std::string_view name = "cudaLaunchKernel", int thread = 1) {
    add("cuda_runtime", name, time, thread, fmt::format(R"("correlation":{})", ++calls_));
    return calls_;
  }
  /// No call has the id 0.
  void kernel(std::string_view name, Span time, int call = 0, int stream = 7, int device = 0) {
    add("kernel", name, time, stream,
        fmt::format(R"("correlation":{},"device":{},"stream":{})", call, device, stream));
  }
  void copy(Span time, int call = 0, int stream = 7, int device = 0) {
    add("gpu_memcpy", "Memcpy HtoD", time, stream,
        fmt::format(R"("correlation":{},"device":{},"stream":{},"bytes":4096)", call, device, stream));
  }

  std::string json() const {
    return fmt::format(R"({{"distributedInfo":{{"rank":{},"world_size":{}}},"traceEvents":[{}]}})", rank_,
                       ranks_, join(events_, ",\n"));
  }

 private:
  void add(std::string_view category, std::string_view name, Span time, int lane,
           std::string_view arguments) {
    const bool on_gpu = category == "kernel" || category == "gpu_memcpy";
    events_.push_back(
        fmt::format(R"({{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}})",
                    category, name, on_gpu ? 0 : 100, lane, time.from, time.to - time.from, arguments));
  }

  int rank_, ranks_;
  int calls_ = 0;
  std::vector<std::string> events_;
};

/// Three streams overlap, the host then loads data, and the last kernel has no launch.
inline std::string one_gpu_step() {
  WorkedTrace trace;
  trace.range("step", {0, 1000});
  trace.range("forward", {0, 100});
  trace.kernel("gemm", {100, 300}, trace.call({10, 20}));
  trace.kernel("direct_copy_kernel", {200, 400}, trace.call({30, 40}), 8);
  trace.range("exchange", {100, 200});
  trace.kernel("ncclKernel_AllReduce", {350, 500}, trace.call({110, 120}), 9);
  trace.copy({450, 550}, trace.call({130, 140}, "cudaMemcpyAsync"));
  trace.range("load_batch", {500, 780});
  trace.kernel("gemm", {820, 900}, trace.call({790, 800}));
  trace.kernel("orphan", {900, 950});
  return trace.json();
}

}  // namespace perfvault::testing
