#include <fmt/core.h>

#include <algorithm>

#include "cli/common/help.hpp"
#include "cli/common/output.hpp"
#include "cli/common/parse.hpp"
#include "cli/common/reference.hpp"
#include "cli/common/shared_options.hpp"
#include "cli/python/bridge.hpp"
#include "engine/nearest_names.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace {

/// Where the command's name stands: the options that every command has may come before it.
std::size_t command_position(const std::vector<std::string>& words) {
  const Options shared = process_options();
  std::size_t at = 0;
  while (at < words.size()) {
    const std::string flag = words[at].substr(0, words[at].find('='));
    const auto is_it = [&](const Option& option) {
      return !option.value.empty() && flag == "--" + option.name;
    };
    if (std::ranges::none_of(shared, is_it)) break;
    at += flag == words[at] ? 2U : 1U;
  }
  return at;
}

int printed(std::string_view text) {
  print_result(text);
  return exit_status::done;
}

int run(std::vector<std::string> words) {
  const std::size_t position = command_position(words);
  if (position >= words.size()) {
    fmt::print(stderr, "{}", overview(all_commands()));
    return exit_status::wrong_usage;
  }
  const std::string name = words[position];
  words.erase(words.begin() + static_cast<std::ptrdiff_t>(position));

  if (name == "--version") return printed("perfvault " PERFVAULT_VERSION "\n");
  if (name == "--python") return answer_python(words);
  if (name == "--man-page") return printed(man_page(all_commands(), PERFVAULT_VERSION));
  if (name == "--reference") return printed(markdown_reference(all_commands()));
  if (name == "--bash-completion") return printed(bash_completion(all_commands()));
  if (name == "help" || name == "--help" || name == "-h") {
    return position < words.size() ? run({words[position], "--help"}) : printed(overview(all_commands()));
  }
  const std::optional<Command> command = find_command(name);
  if (!command) {
    std::vector<std::string> names;
    for (const Command& known : all_commands()) names.push_back(known.name);
    throw UsageError(fmt::format("there is no command '{}'{}", name, did_you_mean(name, names)));
  }
  const Arguments arguments = parse_arguments(*command, words);
  if (arguments.has("help")) return printed(help(*command));
  check_output_options(arguments);
  prepare_process(arguments);
  return command->run(arguments);
}

}  // namespace
}  // namespace perfvault

int main(int count, char** words) {
  using namespace perfvault;
  try {
    return run({words + 1, words + count});
  } catch (const UsageError& error) {
    print_error(error.what());
    return exit_status::wrong_usage;
  } catch (const std::bad_alloc&) {
    print_error("out of memory; select fewer trials, or run where there is more");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return exit_status::failed;
}
