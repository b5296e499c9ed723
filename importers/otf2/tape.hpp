// No time can be stored before the clocks are checked, and that takes every rank's records. Until then they
// wait on tapes, so that memory does not grow with the trace.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "importers/otf2/numbers.hpp"
#include "schema/base/temporary.hpp"

namespace perfvault::otf2 {

/// Holds the pieces of all tapes: in memory at first, then in one temporary file.
class TapeStore {
 public:
  struct Piece {
    std::string bytes;  // empty if they are in the file
    std::uint64_t offset = 0;
    std::size_t size = 0;
  };

  explicit TapeStore(std::size_t memory_budget = 64U << 20) : memory_left_(memory_budget) {}

  Piece keep(std::string_view bytes);
  /// Safe on several threads.
  std::string_view fetch(const Piece& piece, std::string& buffer) const;

 private:
  std::size_t memory_left_;
  std::unique_ptr<TemporaryFile> file_;
  std::uint64_t file_size_ = 0;
};

/// Records of a few numbers each, read back in the order they were added.
class Tape {
 public:
  explicit Tape(TapeStore& store) : store_(&store) {}

  template <class... Numbers>
  void add(Numbers... numbers) {
    open_.put(numbers...);
    ++records_;
    if (open_.bytes().size() >= piece_size) keep_open_piece();
  }
  /// Frees the room for further records, though more may follow.
  void shrink();

  std::size_t records() const { return records_; }
  /// `read` takes one record from the reader.
  template <class Read>
  void for_each_record(Read read) const {
    for_each_piece([&](NumberReader numbers) {
      while (!numbers.empty()) read(numbers);
    });
  }

 private:
  /// Small, since each rank has a tape open for what is sent to it.
  static constexpr std::size_t piece_size = 12'000;

  void keep_open_piece();
  void for_each_piece(const std::function<void(NumberReader)>& visit) const;

  TapeStore* store_;
  std::vector<TapeStore::Piece> pieces_;
  NumberWriter open_;
  std::size_t records_ = 0;
};

}  // namespace perfvault::otf2
