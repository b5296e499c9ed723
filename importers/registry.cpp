#include "importers/registry.hpp"

#include <array>
#include <filesystem>

#include "importers/common/input.hpp"
#include "importers/hpctoolkit/hpctoolkit.hpp"
#include "importers/paje/importer.hpp"
#include "importers/papi/importer.hpp"
#include "importers/papi/library.hpp"
#include "importers/tau/tau.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace {

/// The first to claim a source gets it. PAPI comes last: its output often lies beside another tool's.
constexpr std::array importers{
    &tau::ppk_importer,   &tau::xml_importer, &tau::text_importer,
    &hpctoolkit_importer, &paje_importer,     &papi_importer,
};

Source look_at(const std::string& path) {
  if (is_folder(path)) return {.path = path, .is_folder = true, .folder = path, .entries = list_folder(path)};
  const std::string folder = std::filesystem::path(path).parent_path();
  return {.path = path, .prefix = read_prefix(path), .folder = folder.empty() ? "." : folder};
}

}  // namespace

Recognised recognise(const std::string& path) {
  Recognised claim;
  reading(path, [&] {
    const Source source = look_at(path);
    for (const Importer* importer : importers) {
      claim = {importer, source};
      if (importer->claim(claim.source)) return;
    }
    if (!source.is_folder && source.prefix.empty())
      throw Error("it is empty or cut off at its start; copy it again");
    throw Error(std::string(source.is_folder ? "the folder holds no" : "its content is no") +
                " TAU profile, HPCToolkit database, Paje trace or PAPI output; 'perfvault import --help' "
                "lists what to name");
  });
  return claim;
}

Trial read_source(const Recognised& claim, const ImportOptions& options) {
  Trial trial;
  reading(claim.source.path, [&] { trial = claim.importer->read(claim.source, options); });
  papi::describe_metrics(trial);
  return trial;
}

}  // namespace perfvault
