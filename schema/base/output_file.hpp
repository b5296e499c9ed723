#pragma once

#include <string>
#include <string_view>

namespace perfvault {

/// Writes beside `path` and takes its place on `commit`, so a failure or Ctrl-C leaves the old file whole.
/// Throws Error, naming the file, when anything fails.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);  // buffered
  void commit();
  /// For a library that insists on opening the file itself.
  const std::string& temporary_path() const { return temporary_; }

  /// Removes the temporary files of the whole process. Safe in a signal handler.
  static void abandon_all();

 private:
  void flush();
  [[noreturn]] void fail() const;

  std::string path_;
  std::string target_;
  std::string temporary_;
  std::string buffer_;
  int descriptor_ = -1;
};

}  // namespace perfvault
