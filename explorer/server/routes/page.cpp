// The page's own files. They hold nothing of the store, and a browser asks for them before it has the token.
#include "explorer/server/page_files.hpp"
#include "explorer/server/route.hpp"

namespace perfvault {
namespace {

Route file_route(const char* path, const char* file, const char* content_type) {
  return {.path = path,
          .answer =
              [=](const Request&) {
                return Reply{content_type, std::string(page_file(file))};
              },
          .needs_token = false};
}

}  // namespace

Routes routes_page() {
  return {file_route("/", "index.html", "text/html; charset=utf-8"),
          file_route("/app.js", "app.js", "text/javascript; charset=utf-8"),
          file_route("/app.css", "app.css", "text/css; charset=utf-8")};
}

}  // namespace perfvault
