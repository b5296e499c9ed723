#include "explorer/server/guard.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "explorer/server/failure.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

bool is_loopback(std::string_view host) {
  const std::size_t last = host.find_last_not_of("0123456789");
  if (last != std::string_view::npos && host[last] == ':') host = host.substr(0, last);
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

}  // namespace

std::string new_token() {
  std::array<unsigned char, 24> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0)
    throw Error(fmt::format("cannot make a random token: {}", std::strerror(errno)));
  std::string token;
  for (const unsigned char byte : bytes) token += fmt::format("{:02x}", byte);
  return token;
}

void expect_own_origin(const HttpRequest& request) {
  const std::string host = lower_case(request.host);
  if (!is_loopback(host))
    throw HttpError(403, "forbidden", "the Host header must name 127.0.0.1, localhost or [::1]");
  if (!request.origin.empty() && lower_case(request.origin) != "http://" + host)
    throw HttpError(403, "forbidden", "the request comes from a page of another origin");
}

bool has_token(const HttpRequest& request, const std::string& token) {
  constexpr std::string_view scheme = "bearer ";
  const std::string_view header = request.authorization;
  if (lower_case(header.substr(0, scheme.size())) != scheme) return false;
  const std::string_view given = trim(header.substr(scheme.size()));
  if (given.size() != token.size()) return false;
  volatile int difference = 0;  // so that the compiler cannot leave the loop early
  for (std::size_t at = 0; at < token.size(); ++at) difference = difference | (given[at] ^ token[at]);
  return difference == 0;
}

}  // namespace perfvault
