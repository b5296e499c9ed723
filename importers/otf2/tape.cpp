#include "importers/otf2/tape.hpp"

#include <utility>

namespace perfvault::otf2 {

TapeStore::Piece TapeStore::keep(std::string_view bytes) {
  if (bytes.size() <= memory_left_) {
    memory_left_ -= bytes.size();
    return {.bytes = std::string(bytes)};
  }
  if (!file_) file_ = std::make_unique<TemporaryFile>();
  file_->append(bytes);
  file_size_ += bytes.size();
  return {.offset = file_size_ - bytes.size(), .size = bytes.size()};
}

std::string_view TapeStore::fetch(const Piece& piece, std::string& buffer) const {
  if (piece.size == 0) return piece.bytes;
  buffer.resize(piece.size);
  file_->read(piece.offset, buffer);
  return buffer;
}

void Tape::keep_open_piece() {
  pieces_.push_back(store_->keep(open_.bytes()));
  open_.clear();
}

void Tape::shrink() {
  if (!open_.bytes().empty()) keep_open_piece();
  std::exchange(open_, {});  // a plain assignment would keep the memory
}

void Tape::for_each_piece(const std::function<void(NumberReader)>& visit) const {
  std::string buffer;
  for (const TapeStore::Piece& piece : pieces_) visit(NumberReader(store_->fetch(piece, buffer)));
  visit(NumberReader(open_.bytes()));
}

}  // namespace perfvault::otf2
