#include "importers/common/archive_reader.hpp"

#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <clocale>

#include "importers/common/input.hpp"
#include "importers/common/libarchive.hpp"
#include "importers/common/unzipping_reader.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr la_int64_t tar_block = 512;

bool is_zip(std::string_view prefix) { return prefix.starts_with("PK\3\4"); }

/// libarchive converts names to the thread's locale, and drops those that do not fit it.
class Utf8Locale {
 public:
  Utf8Locale() : before_(uselocale(utf8())) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(before_); }

 private:
  static locale_t utf8() {
    static const auto locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }
  locale_t before_;
};

ArchiveMember member_of(archive_entry* entry) {
  using Kind = ArchiveMember::Kind;
  ArchiveMember member{.path = archive_entry_pathname(entry), .modified_s = archive_entry_mtime(entry)};
  if (const char* file = archive_entry_hardlink(entry)) {
    member.kind = Kind::hard_link;
    member.target = file;
  } else if (const char* target = archive_entry_symlink(entry)) {
    member.kind = Kind::symbolic_link;
    member.target = target;
  } else if (archive_entry_filetype(entry) == AE_IFREG) {
    member.kind = Kind::file;
  } else if (archive_entry_filetype(entry) == AE_IFDIR) {
    member.kind = Kind::folder;
  }
  return member;
}

}  // namespace

bool is_archive(std::string_view prefix) {
  return is_zip(prefix) || (prefix.size() > 257 && prefix.substr(257).starts_with("ustar"));
}

struct ArchiveReader::State {
  State(const std::string& path, Progress* shown) : start(path, nullptr) {
    std::string magic(4, '\0');
    start.read(magic);
    zip = is_zip(magic);
    if (zip && !start.zipped()) {
      // Only the list at a zip's end tells links from files, and shows that the archive is whole.
      progress = shown;
      if (progress != nullptr) progress->total += start.file().size();
      archive_read_support_format_zip_seekable(reader.get());
      if (archive_read_open_fd(reader.get(), start.file().descriptor(), buffer.size()) != ARCHIVE_OK) fail();
      return;
    }
    if (zip) {
      archive_read_support_format_zip_streamable(reader.get());
    } else {
      archive_read_support_format_tar(reader.get());
      // This also reads a compressed tar to its end, where its checksum is.
      archive_read_set_format_option(reader.get(), "tar", "read_concatenated_archives", "1");
    }
    stream.emplace(path, shown);
    if (!reader.open([this] { return next_piece(); })) fail();
  }

  std::string_view next_piece() {
    const std::string_view piece = stream->next();
    if (piece.empty() && stream->cut_off()) fail_cut_off();
    return piece;
  }

  [[noreturn]] static void fail_cut_off() { throw Error("the archive is cut off; copy it again"); }

  [[noreturn]] void fail() const {
    const std::string words = reader.failure();
    start.file().expect_unchanged();
    const bool lacks_its_list = zip && archive_format(reader.get()) == 0;
    if (lacks_its_list || lower_case(words).starts_with("truncated")) fail_cut_off();
    throw Error(
        fmt::format("the archive cannot be unpacked ({}); copy it again, or unpack it and import the folder",
                    trim(words)));
  }

  UnzippingReader start;
  bool zip = false;
  Progress* progress = nullptr;  // unless `stream` advances it
  std::optional<InputStream> stream;
  Libarchive reader;
  std::string buffer = std::string(256U << 10, '\0');
  std::uint64_t bytes_out = 0;
  std::uint64_t member_end = 0;  // in `bytes_out`, as the header of a tar's member has it
};

ArchiveReader::ArchiveReader(const std::string& path, Progress* progress)
    : state_(std::make_unique<State>(path, progress)) {}

ArchiveReader::~ArchiveReader() = default;

std::optional<ArchiveMember> ArchiveReader::next() {
  archive* reader = state_->reader.get();
  const Utf8Locale locale;
  archive_entry* entry = nullptr;
  const int result = archive_read_next_header(reader, &entry);
  if (result == ARCHIVE_EOF) {
    // libarchive takes a tar that stops between two members for whole. That would lose ranks without a word.
    const bool has_end_mark =
        archive_filter_bytes(reader, 0) - archive_read_header_position(reader) >= tar_block;
    if (!state_->zip && !has_end_mark) State::fail_cut_off();
    return std::nullopt;
  }
  // A warning is of a name in another encoding.
  if ((result != ARCHIVE_OK && result != ARCHIVE_WARN) || archive_entry_pathname(entry) == nullptr)
    state_->fail();
  if (state_->progress != nullptr)
    state_->progress->done = static_cast<std::uint64_t>(archive_read_header_position(reader));
  const la_int64_t size = state_->zip ? 0 : std::max<la_int64_t>(archive_entry_size(entry), 0);
  state_->member_end = state_->bytes_out + static_cast<std::uint64_t>(size);
  check_unzipped_size(state_->member_end, state_->start.file().size());
  return member_of(entry);
}

std::string_view ArchiveReader::read() {
  State& state = *state_;
  const la_ssize_t result = archive_read_data(state.reader.get(), state.buffer.data(), state.buffer.size());
  if (result < 0) state.fail();
  auto size = static_cast<std::size_t>(result);
  if (size == 0 && state.bytes_out < state.member_end) {  // libarchive drops a sparse file's last hole
    size = std::min<std::uint64_t>(state.member_end - state.bytes_out, state.buffer.size());
    std::fill_n(state.buffer.begin(), size, '\0');
  }
  state.bytes_out += size;
  check_unzipped_size(state.bytes_out, state.start.file().size());
  return {state.buffer.data(), size};
}

}  // namespace perfvault
