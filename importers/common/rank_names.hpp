// For formats that do not record a rank: files named "rank-0.txt", "rank-1.txt" in one folder are one run.
#pragma once

#include "importers/importer.hpp"

namespace perfvault {

/// 3 from "rank-3.txt" or "perf.Rank_003". "ranks-4" is a job's size, and no rank.
std::optional<std::int64_t> rank_in_name(std::string_view name);

/// Tells a format by a file's first bytes.
using PrefixTest = bool (*)(std::string_view prefix);

/// An `Importer::claim` for a file of that format, or for a folder with those of several ranks.
bool claim_file_or_ranks(Source& source, PrefixTest is_of_format);

struct FileOfRank {
  std::optional<std::int64_t> rank;  // nothing for a lone file whose name gives none
  std::string path;
};

/// The files of a claimed source, by rank. Throws Error if a rank has two.
std::vector<FileOfRank> files_by_rank(const Source& source, PrefixTest is_of_format);

/// Calls `read` with each file, which returns the file's hash. Sets the trial's, and warns of missing ranks.
void read_ranks(const std::vector<FileOfRank>& files, Trial& trial,
                const std::function<std::string(const FileOfRank&)>& read);

/// Warns of the ranks that are missing below the highest of these, which rise and start from `first`.
void note_missing_ranks(Trial& trial, const std::vector<std::int64_t>& ranks, std::int64_t first = 0);

}  // namespace perfvault
