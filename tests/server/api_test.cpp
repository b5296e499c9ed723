#include "engine/registry/analysis.hpp"
#include "tests/server/served.hpp"
#include "tests/support/sample_stores.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using Json = nlohmann::json;
using HttpApi = Served;

TEST_F(HttpApi, GivesTheRowsOfTheCommandThatItNames) {
  const Json top = get("/api/top?trials=solver%2Fsmall");
  EXPECT_EQ(top["rows"][1]["event"], "solve");
  EXPECT_EQ(top["rows"][1]["exclusive_mean"], 2.5);
  EXPECT_EQ(top["command"], "perfvault top solver/small --db " + vault.store());
  for (const char* target :
       {"top?trials=@1", "list", "show?trials=@1", "imbalance?trials=@1", "history?trials=solver",
        "threads?trials=@1&event=MPI_Barrier()&sorted", "list?tag=compiler%3Dgcc,it's+new"}) {
    const Json reply = get(std::string("/api/") + target);
    EXPECT_FALSE(reply["rows"].empty()) << target;
    EXPECT_EQ(reply["rows"], rows_of_command(reply["command"])) << target;
    EXPECT_EQ(reply["rows"].size(), sql(reply["query"])["rows"].size()) << target;
    EXPECT_EQ(reply["rows"][0].size(), reply["fields"].size()) << target;
  }
}

TEST_F(HttpApi, GivesAGatesVerdict) {
  store_trial(vault, flat_trial({{"solve", {16, 16, 16, 16}}}), "solver/large/a");
  EXPECT_EQ(get("/api/compare?a=@1&b=@2")["verdict"], nullptr);
  EXPECT_EQ(get("/api/compare?a=@1&b=@2&fail_above=5")["verdict"]["failed"], true);
  EXPECT_EQ(get("/api/compare?a=@2&b=@1&fail_above=5")["verdict"]["failed"], false);
}

TEST_F(HttpApi, SaysWhereToLookForEachFinding) {
  const Json diagnosis = get("/api/diagnose?trials=@1");
  ASSERT_FALSE(diagnosis["rows"].empty());
  ASSERT_EQ(diagnosis["evidence"].size(), diagnosis["rows"].size());
  EXPECT_TRUE(diagnosis["conclusion"].is_string());
  const Json& evidence = diagnosis["evidence"][0];
  std::string target = "/api/" + evidence["analysis"].get<std::string>() + "?";
  for (const auto& [name, values] : evidence["arguments"].items())
    target.append("&").append(name).append("=").append(values[0].get<std::string>());
  EXPECT_EQ(get(target)["command"], diagnosis["rows"][0]["command"]);
}

TEST_F(HttpApi, NarrowsOrWidensTheFields) {
  EXPECT_EQ(get("/api/top?trials=@1&_keys=event,exclusive_mean")["rows"][1],
            Json({{"event", "solve"}, {"exclusive_mean", 2.5}}));
  EXPECT_THAT(server->get("/api/top?trials=@1&_keys=evnt").body, HasSubstr("event"));
  const Json shown = get("/api/show?trials=@1&_people=1");
  EXPECT_FALSE(shown["blocks"].empty());
  EXPECT_FALSE(get("/api/show?trials=@1").contains("blocks"));
}

TEST_F(HttpApi, TellsTheKindsOfErrorApart) {
  const std::map<std::string, std::string> expected{{"/api/top", "400 usage"},
                                                    {"/api/top?trials=@1&limit=many", "400 usage"},
                                                    {"/api/top?trials=%zz", "400 usage"},
                                                    {"/api/top?trials=a%00b", "400 usage"},
                                                    {"/api/list.svg", "400 usage"},
                                                    {"/api/top?trials=@9", "404 not_found"},
                                                    {"/api/top?trials=%ff", "404 not_found"},
                                                    {"/api/tpo", "404 not_found"},
                                                    {"/api/-/sql", "405 method_not_allowed"},
                                                    {"/api/timeline?trials=@1", "422 not_available"}};
  for (const auto& [target, refusal] : expected)
    EXPECT_EQ(refusal_of(server->get(target)), refusal) << target;
  EXPECT_THAT(server->get("/api/top?trials=@1&metrc=time").body, HasSubstr("'metric'"));
  EXPECT_EQ(server->get("/api/-/sql").headers.at("Allow"), "POST");
}

TEST_F(HttpApi, OffersEveryAnalysisOfTheRegistry) {
  const Json catalogue = get("/api/-/analyses")["analyses"];
  ASSERT_EQ(catalogue.size(), all_analyses().size());
  for (std::size_t at = 0; at < catalogue.size(); ++at) {
    const Analysis& analysis = all_analyses()[at];
    EXPECT_EQ(catalogue[at]["name"], analysis.name);
    EXPECT_EQ(catalogue[at]["parameters"].size(), analysis.parameters.size());
    EXPECT_EQ(refusal_of(server->get("/api/" + analysis.name + "?unheard_of=1")), "400 usage");
    // Such names would collide with the server's own routes and arguments.
    EXPECT_THAT(analysis.name, ::testing::MatchesRegex("[a-z][a-z_-]*"));
    for (const Parameter& parameter : analysis.parameters) EXPECT_NE(parameter.name[0], '_');
  }
}

TEST_F(HttpApi, DescribesTheStoreAsItIsNow) {
  EXPECT_EQ(get("/api/-/store")["trials"], 1);
  store_trial(vault, flat_trial({{"solve", {1}}}), "solver/small/b", {{"compiler", "clang"}});
  EXPECT_EQ(get("/api/-/store")["trials"], 2);
  EXPECT_EQ(get("/api/-/tags")["tags"],
            Json::parse(R"([{"key": "compiler", "values": ["clang", "gcc"], "trials": 2}])"));
}

TEST_F(HttpApi, GivesTheFilesThatTheCommandsWrite) {
  EXPECT_EQ(server->get("/api/top.csv?trials=@1").body, vault.output({"top", "@1", "--format", "csv"}));
  vault.output({"top", "@1", "--chart", "top.png", "--size", "600x400px", "--title", "Mine"});
  const HttpReply png = server->get("/api/top.png?trials=@1&size=600x400px&title=Mine");
  EXPECT_TRUE(png.body == read_file(vault.path("top.png")));
  EXPECT_EQ(png.headers.at("Content-Disposition"), "attachment; filename=\"top.png\"");
  EXPECT_THAT(server->get("/api/top.svg?trials=@1&title=%3Cb%3E").body,
              HasSubstr("<title>&lt;b&gt;</title>"));

  const HttpReply pdf = server->get("/api/-/report.pdf?trials=@1&paper=letter");
  EXPECT_EQ(pdf.headers.at("Content-Type"), "application/pdf");
  EXPECT_THAT(run({.command = {"pdftotext", "-", "-"}, .input = pdf.body}).out, HasSubstr("MPI_Barrier"));
}

TEST_F(HttpApi, KeepsNamesAsText) {
  const std::string name = "</script><img src=x> \"it's\" $(x) \\ ü\r\nX: 1";
  store_trial(vault, flat_trial({{name, {1}}}), "odd/names/a");
  const HttpReply reply = server->get("/api/top?trials=odd");
  EXPECT_EQ(json_of(reply)["rows"][0]["event"], name);
  EXPECT_EQ(reply.headers.at("Content-Type"), "application/json");
}

TEST_F(HttpApi, CompressesOnlyForThoseWhoAsk) {
  const std::string plain = server->get("/app.js").body;
  const HttpReply packed = server->ask({.target = "/app.js", .headers = {{"Accept-Encoding", "br, gzip"}}});
  EXPECT_LT(packed.body.size(), plain.size());
  EXPECT_TRUE(run({.command = {"gzip", "-d"}, .input = packed.body}).out == plain);
  EXPECT_TRUE(server->ask({.target = "/app.js", .headers = {{"Accept-Encoding", "gzip;q=0"}}}).body == plain);
}

TEST_F(HttpApi, AnswersSeveralRequestsOnOneConnection) {
  Connection connection = server->connect();
  connection.send(server->text_of({"/api/list", "HEAD"}) +
                  server->text_of({"/api/-/sql", "POST", "SELECT 7 AS n"}));
  EXPECT_EQ(connection.receive(false).status, 200);
  EXPECT_EQ(json_of(connection.receive())["rows"][0]["n"], 7);
  connection.send(server->text_of({.target = "/api/list", .headers = {{"Connection", "close"}}}));
  EXPECT_EQ(connection.receive().status, 200);
  EXPECT_EQ(connection.receive().status, 0);
}

TEST_F(HttpApi, RunsAQueryAsRowsCsvOrAChart) {
  const std::string query = "SELECT event, exclusive_mean FROM profile WHERE event <> 'it''s' ORDER BY 2";
  const Json reply = sql(query);
  EXPECT_EQ(reply["rows"][0], Json({{"event", "solve"}, {"exclusive_mean", 2.5}}));
  EXPECT_EQ(reply["rows"], rows_of_command(reply["command"]));
  EXPECT_EQ(reply["truncated"], false);
  EXPECT_EQ(server->post("/api/-/sql.csv", query).body, vault.output({"sql", query, "--format", "csv"}));
  EXPECT_THAT(server->post("/api/-/sql.svg", query).body, HasSubstr("solve"));

  const Json first = answer_to({"/api/-/sql?limit=1", "POST", query});
  EXPECT_EQ(first["rows"].size(), 1U);
  EXPECT_EQ(first["truncated"], true);
  EXPECT_EQ(refusal_of(server->post("/api/-/sql", " ")), "400 usage");
  EXPECT_THAT(server->post("/api/-/sql", "SELECT * FROM trail").body, HasSubstr("'trial'"));
}

TEST_F(HttpApi, ListsTablesThatAQueryCanName) {
  std::map<std::string, Json> tables;
  for (const Json& table : get("/api/-/schema").at("tables").get<std::vector<Json>>())
    tables[table["name"]] = table;
  EXPECT_EQ(tables.at("tag")["columns"][1]["name"], "key");
  EXPECT_THAT(tables.at("scaling")["signature"].get<std::string>(), StartsWith("scaling("));
  for (const auto& [name, table] : tables) {
    if (table["kind"] != "table") continue;
    EXPECT_EQ(sql("SELECT * FROM " + name + " LIMIT 0")["fields"].size(), table["columns"].size()) << name;
  }
}

TEST_F(HttpApi, CancelsTheQueryOfAClientThatHangsUp) {
  Connection connection = server->connect();
  connection.send(server->text_of({"/api/-/sql", "POST", endless_query}));
  EXPECT_EQ(get("/api/list")["rows"].size(), 1U);
  connection.finish();
  EXPECT_EQ(refusal_of(connection.receive()), "499 cancelled");
}

TEST_F(HttpApi, ReadsAStoreOfRelease1InPlace) {
  stop();
  const std::string old = released_store("format-1");
  write_file(vault.store(), old);
  server.emplace(vault);
  EXPECT_EQ(get("/api/list")["rows"], Json::parse(vault.output({"list", "--format", "json"})));
  EXPECT_EQ(get("/page/archive")["trials"], get("/api/-/store")["trials"]);
  EXPECT_FALSE(get("/api/-/schema")["tables"].empty());
  EXPECT_TRUE(read_file(vault.store()) == old);
}

}  // namespace
}  // namespace perfvault::testing
