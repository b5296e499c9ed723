#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <filesystem>

#include "importers/common/input.hpp"
#include "schema/base/error.hpp"
#include "tests/inputs/packing.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string numbered_lines(std::size_t bytes) {
  std::string text;
  for (std::uint64_t line = 0; text.size() < bytes; ++line)
    text += std::to_string(line * line * 2654435761U) + "\n";
  return text.substr(0, bytes);
}

std::string little_endian(std::uint64_t number, int bytes) {
  std::string text;
  for (; bytes > 0; --bytes, number >>= 8) text += static_cast<char>(number & 0xFF);
  return text;
}

/// Stored blocks (RFC 1951), so that its size is known, under a header with every optional field but the
/// checksum.
std::string gzip_member(std::string_view data) {
  std::uint32_t crc = ~0U;
  for (const char byte : data) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xEDB88320);
  }
  std::string member = "\x1f\x8b\x08\x1c" + std::string(6, '\0') + little_endian(3, 2) + "abc" + "a name" +
                       '\0' + "a comment" + '\0';
  for (std::size_t at = 0; at <= data.size(); at += 60'000) {
    const std::string_view block = data.substr(at, 60'000);
    member += little_endian(at + 60'000 > data.size() ? 1 : 0, 1) + little_endian(block.size(), 2) +
              little_endian(~block.size(), 2);
    member += block;
  }
  return member + little_endian(~crc, 4) + little_endian(data.size(), 4);
}

std::string streamed(InputStream& stream) {
  std::string all;
  for (std::string_view piece = stream.next(); !piece.empty(); piece = stream.next()) all += piece;
  return all;
}

TEST(Gzip, MembersAreOneFileWhereverAReadEnds) {
  const Scratch scratch;
  const std::string data = numbered_lines(140'000), tail = gzipped("tail");
  const std::size_t overhead = gzip_member(data.substr(0, 130'000)).size() - 130'000;
  // From within the first member's data, over its trailer, to past the second one's header.
  for (std::size_t end = 131'072 - 45; end < 131'072 + 15; ++end) {
    const std::string file =
        gzip_member(data.substr(0, end - overhead)) + gzip_member(data.substr(end - overhead)) + tail;
    EXPECT_TRUE(FileBytes(scratch.write("a.gz", file)).bytes() == data + "tail") << end;
  }
}

RC_GTEST_PROP(Gzip, ACutGivesAPrefixAndSaysSo, (const std::vector<std::string>& parts)) {
  std::string file = gzip_member(""), data;
  std::set<std::size_t> ends{file.size()};
  for (const std::string& part : parts) {
    data += part;
    ends.insert((file += gzip_member(part)).size());
  }
  const std::size_t size =
      *rc::gen::oneOf(rc::gen::just(file.size()), rc::gen::inRange<std::size_t>(2, file.size()));
  const Scratch scratch;
  InputStream stream(scratch.write("a.gz", file.substr(0, size)));
  const std::string got = streamed(stream);
  RC_ASSERT(data.starts_with(got));
  RC_ASSERT(size < file.size() || got.size() == data.size());
  RC_ASSERT(stream.cut_off() == !ends.contains(size));
}

TEST(Gzip, ADamagedMemberDoesNotPassForTheEnd) {
  const Scratch scratch;
  EXPECT_EQ(
      FileBytes(scratch.write("a.gz", gzipped("a") + std::string(9, '\0') + gzipped("b") + "\r\n")).bytes(),
      "ab");
  EXPECT_THAT([&] { FileBytes(scratch.write("a.gz", gzipped("a") + "x" + gzipped("b").substr(1))); },
              ThrowsMessage<Error>(HasSubstr("damaged")));
}

TEST(Compression, EachKindIsReadWholeOrRefused) {
  const Scratch scratch;
  const std::string data = numbered_lines(400'000);
  scratch.write("data", data);
  for (const std::string program : {"xz -0", "zstd", "bzip2 -1"}) {
    std::string zipped = shell(scratch, program + " -c data");
    EXPECT_TRUE(FileBytes(scratch.write("twice", zipped + zipped)).bytes() == data + data) << program;
    EXPECT_EQ(FileBytes(scratch.write("empty", shell(scratch, program + " -c </dev/null"))).bytes(), "")
        << program;
    for (const std::size_t size : {std::size_t{20}, zipped.size() * 3 / 4, zipped.size() - 2}) {
      InputStream cut(scratch.write("cut", zipped.substr(0, size)));
      EXPECT_TRUE(data.starts_with(streamed(cut))) << program;
      EXPECT_TRUE(cut.cut_off()) << program << " " << size;
    }
    std::string second = zipped;
    second[0] = 'x';
    EXPECT_THROW(FileBytes(scratch.write("second", zipped + second)), Error) << program;
    zipped[zipped.size() / 2] ^= 4;
    EXPECT_THAT([&] { FileBytes(scratch.write("damaged", zipped)); },
                ThrowsMessage<Error>(HasSubstr("damaged")))
        << program;
  }
}

TEST(Compression, TheLimitsAreThoseOfGzip) {
  const Scratch scratch;
  InputStream bomb(scratch.write("bomb", shell(scratch, "head -c 300M /dev/zero | zstd -1")));
  EXPECT_THAT(
      [&] {
        while (!bomb.next().empty()) continue;
      },
      ThrowsMessage<Error>(HasSubstr("limit of 200")));
}

TEST(ShrinkingSource, GivesAnErrorOrAllOfIt) {
  const Scratch scratch;
  const std::string data = numbered_lines(4U << 20), path = scratch.write("large", data);
  const FileBytes whole(path), lazy(path, FileBytes::Loading::on_demand);
  InputStream stream(path);
  std::string buffer;
  EXPECT_EQ(lazy.read(lazy.bytes().substr(3'000'000, 20), buffer), data.substr(3'000'000, 20));
  std::filesystem::resize_file(path, 0);

  const auto refuses = ThrowsMessage<Error>(HasSubstr("cut or rewritten"));
  EXPECT_TRUE(whole.bytes() == data);
  EXPECT_THAT([&] { lazy.read(lazy.bytes().substr(3'000'000, 20), buffer); }, refuses);
  EXPECT_THAT([&] { lazy.load(lazy.bytes().substr(0, 20)); }, refuses);
  EXPECT_THAT([&] { streamed(stream); }, refuses);

  scratch.write("large", data);
  std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) + std::chrono::seconds(1));
  EXPECT_THAT([&] { lazy.expect_unchanged(); }, refuses);
}

}  // namespace
}  // namespace perfvault::testing
