// Which files make up a trial of text profiles.
#pragma once

#include "importers/importer.hpp"
#include "importers/tau/profile_builder.hpp"

namespace perfvault::tau {

struct ThreadFiles {
  ThreadId id;
  std::vector<std::string> names;  // one for each metric, relative to the folder
};

struct TextFolder {
  std::string folder;
  std::vector<ThreadFiles> threads;  // by rank, then thread
  std::vector<Note> notes;
};

/// See `Importer::claim`.
bool claim_text_profiles(Source& source);

/// Throws Error if the files are not one trial's.
TextFolder find_text_files(const Source& source);

}  // namespace perfvault::tau
