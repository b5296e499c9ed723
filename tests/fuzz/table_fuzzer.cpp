#include "tests/formats/simulated_inputs.hpp"
#include "tests/fuzz/harness.hpp"

namespace perfvault::fuzz {

std::vector<std::string> seeds() {
  const std::string exported =
      "trial_id,trial,thread,rank,thread_number,event,metric,unit,calls,exclusive,inclusive\n";
  return {
      testing::simulated_timer_table(2, 2, 2),
      std::string("\xEF\xBB\xBFTitle;;\r\n;;\r\n") +
          "date;\"a \"\"b\"\"\";time\r\n-;-;ms\r\n2026-03-15;0,5;1.234,5\r\n;x;1:02:03\r\nTotal;;3\r\n",
      "rank\tthread\thost\tregion\ttime\tunit\n1\t1\ta\ttotal\t9\ts\n1\t1\ta\tf\t5\ts\n1\t1\ta\tf/g\t2\tms\n",
      "region,exclusive,inclusive\nmain,1,3\nf,2m0.5s,NA\n",
      R"({"host": "a", "runs": [{"time": 1, "params": {"n": 4}, "all": [1]}, {"time": null}]})",
      "{\"rank\": 0, \"time\": 1}\n{\"rank\": 1, \"time\": 2e-3}\n",
      exported + "1,t,rank 0,0,0,'=f,TIME,s,2,1,1\n1,t,,,,f,peak_memory,B,,5,5\n",
      exported + "1,t,rank 0,0,0,main,TIME,s,1,1,3\n1,t,rank 0,0,0,main => loop at a.c:3,TIME,s,,2,2\n"};
}

void run(std::string_view bytes) { import_files({{"times.csv", bytes}}, "times.csv"); }

}  // namespace perfvault::fuzz
