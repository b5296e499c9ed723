#include "tests/support/hpctoolkit_run.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <random>

#include "tests/support/support.hpp"

namespace perfvault::testing {
namespace {

std::vector<int> leaves_of(const HpcRun& run) {
  std::vector<int> leaves;
  const int count = static_cast<int>(run.contexts.size());
  for (int context = 0; context < count; ++context) {
    const auto next = static_cast<std::size_t>(context) + 1;
    if (context + 1 == count || run.contexts[next].parent != context) leaves.push_back(context);
  }
  return leaves;
}

int add(HpcRun& run, HpcContext context) {
  run.contexts.push_back(std::move(context));
  return static_cast<int>(run.contexts.size()) - 1;
}

void grow_tree(HpcRun& run, std::size_t functions, std::mt19937& random) {
  constexpr std::size_t deepest = 12;
  struct Caller {
    int loop;
    std::string file;
  };
  std::vector<Caller> callers;
  for (std::size_t function = 0; function < functions; ++function) {
    if (function > 0)
      callers.resize(std::min<std::size_t>({callers.size(), deepest, 1 + random() % (2 * deepest)}));
    const auto line = static_cast<std::uint32_t>(100 + function);
    const int site =
        function == 0 ? -1 : add(run, {callers.back().loop, PathRole::line, "", callers.back().file, line});
    if (function % 10 == 9) {
      const int call = add(run, {site, PathRole::frame, "PMPI_Allreduce [libmpi.so.40]", "allreduce.c", 1});
      add(run, {call, PathRole::line, "", "allreduce.c", 2});
      continue;
    }
    const auto number = random() % (1 + functions / 3);
    const std::string name = function == 0 ? "main" : fmt::format("kernel_{}", number);
    const std::string file = name + ".c";
    const int frame =
        add(run, {site, function % 7 == 6 ? PathRole::inlined : PathRole::frame, name, file, 10});
    const int loop = add(run, {frame, PathRole::loop, "", file, 11});
    add(run, {loop, PathRole::line, "", file, 12});
    callers.push_back({loop, file});
  }
}

}  // namespace

std::vector<double> HpcRun::inclusive(const HpcThread& thread, std::size_t metric) const {
  std::vector<double> values = metric < thread.own.size() ? thread.own[metric] : std::vector<double>{};
  values.resize(contexts.size() + 1);
  for (std::size_t context = contexts.size(); context-- > 0;) {
    const int parent = contexts[context].parent;
    values[parent < 0 ? contexts.size() : static_cast<std::size_t>(parent)] += values[context];
  }
  return values;
}

HpcThread HpcRun::sum() const {
  HpcThread sum;
  sum.own.assign(metrics.size(), std::vector<double>(contexts.size()));
  for (const HpcThread& thread : threads) {
    for (std::size_t metric = 0; metric < thread.own.size(); ++metric) {
      for (std::size_t at = 0; at < thread.own[metric].size(); ++at)
        sum.own[metric][at] += thread.own[metric][at];
    }
  }
  return sum;
}

void write_files(const std::string& folder, const Files& files) {
  mkdir(folder.c_str(), 0777);
  for (const auto& [name, bytes] : files) write_file(folder + "/" + name, bytes);
}

std::vector<HpcRecord> random_trace(const HpcRun& run, const RunShape& shape, std::size_t thread) {
  std::minstd_rand random(shape.seed + static_cast<std::uint32_t>(thread) * 7919);
  const std::vector<int> leaves = leaves_of(run);
  std::vector<HpcRecord> records(shape.records);
  std::int64_t time_ns = 1'700'000'000'000'000'000;
  std::size_t leaf = 0;
  for (std::size_t index = 0; index < records.size(); ++index) {
    // The run moves through the tree in phases, and samples scatter around where it is.
    if (random() % 3 == 0) leaf = (index * 4 * leaves.size() / records.size() + random() % 8) % leaves.size();
    time_ns += 1000 * static_cast<std::int64_t>(950 + random() % 100);
    records[index] = {time_ns, leaves[leaf]};
  }
  return records;
}

HpcRun random_run(const RunShape& shape) {
  std::mt19937 random(shape.seed);
  HpcRun run{.metrics = {"CPUTIME (sec)"}};
  grow_tree(run, shape.functions, random);
  const std::vector<int> leaves = leaves_of(run);
  for (std::uint32_t rank = 0; rank < shape.threads; ++rank) {
    std::vector<double> own(run.contexts.size());
    for (const int leaf : leaves) {
      if (random() % 4 != 0)
        own[static_cast<std::size_t>(leaf)] = static_cast<double>(random() % 1'000'000) / 1e6;
    }
    run.threads.push_back({.rank = rank, .own = {own}, .trace = random_trace(run, shape, rank)});
  }
  return run;
}

HpcRun deep_run(std::size_t depth, std::size_t names) {
  HpcRun run{.metrics = {"CPUTIME (sec)"}};
  std::vector<double> own;
  int site = -1;
  for (std::size_t level = 0; level < depth; ++level) {
    const int frame = add(run, {site, PathRole::frame, fmt::format("f{}", level % names), "deep.c", 1});
    add(run, {frame, PathRole::line, "", "deep.c", 2});
    own.insert(own.end(), {0, 1, 0});
    if (level + 1 < depth) site = add(run, {frame, PathRole::line, "", "deep.c", 3});
  }
  own.resize(run.contexts.size());
  run.threads.push_back({.own = {own}, .trace = {{1'000, 1}, {2'000, static_cast<int>(own.size()) - 1}}});
  return run;
}

}  // namespace perfvault::testing
