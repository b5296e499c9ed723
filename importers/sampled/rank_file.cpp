#include "importers/sampled/rank_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "schema/base/error.hpp"
#include "schema/limits.hpp"

namespace perfvault::sampled {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Function, symbol, module, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StackNode, parent, function)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ThreadSamples, name, cpus, cpu_ns, blocked_ns, preempted_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Samples, functions, nodes, threads, taken, lost_records, hidden_kernel_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankFile, rank, ranks, host, cpus, started_us, frequency, status, finished,
                                   wall_ns, user_ns, system_ns, peak_bytes, page_faults, counts, problem,
                                   samples)

namespace {

/// Keys are written in order, and this one comes first.
constexpr const char* version_key = "#perfvault-samples";
constexpr int rank_file_version = 1;

bool is_consistent(const RankFile& file) {
  const auto is_count = [](std::int64_t value, std::uint64_t most) {
    return static_cast<std::uint64_t>(value) <= most;
  };
  const Samples& samples = file.samples;
  std::int64_t index = 0;
  const auto is_linked = [&](const StackNode& node) {
    return node.parent >= -1 && node.parent < index++ && node.function < samples.functions.size();
  };
  const auto is_sound = [&](const std::pair<const std::size_t, double>& time) {
    return time.first < samples.nodes.size() && time.second >= 0;
  };
  const auto is_in_tree = [&](const ThreadSamples& thread) {
    return std::ranges::all_of(thread.cpu_ns, is_sound) && std::ranges::all_of(thread.blocked_ns, is_sound);
  };
  return is_count(file.rank, limits::threads.most) && is_count(file.ranks, limits::threads.most) &&
         std::ranges::all_of(samples.nodes, is_linked) && std::ranges::all_of(samples.threads, is_in_tree);
}

}  // namespace

bool looks_like_rank_file(std::string_view prefix) {
  return prefix.substr(0, 64).find(version_key) != std::string_view::npos;
}

std::string rank_file_text(const RankFile& file) {
  nlohmann::json json = file;
  json[version_key] = rank_file_version;
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

RankFile parse_rank_file(std::string_view text) try {
  const auto json = nlohmann::json::parse(text);
  if (json.at(version_key).get<double>() != rank_file_version)
    throw Error("another release of perfvault wrote it; import it with that one");
  auto file = json.get<RankFile>();
  if (!is_consistent(file)) throw Error("it is damaged: a rank, a time or a call path is out of range");
  return file;
} catch (const nlohmann::json::exception& error) {
  throw Error(fmt::format("it is damaged or cut off ({:.200}); copy it again", error.what()));
}

}  // namespace perfvault::sampled
