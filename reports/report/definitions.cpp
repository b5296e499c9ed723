// The last page: the terms that this report uses, and no others.
#include "reports/report/sections.hpp"

namespace perfvault {
namespace {

enum class Subject : std::uint8_t {
  always,
  regions,
  findings,
  uneven_regions,
  balance,
  scaling,
  strong,
  history,
  comparison,
  groups,
  tree,
  counters
};

struct Definition {
  Subject subject;
  std::string_view name, text;
};

constexpr Definition definitions[] = {
    {Subject::always, "Trial",
     "One measured run, filed as application/experiment/name. @12 is the trial with id 12."},
    {Subject::always, "Processors",
     "The CPU threads and task workers that share the work. GPU streams and sleeping helper threads are not "
     "among them."},
    {Subject::always, "Run time", "The largest total of any one processor."},
    {Subject::regions, "Region", "A function, timer or task, over all its callers."},
    {Subject::regions, "Exclusive, inclusive",
     "Exclusive cost is a region's own, so on each thread the regions add up to the total. Inclusive cost "
     "adds what the region calls, and counts a recursion once. A thread that never entered a region counts "
     "as 0."},
    {Subject::regions, "Activity",
     "Communication is time in or under a call of MPI or a similar library. Idle is waiting for other "
     "threads, a GPU or a task. "
     "Overhead is a runtime's own time. Working is all the rest. Their shares are of the run time on every "
     "processor, so that of working is the parallel efficiency."},
    {Subject::regions, "Not measured",
     "The part of the run time that a processor's total lacks: it had not started, had ended, or slept under "
     "a "
     "CPU clock."},
    {Subject::findings, "Seconds at stake",
     "By how much a run would be shorter, at best, with a finding fixed. Those of one run's findings add "
     "up; those of a study or a history overlap with the others."},
    {Subject::uneven_regions, "Imbalance time",
     "A region's maximum over the processors minus its mean. Those of different regions do not add up."},
    {Subject::scaling, "Parallel efficiency",
     "The processors' mean working time over the run time. It is load balance (mean over maximum working "
     "time) times communication efficiency (maximum working time over run time). Above 80% is usually taken "
     "as acceptable."},
    {Subject::balance, "Computation, MPI",
     "For a thread with total T, of which W is work and C is in MPI: W / T and C / T."},
    {Subject::balance, "Kernel categories",
     "The same, without the time E in MPI_Init and MPI_Finalize: W / (T - E) and (C - E) / (T - E). Their "
     "standard deviation over threads is the sample form."},
    {Subject::strong, "Speedup",
     "T(b) / T(p), for run times T on the baseline's b processors and on p. The ideal is p / b."},
    {Subject::scaling, "Efficiency",
     "With fixed total work (strong scaling), b T(b) / (p T(p)) for a baseline of b processors. With fixed "
     "work for each processor (weak scaling), T(b) / T(p)."},
    {Subject::strong, "Karp-Flatt",
     "The serial fraction that Amdahl's law needs to explain the speedup. It is negative where speedup beats "
     "the ideal."},
    {Subject::scaling, "Scaling loss",
     "What a region costs beyond perfect scaling, as a share of the larger run's total. The regions' losses "
     "add up to the whole loss."},
    {Subject::scaling, "Computation scaling",
     "The baseline's working time over this run's: summed over processors for strong scaling, and their mean "
     "for weak. Times parallel efficiency, it is global efficiency."},
    {Subject::scaling, "Scaling model",
     "A constant plus one term in a power of the processor count and of its logarithm. Its error comes from "
     "predicting each measured point from the others."},
    {Subject::history, "Change, outlier",
     "A change is a lasting step in a series of runs on the same number of processors, beyond their noise. "
     "An outlier is a run that differs from those on both sides of it."},
    {Subject::comparison, "Difference",
     "The mean of side B minus the mean of side A. With repeated runs it has a confidence interval: one that "
     "includes 0 may be noise."},
    {Subject::groups, "Rank groups",
     "Sets of ranks that work in different regions, found by clustering their profiles."},
    {Subject::tree, "Calling context", "A function together with the chain of calls that led to it."},
    {Subject::counters, "Counter ratios",
     "One counter's sum over threads divided by another's, or by time. They are never means of ratios."},
};

bool covers(const Pages& pages, Subject subject) {
  const ReportResults& results = pages.results;
  const bool has_summary = pages.has_filled(Section::summary);
  const bool has_scaling = !results.studies.empty() && (has_summary || pages.has_filled(Section::scaling));
  switch (subject) {
    case Subject::always:
      return true;
    case Subject::regions:
      return std::ranges::any_of(results.featured,
                                 [](const FeaturedTrial& one) { return one.top.has_value(); });
    case Subject::findings:
      return !results.diagnosis.findings.empty() && (has_summary || pages.has_filled(Section::findings));
    case Subject::uneven_regions:
      return pages.has_filled(Section::imbalance);
    case Subject::balance:
      return results.imbalance && pages.has_filled(Section::imbalance);
    case Subject::scaling:
      return has_scaling;
    case Subject::strong:
      return has_scaling && !results.studies.front().scaling.weak;
    case Subject::history:
      return results.changes.has_value();
    case Subject::comparison:
      return results.comparison.has_value();
    case Subject::groups:
      return pages.has_filled(Section::groups);
    case Subject::tree:
      return pages.has_filled(Section::tree);
    case Subject::counters:
      return pages.has_filled(Section::counters);
  }
  return false;
}

}  // namespace

void add_definitions(Pages& pages) {
  std::vector<Term> terms;
  for (const Definition& definition : definitions) {
    if (covers(pages, definition.subject))
      terms.push_back({std::string(definition.name), std::string(definition.text)});
  }
  pages.document.section("Definitions");
  pages.document.terms(terms);
}

}  // namespace perfvault
