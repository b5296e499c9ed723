// Tells the generations apart, and refuses what is not a finished database.
#include "importers/hpctoolkit/hpctoolkit.hpp"

#include <algorithm>

#include "importers/common/input.hpp"
#include "importers/hpctoolkit/database.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace hpctoolkit {
namespace {

bool is_experiment(std::string_view prefix) {
  return trim(without_byte_order_mark(prefix)).starts_with('<') &&
         (prefix.find("<HPCToolkitExperiment") != std::string_view::npos ||
          prefix.find("<!DOCTYPE HPCToolkitExperiment") != std::string_view::npos);
}

bool has_magic(std::string_view prefix) {
  return prefix.starts_with("HPCTOOLKIT") || prefix.starts_with("HPCPROF-") || prefix.starts_with("HPCRUN-");
}

bool has_suffix(const Database& database, std::initializer_list<std::string_view> suffixes) {
  return std::any_of(database.entries.begin(), database.entries.end(), [&](const std::string& entry) {
    const std::string name = plain_name(entry);
    return std::any_of(suffixes.begin(), suffixes.end(), [&](auto suffix) { return name.ends_with(suffix); });
  });
}

/// experiment.xml, or else the folder's one XML file of that content.
std::string find_experiment(const Database& database) {
  if (const std::string_view entry = database.find("experiment.xml"); !entry.empty())
    return std::string(entry);
  std::string found;
  for (const std::string& entry : database.entries) {
    const std::string name = plain_name(entry);
    if (!name.ends_with(".xml") || name == "callpath.xml" || is_folder(database.path(entry))) continue;
    if (!is_experiment(read_prefix(database.path(entry)))) continue;
    if (!found.empty()) return {};
    found = entry;
  }
  return found;
}

bool has_v4_values(const Database& database) {
  const auto holds = [&](std::string_view name) {
    const std::string_view entry = database.find(name);
    return !entry.empty() && has_magic(read_prefix(database.path(entry), 16));
  };
  return holds("profile.db") || holds("cct.db") || holds("trace.db");
}

bool has_legacy_values(const Database& database) {
  return has_suffix(database, {".metric-db", ".hpctrace", "experiment.mt"});
}

bool holds_measurements(const Database& database) {
  return !database.find("meta.db").empty() || has_suffix(database, {".hpcrun"}) || has_v4_values(database) ||
         has_legacy_values(database) || !find_experiment(database).empty();
}

/// A file that shows no format by itself, and belongs to a database if it lies in one.
bool may_be_member(const std::string& name) {
  return name.ends_with(".mt") || name.ends_with(".mdb") || name.ends_with(".metric-db") ||
         name.ends_with(".hpctrace") || name == "formats.md" || name == "meta.db" || name == "experiment.xml";
}

bool claim(Source& source) {
  if (source.is_folder) return holds_measurements({source.path, source.entries});
  const std::string name = plain_name(base_name(source.path));
  const bool xml = is_experiment(source.prefix);
  if (xml && name != "experiment.xml" && name != "callpath.xml") return true;  // one of several, perhaps
  const bool certain = xml || has_magic(source.prefix);
  if (!certain && !may_be_member(name)) return false;
  Database database{source.folder, list_folder(source.folder)};
  if (!certain && !holds_measurements(database)) return false;
  source.path = source.folder;
  source.is_folder = true;
  source.entries = std::move(database.entries);
  return true;
}

Trial read(const Source& source, const ImportOptions& options) {
  if (!source.is_folder) {
    Database database{source.folder, list_folder(source.folder), options.progress};
    const std::string xml(base_name(source.path));
    // The other files' rows are those of the folder's own tree.
    if (find_experiment(database) != xml) database.entries.clear();
    return read_legacy(database, xml);
  }
  const Database database{source.path, source.entries, options.progress};
  if (!database.find("meta.db").empty()) return read_v4(database);
  if (const std::string xml = find_experiment(database); !xml.empty()) return read_legacy(database, xml);
  if (has_suffix(database, {".hpcrun"})) {
    throw Error(
        "these are hpcrun's raw measurements, not a database; run hpcstruct and hpcprof on this folder, and "
        "import the folder that hpcprof writes");
  }
  throw Error(
      "this is part of an HPCToolkit database, but meta.db or experiment.xml, which names its contents, is "
      "missing; copy the whole folder that hpcprof wrote");
}

}  // namespace
}  // namespace hpctoolkit

const Importer hpctoolkit_importer{"HPCToolkit databases (a folder with meta.db or experiment.xml)",
                                   hpctoolkit::claim, hpctoolkit::read};

}  // namespace perfvault
