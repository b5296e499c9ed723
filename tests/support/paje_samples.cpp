#include "tests/support/paje_samples.hpp"

#include <fmt/core.h>

#include <vector>

namespace perfvault::testing {

std::string paje_definitions() {
  std::string text;
  const auto define = [&](const char* kind, int id, const std::vector<const char*>& fields) {
    text += fmt::format("%EventDef Paje{} {}\n", kind, id);
    for (const char* field : fields) text += fmt::format("%\t{}\tstring\n", field);
    text += "%EndEventDef\n";
  };
  const std::vector type{"Alias", "Type", "Name"};
  const std::vector change{"Time", "Container", "Type", "Value"};
  define("DefineContainerType", 1, type);
  define("DefineStateType", 3, type);
  define("DefineVariableType", 4, type);
  define("DefineEntityValue", 6, {"Alias", "Type", "Name", "Color"});
  define("CreateContainer", 7, {"Time", "Alias", "Type", "Container", "Name"});
  define("DestroyContainer", 8, {"Time", "Name", "Type"});
  define("NewEvent", 9, change);
  define("SetState", 10, change);
  define("PushState", 11, change);
  define("PopState", 12, {"Time", "Container", "Type"});
  define("SetVariable", 13, change);
  define("AddVariable", 14, change);
  define("SubVariable", 15, change);
  define("ResetState", 16, {"Time", "Container", "Type"});
  define("StartLink", 18, {"Time", "Key"});
  define("SetState", 20, {"Time", "Container", "Type", "Value", "Size", "JobId"});
  return text;
}

std::string starpu_preamble() {
  return paje_definitions() + R"(1 P 0 "Program"
1 Mn P "Memory Node"
1 T Mn "Thread"
1 W T "Worker"
1 Sc P "Scheduler State"
3 S T "Thread State"
3 WS W "Worker State"
4 nready Sc "Number of Ready Tasks"
4 gf W "GFlop/s"
6 Sl S Sleeping "1 0 0"
6 P S Progressing "0 0 1"
6 E S Executing "0 1 0"
6 Sl WS Sleeping "1 0 0"
6 B WS Overhead "0 0 1"
6 C WS Callback "0 0 1"
7 0 p P 0 program
7 0 sched Sc p scheduler
7 0 mn0 Mn p MEMNODE0
)";
}

std::string starpu_worker(int id, const std::string& name, double time) {
  return fmt::format("7 {0} t{1} T mn0 T{1}\n7 {0} w{1} W t{1} {2}\n", time, id, name);
}

std::string simulated_starpu_trace(int workers, int tasks) {
  std::string text = starpu_preamble() + "6 gemm WS gemm \"0 1 0\"\n6 potrf WS potrf \"0 1 0\"\n";
  for (int worker = 0; worker < workers; ++worker) {
    text += starpu_worker(worker, fmt::format("CPU{}", worker));
    for (int task = 0; task < tasks; ++task) {
      text += fmt::format(
          "14\t{0}.000000000\tsched\tnready\t1.000000\n"
          "10\t{0}.000000000\tw{1}\tWS\t\"B\"\n"
          "15\t{0}.100000000\tsched\tnready\t1.000000\n"
          "10\t{0}.100000000\tw{1}\tWS\t\"{2}\"\n"
          "20\t{0}.100000000\tw{1}\tWS\t\"{2}\"\t307200\t{0}\n"
          "10\t{0}.700000000\tw{1}\tWS\t\"Sl\"\n",
          task, worker, task % 4 == 0 ? "potrf" : "gemm");
    }
    text += fmt::format("8 {} t{} T\n", tasks, worker);
  }
  return text;
}

std::string nested_paje_trace(int depth) {
  std::string text = starpu_preamble() + starpu_worker(0, "CPU0");
  for (int level = 0; level < depth; ++level) text += fmt::format("11 {} w0 WS task{}\n", level, level % 7);
  return text + fmt::format("8 {} t0 T\n", depth);
}

}  // namespace perfvault::testing
