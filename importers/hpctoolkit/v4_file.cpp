#include "importers/hpctoolkit/v4_file.hpp"

#include <fmt/core.h>

#include "schema/base/error.hpp"
#include "schema/limits.hpp"

namespace perfvault::hpctoolkit {

void fail_at(At place, std::string_view what) {
  throw Error(fmt::format("at byte {}, {}; the file is damaged, so copy it or run hpcprof again",
                          place.position(), what));
}

Array array_at(At holder, std::uint64_t offset, std::uint64_t count, std::uint64_t stride,
               std::uint64_t least_stride) {
  if (count == 0) return {holder, 0, 0};
  if (stride < least_stride) {
    fail_at(holder, fmt::format("records of {} bytes are said to have {}", least_stride, stride));
  }
  records_at(holder, offset, count, stride);
  return {holder.at(holder.field<std::uint64_t>(offset)), count, stride};
}

std::string_view records_at(At holder, std::uint64_t offset, std::uint64_t count, std::uint64_t size) {
  return count == 0 ? std::string_view{} : holder.at(holder.field<std::uint64_t>(offset)).take(count, size);
}

V4File::V4File(const std::string& path, std::string_view tag, std::string_view footer,
               FileBytes::Loading loading)
    : file_(path, loading) {
  constexpr std::size_t frame_bytes = 256;  // more than any header or footer
  const std::string_view bytes = file_.bytes();
  file_.load(bytes.substr(0, frame_bytes));
  file_.load(bytes.substr(bytes.size() - std::min(bytes.size(), frame_bytes)));
  if (bytes.size() >= 16) {
    if (!bytes.starts_with("HPCTOOLKIT") || bytes.substr(10, 4) != tag) {
      throw Error(
          fmt::format("it does not begin with \"HPCTOOLKIT{}\", as hpcprof's file of that name does", tag));
    }
    if (const int major = at(14).field<std::uint8_t>(0); major != 4) {
      throw Error(fmt::format("its format is version {}, and perfvault reads version 4", major));
    }
  }
  if (bytes.size() < 16 + footer.size() || !bytes.ends_with(footer)) {
    throw Error(
        fmt::format("it is cut off after {} bytes; copy it again, or let hpcprof finish", bytes.size()));
  }
}

Array V4File::records(std::uint64_t section_index, std::uint64_t least_stride) const {
  const At head = load(section(section_index), 16);
  limits::threads.check(head.field<std::uint32_t>(8));
  const Array array =
      array_at(head, 0, head.field<std::uint32_t>(8), head.field<std::uint8_t>(12), least_stride);
  load(array.start, array.count * array.stride);
  return array;
}

std::string_view V4File::text(At holder, std::uint64_t offset) const {
  const auto pointer = holder.field<std::uint64_t>(offset);
  if (pointer == 0) return {};
  const std::string_view rest = file_.bytes().substr(at(pointer).position());
  const std::size_t end = rest.find('\0');
  if (end == std::string_view::npos) fail_at(at(pointer), "a name has no end");
  return rest.substr(0, end);
}

std::string V4File::hash() const {
  constexpr std::size_t piece_bytes = 1U << 22;
  std::string hashes, buffer;
  for (std::size_t offset = 0; offset < size(); offset += piece_bytes) {
    hashes += hash_bytes(file_.read(file_.bytes().substr(offset, piece_bytes), buffer));
  }
  file_.expect_unchanged();
  return hash_bytes(hashes);
}

}  // namespace perfvault::hpctoolkit
