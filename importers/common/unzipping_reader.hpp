#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "importers/common/progress.hpp"

struct inflate_state;

namespace perfvault {

/// Reads a file in order, unzipping it if it starts as gzip does. Importers use input.hpp, which builds on
/// it.
class UnzippingReader {
 public:
  UnzippingReader(const std::string& path, Progress* progress);
  ~UnzippingReader();

  /// Fills `buffer`, or as much of it as there are bytes left. Returns the number of bytes.
  std::size_t read(std::span<char> buffer);

  bool zipped() const { return inflater_ != nullptr; }
  bool cut_off() const { return cut_off_; }
  std::uint64_t file_size() const { return file_size_; }
  int descriptor() const { return file_.descriptor; }

 private:
  struct File {
    int descriptor = -1;
    ~File();
  };
  std::size_t read_file(std::span<char> buffer);
  std::size_t inflate(std::span<char> buffer);
  bool refill();

  File file_;
  Progress* progress_;
  std::uint64_t file_size_ = 0;
  std::uint64_t bytes_in_ = 0;
  std::uint64_t bytes_out_ = 0;
  std::unique_ptr<inflate_state> inflater_;
  std::string zipped_bytes_;
  bool cut_off_ = false;
};

}  // namespace perfvault
