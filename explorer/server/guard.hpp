// Who may ask. Any user of the machine can reach a loopback port, and so can any site that a browser shows.
#pragma once

#include "explorer/server/message.hpp"

namespace perfvault {

/// 192 random bits, in hexadecimal.
std::string new_token();

/// Throws HttpError if the request names a host other than loopback, or comes from another site's page. The
/// port is left open, since `ssh -L` may forward from any.
void expect_own_origin(const HttpRequest& request);

/// Takes the same time wherever the tokens differ.
bool has_token(const HttpRequest& request, const std::string& token);

}  // namespace perfvault
