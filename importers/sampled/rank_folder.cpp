#include "importers/sampled/rank_folder.hpp"

#include <set>

#include "importers/common/input.hpp"
#include "importers/sampled/rank_trial.hpp"
#include "schema/base/error.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"

namespace perfvault::sampled {
namespace {

bool claim_rank_folder(Source& source) {
  if (source.is_folder) return !rank_files_in(source.path).empty();
  if (!looks_like_rank_file(source.prefix)) return false;
  if (source.path.find(rank_file_ending) != std::string::npos && !rank_files_in(source.folder).empty()) {
    source.path = source.folder;
    source.is_folder = true;
  }
  return true;
}

Trial read_rank_folder(const Source& source, const ImportOptions&) {
  return read_rank_files(source.is_folder ? rank_files_in(source.path) : std::vector{source.path});
}

}  // namespace

std::vector<std::string> rank_files_in(const std::string& folder) {
  std::vector<std::string> paths;
  for (const std::string& name : list_folder(folder)) {
    // While a file is written, its name has a random ending.
    if (name.starts_with("rank") && without_compression_suffix(name).ends_with(rank_file_ending))
      paths.push_back(folder + "/" + name);
  }
  return paths;
}

Trial read_rank_files(const std::vector<std::string>& paths) {
  std::vector<RankFile> files(paths.size());
  std::vector<std::string> hashes(paths.size());
  parallel_for(paths.size(), [&](std::size_t index) {
    reading(base_name(paths[index]), [&] {
      const FileBytes file(paths[index]);
      files[index] = parse_rank_file(file.bytes());
      hashes[index] = hash_bytes(file.bytes());
    });
  });
  std::vector<RankFile> distinct;  // a file may lie beside its packed copy
  std::set<std::string> seen;
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (seen.insert(hashes[index]).second) distinct.push_back(std::move(files[index]));
  }
  Trial trial = trial_of_ranks(std::move(distinct));
  trial.content_hash = hash_bytes(join(std::vector(seen.begin(), seen.end()), " "));
  return trial;
}

const Importer rank_folder_importer{"the folder that `perfvault wrap --folder` wrote", claim_rank_folder,
                                    read_rank_folder};

}  // namespace perfvault::sampled
