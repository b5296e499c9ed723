#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/stat.h>

#include <filesystem>
#include <list>

#include "engine/registry/analysis.hpp"
#include "tests/server/served.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class ServerGuard : public Served {
 protected:
  std::string with_headers(std::map<std::string, std::string> headers,
                           const std::string& target = "/api/list") {
    return refusal_of(server->ask({.target = target, .headers = std::move(headers)}));
  }
};

TEST_F(ServerGuard, WantsTheTokenInItsHeader) {
  const std::string token = server->token();
  EXPECT_THAT(server->address(),
              ::testing::MatchesRegex("http://127\\.0\\.0\\.1:[0-9]+/#token=[0-9a-f]{48}"));
  EXPECT_NE(Server(vault).token(), token);
  for (const std::string& wrong :
       {std::string(), token, "Basic " + token, "Bearer " + token.substr(1), "Bearer " + token + "0",
        "Bearer " + std::string(48, '0'), std::string("Bearer")})
    EXPECT_EQ(with_headers({{"Authorization", wrong}}), "401 unauthorized") << wrong;
  EXPECT_EQ(with_headers({{"Authorization", ""}, {"Cookie", "token=" + token}}, "/api/list?token=" + token),
            "401 unauthorized");
  for (const char* target :
       {"/api/-/store", "/api/-/schema", "/api/-/report.pdf", "/api/top.svg", "/page/archive", "/none"})
    EXPECT_EQ(with_headers({{"Authorization", ""}}, target), "401 unauthorized") << target;
  EXPECT_EQ(with_headers({{"Authorization", "bearer " + token}}), "200 ");
}

TEST_F(ServerGuard, WantsTheTokenInEachRequestOfAConnection) {
  Connection connection = server->connect();
  connection.send(server->text_of({"/api/list"}));
  EXPECT_EQ(connection.receive().status, 200);
  connection.send(server->text_of({.target = "/api/list", .headers = {{"Authorization", ""}}}));
  EXPECT_EQ(connection.receive().status, 401);
}

TEST_F(ServerGuard, GivesThePageWithoutTheTokenOrAnyOfTheStore) {
  for (const char* target : {"/", "/app.js", "/app.css"}) {
    const HttpReply reply = server->ask({.target = target, .headers = {{"Authorization", ""}}});
    EXPECT_EQ(reply.status, 200);
    EXPECT_FALSE(reply.body.empty());
    EXPECT_EQ(reply.body.find(server->token()), std::string::npos);
    EXPECT_EQ(reply.body.find(vault.folder()), std::string::npos);
  }
}

TEST_F(ServerGuard, RefusesOtherHostsAndOrigins) {
  for (const char* host :
       {"", "site.invalid", "localhost.site.invalid:80", "127.0.0.1.invalid", "localhost:1@a.invalid"}) {
    EXPECT_EQ(with_headers({{"Host", host}}), "403 forbidden") << host;
    EXPECT_EQ(with_headers({{"Host", host}}, "/"), "403 forbidden") << host;
  }
  for (const char* origin :
       {"null", "http://site.invalid", "http://localhost:9001", "https://localhost:9000"})
    EXPECT_EQ(with_headers({{"Host", "localhost:9000"}, {"Origin", origin}}), "403 forbidden") << origin;
}

TEST_F(ServerGuard, AcceptsThePortThatSshForwardsFrom) {
  for (const std::string host : {"localhost:9000", "127.0.0.1:1", "[::1]:9000", "localhost"})
    EXPECT_EQ(with_headers({{"Host", host}, {"Origin", "http://" + host}}), "200 ") << host;
}

TEST_F(ServerGuard, SendsItsPolicyWithEveryReply) {
  for (const char* target : {"/", "/api/list", "/api/top.csv?trials=@1", "/none"}) {
    const auto headers = server->get(target).headers;
    EXPECT_THAT(headers.at("Content-Security-Policy"),
                ::testing::AllOf(HasSubstr("default-src 'none'"), HasSubstr("frame-ancestors 'none'"),
                                 Not(HasSubstr("unsafe")), Not(HasSubstr("*"))));
    EXPECT_EQ(headers.at("X-Content-Type-Options"), "nosniff");
    EXPECT_EQ(headers.at("Cache-Control"), "no-store");
    EXPECT_FALSE(headers.contains("Set-Cookie") || headers.contains("Access-Control-Allow-Origin"));
  }
}

TEST_F(ServerGuard, RefusesWhatIsOverALimit) {
  const auto query_of = [](std::size_t bytes) { return "SELECT 1" + std::string(bytes - 8, ' '); };
  EXPECT_EQ(refusal_of(server->post("/api/-/sql", query_of(1 << 20))), "200 ");
  EXPECT_EQ(refusal_of(server->post("/api/-/sql", query_of((1 << 20) + 1))), "413 too_large");
  EXPECT_EQ(with_headers({{"Content-Length", "99999999999"}}), "413 too_large");
  EXPECT_EQ(refusal_of(server->get("/api/list?trials=" + std::string(70'000, 'a'))), "431 too_large");
  EXPECT_EQ(with_headers({{"A", std::string(40'000, 'a')}, {"B", std::string(40'000, 'b')}}),
            "431 too_large");

  Connection chunked = server->connect();
  chunked.send(server->text_of({"/api/-/sql", "POST", "", {{"Transfer-Encoding", "chunked"}}}));
  for (int chunk = 0; chunk < 17; ++chunk) chunked.send("10000\r\n" + std::string(0x10000, ' ') + "\r\n");
  EXPECT_EQ(refusal_of(chunked.receive()), "413 too_large");

  const std::string large = "SELECT printf('%.*c', 9000000, 'x') FROM json_each('[1,2,3,4,5,6,7,8]')";
  EXPECT_EQ(refusal_of(server->post("/api/-/sql", large)), "413 too_large");
}

TEST_F(ServerGuard, GoesOnAfterWhatIsNotHttp) {
  for (const char* text :
       {"hello\r\n\r\n", "\x16\x03\x01 \r\n\r\n", "GET / HTTP/1.1\r\nContent-Length: -1\r\n\r\n"}) {
    Connection connection = server->connect();
    connection.send(text);
    EXPECT_EQ(refusal_of(connection.receive()), "400 usage");
  }
  server->connect().send("GET /api/li");
  EXPECT_EQ(server->get("/api/list").status, 200);
}

TEST_F(ServerGuard, MakesRoomAmongConnectionsThatSayNothing) {
  std::list<Connection> silent;
  for (int count = 0; count < 300; ++count) silent.emplace_back(server->port());
  EXPECT_EQ(server->get("/api/list").status, 200);
}

TEST_F(ServerGuard, ChangesNoFileAndReadsNoOther) {
  const std::string before = read_file(vault.store());
  const std::string other = vault.write("other.txt", "private words");
  for (const char* query :
       {"DELETE FROM trial", "CREATE TEMP TABLE t(a)", "PRAGMA query_only = OFF", "PRAGMA journal_mode = WAL",
        "VACUUM", "VACUUM INTO 'copy.db'", "ATTACH 'new.db' AS other", "SELECT load_extension('other.txt')",
        "SELECT readfile('other.txt')", "SELECT writefile('new.txt', 'a')", "SELECT 1; DELETE FROM tag",
        "BEGIN EXCLUSIVE"})
    EXPECT_EQ(refusal_of(server->post("/api/-/sql", query)), "422 failed") << query;
  for (const char* target : {"/api/top?trials=@1&chart=new.svg", "/api/top.svg?trials=@1&output=new.svg",
                             "/api/list?db=other.txt", "/api/-/report.pdf?trials=@1&figures=new"})
    EXPECT_EQ(refusal_of(server->get(target)), "400 usage") << target;
  for (const std::string& target :
       {std::string("/other.txt"), std::string("/perfvault.db"), other, "/.." + other})
    EXPECT_EQ(refusal_of(server->get(target)), "404 not_found") << target;
  EXPECT_EQ(refusal_of(server->ask({"/api/list", "DELETE"})), "405 method_not_allowed");
  EXPECT_TRUE(read_file(vault.store()) == before);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(vault.folder()), {}), 2);
}

TEST_F(ServerGuard, OffersNoParameterThatNamesAFile) {
  for (const Analysis& analysis : all_analyses()) {
    for (const Parameter& parameter : analysis.parameters)
      EXPECT_THAT(parameter.placeholder, Not(::testing::AnyOf("FILE", "DIR", "PATH"))) << analysis.name;
  }
}

TEST_F(ServerGuard, ListensOnLoopbackAlone) {
  EXPECT_THAT(read_file("/proc/net/tcp"), HasSubstr(fmt::format("{:08X}:{:04X} 00000000:0000 0A",
                                                                htonl(INADDR_LOOPBACK), server->port())));
}

TEST_F(ServerGuard, MakesASocketThatOnlyItsUserCanOpen) {
  stop();
  const std::string path = vault.path("socket");
  const mode_t usual = umask(0);
  server.emplace(vault, std::vector<std::string>{"--socket", path});
  umask(usual);
  EXPECT_EQ(static_cast<int>(std::filesystem::status(path).permissions()), 0600);
  EXPECT_EQ(with_headers({}), "200 ");
  EXPECT_EQ(with_headers({{"Authorization", ""}}), "401 unauthorized");
  EXPECT_THAT(server->stop(SIGTERM).err, HasSubstr("-L 8642:" + path));
  EXPECT_FALSE(std::filesystem::exists(path));
}

}  // namespace
}  // namespace perfvault::testing
