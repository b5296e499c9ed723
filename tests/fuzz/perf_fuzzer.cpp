#include "tests/formats/simulated_inputs.hpp"
#include "tests/fuzz/harness.hpp"

namespace perfvault::fuzz {

std::vector<std::string> seeds() {
  using namespace testing;
  const std::string switches = perf_switch(100, 9, "IN") + simulated_perf_text(2) +
                               perf_switch(100, 11, "OUT preempt") + perf_switch(101, 12, "OUT");
  return {join_parts({switches, switches}),
          simulated_perf_text(5, {.pid = false, .cpu = true, .stacks = false}),
          perf_text({"mpirun", 90, 90, 1, {"poll"}}) + perf_text({"solver", 200, 200, 2, {"f"}}) + switches,
          "# hostname : a\n# perf version : 6.1\nsolver 7 K 1.5: sched:sched_switch: prev_pid=7\n"
          "\t            30 helper+0x4 (inlined)\n  a.c:4\n\t             0 [unknown] ([unknown])\n"
          "solver 7 1.6: PERF_RECORD_LOST lost 3\n"};
}

void run(std::string_view bytes) {
  const std::vector<std::string_view> parts = split_parts(bytes, 2);
  if (parts[1].empty()) return import_files({{"run.txt", parts[0]}}, "run.txt");
  import_files({{"rank-0.txt", parts[0]}, {"rank-2.txt", parts[1]}});
}

}  // namespace perfvault::fuzz
