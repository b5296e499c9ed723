// Times whole processes beside their floor or peer. A case is a function in any file of this folder:
//
//   void import_trace(Bench& bench) {
//     const std::string trace = bench.input("trace-1m.paje", [](const std::string& path) { ... });
//     const Timing import = bench.import({trace});
//     bench.report("import", seconds(import.wall_s), {"cat", bench.cat({trace}).wall_s}, {.times = 3});
//     bench.report("import: peak memory", mebibytes(import.peak_mib), {}, {.plus = 400});
//     bench.report("top", seconds(bench.perfvault({"top", "@1"}).wall_s));
//   }
//   const Case trace_case("paje-import", import_trace);
#pragma once

#include <functional>

#include "schema/trial.hpp"
#include "tests/support/support.hpp"

namespace perfvault::benchmark {

/// The median times, and the highest peak, of several runs.
struct Timing {
  double wall_s = 0;
  double cpu_s = 0;
  double peak_mib = 0;
};

struct Figure {
  double value = 0;
  std::string_view unit;
};

inline Figure seconds(double value) { return {value, "s"}; }
inline Figure mebibytes(double value) { return {value, "MiB"}; }
/// The size of a file, or of all the files under a folder.
Figure megabytes_of(const std::string& path);

/// A floor or a peer, in the figure's unit.
struct Reference {
  std::string name;
  double value = unknown;
};

/// A peer's figure that was measured once, and not in this run.
inline Reference stated(const std::string& peer, double value) { return {peer + " (stated)", value}; }

/// At most `times` the reference, `plus` an amount in the figure's unit. Neither means no target.
struct Target {
  double times = 0;
  double plus = 0;
};

/// What a case works with. Each case gets an empty store.
class Bench {
 public:
  Bench(std::string work_folder, int runs);

  /// The path of a generated file or folder, which `make` writes unless an earlier run left it there.
  /// Change `name` when the content changes. `make` runs in a process of its own.
  std::string input(const std::string& name, const std::function<void(const std::string& path)>& make) const;

  /// Runs a command several times, with `prepare` before each. Throws unless its status is `status`.
  Timing time(testing::Launch launch, const std::function<void()>& prepare = {}, int status = 0) const;
  /// Times perfvault on this case's store.
  Timing perfvault(std::vector<std::string> arguments) const;
  /// Times `perfvault import ARGUMENTS` into an empty store, and leaves the store filled.
  Timing import(std::vector<std::string> arguments) const;
  /// Floors. `cat` reads all the files under a folder.
  Timing cat(const std::vector<std::string>& paths) const;
  Timing gunzip(const std::string& path) const;

  /// Prints a line: the figure, the reference, their ratio, the target and whether it is met.
  void report(std::string_view what, Figure figure, const Reference& reference = {}, Target target = {});
  /// Imports two inputs, and reports whether time and memory grow no faster than they do.
  void report_growth(std::string_view what, const std::string& usual, const std::string& tenfold);
  /// Says why the case, or a part of it, did not run.
  static void skip(std::string_view reason);

  /// This case's scratch folder and store, for steps that are not timed.
  const testing::Vault& vault() const { return vault_; }
  int missed_targets() const { return missed_targets_; }

 private:
  std::string work_folder_;
  int runs_;
  testing::Vault vault_;
  int missed_targets_ = 0;
};

/// Registers a case under the name that selects it on the command line.
struct Case {
  Case(std::string_view name, void (*run)(Bench&));
};

/// The 16,384-rank PPK file, which the cases of several analyses use.
std::string large_ppk(const Bench& bench);

/// As wide as the 8-rank GROMACS profile: about 600 regions, and one metric.
Trial model_run();

}  // namespace perfvault::benchmark
