#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfvault::testing {

std::string source_path(std::string_view relative);
std::string build_path(std::string_view relative);

/// A path under $PERFVAULT_CORPUS.
std::string corpus_path(std::string_view relative);
bool has_corpus();
#define SKIP_WITHOUT_CORPUS() \
  if (!::perfvault::testing::has_corpus()) GTEST_SKIP() << "set PERFVAULT_CORPUS to run this test"

std::string read_file(const std::string& path);
void write_file(const std::string& path, std::string_view bytes);

/// A new folder, removed with all it holds.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::string& folder() const { return folder_; }
  std::string path(std::string_view name) const { return folder_ + "/" + std::string(name); }
  /// Makes the folders on the way, and returns the file's path.
  std::string write(std::string_view name, std::string_view bytes) const;

 private:
  std::string folder_;
};

struct Launch {
  std::vector<std::string> command;
  std::string input;
  std::vector<std::string> environment;  // NAME=VALUE, added to this process's
  std::string folder;                    // to run in
  std::string output_file;               // takes standard output in place of `Outcome::out`
  std::optional<double> signal_after_s;
  int signal = 9;
};

struct Outcome {
  int status = 0;  // the exit status, or 128 + the signal
  std::string out;
  std::string err;
  double wall_s = 0;
  double cpu_s = 0;
  double peak_mib = 0;
};

Outcome run(const Launch& launch);
std::string gzipped(std::string_view bytes);

/// A scratch folder with a store of its own, on which it runs the built perfvault.
class Vault : public Scratch {
 public:
  std::string store() const { return path("perfvault.db"); }
  Launch launch(std::vector<std::string> arguments) const;
  Outcome run(std::vector<std::string> arguments, std::string input = {}) const;
  /// Standard output. Throws, with standard error, unless the command succeeds.
  std::string output(std::vector<std::string> arguments) const;
};

}  // namespace perfvault::testing
