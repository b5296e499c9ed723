#include "importers/registry.hpp"

#include <array>
#include <filesystem>

#include "importers/caliper/importer.hpp"
#include "importers/common/archive_reader.hpp"
#include "importers/common/input.hpp"
#include "importers/cube/importer.hpp"
#include "importers/folded/importer.hpp"
#include "importers/gpu/importer.hpp"
#include "importers/hpctoolkit/hpctoolkit.hpp"
#include "importers/otf2/importer.hpp"
#include "importers/paje/importer.hpp"
#include "importers/papi/importer.hpp"
#include "importers/papi/library.hpp"
#include "importers/perf/importer.hpp"
#include "importers/sampled/rank_folder.hpp"
#include "importers/table/importer.hpp"
#include "importers/tau/tau.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// The first to claim a source gets it. PAPI comes after those that fill a folder: its output often lies
/// beside another tool's.
constexpr std::array registered{
    &otf2_importer,
    &tau::ppk_importer,
    &tau::xml_importer,
    &tau::text_importer,
    &hpctoolkit_importer,
    &paje_importer,
    &sampled::rank_folder_importer,
    &cube_importer,
    &caliper::cali_importer,
    &caliper::json_split_importer,
    &nsys_importer,
    &chrome_importer,
    &rocprofv3_importer,
    &papi_importer,
    &perf_importer,
    &folded_importer,
    &table_importer,
};

}  // namespace

std::span<const Importer* const> all_importers() { return registered; }

std::string list_of_formats() {
  std::vector<std::string> descriptions;
  descriptions.reserve(registered.size());
  for (const Importer* importer : registered) descriptions.emplace_back(importer->description);
  return join(descriptions, "; ");
}

Source look_at(const std::string& path) {
  if (is_folder(path)) return {.path = path, .is_folder = true, .folder = path, .entries = list_folder(path)};
  const std::string folder = std::filesystem::path(path).parent_path();
  return {.path = path, .prefix = read_prefix(path), .folder = folder.empty() ? "." : folder};
}

std::optional<Recognised> claim_source(const Source& source, std::span<const Importer* const> importers) {
  for (const Importer* importer : importers) {
    Recognised claim{importer, source};
    if (!importer->claim(claim.source)) continue;
    claim.shown_path = claim.source.path;
    return claim;
  }
  return std::nullopt;
}

std::string why_unknown(const Source& source) {
  if (!source.is_folder && source.prefix.empty()) return "it is empty or cut off at its start; copy it again";
  if (source.prefix.starts_with("PERFILE2"))
    return "it is perf's binary file; import its text, which `perf script --no-inline -F +pid > run.txt` "
           "writes";
  const std::string what = source.is_folder            ? "the folder holds"
                           : is_archive(source.prefix) ? "the archive holds"
                                                       : "its content is";
  return what + " none of what perfvault reads: " + list_of_formats() +
         ". Any of these may be packed by tar, zip, gzip, xz, zstd or bzip2";
}

Recognised recognise(const std::string& path) {
  Recognised claim;
  reading(path, [&] {
    const Source source = look_at(path);
    auto found = claim_source(source, registered);
    if (!found) throw Error(why_unknown(source));
    claim = std::move(*found);
  });
  return claim;
}

NamedRuns read_runs(const Recognised& claim, const ImportOptions& options) {
  NamedRuns found;
  reading(claim.shown_path, [&] {
    if (claim.importer->read_runs != nullptr) {
      found = claim.importer->read_runs(claim.source, options);
    } else {
      found.runs.push_back({claim.importer->read(claim.source, options)});
    }
  });
  for (NamedRun& run : found.runs) {
    run.trial.notes.insert(run.trial.notes.end(), claim.notes.begin(), claim.notes.end());
    papi::describe_metrics(run.trial);
  }
  return found;
}

Trial read_source(const Recognised& claim, const ImportOptions& options) {
  NamedRuns found = read_runs(claim, options);
  if (found.runs.size() != 1) throw Error(claim.shown_path + ": it holds several runs, where one is wanted");
  return std::move(found.runs.front().trial);
}

}  // namespace perfvault
