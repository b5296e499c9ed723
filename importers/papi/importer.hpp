#pragma once

#include "importers/importer.hpp"

namespace perfvault {

/// PAPI's high-level output: a papi_hl_output folder, the folder that holds it, or one of its files.
extern const Importer papi_importer;

namespace papi {

/// PAPI writes to this folder, and renames an older one by adding "-" and the date.
inline constexpr std::string_view output_folder = "papi_hl_output";

/// The paths of a folder's rank files.
std::vector<std::string> process_files(const std::string& folder);

/// One trial from the files of one run's processes; there must be some.
Trial read_process_files(const std::vector<std::string>& paths, Progress* progress = nullptr);

}  // namespace papi
}  // namespace perfvault
