#include "explorer/server/reply_head.hpp"

#include <fmt/core.h>

namespace perfvault {

std::string reply_headers(const Reply& reply, bool stays_open) {
  std::string lines;
  const auto add = [&](std::string_view name, std::string_view value) {
    lines += fmt::format("{}: {}\r\n", name, value);
  };
  add("Content-Type", reply.content_type);
  add("Content-Length", std::to_string(reply.body.size()));
  add("Connection", stays_open ? "keep-alive" : "close");
  if (reply.is_gzipped) add("Content-Encoding", "gzip");
  if (!reply.file_name.empty())
    add("Content-Disposition", fmt::format("attachment; filename=\"{}\"", reply.file_name));
  if (!reply.allowed_method.empty()) add("Allow", reply.allowed_method);
  if (reply.status == 401) add("WWW-Authenticate", "Bearer");
  add("Content-Security-Policy",
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob: "
      "data:; "
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'");
  add("X-Content-Type-Options", "nosniff");
  add("Cross-Origin-Resource-Policy", "same-origin");
  add("Cross-Origin-Opener-Policy", "same-origin");
  add("Referrer-Policy", "same-origin");  // with no-referrer, a POST's Origin may be "null"
  add("Cache-Control", "no-store");
  return lines;
}

}  // namespace perfvault
