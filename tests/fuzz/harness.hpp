// A fuzz target is a file <name>_fuzzer.cpp that defines these two functions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfvault::fuzz {

/// Inputs to start from, written by the project's own code. `run` must accept each.
std::vector<std::string> seeds();
/// May throw Error, which is how bad input is refused. Any other exception is a finding.
void run(std::string_view bytes);

struct File {
  std::string name;  // may hold folders
  std::string_view bytes;
};

/// Writes the files into an emptied folder, and imports the one at `path` in it ("" is the folder) as far as
/// the blocks and statistics that a store would get.
void import_files(const std::vector<File>& files, const std::string& path = "");

/// For a format of several files: one input that holds them all, and back. `split` gives `count` parts.
std::string join_parts(const std::vector<std::string>& parts);
std::vector<std::string_view> split_parts(std::string_view bytes, std::size_t count);

}  // namespace perfvault::fuzz
