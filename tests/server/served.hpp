#pragma once

#include <gmock/gmock.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/support/flat_trials.hpp"
#include "tests/support/server.hpp"

namespace perfvault::testing {

inline nlohmann::json json_of(const HttpReply& reply) { return nlohmann::json::parse(reply.body); }

/// "404 not_found"
inline std::string refusal_of(const HttpReply& reply) {
  return std::to_string(reply.status) + " " + (reply.status < 300 ? "" : json_of(reply).value("kind", ""));
}

/// A server on a store with the trial solver/small/a, in which one of four ranks takes 7 s to solve and the
/// others 1 s. The server must end cleanly, which is also how a sanitizer's report fails the test.
class Served : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!can_serve()) GTEST_SKIP() << "this build has no page, for which it needs Node.js";
    store_trial(vault, flat_trial({{"solve", {7, 1, 1, 1}}, {"MPI_Barrier()", {1, 7, 7, 7}}}),
                "solver/small/a", {{"compiler", "gcc"}});
    server.emplace(vault);
  }

  void TearDown() override {
    if (server && server->process() != 0) stop();
  }

  void stop() {
    const Outcome end = server->stop(SIGTERM);
    EXPECT_EQ(end.status, 0) << end.err;
  }

  /// Throws unless the status is 200.
  nlohmann::json get(const std::string& target) const { return answer_to({target}); }
  nlohmann::json sql(const std::string& query) const { return answer_to({"/api/-/sql", "POST", query}); }
  nlohmann::json answer_to(const HttpCall& call) const {
    const HttpReply reply = server->ask(call);
    if (reply.status != 200) throw std::runtime_error(call.target + ": " + reply.body);
    return json_of(reply);
  }

  /// What a shell prints for a command that a reply offers.
  nlohmann::json rows_of_command(const std::string& command) const {
    const std::string words = command.substr(command.find(' '));
    const Outcome outcome =
        run({.command = {"sh", "-c", "\"$0\"" + words + " --format json", build_path("perfvault")}});
    return nlohmann::json::parse(outcome.out);
  }

  Vault vault;
  std::optional<Server> server;
};

inline const std::string endless_query =
    "WITH RECURSIVE n(i) AS (SELECT min(id) FROM trial UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";

}  // namespace perfvault::testing
