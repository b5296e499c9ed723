#include "engine/rank_ranges.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// "0-3,7,12-"
std::vector<RankRange> parse_ranges(std::string_view text, std::string_view parameter,
                                    std::string_view what) {
  std::vector<RankRange> ranks;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view part = trim(text.substr(start, text.find(',', start) - start));
    const std::size_t dash = part.find('-');
    const auto first = parse_integer(trim(part.substr(0, dash)));
    const auto last = dash == std::string_view::npos ? first
                      : dash + 1 == part.size()      ? INT64_MAX
                                                     : parse_integer(trim(part.substr(dash + 1)));
    if (!first || !last || *last < *first) {
      throw UsageError(fmt::format("{} takes {} and rising ranges, such as 0-15,32, not '{}'",
                                   mention(parameter), what, text));
    }
    ranks.push_back({*first, *last});
    start = std::min(text.find(',', start), text.size()) + 1;
  }
  return ranks;
}

std::vector<RankRange> parse_ranks(std::string_view text) { return parse_ranges(text, "ranks", "ranks"); }
std::vector<RankRange> parse_thread_ids(std::string_view text) {
  return parse_ranges(text, "thread_ids", "ids");
}

}  // namespace

bool has_rank(std::span<const RankRange> ranges, std::int64_t rank) {
  const auto holds = [&](RankRange range) { return range.first <= rank && rank <= range.last; };
  return ranges.empty() || std::ranges::any_of(ranges, holds);
}

Parameter ranks_parameter() {
  return {.name = "ranks",
          .placeholder = "LIST",
          .help = "only these ranks, such as 0-15,32",
          .check = [](std::string_view text) { parse_ranks(text); }};
}

std::vector<RankRange> ranks_of(const ParameterValues& values) {
  const auto text = values.text("ranks");
  return text ? parse_ranks(*text) : std::vector<RankRange>{};
}

Parameter thread_ids_parameter() {
  return {.name = "thread_ids",
          .placeholder = "LIST",
          .help = "only the threads with these values of the key thread_id, such as 40-47,52",
          .check = [](std::string_view text) { parse_thread_ids(text); }};
}

std::vector<RankRange> thread_ids_of(const ParameterValues& values) {
  const auto text = values.text("thread_ids");
  return text ? parse_thread_ids(*text) : std::vector<RankRange>{};
}

}  // namespace perfvault
