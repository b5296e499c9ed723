// What release 1 offered to programs: its commands and flags, exit statuses, keys and values, and SQL names.
//
// release-1.jsonl has a line for each check, with what release 1 gave. To add one, write its first key alone,
// and run this test with PERFVAULT_RELEASE_1 set to that release's program, which fills in the rest.
// Where release 1 was wrong, the line's "corrected" gives the key and the reason.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

#include "importers/common/input.hpp"
#include "tests/support/support.hpp"

namespace perfvault::testing {
namespace {

using Json = nlohmann::ordered_json;
using Words = std::vector<std::string>;

/// These hold sentences for people, or depend on when and where the test runs.
const Words free_keys{"message", "detail", "imported_at", "source"};

using Timers = std::vector<std::pair<std::string, double>>;

/// One rank's TAU profile, in which `main` takes 1 s of its own and calls each timer twice.
std::string tau_profile(const Timers& timers) {
  double total = 1;
  std::string rows;
  for (const auto& [name, seconds] : timers) {
    total += seconds;
    for (const std::string caller : {"", "main => "}) {
      rows += fmt::format("\"{}{}\" 2 0 {:.0f} {:.0f} 0 GROUP=\"{}\"\n", caller, name, seconds * 1e6,
                          seconds * 1e6, name.starts_with("MPI_") ? "MPI" : "TAU_USER");
    }
  }
  return fmt::format(
      "{} templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls #\n"
      "\"main\" 1 {} 1000000 {:.0f} 0 GROUP=\"TAU_DEFAULT\"\n{}0 aggregates\n",
      1 + 2 * timers.size(), 2 * timers.size(), total * 1e6, rows);
}

/// The store that release 1 wrote, and beside it a study, a run with two kinds of rank, and a history.
void write_inputs(const Vault& vault) {
  write_file(vault.store(), FileBytes(source_path("tests/stores/format-1.db.gz")).bytes());
  const auto write = [&](const std::string& run, int rank, const Timers& timers) {
    vault.write(fmt::format("{}/profile.{}.0.0", run, rank), tau_profile(timers));
  };
  for (int ranks = 1; ranks <= 16; ranks *= 2) {
    for (int rank = 0; rank < ranks; ++rank) {
      const double extra = rank == 0 ? 4 : 0;
      write(fmt::format("p{}", ranks), rank,
            {{"solve", 160.0 / ranks + extra}, {"MPI_Allreduce()", 6 - extra}, {"MPI_Init()", 0.5}});
    }
  }
  for (int rank = 0; rank < 8; ++rank) {
    write("kinds", rank,
          {{rank < 6 ? "forces" : "fft", rank < 6 ? 20 : 10}, {"MPI_Recv()", rank < 6 ? 1 : 11}});
  }
  for (int night = 10; night < 30; ++night) {
    write(fmt::format("n{}", night), 0,
          {{"solve", (night < 20 ? 10 : 13) + 0.001 * (night * 17 % 41)}, {"read", 5}});
  }
}

class Release {
 public:
  explicit Release(std::string program) : program_(std::move(program)) { write_inputs(vault_); }

  /// What the program gives for one line.
  Json observe(const Json& line) const {
    if (line.contains("flags_of")) return {{"flags", flags(line["flags_of"])}};
    if (line.contains("columns_of")) {
      return {{"columns", columns(line["columns_of"], false)},
              {"arguments", columns(line["columns_of"], true)}};
    }
    if (line.contains("run")) {
      Json seen{{"status", call(line["run"]).status}};
      if (line.contains("writes"))
        seen["starts"] = first_line(read_file(vault_.path(line["writes"].get<std::string>())));
      return seen;
    }
    return table(line["table"]);
  }

 private:
  Outcome call(Words words) const {
    Launch launch = vault_.launch(std::move(words));
    launch.command.front() = program_;
    return run(launch);
  }

  static std::string first_line(const std::string& text) {
    const std::string line = text.substr(0, text.find('\n'));
    return line.find(',') == std::string::npos || line.find('\0') != std::string::npos
               ? std::regex_replace(line.substr(0, 4), std::regex("[^ -~]"), "?")
               : line;
  }

  /// "-n", "--limit=" for one that takes a value, "--sorted"
  Words flags(const std::string& command) const {
    static const std::regex option("  (?:(-[a-z]), )?(--[a-z-]+)( [^ ])?.*");
    Words found;
    std::istringstream help(call({command, "--help"}).out);
    std::smatch parts;
    for (std::string line; std::getline(help, line);) {
      if (!std::regex_match(line, parts, option)) continue;
      if (parts[1].matched) found.push_back(parts[1]);
      found.push_back(parts[2].str() + (parts[3].matched ? "=" : ""));
    }
    return found;
  }

  Words columns(const std::string& table, bool hidden) const {
    const std::string sql = fmt::format("PRAGMA table_xinfo({})", table);
    Words names;
    for (const Json& column : Json::parse(call({"sql", sql, "--format", "json"}).out)) {
      if ((column["hidden"] != 0) == hidden) names.push_back(column["name"]);
    }
    return names;
  }

  Json table(Words words) const {
    words.insert(words.end(), {"--format", "csv"});
    const std::string csv = call(words).out;
    words.back() = "json";
    const Outcome outcome = call(words);
    Words keys;
    std::istringstream header(csv.substr(0, csv.find('\n')));
    for (std::string key; std::getline(header, key, ',');) keys.push_back(key);
    Json rows = Json::array();
    for (const Json& object : Json::parse(outcome.out.empty() ? "[]" : outcome.out)) {
      Json row = Json::array();
      for (const std::string& key : keys) {
        const std::string name =
            key == "value" && object.contains("key") ? object["key"].get<std::string>() : key;
        row.push_back(std::ranges::count(free_keys, name) > 0 ? Json() : object.at(key));
      }
      rows.push_back(row);
    }
    return {{"status", outcome.status}, {"keys", keys}, {"rows", rows}};
  }

  std::string program_;
  Vault vault_;
};

/// A program may take columns by their position, so new ones go last.
void expect_starts_with(const Json& now, const Json& then) {
  Words first = now;
  first.resize(std::min(first.size(), then.size()));
  EXPECT_EQ(first, then.get<Words>());
}

void expect_same_rows(const Json& now, const Json& then) {
  ASSERT_EQ(now["rows"].size(), then["rows"].size()) << now["rows"];
  const Words keys = now["keys"];
  for (std::size_t column = 0; column < then["keys"].size(); ++column) {
    const std::string key = then["keys"][column];
    const auto place = static_cast<std::size_t>(std::ranges::find(keys, key) - keys.begin());
    if (place == keys.size() || then.value("corrected", Json::object()).contains(key)) continue;
    for (std::size_t row = 0; row < then["rows"].size(); ++row) {
      const Json &old = then["rows"][row][column], &value = now["rows"][row][place];
      if (old.is_number() && value.is_number() && (old.is_number_float() || value.is_number_float())) {
        // Estimates, such as the levels around a change, may be refined.
        EXPECT_NEAR(value.get<double>(), old.get<double>(), 1e-5 * std::abs(old.get<double>()) + 1e-10)
            << key << " in row " << row;
      } else {
        EXPECT_EQ(value, old) << key << " in row " << row;
      }
    }
  }
}

void expect_kept(const Json& now, const Json& then) {
  if (then.contains("status")) {
    EXPECT_EQ(now["status"], then["status"]);
  }
  if (then.contains("starts")) {
    EXPECT_THAT(now["starts"].get<std::string>(), ::testing::StartsWith(then["starts"].get<std::string>()));
  }
  if (then.contains("flags")) {
    EXPECT_THAT(now["flags"].get<Words>(), ::testing::IsSupersetOf(then["flags"].get<Words>()));
  }
  for (const char* list : {"columns", "arguments", "keys"}) {
    if (then.contains(list)) expect_starts_with(now[list], then[list]);
  }
  if (then.contains("rows")) expect_same_rows(now, then);
}

TEST(Release1, StillGivesWhatItGave) {
  const std::string path = source_path("tests/contract/release-1.jsonl");
  const char* old_program = std::getenv("PERFVAULT_RELEASE_1");
  const Release release(old_program != nullptr ? old_program : build_path("perfvault"));
  std::istringstream lines(read_file(path));
  std::string recorded;
  std::size_t checks = 0;
  for (std::string text; std::getline(lines, text); ++checks) {
    Json line = Json::parse(text);
    SCOPED_TRACE(line.front().dump());
    const Json seen = release.observe(line);
    if (old_program != nullptr) line.update(seen);
    EXPECT_GT(line.size(), 1U) << "it has not been recorded";
    expect_kept(seen, line);
    recorded += line.dump() + "\n";
  }
  EXPECT_GT(checks, 100U);
  if (old_program != nullptr) write_file(path, recorded);
}

}  // namespace
}  // namespace perfvault::testing
