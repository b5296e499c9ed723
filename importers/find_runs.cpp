#include "importers/find_runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "importers/common/archive_reader.hpp"
#include "importers/common/input.hpp"
#include "importers/common/unpack.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault {
namespace {

namespace fs = std::filesystem;

/// A CI service zips the tar that a job has made.
constexpr Limit archive_depth{3, "archives within each other"};

/// An archive whose members lie in `folder` for now.
struct OpenArchive {
  std::string folder;
  std::string shown_path;
  std::size_t depth = 1;
  UnpackedSize* size = nullptr;
  std::vector<std::string> left_out;  // and not yet told of

  std::string show(const std::string& path) const {
    return path.starts_with(folder) ? shown_path + path.substr(folder.size()) : shown_path;
  }
};

std::string about_left_out(const std::vector<std::string>& members) {
  return fmt::format(
      "left out {} leading to no file of the archive, such as {}; tar -h packs what links lead to",
      counted(members.size(), "link"), valid_utf8(members.front()));
}

class RunFinder {
 public:
  explicit RunFinder(const RunSearch& search) : search_(search) {}

  void find(const std::string& path) {
    if (is_the_store(path))
      return search_.on_failure(path + ": it is the store itself; name what to import into it");
    for (const Importer* importer : search_.importers) {
      if (search_.tries_all_formats || !importer->is_last_resort) importers_.push_back(importer);
    }
    visit(path, nullptr, true);
    if (outcomes_ == 0 && strangers_ > 0 && importers_.size() < search_.importers.size()) {
      importers_.assign(search_.importers.begin(), search_.importers.end());
      strangers_ = 0;
      visit(path, nullptr, true);
    }
    if (outcomes_ == 0) search_.on_failure(path + ": " + why_unknown_);
    if (outcomes_ == 0 || strangers_ == 0) return;
    search_.on_note(fmt::format("{}: skipped {} belonging to no run, such as {}", path,
                                counted(strangers_, "file"), first_stranger_));
  }

 private:
  bool is_the_store(const std::string& path) const {
    std::error_code missing;
    return fs::equivalent(path, search_.store_path, missing);
  }

  void visit(const std::string& path, OpenArchive* archive, bool named_by_user = false) {
    const std::string shown_path = archive != nullptr ? archive->show(path) : path;
    Source source;
    std::optional<Recognised> claim;
    const bool is_readable = attempt(shown_path, [&] {
      source = look_at(path);
      claim = claim_source(source, importers_);
    });
    if (!is_readable) return;
    if (claim) return hand_over(*claim, archive);
    if (named_by_user) why_unknown_ = why_unknown(source);
    if (is_archive(source.prefix)) return visit_archive(path, shown_path, archive);
    // A link may lead back up, or to all of a file system.
    if (source.is_folder && (named_by_user || !is_link(path))) return visit_folder(source, archive);
    if (!source.is_folder && strangers_++ == 0) first_stranger_ = shown_path;
  }

  bool attempt(const std::string& shown_path, const std::function<void()>& work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      ++outcomes_;
      search_.on_failure(shown_path + ": " + error.what());
      return false;
    }
  }

  static bool is_link(const std::string& path) {
    std::error_code ignored;
    return fs::is_symlink(path, ignored);
  }

  void visit_folder(const Source& folder, OpenArchive* archive) {
    std::vector<std::string> paths;
    for (const std::string& name : folder.entries) {
      const std::string path = fs::path(folder.path) / name;
      std::error_code ignored;
      if (name.starts_with('.') || is_litter(name) || fs::is_other(path, ignored) || is_the_store(path))
        continue;
      paths.push_back(path);
    }
    // So that a run gets its own name, and not that of a link called "latest".
    std::stable_partition(paths.begin(), paths.end(), [](const std::string& path) { return !is_link(path); });
    for (const std::string& path : paths) visit(path, archive);
  }

  void visit_archive(const std::string& path, const std::string& shown_path, const OpenArchive* outer) {
    std::shared_ptr<const TemporaryFolder> temporary;
    std::error_code ignored;
    UnpackedSize own_size{.zipped = fs::file_size(path, ignored)};
    OpenArchive archive{.shown_path = shown_path,
                        .depth = outer != nullptr ? outer->depth + 1 : 1,
                        .size = outer != nullptr ? outer->size : &own_size};
    const bool is_unpacked = attempt(shown_path, [&] {
      archive_depth.check(archive.depth);
      // A run whose files lie at the archive's top is named after the archive.
      const std::string_view name = without_archive_suffix(base_name(path));
      const bool is_a_name = name.find_first_not_of('.') != std::string_view::npos;
      temporary = search_.make_folder();
      archive.folder = fmt::format("{}/{}", temporary->path(), is_a_name ? name : "trial");
      search_.show_progress(shown_path, [&](Progress* progress) {
        archive.left_out = unpack(path, archive.folder, *archive.size, progress);
      });
    });
    if (!is_unpacked) return;
    visit(archive.folder, &archive);
    if (!archive.left_out.empty()) search_.on_note(shown_path + ": " + about_left_out(archive.left_out));
  }

  void hand_over(Recognised& claim, OpenArchive* archive) {
    ++outcomes_;
    if (archive != nullptr) {
      claim.shown_path = archive->show(claim.source.path);
      std::vector<std::string> own;
      std::erase_if(archive->left_out, [&](const std::string& member) {
        const bool is_own = (archive->folder + "/" + member).starts_with(claim.source.path + "/");
        if (is_own) own.push_back(member);
        return is_own;
      });
      if (!own.empty()) claim.notes.push_back({Severity::warning, about_left_out(own)});
    }
    search_.on_run(claim);
  }

  const RunSearch& search_;
  std::vector<const Importer*> importers_;
  std::size_t outcomes_ = 0;  // runs and failures
  std::size_t strangers_ = 0;
  std::string first_stranger_;
  std::string why_unknown_;
};

}  // namespace

void find_runs(const std::string& path, const RunSearch& search) { RunFinder(search).find(path); }

}  // namespace perfvault
