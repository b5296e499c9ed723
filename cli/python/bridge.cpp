#include "cli/python/bridge.hpp"

#include <fmt/core.h>

#include <iostream>

#include "cli/common/parse.hpp"
#include "cli/common/shared_options.hpp"
#include "cli/python/answers.hpp"
#include "cli/python/documents.hpp"
#include "cli/python/reply.hpp"

namespace perfvault {
namespace {

void answer(const Json& request, const Arguments& arguments) {
  const std::string kind = request.at("kind");
  if (kind == "describe") return describe_analyses(arguments);
  if (kind == "analysis") return answer_analysis(request, arguments);
  if (kind == "sql") return answer_query(request, arguments);
  if (kind == "pdf") return reply("pages", document_from(request).save(arguments.text("output").value()));
  if (kind == "text")
    return reply("text",
                 render_table(table_from(request.at("table")), TableFormat::table, request.at("width")));
  throw UsageError(fmt::format("there is no request '{}'", kind));
}

/// The package has an exception of each name.
int reply_error(std::string_view kind, std::string_view message) {
  reply("error", {{"kind", kind}, {"message", for_python(message)}});
  return exit_status::failed;
}

}  // namespace

int answer_python(const std::vector<std::string>& words) {
  try {
    const Command command{.name = "--python",
                          .least_operands = 0,
                          .most_operands = 0,
                          .options = process_options() + chart_option() + Options{{"output", "FILE"}}};
    const Arguments arguments = parse_arguments(command, words);
    const Json request = Json::parse(std::cin);
    if (request.at("protocol") != python_protocol) {
      return reply_error(
          "NotInstalled",
          "the program and the Python package are of different releases; install both from one");
    }
    check_output_options(arguments);
    prepare_process(arguments);
    answer(request, arguments);
    return exit_status::done;
  } catch (const UsageError& error) {
    return reply_error("UsageError", error.what());
  } catch (const NotAvailable& error) {
    return reply_error("NotAvailable", error.what());
  } catch (const StoreError& error) {
    return reply_error("StoreError", error.what());
  } catch (const DamagedTrial& error) {
    return reply_error("StoreError", error.what());
  } catch (const Error& error) {
    return reply_error("Error", error.what());
  }
}

}  // namespace perfvault
