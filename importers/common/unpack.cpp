#include "importers/common/unpack.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <map>

#include "importers/common/archive_reader.hpp"
#include "importers/common/input.hpp"
#include "importers/common/unzipping_reader.hpp"
#include "schema/base/error.hpp"
#include "schema/base/temporary.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

namespace fs = std::filesystem;

/// Counted for each member and folder, so that the limits hold for millions of empty ones too.
constexpr std::uint64_t member_overhead = 512;
constexpr int longest_link_chain = 8;

/// Relative to the archive's top, which is "". Like tar, it drops a leading '/'. None if it leads out.
std::optional<fs::path> path_within(const fs::path& path) {
  fs::path normal = path.relative_path().lexically_normal();
  if (!normal.has_filename()) normal = normal.parent_path();
  if (!normal.empty() && *normal.begin() == "..") return std::nullopt;
  return normal == "." ? fs::path() : normal;
}

/// No symbolic link is ever made, so no path under `root` can lead out of it.
class Unpacker {
 public:
  Unpacker(fs::path root, UnpackedSize& size, std::int64_t archive_modified_s)
      : root_(std::move(root)), size_(size), archive_modified_s_(archive_modified_s) {
    make_folder({});
  }

  void add(const ArchiveMember& member, ArchiveReader& reader) {
    using Kind = ArchiveMember::Kind;
    spend(member_overhead);
    const std::optional<fs::path> path = path_within(member.path);
    if (!path) {
      throw Error(
          fmt::format("its member {} leads out of the archive; pack the run again from a folder above it",
                      valid_utf8(member.path)));
    }
    if (std::any_of(path->begin(), path->end(),
                    [](const fs::path& part) { return is_litter(part.native()); }))
      return;
    if (member.kind == Kind::folder) {
      make_folder(*path) = {member.modified_s, true};
      return;
    }
    make_folder(path->parent_path());
    for (fs::path folder = *path; !folder.empty();) {
      folder = folder.parent_path();
      FolderDate& date = folders_[folder];
      if (!date.is_stated) date.seconds = std::max(date.seconds, member.modified_s);
    }
    if (member.kind == Kind::file) return write_file(*path, member.modified_s, reader);
    if (member.kind == Kind::hard_link && make_link({*path, path_within(member.target)})) return;
    const bool may_stay_within = member.kind == Kind::symbolic_link && !member.target.starts_with('/');
    links_.push_back(
        {*path, may_stay_within ? path_within(path->parent_path() / member.target) : std::nullopt});
  }

  std::vector<std::string> finish() {
    for (int round = 0; round < longest_link_chain; ++round)
      std::erase_if(links_, [&](const Link& link) { return make_link(link); });
    for (const auto& [folder, date] : folders_) set_date(folder, date.seconds);
    std::vector<std::string> left_out;
    left_out.reserve(links_.size());
    for (const Link& link : links_) left_out.push_back(link.path);
    return left_out;
  }

 private:
  /// That of its newest file, unless the archive has the folder's own.
  struct FolderDate {
    std::int64_t seconds = 0;
    bool is_stated = false;
  };
  struct Link {
    fs::path path;
    std::optional<fs::path> target;
  };

  void spend(std::uint64_t bytes) { check_unzipped_size(size_.unzipped += bytes, size_.zipped); }

  [[noreturn]] static void fail_to_make(const fs::path& path) {
    if (errno != EEXIST && errno != ENOTDIR && errno != ENAMETOOLONG) fail_in_temporary_folder();
    const char* cause = std::strerror(errno);
    throw Error(fmt::format("its member {} cannot be unpacked: {}; pack the run again",
                            valid_utf8(path.native()), cause));
  }

  FolderDate& make_folder(const fs::path& path) {
    if (const auto known = folders_.find(path); known != folders_.end()) return known->second;
    fs::path folder;
    for (auto part = path.begin();; folder /= *part++) {
      if (folders_.try_emplace(folder).second) {
        spend(member_overhead + folder.native().size());
        if (mkdir((root_ / folder).c_str(), 0700) != 0) fail_to_make(folder);
      }
      if (part == path.end()) return folders_[folder];
    }
  }

  /// Of two members of one name the later counts, as with tar.
  void write_file(const fs::path& path, std::int64_t modified_s, ArchiveReader& reader) {
    const fs::path place = root_ / path;
    unlink(place.c_str());
    const Descriptor file(open(place.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (file.number < 0) fail_to_make(path);
    for (std::string_view piece = reader.read(); !piece.empty(); piece = reader.read()) {
      spend(piece.size());
      write_to_temporary(file.number, piece);
    }
    set_date(path, modified_s);
  }

  bool make_link(const Link& wanted) {
    struct stat status {};
    if (!wanted.target || stat((root_ / *wanted.target).c_str(), &status) != 0 || !S_ISREG(status.st_mode))
      return false;
    if (wanted.path == *wanted.target) return true;  // tar was given the file twice
    spend(static_cast<std::uint64_t>(status.st_size));
    unlink((root_ / wanted.path).c_str());
    if (link((root_ / *wanted.target).c_str(), (root_ / wanted.path).c_str()) != 0) fail_to_make(wanted.path);
    return true;
  }

  /// The members of a reproducible archive have no date, and take the archive's.
  void set_date(const fs::path& path, std::int64_t seconds) const {
    if (seconds <= 0) seconds = archive_modified_s_;
    const std::array<timespec, 2> times{{{seconds, 0}, {seconds, 0}}};
    utimensat(AT_FDCWD, (root_ / path).c_str(), times.data(), 0);
  }

  fs::path root_;
  UnpackedSize& size_;
  std::int64_t archive_modified_s_;
  std::map<std::string, FolderDate> folders_;
  std::vector<Link> links_;
};

}  // namespace

std::vector<std::string> unpack(const std::string& archive, const std::string& folder, UnpackedSize& size,
                                Progress* progress) {
  ArchiveReader reader(archive, progress);
  struct stat status {};
  stat(archive.c_str(), &status);
  Unpacker unpacker(folder, size, status.st_mtime);
  while (const auto member = reader.next()) unpacker.add(*member, reader);
  return unpacker.finish();
}

std::string_view without_archive_suffix(std::string_view name) {
  name = without_compression_suffix(name);
  for (const std::string_view suffix : {".tar", ".tgz", ".txz", ".tzst", ".tbz2", ".tbz", ".zip"}) {
    if (lower_case(name).ends_with(suffix))
      return without_archive_suffix(name.substr(0, name.size() - suffix.size()));
  }
  return name;
}

bool is_litter(std::string_view name) {
  return name.starts_with("._") || name == "__MACOSX" || name == ".DS_Store";
}

}  // namespace perfvault
