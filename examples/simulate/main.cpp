#include <fmt/core.h>

#include <boost/program_options.hpp>
#include <filesystem>

#include "examples/simulate/simulation.hpp"
#include "importers/tau/tau.hpp"
#include "schema/base/error.hpp"

namespace perfvault::simulation {
namespace {

constexpr std::string_view usage = R"(Writes simulated TAU profiles as PPK files, and prints their paths.

  perfvault-simulate scaling FOLDER [--ranks 256]
      a strong-scaling study on 1, 2, 4, ... ranks
  perfvault-simulate nightly FOLDER [--ranks 16] [--nights 60] [--step-at 40] [--step 0.3]
      a run a night; from night --step-at on, apply_stencil is slower by the fraction --step
  perfvault-simulate tile FILE.ppk --from SOURCE.ppk [--ranks 16384] [--noise 0.1]
      the source's ranks repeated, each value changed by up to the fraction --noise

--seed N gives other noise.
)";

struct Request {
  std::string job;
  std::string output;
  std::string source;
  int ranks = 0;
  double noise = 0.1;
  History history;
  bool help = false;

  int ranks_or(int usual) const { return ranks == 0 ? usual : ranks; }
};

Request parse(int count, char** arguments) {
  namespace po = boost::program_options;
  Request request;
  po::options_description options;
  auto add = options.add_options();
  add("job", po::value(&request.job));
  add("output", po::value(&request.output));
  add("from", po::value(&request.source));
  add("ranks", po::value(&request.ranks));
  add("noise", po::value(&request.noise));
  add("nights", po::value(&request.history.nights));
  add("step-at", po::value(&request.history.first_slow_night));
  add("step", po::value(&request.history.solver_slowdown));
  add("seed", po::value(&request.history.seed));
  add("help,h", po::bool_switch(&request.help));
  po::positional_options_description positional;
  positional.add("job", 1).add("output", 1);
  try {
    po::variables_map values;
    po::store(po::command_line_parser(count, arguments).options(options).positional(positional).run(),
              values);
    po::notify(values);
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
  return request;
}

void write(const Trial& trial, const std::string& path) {
  tau::write_ppk(trial, path);
  fmt::print("{}\n", path);
}

void write_runs(const std::vector<Run>& runs, const std::string& folder) {
  if (runs.empty()) throw UsageError("--ranks and --nights must be at least 1");
  std::filesystem::create_directories(folder);
  for (const Run& run : runs) write(simulate(run), fmt::format("{}/{}.ppk", folder, run.name));
}

void serve(Request request) {
  if (request.help) return fmt::print("{}", usage);
  if (request.output.empty()) throw UsageError("give a job, and where to write");
  const std::uint64_t seed = request.history.seed;
  if (request.job == "scaling") {
    write_runs(scaling_study(request.ranks_or(256), seed), request.output);
  } else if (request.job == "nightly") {
    request.history.ranks = request.ranks_or(request.history.ranks);
    write_runs(nightly_history(request.history), request.output);
  } else if (request.job == "tile") {
    if (request.source.empty()) throw UsageError("tile needs --from SOURCE.ppk");
    const Trial source = tau::ppk_importer.read({.path = request.source}, {});
    write(tile(source, request.ranks_or(16384), request.noise, seed), request.output);
  } else {
    throw UsageError("the job is scaling, nightly or tile");
  }
}

}  // namespace
}  // namespace perfvault::simulation

int main(int count, char** arguments) {
  try {
    perfvault::simulation::serve(perfvault::simulation::parse(count, arguments));
    return 0;
  } catch (const perfvault::UsageError& error) {
    std::fprintf(stderr, "perfvault-simulate: %s; see --help\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "perfvault-simulate: %s\n", error.what());
    return 1;
  }
}
