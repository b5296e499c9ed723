#include "tests/benchmark/benchmark.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::benchmark {
namespace {

namespace fs = std::filesystem;

/// A slow command is run fewer times.
constexpr double time_for_runs_s = 20;

std::vector<std::string> files_under(const std::string& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(path)) {
    if (entry.is_regular_file()) files.push_back(entry.path().string());
  }
  return files;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// Three significant digits, and no exponent.
std::string rounded(double value) {
  const int decimals = value > 0 ? 2 - static_cast<int>(std::floor(std::log10(value))) : 0;
  return fmt::format("{:.{}f}", value, std::clamp(decimals, 0, 6));
}

std::string amount(double value, std::string_view unit) { return fmt::format("{} {}", rounded(value), unit); }

std::string ratio(double times) { return times < 0.1 ? "1/" + rounded(1 / times) : rounded(times) + "x"; }

/// A command's peak memory starts from its parent's, so the benchmark itself has to stay small.
void in_own_process(const std::function<void()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    try {
      work();
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}\n", error.what());
      _exit(1);
    }
    _exit(0);
  }
  int status = 1;
  if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) throw Error("could not make an input");
}

}  // namespace

Figure megabytes_of(const std::string& path) {
  std::uintmax_t bytes = 0;
  for (const std::string& file : files_under(path)) bytes += fs::file_size(file);
  return {static_cast<double>(bytes) / 1e6, "MB"};
}

Bench::Bench(std::string work_folder, int runs) : work_folder_(std::move(work_folder)), runs_(runs) {}

std::string Bench::input(const std::string& name, const std::function<void(const std::string&)>& make) const {
  std::string path = work_folder_ + "/" + name;
  if (fs::exists(path)) return path;
  const std::string unfinished = work_folder_ + "/unfinished";
  fs::remove_all(unfinished);
  fs::create_directories(unfinished);
  in_own_process([&] { make(unfinished + "/" + name); });
  fs::rename(unfinished + "/" + name, path);
  return path;
}

Timing Bench::time(testing::Launch launch, const std::function<void()>& prepare, int status) const {
  if (launch.output_file.empty()) launch.output_file = "/dev/null";
  std::vector<double> wall_s;
  std::vector<double> cpu_s;
  double peak_mib = 0;
  for (double spent_s = 0; std::ssize(wall_s) < runs_ && spent_s < time_for_runs_s;
       spent_s += wall_s.back()) {
    if (prepare) prepare();
    const testing::Outcome outcome = testing::run(launch);
    if (outcome.status != status) {
      throw Error(fmt::format("{} ended with status {}: {}", launch.command.front(), outcome.status,
                              trim(outcome.err)));
    }
    wall_s.push_back(outcome.wall_s);
    cpu_s.push_back(outcome.cpu_s);
    peak_mib = std::max(peak_mib, outcome.peak_mib);
  }
  return {median(wall_s), median(cpu_s), peak_mib};
}

Timing Bench::perfvault(std::vector<std::string> arguments) const {
  return time(vault_.launch(std::move(arguments)));
}

Timing Bench::import(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), "import");
  return time(vault_.launch(std::move(arguments)), [&] { fs::remove(vault_.store()); });
}

Timing Bench::cat(const std::vector<std::string>& paths) const {
  testing::Launch launch{.command = {"cat"}};
  for (const std::string& path : paths)
    std::ranges::move(files_under(path), std::back_inserter(launch.command));
  return time(std::move(launch));
}

Timing Bench::gunzip(const std::string& path) const { return time({.command = {"gzip", "-dc", path}}); }

void Bench::report(std::string_view what, Figure figure, const Reference& reference, Target target) {
  std::string line = fmt::format("  {:<46}{:>11}", what, amount(figure.value, figure.unit));
  const bool compared = !std::isnan(reference.value);
  line +=
      fmt::format("  {:<26}{:>11}{:>9}", reference.name, compared ? amount(reference.value, figure.unit) : "",
                  compared ? ratio(figure.value / reference.value) : "");
  std::vector<std::string> terms;
  if (target.times > 0) terms.push_back(ratio(target.times));
  if (target.plus > 0) terms.push_back(amount(target.plus, figure.unit));
  if (!terms.empty()) {
    const bool met = figure.value <= (target.times > 0 ? target.times * reference.value : 0) + target.plus;
    if (!met) ++missed_targets_;
    line += fmt::format("  {} at most {}", met ? "met:   " : "MISSED:", join(terms, " + "));
  }
  fmt::print("  {}\n", trim(line));
  std::fflush(stdout);
}

void Bench::report_growth(std::string_view what, const std::string& usual, const std::string& tenfold) {
  constexpr Target linear{.times = 12};  // 10, and room for caches
  const Timing small = import({usual});
  const Timing large = import({tenfold});
  report(what, seconds(large.wall_s), {"a tenth of it", small.wall_s}, linear);
  report("its peak memory", mebibytes(large.peak_mib), {"a tenth of it", small.peak_mib}, linear);
}

void Bench::skip(std::string_view reason) { fmt::print("  skipped: {}\n", reason); }

}  // namespace perfvault::benchmark
