// The manual's links lead somewhere, and what it says of commands and options is what the program has.
#include <gmock/gmock.h>

#include <cctype>
#include <map>
#include <regex>
#include <set>

#include "schema/base/text.hpp"
#include "tests/docs/markdown.hpp"

namespace perfvault::testing {
namespace {

using Path = std::filesystem::path;

/// The first group of each match.
std::vector<std::string> matches_in(const std::string& text, const std::regex& pattern) {
  std::vector<std::string> found;
  for (std::sregex_iterator match(text.begin(), text.end(), pattern), end; match != end; ++match)
    found.push_back((*match)[1]);
  return found;
}

/// As GitHub makes them from the headings.
std::set<std::string> anchors_of(const Path& page) {
  std::set<std::string> anchors;
  for (const PageLine& line : page_lines(page)) {
    if (line.is_code || !line.text.starts_with('#')) continue;
    std::string anchor;
    for (const char letter : lower_case(line.text.substr(line.text.find(' ') + 1))) {
      if (letter == ' ') anchor += '-';
      if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' || letter == '_')
        anchor += letter;
    }
    anchors.insert(anchor);
  }
  return anchors;
}

struct PageLink {
  Path file;
  std::string anchor;
};

/// Those that lead into the project.
std::vector<PageLink> links_of(const Path& page) {
  static const std::regex link(R"(\]\(([^):]+)\))");
  std::vector<PageLink> links;
  for (const PageLine& line : page_lines(page)) {
    if (line.is_code) continue;
    for (const std::string& target : matches_in(line.text, link)) {
      const std::size_t mark = target.find('#');
      links.push_back({mark == 0 ? page : (page.parent_path() / target.substr(0, mark)).lexically_normal(),
                       mark == std::string::npos ? "" : target.substr(mark + 1)});
    }
  }
  return links;
}

TEST(Manual, LinksAndAnchorsResolve) {
  std::size_t links = 0;
  for (const Path& page : manual_pages()) {
    for (const PageLink& link : links_of(page)) {
      ++links;
      if (!std::filesystem::exists(link.file)) {
        ADD_FAILURE() << page << " links to " << link.file << ", which does not exist";
      } else if (!link.anchor.empty()) {
        EXPECT_TRUE(anchors_of(link.file).contains(link.anchor))
            << page << " links to #" << link.anchor << ", which " << link.file << " lacks";
      }
    }
  }
  EXPECT_GT(links, 100U);
}

TEST(Manual, TheIndexListsEveryPage) {
  const Path index = Path(source_path("docs/README.md")).lexically_normal();
  std::set<Path> listed{index};
  for (const PageLink& link : links_of(index)) listed.insert(link.file);
  for (const Path& page : manual_pages()) {
    if (!page.string().starts_with(index.parent_path().string())) continue;
    EXPECT_TRUE(listed.contains(page)) << "docs/README.md does not list " << page;
  }
}

TEST(Manual, ExamplesUseCommandsAndOptionsThatExist) {
  // A command's own words end at a pipe, a comment, a redirection, a subshell, or the "--" before the program
  // that it runs.
  const std::regex call(R"((?:^|\$ |&& |; do |  )perfvault ([a-z](?:(?! -- | [|#>&] |&&|[$][(]).)*))");
  const std::regex option(" (--[a-z][a-z-]*)");
  const Vault vault;
  std::map<std::string, std::string> helps;
  for (const Path& page : manual_pages()) {
    for (const PageLine& line : page_lines(page)) {
      if (line.language != "sh" && line.language != "console") continue;
      for (const std::string& words : matches_in(line.text, call)) {
        const std::string command = words.substr(0, words.find(' '));
        if (!helps.contains(command)) helps[command] = vault.run({command, "--help"}).out;
        EXPECT_FALSE(helps[command].empty()) << page << ": " << line.text;
        for (const std::string& flag : matches_in(words, option))
          EXPECT_NE(helps[command].find(" " + flag + " "), std::string::npos) << page << ": " << line.text;
      }
    }
  }
  EXPECT_GT(helps.size(), 25U);
}

TEST(Manual, TheReferenceOfOptionsIsCurrent) {
  EXPECT_TRUE(Vault().output({"--reference"}) == read_file(source_path("docs/reference/options.md")))
      << "run scripts/reference, and commit docs/reference/options.md";
}

TEST(Manual, TheReferenceHasACommandsOptionsAndKeys) {
  const std::string page = Vault().output({"--reference"});
  const std::size_t first = page.find("### waits\n");
  ASSERT_NE(first, std::string::npos);
  const std::string section = page.substr(first, page.find("\n#", first) - first);
  EXPECT_THAT(section, ::testing::HasSubstr(R"(| `--by kind\|event\|thread\|cause` |)"));
  EXPECT_THAT(section, ::testing::ContainsRegex("`waits_by_cause.*`--by cause`.*`direct_s`"));
  EXPECT_THAT(section, ::testing::HasSubstr("[chart](#chart)"));
  EXPECT_THAT(section, ::testing::Not(::testing::HasSubstr("--font-size")));
}

}  // namespace
}  // namespace perfvault::testing
