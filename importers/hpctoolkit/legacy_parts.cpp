#include "importers/hpctoolkit/legacy_parts.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <set>

#include "importers/common/cursor.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::hpctoolkit {
namespace {

constexpr std::size_t header_bytes = 32;  // of a trace, and no less than that of any other part

struct PartKind {
  std::string_view loose_suffix;
  std::string_view merged_suffix;
  std::string_view magic;
};

/// "1.my-app-000003-001-a8c00471-152577-0", read from the right. The oldest names lack the last field.
Part describe_loose(const std::string& entry, std::string_view stem) {
  std::vector<std::string_view> fields;  // the last first
  for (std::string_view rest = stem; fields.size() < 5 && rest.find('-') != std::string_view::npos;) {
    fields.push_back(rest.substr(rest.rfind('-') + 1));
    rest = rest.substr(0, rest.rfind('-'));
  }
  // A rank has at least six digits, so it is not taken for the end of a name such as "bt-16".
  const bool has_generation = fields.size() == 5 && fields[4].size() >= 6 && parse_integer(fields[4]);
  const std::size_t rank_field = has_generation ? 4 : 3;
  const auto rank = fields.size() > 3 ? parse_integer(fields[rank_field]) : std::nullopt;
  const auto thread = fields.size() > 3 ? parse_integer(fields[rank_field - 1]) : std::nullopt;
  if (!rank || !thread) {
    throw Error(
        fmt::format("{}: its name does not give a rank and a thread; restore the name that hpcprof "
                    "gave it, of the form PROGRAM-RANK-THREAD-HOST-PID-0",
                    entry));
  }
  const std::string_view host = fields[rank_field - 2];
  return {.entry = entry,
          .owner = {*rank, *thread},
          .group = parse_integer(stem.substr(0, stem.find('.'))).value_or(1),
          .host = valid_utf8(host),
          .process = std::string(host.data(), stem.data() + stem.size())};
}

void split_merged(Part part, std::vector<Part>& parts) {
  constexpr std::string_view footer = "\xFF\xFF\xFF\xFF\xDE\xAD\xF0\x0D";
  std::string_view bytes = part.merged->bytes();
  part.merged->load(bytes.substr(bytes.size() - std::min(bytes.size(), footer.size())));
  if (!bytes.ends_with(footer)) {
    throw Error(
        "it is cut off, or hpcviewer did not finish merging it; copy it again, or remove it if the "
        "loose files are still there");
  }
  bytes.remove_suffix(footer.size());
  BigEndianCursor header = BigEndianCursor(bytes).at(4);
  const auto count = header.read<std::uint32_t>();
  limits::threads.check(count);
  std::string buffer;
  BigEndianCursor index(part.merged->read(header.take(count, 16), buffer));
  while (index.remaining() > 0) {
    part.owner.rank = index.read<std::int32_t>();
    part.owner.thread = index.read<std::int32_t>();
    const auto first = index.read<std::uint64_t>();
    const std::uint64_t end = index.remaining() > 0 ? index.field<std::uint64_t>(8) : bytes.size();
    if (first < header.position() || first > end || end > bytes.size()) {
      throw Error(fmt::format("its index puts rank {} thread {} outside the data; the file is damaged",
                              part.owner.rank, part.owner.thread));
    }
    part.bytes = bytes.substr(first, end - first);
    part.merged->load(part.bytes.substr(0, header_bytes));
    parts.push_back(part);
  }
}

/// "experiment-2" is of group 2.
std::int64_t merged_group(std::string_view stem) {
  return parse_integer(stem.substr(stem.rfind('-') + 1)).value_or(1);
}

std::uint64_t size_on_disk(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : 0;
}

/// The plain name less `suffix`. Names that begin with a dot are other programs', such as macOS's "._x".
std::optional<std::string> stem_of(const std::string& entry, std::string_view suffix) {
  const std::string name = plain_name(entry);
  if (!name.ends_with(suffix) || name.starts_with('.')) return std::nullopt;
  return name.substr(0, name.size() - suffix.size());
}

std::vector<Part> find_parts(const Database& database, const PartKind& kind, std::vector<Note>& notes) {
  const bool grouped = kind.merged_suffix == ".mdb";
  std::vector<Part> parts;
  std::set<std::int64_t> merged_groups;
  std::set<std::string> seen;  // a file may lie beside its gzipped copy
  std::int64_t misnamed = 0;
  for (const std::string& entry : database.entries) {
    const auto stem = stem_of(entry, kind.merged_suffix);
    if (!stem || !seen.insert(*stem).second) continue;
    reading(entry, [&] {
      Part part{.entry = entry, .group = grouped ? merged_group(*stem) : 1};
      part.merged = std::make_shared<FileBytes>(database.path(entry), FileBytes::Loading::on_demand);
      part.merged->load(part.merged->bytes().substr(0, header_bytes));
      database.expect(part.merged->bytes().size());
      if (part.merged->bytes().starts_with(kind.magic)) {
        part.bytes = part.merged->bytes();
        part.owner.rank = misnamed++;
        parts.push_back(std::move(part));
      } else if (merged_groups.insert(part.group).second) {
        split_merged(std::move(part), parts);
      } else {
        notes.push_back(
            {Severity::info, fmt::format("Skipped {}, a second merged file of the same threads.", entry)});
      }
    });
  }
  if (misnamed > 0) {
    notes.push_back(
        {Severity::warning,
         fmt::format("Read {} named {} as one thread each, since they are not merged files. Their "
                     "ranks are lost, so they were numbered from 0.",
                     counted(static_cast<std::size_t>(misnamed), "file"), kind.merged_suffix)});
  }
  for (const std::string& entry : database.entries) {
    const auto stem = stem_of(entry, kind.loose_suffix);
    if (!stem || !seen.insert(*stem).second) continue;
    Part part = describe_loose(entry, *stem);
    if (!grouped) part.group = 1;
    if (merged_groups.contains(part.group)) continue;
    database.expect(size_on_disk(database.path(entry)));
    parts.push_back(std::move(part));
  }
  return parts;
}

}  // namespace

void Part::visit(const Database& database,
                 const std::function<void(const FileBytes&, std::string_view)>& read) const {
  if (merged) {
    reading(fmt::format("{} (rank {} thread {})", entry, owner.rank, owner.thread),
            [&] { read(*merged, bytes); });
    return;
  }
  reading(entry, [&] {
    const FileBytes file(database.path(entry), FileBytes::Loading::on_demand);
    file.load(file.bytes().substr(0, header_bytes));
    read(file, file.bytes());
  });
}

std::vector<Part> find_profile_parts(const Database& database, std::vector<Note>& notes) {
  return find_parts(database, {".metric-db", ".mdb", "HPCPROF-metricdb"}, notes);
}

std::vector<Part> find_trace_parts(const Database& database, std::vector<Note>& notes) {
  return find_parts(database, {".hpctrace", ".mt", "HPCRUN-trace"}, notes);
}

}  // namespace perfvault::hpctoolkit
