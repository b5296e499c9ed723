#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "tests/server/served.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;

class ServerLife : public Served {
 protected:
  bool store_is_locked() const {
    const int descriptor = open(vault.store().c_str(), O_RDWR | O_CLOEXEC);
    struct flock lock {
      .l_type = F_WRLCK
    };
    EXPECT_EQ(fcntl(descriptor, F_GETLK, &lock), 0);
    close(descriptor);
    return lock.l_type != F_UNLCK;
  }

  void start_endless_query(const Connection& connection) const {
    connection.send(server->text_of({"/api/-/sql", "POST", endless_query}));
    while (!store_is_locked()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }

  /// It fails if it has to wait for a minute.
  Outcome import_run(int run) const {
    const std::string file =
        vault.write(fmt::format("{}.folded", run), fmt::format("main;solve {}\n", run + 1));
    return vault.run({"import", file, "--app", "new", "--experiment", "runs", "--wait", "60"});
  }
};

TEST_F(ServerLife, HoldsNoLockBetweenRequests) {
  Connection connection = server->connect();
  for (const HttpCall& call : {HttpCall{"/api/top?trials=@1"}, HttpCall{"/api/top?trials=@9"},
                               HttpCall{"/api/-/sql?limit=1", "POST", "SELECT * FROM measurement"}}) {
    connection.send(server->text_of(call));
    EXPECT_NE(connection.receive().status, 0);
    EXPECT_FALSE(store_is_locked()) << call.target;
  }
}

TEST_F(ServerLife, AnswersSixteenClientsBesideImports) {
  const CrowdOutcome crowd = crowd_beside(*server, 16,
                                          {"/api/list", "/api/top?trials=@1", "/page/archive",
                                           "/api/diagnose?trials=@1", "/api/top.svg?trials=@1"},
                                          [&] {
                                            for (int run = 0; run < 4; ++run) {
                                              const Outcome import = import_run(run);
                                              EXPECT_EQ(import.status, 0) << import.err;
                                            }
                                          });
  EXPECT_THAT(crowd.failures, ::testing::IsEmpty());
  EXPECT_GT(crowd.replies, 16U);
  EXPECT_EQ(get("/api/list")["rows"].size(), 5U);
}

TEST_F(ServerLife, SetsAnEndlessQueryAsideForAnImport) {
  Connection connection = server->connect();
  start_endless_query(connection);
  const Outcome import = import_run(0);
  EXPECT_EQ(import.status, 0) << import.err;
  connection.finish();
  EXPECT_EQ(refusal_of(connection.receive()), "499 cancelled");
}

TEST_F(ServerLife, StopsOnASignalInTheMiddleOfAQuery) {
  const Connection connection = server->connect();
  start_endless_query(connection);
  stop();
}

TEST_F(ServerLife, StopsWhenIdle) {
  stop();
  server.emplace(vault, std::vector<std::string>{"--idle-timeout", "200ms"});
  const Outcome end = server->stop(0);
  EXPECT_EQ(end.status, 0);
  EXPECT_THAT(end.err, HasSubstr("--idle-timeout of 200ms"));
}

TEST_F(ServerLife, IsNotKeptAwakeByRequestsWithoutTheToken) {
  stop();
  const std::string path = vault.path("socket");
  server.emplace(vault, std::vector<std::string>{"--idle-timeout", "1s", "--socket", path});
  const auto ask_until_it_ends = [&] {
    while (true) server->ask({.target = "/", .headers = {{"Authorization", ""}}});
  };
  EXPECT_THROW(ask_until_it_ends(), std::runtime_error);
  EXPECT_EQ(server->stop(0).status, 0);
}

TEST_F(ServerLife, SaysWhyItCannotStart) {
  const auto complaint = [&](std::vector<std::string> options) {
    options.insert(options.begin(), "serve");
    const Outcome outcome = vault.run(std::move(options));
    EXPECT_EQ(outcome.out, "");
    return fmt::format("{} {}", outcome.status, outcome.err);
  };
  EXPECT_THAT(complaint({"--port", std::to_string(server->port())}),
              HasSubstr("1 perfvault: cannot listen on port"));
  EXPECT_THAT(complaint({"--port", "65536"}), HasSubstr("2 perfvault: --port takes"));
  EXPECT_THAT(complaint({"--db", "none.db"}), HasSubstr("there is no store at none.db"));
  EXPECT_THAT(complaint({"--socket", vault.write("kept", "words")}), HasSubstr("File exists"));
  EXPECT_EQ(read_file(vault.path("kept")), "words");
}

TEST_F(ServerLife, TakesOverTheSocketOfADeadServerOnly) {
  stop();
  const std::vector<std::string> options{"--socket", vault.path("socket")};
  server.emplace(vault, options);
  EXPECT_THROW(Server(vault, options), std::runtime_error);
  EXPECT_EQ(server->get("/api/list").status, 200);
  server->stop(SIGKILL);
  server.emplace(vault, options);
  EXPECT_EQ(server->get("/api/list").status, 200);
}

TEST_F(ServerLife, OutlivesAStoreThatIsMovedAway) {
  std::filesystem::rename(vault.store(), vault.path("away"));
  EXPECT_EQ(refusal_of(server->get("/api/list")), "503 store");
  std::filesystem::rename(vault.path("away"), vault.store());
  EXPECT_EQ(server->get("/api/list").status, 200);
}

}  // namespace
}  // namespace perfvault::testing
