#include "schema/store/lock_file.hpp"

#include <fmt/core.h>
#include <glib.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "schema/base/text.hpp"
#include "schema/store/store.hpp"

namespace perfvault {
namespace {

constexpr std::string_view holder_prefix = "process ";

/// Containers on one host may number their processes separately.
std::string this_host() {
  std::error_code missing;
  return fmt::format(" on {} {}", g_get_host_name(),
                     std::filesystem::read_symlink("/proc/self/ns/pid", missing).string());
}

bool make_link(const std::string& path) {
  return symlink(fmt::format("{}{}{}", holder_prefix, getpid(), this_host()).c_str(), path.c_str()) == 0;
}

bool has_died(std::string_view holder) {
  const std::string host = this_host();
  if (!holder.starts_with(holder_prefix) || !holder.ends_with(host)) return false;
  holder.remove_suffix(host.size());
  const auto process = parse_integer(holder.substr(std::min(holder.size(), holder_prefix.size())));
  return process > 0 && kill(static_cast<pid_t>(*process), 0) != 0 && errno == ESRCH;
}

}  // namespace

std::string LockFile::path_beside(const std::string& store_path) {
  std::error_code unresolved;  // opening the store says why
  const auto resolved = std::filesystem::weakly_canonical(store_path, unresolved);
  return (unresolved ? store_path : resolved.string()) + "-lock";
}

LockFile::~LockFile() {
  if (is_held_) unlink(path_.c_str());
}

std::string LockFile::holder() const {
  std::error_code missing;
  return std::filesystem::read_symlink(path_, missing).string();
}

bool LockFile::try_lock(bool writing) {
  remove_if_abandoned();
  is_held_ = make_link(path_);
  if (is_held_ || errno == EEXIST) return is_held_;
  if (!writing) return holder().empty();
  throw StoreError(fmt::format("cannot make {}, which stands in for the locks that its file system lacks: {}",
                               path_, std::strerror(errno)));
}

bool LockFile::is_free() const {
  if (holder().empty()) return true;
  remove_if_abandoned();
  return holder().empty();
}

void LockFile::remove_if_abandoned() const {
  // Under a second lock, or two could find it abandoned, and the slower remove what the quicker has made.
  const std::string guard = path_ + "-takeover";
  if (!has_died(holder()) || !make_link(guard)) return;
  if (has_died(holder())) unlink(path_.c_str());
  unlink(guard.c_str());
}

}  // namespace perfvault
