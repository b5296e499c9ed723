#include "schema/base/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <utility>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t buffer_size = 1U << 20;

/// The descriptor that "-", /dev/stdout or /dev/fd/3 stands for. To open such a name anew would lose the
/// place that a shell's >> has set.
std::optional<int> named_descriptor(std::filesystem::path path) {
  if (path == "-") return STDOUT_FILENO;
  constexpr int most_links = 8;
  std::error_code failure;
  for (int links = 0; links < most_links && !failure; ++links) {
    const auto number = parse_integer(path.filename().string());
    if (number && std::filesystem::equivalent(path.parent_path(), "/proc/self/fd", failure))
      return static_cast<int>(*number);
    path = path.parent_path() / std::filesystem::read_symlink(path, failure);
  }
  return std::nullopt;
}

/// What a link leads to is replaced, and the link stays.
std::string replaced_file(const std::string& path) {
  std::error_code missing;
  const auto resolved = std::filesystem::canonical(path, missing);
  return missing ? path : resolved.string();
}

/// By SQLite's mark and the application id in its header.
bool is_store_file(const std::string& path) {
  std::array<char, 72> header{};
  if (!std::filesystem::is_regular_file(path)) return false;
  std::ifstream(path, std::ios::binary).read(header.data(), header.size());
  const std::string_view bytes(header.data(), header.size());
  return bytes.starts_with("SQLite format 3") && bytes.ends_with("PVLT");
}

}  // namespace

std::string OutputFile::temporary_path(const std::string& path) {
  std::error_code missing;
  const auto status = std::filesystem::status(path, missing);
  if (named_descriptor(path) || (exists(status) && !is_regular_file(status))) return {};
  return fmt::format("{}.partial-{:x}-{}", replaced_file(path), g_str_hash(g_get_host_name()), getpid());
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)), temporary_(temporary_path(path_)) {
  if (const auto descriptor = named_descriptor(path_)) {
    target_ = fmt::format("/proc/self/fd/{}", *descriptor);
    refuse_a_store();
    descriptor_ = fcntl(*descriptor, F_DUPFD_CLOEXEC, 0);
  } else if (temporary_.empty()) {  // a pipe or a device must not be replaced
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    target_ = replaced_file(path_);
    refuse_a_store();
    unlink(temporary_.c_str());  // of a killed process that had this one's id
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    struct stat existing {};
    if (descriptor_ >= 0 && stat(target_.c_str(), &existing) == 0)
      fchmod(descriptor_, existing.st_mode & 0777);
  }
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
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
  refuse_a_store();  // one may have come since
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail();
}

void OutputFile::refuse_a_store() const {
  if (is_store_file(target_))
    throw Error(fmt::format("{} is a perfvault store, and is left as it is; write to another file", path_));
}

void OutputFile::fail() const {
  throw Error(
      fmt::format("cannot write {}: {}", path_ == "-" ? "to standard output" : path_, std::strerror(errno)));
}

}  // namespace perfvault
