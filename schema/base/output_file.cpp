#include "schema/base/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "schema/base/error.hpp"
#include "schema/base/interrupt.hpp"

namespace perfvault {
namespace {

constexpr std::size_t buffer_size = 1U << 20;

/// The temporary files that exist now, where a signal handler can reach them.
std::array<std::atomic<const char*>, 16> unfinished;

void replace_unfinished(const char* old_path, const char* new_path) {
  for (auto& slot : unfinished) {
    const char* expected = old_path;
    if (slot.compare_exchange_strong(expected, new_path)) return;
  }
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat existing {};
  const bool exists = stat(path_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {  // a pipe or a device must not be replaced
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail();
    return;
  }
  target_ = exists ? std::filesystem::canonical(path_).string() : path_;
  temporary_ = target_ + ".partial-XXXXXX";
  const PostponedSignals until_registered;  // or Ctrl-C could leave the new file behind
  descriptor_ = g_mkstemp_full(temporary_.data(), O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail();
  if (exists) fchmod(descriptor_, existing.st_mode & 0777);
  replace_unfinished(nullptr, temporary_.c_str());
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
  replace_unfinished(temporary_.c_str(), nullptr);
}

void OutputFile::write(std::string_view bytes) {
  buffer_ += bytes;
  if (buffer_.size() >= buffer_size) flush();
}

void OutputFile::flush() {
  for (std::string_view rest = buffer_; !rest.empty();) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written < 0) fail();
    rest.remove_prefix(static_cast<std::size_t>(written));
  }
  buffer_.clear();
}

void OutputFile::commit() {
  flush();
  if (temporary_.empty()) return;
  if (fsync(descriptor_) != 0 || close(std::exchange(descriptor_, -1)) != 0) fail();
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail();
}

void OutputFile::abandon_all() {
  for (auto& slot : unfinished) {
    if (const char* path = slot.load()) unlink(path);
  }
}

void OutputFile::fail() const {
  throw Error(fmt::format("cannot write {}: {}", path_, std::strerror(errno)));
}

}  // namespace perfvault
