#pragma once

#include <span>

#include "importers/importer.hpp"

namespace perfvault {

/// In the order in which they are asked.
std::span<const Importer* const> all_importers();
/// Their descriptions as part of a sentence, for help and messages.
std::string list_of_formats();

struct Recognised {
  const Importer* importer = nullptr;
  Source source;            // its path may be the folder around the file that was named
  std::string shown_path;   // the same, but for a source in an archive: "runs.tar.gz/ranks-4"
  std::vector<Note> notes;  // of its unpacking
};

Source look_at(const std::string& path);
/// Tells a source's format by its content.
std::optional<Recognised> claim_source(const Source& source, std::span<const Importer* const> importers);
/// What to say of a source in which no run was found.
std::string why_unknown(const Source& source);

/// For a path that is one run; see also find_runs.hpp. Throws Error, naming the path, if no importer takes
/// it.
Recognised recognise(const std::string& path);

/// Throws Error, naming the path.
NamedRuns read_runs(const Recognised& claim, const ImportOptions& options = {});
/// Likewise, for a source that is one run.
Trial read_source(const Recognised& claim, const ImportOptions& options = {});

}  // namespace perfvault
