#include "cli/inbox/inbox.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <glib.h>
#include <isa-l/crc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <random>

#include "cli/common/signals.hpp"
#include "importers/common/source_file.hpp"
#include "schema/base/dates.hpp"

namespace perfvault {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view waiting_suffix = ".trials", damaged_suffix = ".damaged";
constexpr const char* waiting_name = R"(^\d{8}T\d{6}\.\d{6}Z-.+-[0-9a-f]{8}\.trials$)";
constexpr const char* unfinished_name = R"(^\.\d{8}T\d{6}\.\d{6}Z-.+\.partial$)";
/// Longer than any write, and than the difference between two hosts' clocks.
constexpr std::chrono::hours longest_pause{24};

[[noreturn]] void fail_to(std::string_view action, const std::string& path, std::string_view advice = {}) {
  throw Error(fmt::format("cannot {} {}: {}{}", action, path, std::strerror(errno), advice));
}

[[noreturn]] void fail_to_write(const std::string& folder) {
  fail_to("write to the inbox", folder, "; check its path, permissions and free space");
}

/// How the name of a waiting file ends: with its CRC-32, as zlib has it.
std::string checksum_ending(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.number < 0) fail_to("read", path);
  std::vector<unsigned char> buffer(1U << 17);
  std::uint32_t checksum = 0;
  while (const ssize_t size = read(file.number, buffer.data(), buffer.size())) {
    if (size < 0) fail_to("read", path);
    checksum = crc32_gzip_refl(checksum, buffer.data(), static_cast<std::uint64_t>(size));
  }
  return fmt::format("-{:08x}{}", checksum, waiting_suffix);
}

/// "20260331T140500.123456Z-node12-9f3c1a7e5b2d4c60". Containers may share a host's name and a process id.
std::string unique_stem() {
  const std::int64_t now = now_us();
  std::string second = iso_date(now);
  std::erase_if(second, [](char letter) { return letter == '-' || letter == ':' || letter == 'Z'; });
  std::string host = g_get_host_name();
  std::ranges::replace_if(
      host, [](char letter) { return !g_ascii_isalnum(letter) && letter != '-' && letter != '.'; }, '_');
  std::random_device random;
  return fmt::format("{}.{:06}Z-{}-{:08x}{:08x}", second, now % 1'000'000, host, random(), random());
}

/// Whoever may enter the folder may read the file, whatever the job's umask, since another user may merge it.
/// A file system without owners or modes refuses both calls, and needs neither.
void share_like_folder(int file, const std::string& folder) {
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0) return;
  [[maybe_unused]] const int ignored = fchown(file, static_cast<uid_t>(-1), status.st_gid);
  fchmod(file, S_IRUSR | S_IWUSR | (status.st_mode & (S_IXGRP | S_IXOTH)) << 2);
}

/// So that a new name outlasts a power cut. Not every file system or permission allows it.
void sync_folder(const std::string& folder) {
  const Descriptor directory(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (directory.number >= 0) fsync(directory.number);
}

}  // namespace

Options inbox_option() {
  return {{"inbox", "FOLDER", "leave the trials there for 'perfvault merge', and use no store and no lock"}};
}

std::optional<Inbox> Inbox::of(const Arguments& arguments) {
  const auto folder = arguments.text("inbox");
  if (!folder) return std::nullopt;
  if (folder->empty()) throw UsageError("--inbox needs the name of a folder");
  for (const char* option : {"db", "replace"}) {
    if (arguments.has(option))
      throw UsageError(fmt::format("--inbox does not go with --{}; give that to 'perfvault merge'", option));
  }
  // Not the folders above it, which may be missing because their file system is not mounted.
  if (mkdir(folder->c_str(), 0777) != 0 && errno != EEXIST) fail_to_write(*folder);
  if (access((*folder + "/").c_str(), W_OK | X_OK) != 0) fail_to_write(*folder);
  return Inbox(*folder);
}

std::vector<Stored> Inbox::add(std::span<PackedTrial> trials) const {
  const PostponedSignals postponed;
  const std::string stem = unique_stem();
  const std::string unfinished = fs::path(folder_) / ("." + stem + ".partial");
  const Descriptor file(open(unfinished.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file.number < 0) fail_to_write(folder_);
  std::vector<Stored> added;
  try {
    {
      Store store(options_for(unfinished), Access::write);
      added = add_trials(store, trials, SameContent::add);  // the merge tells what it skips
    }
    share_like_folder(file.number, folder_);
    if (fsync(file.number) != 0) fail_to_write(folder_);
    const std::string finished = fs::path(folder_) / (stem + checksum_ending(unfinished));
    if (rename(unfinished.c_str(), finished.c_str()) != 0) fail_to_write(folder_);
  } catch (const std::exception&) {
    unlink(unfinished.c_str());
    throw;
  }
  sync_folder(folder_);
  return added;
}

Inbox::Contents Inbox::contents() const {
  const auto matches = [](const char* pattern, const std::string& name) {
    return g_regex_match_simple(pattern, name.c_str(), G_REGEX_RAW, GRegexMatchFlags{}) != 0;
  };
  Contents contents;
  std::error_code failure;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, failure)) {
    const std::string name = entry.path().filename();
    if (matches(waiting_name, name)) {
      contents.waiting.push_back(entry.path());
    } else if (matches(unfinished_name, name)) {
      std::error_code gone;
      const auto written = entry.last_write_time(gone);
      if (!gone && fs::file_time_type::clock::now() - written > longest_pause)
        contents.abandoned.push_back(entry.path());
    } else if (name.ends_with(damaged_suffix)) {
      ++contents.set_aside;
    } else if (name.ends_with(".db") || name.ends_with(waiting_suffix)) {
      contents.other_stores.push_back(entry.path());
    }
  }
  if (failure) throw Error(fmt::format("cannot list the inbox {}: {}", folder_, failure.message()));
  std::ranges::sort(contents.waiting);
  return contents;
}

bool Inbox::is_intact(const std::string& path) { return path.ends_with(checksum_ending(path)); }

std::string Inbox::set_aside(const std::string& path) {
  std::string aside = fs::path(path).replace_extension(damaged_suffix);
  if (rename(path.c_str(), aside.c_str()) != 0) fail_to("set aside the damaged file", path);
  return aside;
}

StoreOptions Inbox::options_for(const std::string& path) {
  return {.path = path, .is_private = true, .cancellation = &signal_cancellation()};
}

}  // namespace perfvault
