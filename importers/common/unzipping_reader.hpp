#pragma once

#include <memory>
#include <string_view>

#include "importers/common/source_file.hpp"

namespace perfvault {

/// Unzips one kind of data. Throws Error where it is damaged.
class Unzipper {
 public:
  virtual ~Unzipper() = default;
  /// Fills `buffer`, or as much of it as there are bytes left. Returns the number of bytes.
  virtual std::size_t read(std::span<char> buffer) = 0;
  bool cut_off = false;
};

/// What may follow zipped data: tapes pad with zeros, and a download may add a line's end. Anything else
/// could be a damaged member, and must not pass for the end.
inline bool is_padding(char byte) { return byte == 0 || byte == '\n' || byte == '\r'; }

/// By ISA-L, which is faster than the zlib in libarchive.
std::unique_ptr<Unzipper> gzip_unzipper(SourceFile& file);
/// xz, zstd and bzip2.
std::unique_ptr<Unzipper> libarchive_unzipper(SourceFile& file, std::string_view compression);

/// Throws Error if so much has come of so little that it is no measurement.
void check_unzipped_size(std::uint64_t unzipped, std::uint64_t zipped);

/// Reads a file in order, unzipping it if it starts as gzip, xz, zstd or bzip2 does. Importers use input.hpp,
/// which builds on it.
class UnzippingReader {
 public:
  UnzippingReader(const std::string& path, Progress* progress);

  /// Fills `buffer`, or as much of it as there are bytes left. Returns the number of bytes.
  std::size_t read(std::span<char> buffer);

  bool zipped() const { return unzipper_ != nullptr; }
  /// "gzip"; empty for a plain file.
  std::string_view compression() const { return compression_; }
  bool cut_off() const { return zipped() && unzipper_->cut_off; }
  const SourceFile& file() const { return file_; }

 private:
  SourceFile file_;
  std::string_view compression_;
  std::unique_ptr<Unzipper> unzipper_;
  std::uint64_t bytes_out_ = 0;
};

}  // namespace perfvault
