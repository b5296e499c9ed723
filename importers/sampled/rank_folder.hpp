// Reads the files that `perfvault wrap` wrote for a job's ranks.
#pragma once

#include "importers/importer.hpp"

namespace perfvault::sampled {

extern const Importer rank_folder_importer;

inline constexpr std::string_view rank_file_ending = ".samples.json";

/// The paths of a folder's rank files.
std::vector<std::string> rank_files_in(const std::string& folder);

/// There must be some. Throws Error, naming a file that cannot be read.
Trial read_rank_files(const std::vector<std::string>& paths);

}  // namespace perfvault::sampled
