#include <fmt/core.h>
#include <glib.h>

#include <filesystem>

#include "cli/common/shared_options.hpp"
#include "engine/registry/shell_words.hpp"
#include "explorer/server/page_files.hpp"
#include "explorer/server/server.hpp"

namespace perfvault {
namespace {

/// A socket has no port, so its address names the one that the advice forwards to it.
constexpr std::uint16_t forwarded_port = 8642;

Parameters serve_parameters() {
  return {{.name = "port",
           .type = ParameterType::count,
           .placeholder = "N",
           .help = "listen on this port of 127.0.0.1 (default: any that is free)",
           .most = 65'535,
           .excludes = {"socket"}},
          {"socket", ParameterType::name, "PATH", "listen on a Unix socket that only you can open"},
          {"idle_timeout", ParameterType::duration, "TIME",
           "stop after this long without a request; 0 for never", "8h"}};
}

void announce(const ServerAddress& address, const ServerOptions& options) {
  const std::uint16_t port = address.port != 0 ? address.port : forwarded_port;
  const std::string target = address.port != 0 ? fmt::format("127.0.0.1:{}", port)
                                               : std::filesystem::absolute(options.socket_path).string();
  print_result(fmt::format("http://127.0.0.1:{}/#token={}\n", port, address.token));
  print_notes(
      {fmt::format("{} ssh -N -L {} {}",
                   address.port != 0 ? "Open that address in a browser. On another machine, first run:"
                                     : "Before you open that address, run this where the browser is:",
                   quoted_for_shell(fmt::format("{}:{}", port, target)),
                   quoted_for_shell(fmt::format("{}@{}", g_get_user_name(), g_get_host_name()))),
       "Whoever has the address can read the store. Ctrl-C stops the server."});
}

int run_serve(const Arguments& arguments) {
  const ParameterValues values(serve_parameters(), named_values(serve_parameters(), arguments));
  expect_page("'perfvault serve'");
  const ServerOptions options{.store = store_options(arguments),
                              .store_name = arguments.text("db").value_or(""),
                              .port = static_cast<std::uint16_t>(values.count("port").value_or(0)),
                              .socket_path = values.text("socket").value_or(""),
                              .idle_s = values.number("idle_timeout").value()};
  if (serve(options, [&](const ServerAddress& address) { announce(address, options); }) == ServerEnd::idle) {
    print_notes({fmt::format("Stopped, since no request came within the --idle-timeout of {}.",
                             values.text("idle_timeout").value())});
  }
  return exit_status::done;
}

Command describe_serve() {
  return {
      .name = "serve",
      .topic = Topic::look,
      .least_operands = 0,
      .most_operands = 0,
      .summary = "Explore the store in a browser",
      .details =
          "Prints the address to open, which holds a random token, and the ssh command that reaches it from "
          "another machine. It listens on this machine only, fetches nothing from the network, and only "
          "reads the store, so imports can go on beside it.\n"
          "Programs can ask it for any analysis too: GET /api/ANALYSIS?trials=..., with the header "
          "'Authorization: Bearer TOKEN'.",
      .options = options_of(serve_parameters()),
      .examples = {"perfvault serve", "perfvault serve --db team.db --port 8642",
                   "perfvault serve --socket ~/perfvault.sock --idle-timeout 30min"},
      .run = run_serve};
}

const Registration serve_command(describe_serve);

}  // namespace
}  // namespace perfvault
