#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

struct inflate_state;

namespace perfvault {

/// Inflates gzip or zlib streams by ISA-L, which is faster than zlib, and verifies their checksums.
class Inflater {
 public:
  enum class Wrapper : std::uint8_t { gzip, zlib };
  enum class Status : std::uint8_t { going_on, ended, cut_off, damaged };

  /// `next_piece` gives the zipped bytes, under 4 GiB at a time, and nothing once they are used up.
  explicit Inflater(std::function<std::string_view()> next_piece);
  ~Inflater();

  /// Begins a stream at the next byte.
  void start(Wrapper wrapper);
  /// Fills `buffer`, unless the status changes first. Returns the number of bytes.
  std::size_t read(std::span<char> buffer);
  Status status() const { return status_; }

  /// For what lies between streams: the next byte, if there is one.
  std::optional<char> peek();
  /// Takes it. Past the end it gives 0, and the stream is cut off.
  unsigned take();
  /// What is left of the last piece.
  std::size_t bytes_unused() const;

 private:
  void skip_gzip_header();

  std::function<std::string_view()> next_piece_;
  std::unique_ptr<inflate_state> state_;
  Status status_ = Status::ended;
};

}  // namespace perfvault
