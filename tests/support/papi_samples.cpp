#include "tests/support/papi_samples.hpp"

#include <fmt/core.h>

namespace perfvault::testing {

std::string papi7_output(const std::vector<PapiThread>& threads, const std::string& faults_type) {
  std::string text = fmt::format(R"({{
  "papi_version":"7.0.0.0",
  "max_cpu_rate_mhz":"2000",
  "event_definitions":{{
    "perf::PAGE-FAULTS":{{
      "component":"perf_event",
      "type":"{}"
    }}
  }},
  "threads":{{)",
                                 faults_type);
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    text += fmt::format("{}\n    \"{}\":{{\n      \"regions\":{{", thread > 0 ? "," : "", thread);
    for (std::size_t id = 0; id < threads[thread].size(); ++id) {
      const PapiCall& call = threads[thread][id];
      text += fmt::format(R"({}
        "{}":{{
          "name":"{}",
          "parent_region_id":"{}",
          "cycles":"{}",
          "real_time_nsec":"{}",
          "perf::PAGE-FAULTS":{{
            "region_value":"{}",
            "read_1":"{}"
          }}
        }})",
                          id > 0 ? "," : "", id, call.name, call.parent, 2 * call.nanoseconds,
                          call.nanoseconds, call.faults, call.faults / 2);
    }
    text += "\n      }\n    }";
  }
  return text + "\n  }\n}\n";
}

std::string papi6_output(const std::vector<PapiThread>& threads) {
  std::string text = "{\n  \"cpu in mhz\":\"2000\",\n  \"threads\":[";
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    text += fmt::format("{}\n    {{\n      \"id\":\"{}\",\n      \"regions\":[", thread > 0 ? "," : "",
                        900 - thread);
    for (const PapiCall& call : threads[thread]) {
      text += fmt::format(R"({}
        {{
          "{}":{{
            "region_count":"2",
            "cycles":"{}",
            "perf::PAGE-FAULTS":{{
              "total":"{}",
              "read_1":"{}"
            }}
          }}
        }})",
                          &call == threads[thread].data() ? "" : ",", call.name, 2 * call.nanoseconds,
                          call.faults, call.faults / 2);
    }
    text += "\n      ]\n    }";
  }
  return text + "\n  ]\n}\n";
}

PapiThread papi_steps(int steps) {
  PapiThread calls{{"main", -1, std::int64_t{1000} * steps + 500, std::int64_t{3} * steps}};
  for (int step = 0; step < steps; ++step) {
    calls.push_back({"step", 0, 1000, 3});
    calls.push_back({"compute", 2 * step + 1, 700, 2});
  }
  return calls;
}

PapiThread papi_recursion(int depth) {
  PapiThread calls;
  for (int level = 0; level < depth; ++level) {
    calls.push_back({"recurse", level - 1, std::int64_t{10} * (depth - level), 0});
  }
  return calls;
}

}  // namespace perfvault::testing
