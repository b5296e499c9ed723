#include "schema/base/temporary.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <glib.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "schema/base/error.hpp"

namespace perfvault {
namespace {

std::string temporary_name_pattern() { return std::string(g_get_tmp_dir()) + "/perfvault-XXXXXX"; }

}  // namespace

void fail_in_temporary_folder() {
  const char* cause = std::strerror(errno);
  throw Error(fmt::format("cannot use a temporary file in {}: {}; set TMPDIR to a folder with room",
                          g_get_tmp_dir(), cause));
}

void write_to_temporary(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0) fail_in_temporary_folder();
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

TemporaryFile::TemporaryFile() {
  std::string path = temporary_name_pattern();
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail_in_temporary_folder();
  unlink(path.c_str());
}

TemporaryFile::~TemporaryFile() { close(descriptor_); }

void TemporaryFile::append(std::string_view bytes) { write_to_temporary(descriptor_, bytes); }

void TemporaryFile::read(std::uint64_t offset, std::span<char> bytes) const {
  if (pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)) != std::ssize(bytes))
    fail_in_temporary_folder();
}

TemporaryFolder::TemporaryFolder() : path_(temporary_name_pattern()) {
  if (mkdtemp(path_.data()) == nullptr) fail_in_temporary_folder();
  path_ = std::filesystem::canonical(path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace perfvault
