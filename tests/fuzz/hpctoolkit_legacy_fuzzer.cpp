// The input holds experiment.xml, a file of values, a trace file, and the name that loose files have.
#include <algorithm>

#include "tests/fuzz/harness.hpp"
#include "tests/support/hpctoolkit_run.hpp"

namespace perfvault::fuzz {
namespace {

std::string seed(const testing::HpcRun& run, const testing::LegacyOptions& options) {
  std::vector<std::string> parts(3);
  for (const auto& [name, bytes] : testing::legacy_files(run, options)) {
    parts[name.ends_with("xml") ? 0 : name.ends_with("db") ? 1 : 2] = bytes;
  }
  parts.emplace_back(options.merge_profiles ? "" : "app-000001-500-a8c0-77-0");
  return join_parts(parts);
}

}  // namespace

std::vector<std::string> seeds() {
  testing::HpcRun small = testing::random_run({.threads = 2, .functions = 2, .records = 4});
  small.contexts[4].name = "<unknown procedure> 0x1f [libf.so]";
  return {seed(small, {.merge_profiles = true, .merge_traces = true}),
          seed(small, {.version = "2.0", .trace_version = "01.00"}), seed(small, {.data_centric = true}),
          seed(testing::random_run({.threads = 1, .functions = 10, .records = 4}), {.metric_db = false}),
          R"xml(<HPCToolkitExperiment version="2.1"><Metric i="0" n="c.[0,1]" v="raw"><NV n="period" v="9"/>
          <MetricFormula t="view"/></Metric><Metric i="1" n="d" v="derived"/><MetricDB n="e" db-id="0" db-glob="2.*"/>
          <SecCallPathProfileData><PF i="2" n="main"><Pr i="3" n="&lt;inline&gt;"><S i="4" l="5-6"><M n="0" v="3"/>
          <M n="1" v="2e+09"/></S></Pr>)xml" +
              std::string(400, ' ') +
              R"(<M n="1" v="7"/></PF></SecCallPathProfileData></HPCToolkitExperiment>)"};
}

void run(std::string_view bytes) {
  const std::vector<std::string_view> parts = split_parts(bytes, 4);
  std::string stem(parts[3].substr(0, 100));
  std::replace_if(
      stem.begin(), stem.end(), [](char letter) { return letter == '/' || letter == '\0'; }, '_');
  std::vector<File> files{{"experiment.xml", parts[0]}};
  if (!parts[1].empty())
    files.push_back({stem.empty() ? "experiment-1.mdb" : "1." + stem + ".metric-db", parts[1]});
  if (!parts[2].empty()) files.push_back({stem.empty() ? "experiment.mt" : stem + ".hpctrace", parts[2]});
  import_files(files);
}

}  // namespace perfvault::fuzz
