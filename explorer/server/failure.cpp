#include "explorer/server/failure.hpp"

#include "engine/no_such_trial.hpp"
#include "engine/registry/spelling.hpp"
#include "explorer/server/route.hpp"

namespace perfvault {
namespace {

HttpError classified(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const HttpError& error) {
    return error;
  } catch (const UsageError& error) {
    return {400, "usage", error.what()};
  } catch (const NoSuchTrial& error) {
    return {404, "not_found", error.what()};
  } catch (const NotAvailable& error) {
    return {422, "not_available", error.what()};
  } catch (const DamagedTrial& error) {
    return {500, "damaged", error.what()};
  } catch (const DamagedBlock& error) {
    return {500, "damaged", error.what()};
  } catch (const StoreError& error) {
    return {503, "store", error.what()};
  } catch (const Error& error) {
    return {422, "failed", error.what()};
  } catch (const Cancelled&) {
    return {499, "cancelled", "the request was cancelled, because its connection was closed"};
  } catch (const std::bad_alloc&) {
    return {500, "internal", "out of memory; select fewer trials, or run where there is more"};
  } catch (const std::exception& error) {
    return {500, "internal", error.what()};
  }
}

}  // namespace

Reply error_reply(const HttpError& error) {
  Reply reply = json_reply({{"error", spelled(error.what(), Spelling::command_line)}, {"kind", error.kind}});
  reply.status = error.status;
  return reply;
}

Reply error_reply(const std::exception_ptr& failure) { return error_reply(classified(failure)); }

}  // namespace perfvault
