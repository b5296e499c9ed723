// Each front end is made from the descriptions, so these tests hold for any analysis that is added.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <future>
#include <regex>
#include <set>
#include <sstream>

#include "engine/registry/analysis.hpp"
#include "engine/registry/spelling.hpp"
#include "reports/presentation.hpp"
#include "reports/table/render.hpp"
#include "schema/base/error.hpp"
#include "tests/gpu_use/traces.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/message_traces.hpp"
#include "tests/support/paje_samples.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// @1 to @5 are a study, @6 to @25 a history, @26 a trace, "mpi" one with messages and "gpu" one with a GPU.
void store_one_of_each(const Vault& vault) {
  for (const std::size_t ranks : {1U, 2U, 4U, 8U, 16U}) {
    std::vector work(ranks, 160.0 / static_cast<double>(ranks)), wait(ranks, 6.0);
    work[0] += 4;
    wait[0] -= 4;
    store_trial(vault, flat_trial({{"solve", work}, {"MPI_Bcast()", wait}}),
                fmt::format("app/strong/{}", ranks));
  }
  for (int night = 1; night <= 20; ++night) {
    store_trial(vault, flat_trial({{"solve", {(night > 10 ? 12 : 10) + 0.01 * (night % 3)}}}),
                fmt::format("app/nightly/{}", night), {{"cc", night > 10 ? "13" : "12"}},
                fmt::format("2025-03-{:02}", night));
  }
  vault.output({"import", vault.write("tasks.trace", simulated_starpu_trace(2, 20))});
  vault.output({"import", vault.write("step.json", one_gpu_step()), "--app", "gpu"});
  store_trial(vault, chain_of_waits().trial(), "mpi/traced/run");
}

/// A value for each parameter that a view cannot do without.
AnalysisRequest request_on(const std::string& trials, const Analysis& analysis, const AnalysisView& view) {
  const bool has_paths = trials == "mpi";
  const std::map<std::string, std::string> values{{"a", has_paths ? trials : "@6"},
                                                  {"b", has_paths ? trials : "@25"},
                                                  {"event", has_paths ? "MPI_Recv" : "solve"},
                                                  {"over", "processors"},
                                                  {"at", "0.0015"},
                                                  {"longest", "MPI_Recv"}};
  AnalysisRequest request{analysis.name};
  for (const Parameter& parameter : analysis.parameters) {
    const bool chooses = !view.chosen_by.empty() && view.chosen_by[0].name == parameter.name;
    if (parameter.name == "trials") request.arguments.push_back({"trials", trials});
    if ((parameter.is_required || chooses) && values.contains(parameter.name))
      request.arguments.push_back({parameter.name, values.at(parameter.name)});
  }
  return for_view(request, view);
}

/// On the first selection that gives rows, or else the last that gives a result.
std::optional<std::pair<AnalysisRequest, AnalysisResult>> run_somewhere(const Vault& vault,
                                                                        const Analysis& analysis,
                                                                        const AnalysisView& view) {
  std::optional<std::pair<AnalysisRequest, AnalysisResult>> found;
  for (const char* trials : {"app/strong", "app/nightly", "@4", "@26", "mpi", "gpu"}) {
    try {
      const AnalysisRequest request = request_on(trials, analysis, view);
      const AnalysisCall call(request, {.figure = true});
      found.emplace(request, Store({vault.store()}, Access::read).read([&](StoreReader& reader) {
        return call.run(reader);
      }));
      if (!found->second.table.rows.empty()) break;
    } catch (const Error&) {
      continue;  // this selection does not suit it
    }
  }
  return found;
}

std::string shell_output(const Vault& vault, const std::string& line) {
  Launch launch = vault.launch({});
  launch.command = {"bash", "-c", fmt::format("perfvault() {{ \"$0\" \"$@\"; }}; {}", line),
                    launch.command[0]};
  return run(launch).out;
}

TEST(Registry, EveryViewGivesTheSameRowsAsACommandAndInSqlWithTheirDeclaredTypes) {
  const Vault vault;
  store_one_of_each(vault);
  for (const Analysis& analysis : all_analyses()) {
    for (const AnalysisView& view : analysis.views) {
      SCOPED_TRACE(view.name);
      const auto found = run_somewhere(vault, analysis, view);
      if (!found) {
        ADD_FAILURE() << "no trial of this test suits it; add one";
        continue;
      }
      const auto& [request, result] = *found;
      if (const auto draw = presentation_of(view).figure) {
        EXPECT_GT(figure_height(draw(result), page_text_width), 0);
      }
      const auto printed = parse_rows(shell_output(vault, command_line(request) + " --format json"));
      const auto selected = query(vault, sql_query(request));
      ASSERT_EQ(printed.size(), result.table.rows.size());
      ASSERT_EQ(selected.size(), printed.size());
      for (std::size_t at = 0; at < selected.size(); ++at) {
        for (const Field& field : view.fields()) {
          if (field.audience == Audience::people || selected[at].is_null(field.key)) continue;
          const bool is_text = selected[at].texts.contains(field.key);
          if (!is_text) {
            EXPECT_EQ(selected[at].number(field.key), printed[at].number(field.key)) << field.key;
          } else if (field.style != Style::sentence) {
            EXPECT_EQ(selected[at].text(field.key), printed[at].text(field.key)) << field.key;
          }
          const bool declares_text =
              field.style == Style::text || field.style == Style::name || field.style == Style::sentence;
          EXPECT_TRUE(is_text == declares_text || std::ranges::count(view.untyped, field.key) > 0)
              << field.key;
        }
        for (const auto& [key, number] : selected[at].numbers) {
          EXPECT_TRUE(number || !printed[at].texts.contains(key)) << key;
          EXPECT_TRUE(number || !printed[at].numbers.contains(key) || printed[at].is_null(key)) << key;
        }
      }
    }
  }
}

TEST(Registry, SeveralAnalysesRunAtOnce) {
  const Vault vault;
  store_one_of_each(vault);
  const AnalysisCall call({"diagnose", {{"trials", "app"}}});
  const auto diagnose = [&] {
    const Table table = Store({vault.store()}, Access::read).read([&](StoreReader& reader) {
      return call.run(reader).table;
    });
    return render_table(table, TableFormat::json);
  };
  std::array<std::future<std::string>, 3> results;
  for (auto& result : results) result = std::async(std::launch::async, diagnose);
  const std::string alone = diagnose();
  EXPECT_THAT(alone, HasSubstr("solve"));
  for (auto& result : results) EXPECT_EQ(result.get(), alone);
}

TEST(Registry, DescriptionsAreWhole) {
  std::set<std::string> functions;
  for (const Analysis& analysis : all_analyses()) {
    SCOPED_TRACE(analysis.name);
    std::set<std::string> names;
    for (const Parameter& parameter : analysis.parameters) {
      EXPECT_TRUE(names.insert(parameter.name).second) << parameter.name << " is described twice";
      EXPECT_FALSE(parameter.help.empty()) << parameter.name;
    }
    for (const AnalysisView& view : analysis.views) {
      EXPECT_TRUE(functions.insert(view.name).second) << view.name;
      EXPECT_FALSE(view.summary.empty()) << view.name;
      for (const std::string& name : view.positional) EXPECT_TRUE(names.contains(name)) << view.name << name;
    }
    EXPECT_FALSE(analysis.examples.empty());
    for (std::vector<NamedValue> example : analysis.examples) {
      std::erase_if(example,
                    [](const NamedValue& own) { return own.name == "chart" || own.name == "format"; });
      EXPECT_NO_THROW(AnalysisCall({analysis.name, example})) << command_line({analysis.name, example});
    }
  }
}

TEST(Registry, HelpTheManPageAndCompletionHaveEveryParameter) {
  const Vault vault;
  const std::string manual = vault.output({"--man-page"}), completion = vault.output({"--bash-completion"});
  for (const Analysis& analysis : all_analyses()) {
    const std::string help = vault.output({analysis.name, "--help"});
    const std::size_t start = completion.find("  " + analysis.name + ") ");
    const std::string completed = completion.substr(start, completion.find('\n', start) - start);
    for (const Parameter& parameter : analysis.parameters) {
      if (parameter.is_operand || !parameter.in_commands) continue;
      EXPECT_THAT(help, HasSubstr(" " + flag_of(parameter.name) + " "));
      EXPECT_THAT(completed, HasSubstr(flag_of(parameter.name) + " "));
    }
    for (const AnalysisView& view : analysis.views) EXPECT_THAT(manual, HasSubstr(view.name + "("));
  }
  EXPECT_THAT(manual, Not(HasSubstr(std::string(mention_marks::end))));
  const std::string script =
      completion + R"(COMP_WORDS=(perfvault top --sort in); COMP_CWORD=3; _perfvault perfvault in --sort
                      echo "${COMPREPLY[@]}")";
  EXPECT_EQ(run({.command = {"bash"}, .input = script}).out, "inclusive\n");
}

TEST(Registry, SqlGivesNotesVerdictsAndTheDescriptions) {
  const Vault vault;
  store_one_of_each(vault);
  const auto said = query(vault, "SELECT * FROM compare_notes('@6', '@25') WHERE arg_fail_above = 5");
  EXPECT_EQ(said.at(0).text("kind"), "conclusion");
  const Row& gate = said.at(1);
  EXPECT_EQ(gate.text("kind"), "gate failed");
  EXPECT_THAT(gate.text("text"), HasSubstr("20.1% worse"));  // 12.02 s against 10.01 s
  const Row limit =
      query(vault, "SELECT * FROM analysis_parameter WHERE analysis = 'top' AND parameter = 'limit'").at(0);
  EXPECT_EQ(limit.text("type") + limit.text("default_value"), "count20");
  EXPECT_EQ(
      query(vault, "SELECT * FROM analysis_function WHERE function = 'scaling_pop'").at(0).text("chosen_by"),
      "pop");
  EXPECT_EQ(query(vault, "SELECT count(*) n FROM list(json_array('@1', '@6'))").at(0).number("n"), 2);
  EXPECT_THAT(vault.run({"sql", "SELECT * FROM top('@1', NULL, 'many')"}).err,
              AllOf(HasSubstr("the argument limit takes a whole number"), Not(HasSubstr("--"))));
}

TEST(Registry, AFindingSaysWhereToLookInBothSpellings) {
  const Vault vault;
  store_one_of_each(vault);
  const std::vector<Row> findings = rows(vault, {"diagnose", "app"});
  ASSERT_GE(findings.size(), 3U);
  for (const Row& finding : findings) {
    const std::size_t count = query(vault, finding.text("query")).size();
    EXPECT_GT(count, 0U) << finding.text("query");
    EXPECT_EQ(parse_rows(shell_output(vault, finding.text("command") + " --format json")).size(), count);
  }
}

TEST(Registry, MarkdownHoldsTheVerdictAndKeepsNamesAsText) {
  const Vault vault;
  store_trial(vault, flat_trial({{"<b>@ann|x", {10}}}), "app/a/@bob");
  store_trial(vault, flat_trial({{"<b>@ann|x", {12}}}), "app/b/run");
  const Outcome gate = vault.run({"compare", "@1", "@2", "--fail-above", "5", "--format", "markdown"});
  EXPECT_EQ(gate.status, 3);
  EXPECT_THAT(gate.out, AllOf(::testing::StartsWith("**Gate failed:** "), HasSubstr("A: `app/a/@bob`"),
                              HasSubstr("\n| `<b>@ann\\|x` | 10.0 s | 12.0 s |")));
  EXPECT_EQ(markdown_line("  Up 5%. See a_b, or www.x.org."), "Up 5%. See `a_b`, or `www.x.org`.");
}

TEST(Spelling, EachFrontEndHasItsOwn) {
  const std::string note = fmt::format("{} shows all; so do {} and {}.", mention("order_by", "it's"),
                                       mention_command("top"), mention_command("record", mention("profile")));
  EXPECT_EQ(spelled(note, Spelling::command_line),
            "--order-by it's shows all; so do 'perfvault top' and 'perfvault record --profile'.");
  EXPECT_EQ(spelled(note, Spelling::sql),
            "The argument order_by = 'it''s' shows all; so do top() and 'perfvault record --profile'.");
  const AnalysisRequest request{"threads", {{"trials", "@3"}, {"event", "-a 'b'"}, {"sorted"}}};
  EXPECT_EQ(command_line(request), R"(perfvault threads --sorted -- @3 '-a '\''b'\''')");
  EXPECT_EQ(sql_query(request), "SELECT * FROM threads('@3', '-a ''b''') WHERE arg_sorted = 1");
}

TEST(Spelling, TheEngineNamesNoFlagOrCommandLine) {
  const std::regex flag(R"re("[^"]*(--[a-z]|'perfvault [a-z]))re");
  const auto is_front_end = [](const std::string& folder) { return folder == "registry" || folder == "sql"; };
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path("engine"))) {
    if (!entry.is_regular_file() || is_front_end(entry.path().parent_path().filename())) continue;
    std::istringstream text(read_file(entry.path()));
    for (std::string line; std::getline(text, line);) {
      if (line.find("--") == std::string::npos && line.find("'perfvault ") == std::string::npos) continue;
      EXPECT_FALSE(std::regex_search(line, flag)) << entry.path() << " should use a mention: " << line;
    }
  }
}

}  // namespace
}  // namespace perfvault::testing
