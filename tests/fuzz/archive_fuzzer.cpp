// The input is an archive, plain or compressed, that holds a run.
#include <archive.h>
#include <archive_entry.h>

#include "importers/find_runs.hpp"
#include "schema/base/error.hpp"
#include "tests/fuzz/harness.hpp"
#include "tests/support/support.hpp"
#include "tests/support/tau_files.hpp"

namespace perfvault::fuzz {
namespace {

std::string packed_run(int format, int filter) {
  const std::string profile = testing::tau_text(testing::tau_sampler(), 0, 0);
  std::string bytes(1U << 20, '\0');
  std::size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_set_format(writer, format);
  archive_write_add_filter(writer, filter);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  for (const bool is_link : {false, true}) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, is_link ? "run/profile.1.0.0" : "run/profile.0.0.0");
    archive_entry_set_mode(entry, (is_link ? AE_IFLNK : AE_IFREG) | 0644);
    archive_entry_set_size(entry, is_link ? 0 : std::ssize(profile));
    if (is_link) archive_entry_set_symlink(entry, "profile.0.0.0");
    archive_write_header(writer, entry);
    if (!is_link) archive_write_data(writer, profile.data(), profile.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, size);
}

}  // namespace

std::vector<std::string> seeds() {
  std::vector<std::string> all{packed_run(ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE)};
  for (const int filter : {ARCHIVE_FILTER_NONE, ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD,
                           ARCHIVE_FILTER_BZIP2}) {
    all.push_back(packed_run(ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, filter));
  }
  return all;
}

void run(std::string_view bytes) {
  static const testing::Scratch scratch;
  find_runs(scratch.write("runs", bytes), {.on_run = [](const Recognised& claim) { read_source(claim); },
                                           .on_failure = [](const std::string& why) { throw Error(why); },
                                           .on_note = [](const std::string&) {}});
}

}  // namespace perfvault::fuzz
