#pragma once

#include <string>
#include <string_view>

namespace perfvault {

/// Writes beside `path` and takes its place on `commit`, so a failure leaves the old file whole. "-" is
/// standard output. It never replaces a store. Throws Error, naming the file, when anything fails.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);  // buffered
  void commit();

  /// Where this process keeps `path` until `commit`, for a signal handler to remove. Empty for a stream.
  static std::string temporary_path(const std::string& path);

 private:
  void flush();
  void refuse_a_store() const;
  [[noreturn]] void fail() const;

  std::string path_;
  std::string target_;
  std::string temporary_;
  std::string buffer_;
  int descriptor_ = -1;
};

}  // namespace perfvault
