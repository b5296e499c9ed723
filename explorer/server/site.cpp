#include "explorer/server/site.hpp"

#include <fmt/core.h>
#include <glib.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <memory>

#include "engine/nearest_names.hpp"
#include "explorer/server/failure.hpp"
#include "explorer/server/guard.hpp"
#include "explorer/server/route.hpp"
#include "schema/base/text.hpp"

namespace perfvault {

/// Written by the build, from the names of the files in explorer/server/routes.
std::vector<Routes (*)()> listed_routes();

namespace {

std::string_view path_of(std::string_view target) { return target.substr(0, target.find('?')); }

std::string unescaped(std::string_view written) {
  std::string text(written);
  std::ranges::replace(text, '+', ' ');
  const std::unique_ptr<char, decltype(&g_free)> plain(g_uri_unescape_string(text.c_str(), nullptr), g_free);
  if (!plain) throw UsageError(fmt::format("'{}' is not escaped as a URL needs; write % as %25", written));
  return plain.get();
}

std::vector<NamedValue> arguments_of(std::string_view target) {
  std::vector<NamedValue> arguments;
  for (std::string_view rest = target.substr(path_of(target).size()); !rest.empty();) {
    rest.remove_prefix(1);
    const std::string_view pair = rest.substr(0, rest.find('&'));
    rest.remove_prefix(pair.size());
    if (pair.empty()) continue;
    const std::string_view name = pair.substr(0, pair.find('='));
    arguments.push_back({unescaped(name), unescaped(pair.substr(std::min(pair.size(), name.size() + 1)))});
  }
  return arguments;
}

bool accepts_gzip(const HttpRequest& request) {
  std::string accepted = lower_case(request.accept_encoding);
  std::erase(accepted, ' ');
  const std::size_t at = accepted.find("gzip");
  if (at == std::string::npos) return false;
  const std::string coding = accepted.substr(at, accepted.find(',', at) - at);
  return !coding.starts_with("gzip;q=") || number_in(coding.substr(coding.find('=') + 1)) > 0;
}

/// For the link behind `ssh -L`. A body that would not shrink is left as it is.
void gzip_body(Reply& reply) {
  constexpr std::size_t least_bytes = 4096;
  if (reply.body.size() < least_bytes || reply.body.size() > UINT32_MAX) return;
  std::string packed(reply.body.size(), '\0');
  std::vector<std::uint8_t> scratch(ISAL_DEF_LVL1_DEFAULT);
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->level = 1;
  stream->level_buf = scratch.data();
  stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
  stream->next_in = reinterpret_cast<std::uint8_t*>(reply.body.data());
  stream->next_out = reinterpret_cast<std::uint8_t*>(packed.data());
  stream->avail_in = stream->avail_out = static_cast<std::uint32_t>(packed.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK) return;
  reply.body = packed.substr(0, stream->total_out);
  reply.is_gzipped = true;
}

}  // namespace

Site::Site(const ServerOptions& options) : options_(options), store_(options.store), token_(new_token()) {
  for (const auto listed : listed_routes()) std::ranges::move(listed(), std::back_inserter(routes_));
}

Site::~Site() = default;

const Route* Site::route_of(const HttpRequest& request) const {
  const auto found = std::ranges::find(routes_, path_of(request.target), &Route::path);
  return found == routes_.end() ? nullptr : &*found;
}

std::optional<Reply> Site::refusal(const HttpRequest& request) const try {
  expect_own_origin(request);
  const Route* route = route_of(request);
  if ((route == nullptr || route->needs_token) && !has_token(request, token_)) {
    throw HttpError(401, "unauthorized",
                    "the token is missing or wrong; open the address that 'perfvault serve' printed, or send "
                    "its token as 'Authorization: Bearer TOKEN'");
  }
  if (route == nullptr) {
    std::vector<std::string> paths;
    for (const Route& known : routes_) paths.push_back(known.path);
    const std::string_view path = path_of(request.target).substr(0, 200);
    throw HttpError(404, "not_found",
                    fmt::format("there is nothing at {}{}", path, did_you_mean(path, paths)));
  }
  if (route->method == (request.method == "HEAD" ? "GET" : request.method)) return std::nullopt;
  Reply reply =
      error_reply({405, "method_not_allowed", fmt::format("{} takes {}", route->path, route->method)});
  reply.allowed_method = route->method;
  return reply;
} catch (const HttpError& error) {
  return error_reply(error);
}

Reply Site::answer(const HttpRequest& request, const Cancellation& cancellation) try {
  Reply reply = route_of(request)->answer(
      {arguments_of(request.target), request.body, options_, store_, cancellation, drawer_});
  if (accepts_gzip(request)) gzip_body(reply);
  return reply;
} catch (const std::exception&) {
  return error_reply(std::current_exception());
}

}  // namespace perfvault
