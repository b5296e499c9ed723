// HTTP's messages as plain values, so that only http_server.cpp needs Beast.
#pragma once

#include <string>

namespace perfvault {

/// A header that is absent is empty. One that repeats has its values joined by commas.
struct HttpRequest {
  std::string method;
  std::string target;  // "/api/top?trials=%403"
  std::string host, origin, authorization, accept_encoding;
  std::string body;
};

struct Reply {
  std::string content_type;
  std::string body;
  std::string file_name;  // makes it a download; never a user's text
  unsigned status = 200;
  std::string allowed_method;  // of a 405
  bool is_gzipped = false;
};

}  // namespace perfvault
