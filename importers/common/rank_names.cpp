#include "importers/common/rank_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "importers/common/input.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault {
namespace {

/// A file that cannot be looked into is among them if others are, so that reading it says what is wrong.
std::vector<FileOfRank> rank_named_files(const std::string& folder, PrefixTest is_of_format,
                                         std::size_t enough = SIZE_MAX) {
  std::vector<FileOfRank> files, unreadable;
  for (const std::string& name : list_folder(folder)) {
    const FileOfRank file{rank_in_name(name), fmt::format("{}/{}", folder, name)};
    std::error_code ignored;
    if (!file.rank || !std::filesystem::is_regular_file(file.path, ignored)) continue;
    try {
      if (is_of_format(read_prefix(file.path))) files.push_back(file);
    } catch (const Error&) {
      unreadable.push_back(file);
    }
    if (files.size() == enough) break;
  }
  if (!files.empty()) files.insert(files.end(), unreadable.begin(), unreadable.end());
  return files;
}

}  // namespace

std::optional<std::int64_t> rank_in_name(std::string_view name) {
  const std::string lower = lower_case(name);
  const std::size_t word = lower.rfind("rank");
  if (word == std::string::npos || name.starts_with('.')) return std::nullopt;
  std::string_view rest = name.substr(word + 4);
  if (rest.find_first_of("-_.= ") == 0) rest.remove_prefix(1);
  const auto rank = parse_integer(rest.substr(0, rest.find_first_not_of("0123456789")));
  return rank && static_cast<std::uint64_t>(*rank) < limits::threads.most ? rank : std::nullopt;
}

bool claim_file_or_ranks(Source& source, PrefixTest is_of_format) {
  const auto has_several_ranks = [&] { return rank_named_files(source.folder, is_of_format, 2).size() > 1; };
  if (source.is_folder) return has_several_ranks();
  if (!is_of_format(source.prefix)) return false;
  if (rank_in_name(base_name(source.path)) && has_several_ranks()) {
    source.path = source.folder;
    source.is_folder = true;
  }
  return true;
}

std::vector<FileOfRank> files_by_rank(const Source& source, PrefixTest is_of_format) {
  if (!source.is_folder) return {{rank_in_name(base_name(source.path)), source.path}};
  std::vector<FileOfRank> files = rank_named_files(source.path, is_of_format);
  std::ranges::stable_sort(files, {}, &FileOfRank::rank);
  if (const auto twice = std::ranges::adjacent_find(files, {}, &FileOfRank::rank); twice != files.end()) {
    throw Error(fmt::format("{} and {} are both of rank {}; put each run's files into a folder of its own",
                            base_name(twice[0].path), base_name(twice[1].path), twice->rank.value_or(0)));
  }
  return files;
}

void read_ranks(const std::vector<FileOfRank>& files, Trial& trial,
                const std::function<std::string(const FileOfRank&)>& read) {
  std::string hashes;
  std::vector<std::int64_t> ranks;
  for (const FileOfRank& file : files) {
    ranks.push_back(file.rank.value_or(0));
    const auto work = [&] { hashes += fmt::format("{} {} ", ranks.back(), read(file)); };
    files.size() > 1 ? reading(base_name(file.path), work) : work();
  }
  trial.content_hash = hash_bytes(hashes);
  note_missing_ranks(trial, ranks);
}

void note_missing_ranks(Trial& trial, const std::vector<std::int64_t>& ranks, std::int64_t first) {
  constexpr std::size_t most_gaps = 8;
  std::vector<std::string> gaps;
  std::int64_t missing = 0;
  for (const std::int64_t rank : ranks) {
    if (rank > first && gaps.size() <= most_gaps) {
      gaps.push_back(gaps.size() == most_gaps ? "..."
                     : rank - 1 == first      ? std::to_string(first)
                                              : fmt::format("{}-{}", first, rank - 1));
    }
    missing += std::max<std::int64_t>(rank - first, 0);
    first = rank + 1;
  }
  if (missing == 0) return;
  trial.notes.push_back(
      {Severity::warning,
       fmt::format("{} {} {} missing, so totals and balance cover the others only.",
                   missing == 1 ? "Rank" : "Ranks", join(gaps, ", "), missing == 1 ? "is" : "are")});
}

}  // namespace perfvault
