#include <fmt/core.h>

#include <bit>

#include "tests/support/hpctoolkit_run.hpp"

namespace perfvault::testing {
namespace {

void put(std::string& out, std::uint64_t value, int bytes) {
  while (bytes-- > 0) out += static_cast<char>(value >> (8 * bytes));
}

std::string escaped(std::string_view text) {
  std::string out;
  for (const char letter : text) {
    const bool markup = letter == '<' || letter == '&' || letter == '"';
    out += markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return out;
}

std::uint64_t trace_id(int context) { return 2 * static_cast<std::uint64_t>(context) + 1; }

/// A line is a statement, a call site, or the nameless `Pr` around inlined code.
std::string_view tag_of(const HpcRun& run, std::size_t index) {
  const PathRole role = run.contexts[index].role;
  if (role == PathRole::frame) return "PF";
  if (role == PathRole::inlined) return "Pr";
  if (role == PathRole::loop) return "L";
  if (index + 1 == run.contexts.size() || run.contexts[index + 1].parent != static_cast<int>(index))
    return "S";
  return run.contexts[index + 1].role == PathRole::inlined ? "Pr" : "C";
}

class NameTable {
 public:
  explicit NameTable(std::string_view element) : element_(element) {}

  std::size_t id(const std::string& name) {
    const auto [found, is_new] = ids_.try_emplace(name, ids_.size() + 2);
    if (is_new) rows_ += fmt::format("<{} i=\"{}\" n=\"{}\"/>\n", element_, found->second, escaped(name));
    return found->second;
  }
  std::string xml() const { return fmt::format("<{0}Table>\n{1}</{0}Table>\n", element_, rows_); }

 private:
  std::string_view element_;
  std::map<std::string, std::size_t> ids_;
  std::string rows_;
};

std::string tree_xml(const HpcRun& run, NameTable& files, NameTable& procedures) {
  const HpcThread sum = run.sum();
  std::vector<std::vector<double>> sums;
  for (std::size_t metric = 0; metric < run.metrics.size(); ++metric)
    sums.push_back(run.inclusive(sum, metric));
  std::string xml;
  const auto put_values = [&](std::size_t index) {
    for (std::size_t metric = 0; metric < sums.size(); ++metric) {
      if (sums[metric][index] != 0)
        xml += fmt::format("<M n=\"{}\" v=\"{:g}\"/>", 2 * metric + 10, sums[metric][index]);
    }
  };
  std::vector<std::size_t> open;
  const auto close_to = [&](int parent) {
    for (; !open.empty() && static_cast<int>(open.back()) != parent; open.pop_back()) {
      xml += fmt::format("</{}>\n", tag_of(run, open.back()));
    }
  };
  put_values(run.contexts.size());
  for (std::size_t index = 0; index < run.contexts.size(); ++index) {
    const HpcContext& context = run.contexts[index];
    const std::string_view tag = tag_of(run, index);
    close_to(context.parent);
    xml += fmt::format("<{} i=\"{}\" l=\"{}\"", tag, index + 2, context.line);
    if (tag.size() == 2) xml += fmt::format(" n=\"{}\"", procedures.id(context.name));
    if (tag != "S" && tag != "C") xml += fmt::format(" f=\"{}\"", files.id(context.file));
    if (tag == "S") xml += fmt::format(" it=\"{}\"", trace_id(static_cast<int>(index)));
    xml += ">\n";
    put_values(index);
    open.push_back(index);
  }
  close_to(-1);
  return xml;
}

std::string metric_tables(const HpcRun& run) {
  std::string sums;
  std::string columns;
  for (std::size_t column = 0; column < 2 * run.metrics.size(); ++column) {
    const std::string name = escaped(run.metrics[column / 2]);
    const std::string_view kind = column % 2 == 0 ? "(I)" : "(E)";
    sums += fmt::format("<Metric i=\"{}\" n=\"{}:Sum {}\" v=\"derived-incr\"/>\n", column + 10, name, kind);
    columns += fmt::format(
        "<MetricDB i=\"{0}\" n=\"{1} {2}\" db-glob=\"*.metric-db\" db-id=\"{0}\" "
        "db-num-metrics=\"{3}\" db-header-sz=\"24\"/>\n",
        column, name, kind, 2 * run.metrics.size());
  }
  return fmt::format("<MetricTable>\n{}</MetricTable>\n<MetricDBTable>\n{}</MetricDBTable>\n", sums, columns);
}

std::string experiment_xml(const HpcRun& run, const LegacyOptions& options, bool traced) {
  NameTable files("File");
  NameTable procedures("Procedure");
  const std::string tree = tree_xml(run, files, procedures);
  const std::string trace =
      fmt::format("<TraceDBTable><TraceDB i=\"0\"{} db-glob=\"*.hpctrace\"/></TraceDBTable>\n",
                  options.version == "2.2" ? " u=\"1000000000\"" : "");
  return fmt::format(
      "<?xml version=\"1.0\"?>\n<HPCToolkitExperiment version=\"{}\">\n<Header n=\"simulated\"/>\n"
      "<SecCallPathProfile i=\"0\" n=\"simulated\">\n<SecHeader>\n{}{}{}{}</SecHeader>\n"
      "<SecCallPathProfileData>\n{}</SecCallPathProfileData>\n</SecCallPathProfile>\n</HPCToolkitExperiment>",
      options.version, metric_tables(run), traced ? trace : "", files.xml(), procedures.xml(), tree);
}

std::string metric_db(const HpcRun& run, const HpcThread& thread) {
  std::string out = "HPCPROF-metricdb__00.10b";
  const std::size_t rows = run.contexts.size() + 1;
  put(out, rows, 4);
  put(out, 2 * run.metrics.size(), 4);
  std::vector<std::vector<double>> values;
  for (std::size_t metric = 0; metric < run.metrics.size(); ++metric)
    values.push_back(run.inclusive(thread, metric));
  for (std::size_t row = 0; row < rows; ++row) {
    for (const std::vector<double>& inclusive : values) {
      put(out, std::bit_cast<std::uint64_t>(inclusive[(row + rows - 1) % rows]), 8);
      put(out, std::bit_cast<std::uint64_t>(-1.0), 8);  // (E) overlaps, and must not be read
    }
  }
  return out;
}

std::string hpctrace(const HpcThread& thread, const LegacyOptions& options) {
  std::string out = "HPCRUN-trace______" + options.trace_version + "b";
  if (options.trace_version == "01.01") put(out, options.data_centric ? 1 : 0, 8);
  for (const HpcRecord& record : thread.trace) {
    put(out, static_cast<std::uint64_t>(record.time_ns / (options.version == "2.2" ? 1 : 1000)), 8);
    put(out, trace_id(record.context), 4);
    if (options.data_centric) put(out, 0x7fffffff, 4);
  }
  return out;
}

struct Part {
  const HpcThread* thread;
  std::string name;
  std::string bytes;
};

void add_parts(Files& files, const std::vector<Part>& parts, bool merge, const std::string& merged_name) {
  if (!merge) {
    for (const Part& part : parts) files[part.name] = part.bytes;
    return;
  }
  std::string& out = files[merged_name];
  put(out, 3, 4);
  put(out, parts.size(), 4);
  std::size_t offset = 8 + 16 * parts.size();
  for (const Part& part : parts) {
    put(out, part.thread->rank, 4);
    put(out, part.thread->thread, 4);
    put(out, offset, 8);
    offset += part.bytes.size();
  }
  for (const Part& part : parts) out += part.bytes;
  put(out, 0xFFFFFFFFDEADF00D, 8);
}

}  // namespace

Files legacy_files(const HpcRun& run, const LegacyOptions& options) {
  std::vector<Part> profiles;
  std::vector<Part> traces;
  std::size_t process = 7000;
  for (const HpcThread& thread : run.threads) {
    const std::string stem =
        fmt::format("bt-mz.C-16-{:06}-{:03}-a8c00471-{}-0", thread.rank, thread.thread, ++process);
    if (options.metric_db) profiles.push_back({&thread, "1." + stem + ".metric-db", metric_db(run, thread)});
    if (!thread.trace.empty()) traces.push_back({&thread, stem + ".hpctrace", hpctrace(thread, options)});
  }
  Files files{{"experiment.xml", experiment_xml(run, options, !traces.empty())}};
  add_parts(files, profiles, options.merge_profiles, "experiment-1.mdb");
  add_parts(files, traces, options.merge_traces, "experiment.mt");
  return files;
}

}  // namespace perfvault::testing
