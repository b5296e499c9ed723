// Just enough of Markdown to test the manual.
#pragma once

#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/support.hpp"

namespace perfvault::testing {

struct PageLine {
  std::string text;
  bool is_code = false;
  std::string language;  // of its block of code
};

/// Without the fences around blocks of code.
inline std::vector<PageLine> page_lines(const std::string& path) {
  std::vector<PageLine> lines;
  std::istringstream page(read_file(path));
  for (PageLine line; std::getline(page, line.text);) {
    if (line.text.starts_with("```")) {
      line.is_code = !line.is_code;
      line.language = line.text.substr(3);
    } else {
      lines.push_back(line);
    }
  }
  return lines;
}

/// The pages at the project's root, and all under docs/.
inline std::vector<std::filesystem::path> manual_pages() {
  std::vector<std::filesystem::path> pages;
  const auto add = [&](const std::filesystem::path& path) {
    if (path.extension() == ".md") pages.push_back(path.lexically_normal());
  };
  for (const auto& entry : std::filesystem::directory_iterator(source_path(""))) add(entry);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path("docs"))) add(entry);
  return pages;
}

}  // namespace perfvault::testing
