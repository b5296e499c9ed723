#include "importers/hpctoolkit/legacy_xml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "importers/common/input.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::hpctoolkit {
namespace {

bool is_node(std::string_view element) {
  return element == "C" || element == "S" || element == "PF" || element == "L" || element == "Pr";
}

bool is_part_of_number(char letter) {
  return (letter >= '0' && letter <= '9') || letter == '.' || letter == 'e' || letter == '+' || letter == '-';
}

/// "12", or "12-20".
std::int64_t first_line(XmlAttributes attributes) {
  const std::string_view lines = attributes.text("l");
  return parse_integer(lines.substr(0, lines.find('-'))).value_or(0);
}

/// Nodes name a file, module or procedure by its id in a table, or by the text itself.
class NameTable {
 public:
  struct Name {
    std::string text;
    EventIndex region = no_event;
  };

  void add(XmlAttributes attributes) {
    names_.try_emplace(std::string(attributes.text("i")), Name{std::string(attributes.text("n"))});
  }
  Name& find(std::string_view key) {
    const auto [found, is_new] = names_.try_emplace(std::string(key));
    if (is_new) found->second.text = key;
    return found->second;
  }

 private:
  std::unordered_map<std::string, Name> names_;
};

class ExperimentReader : public XmlHandler {
 public:
  ExperimentReader(Experiment& experiment, ContextTree& tree) : experiment_(experiment), tree_(tree) {}

  void start(std::string_view element, XmlAttributes attributes) override {
    if (open_.empty()) {
      start_heading(element, attributes);
    } else if (element == "M") {
      add_value(attributes);
    } else if (is_node(element)) {
      add_node(element, attributes);
    }
  }

  void end(std::string_view element) override {
    if (open_.size() > 1 ? is_node(element) : element == "SecCallPathProfileData") {
      if (!open_.empty()) open_.pop_back();
    }
  }

  /// Most of a file is often statistics that are not read, and passing over them is far quicker than parsing
  /// them. Only hpcprof's own spelling is cut out, which holds no line break; any other is left to the
  /// parser.
  std::string_view without_unread_values(std::string_view text) {
    if (!has_tree_) return text;
    kept_.clear();
    for (std::size_t start = text.find('<'); start != std::string_view::npos; start = text.find('<', start)) {
      const std::size_t length = unread_value_length(text.substr(start));
      if (length == 0) {
        ++start;
        continue;
      }
      kept_.append(text.data(), start);
      text.remove_prefix(std::exchange(start, 0) + length);
    }
    return kept_ += text;
  }

  void finish() {
    if (!has_tree_) throw Error("it holds no call tree; run hpcprof on measurements made by hpcrun");
    tree_.close();
    const auto by_node = [](const Reading& one, const Reading& other) { return one.node < other.node; };
    for (std::vector<Reading>& readings : experiment_.values) {
      if (!std::is_sorted(readings.begin(), readings.end(), by_node)) {
        std::stable_sort(readings.begin(), readings.end(), by_node);
      }
    }
  }

 private:
  struct Open {
    Node node;
    std::string_view file;
  };

  // <M n="6" v="2.20618e+09"/>
  std::size_t unread_value_length(std::string_view text) const {
    std::size_t end = 0;
    const auto take = [&](std::string_view part) {
      return text.substr(std::exchange(end, end + part.size())).starts_with(part);
    };
    if (!take("<M n=\"")) return 0;
    std::uint32_t id = 0;
    const auto [digits_end, error] = std::from_chars(text.data() + end, text.data() + text.size(), id);
    end = static_cast<std::size_t>(digits_end - text.data());
    if (error != std::errc() || !take("\" v=\"") || experiment_.tables.column_of(id)) return 0;
    while (end < text.size() && is_part_of_number(text[end])) ++end;
    return take("\"/>") ? end : 0;
  }

  void start_heading(std::string_view element, XmlAttributes attributes) {
    if (experiment_.version.empty()) {
      read_version(element, attributes);
    } else if (element == "SecFlatProfile") {
      throw Error(
          "it is a flat profile of hpcprof-flat, without a call tree; measure with hpcrun and hpcprof");
    } else if (element == "SecCallPathProfile" && has_tree_) {
      throw Error("it holds a second call-path profile; run hpcprof on each measurement apart");
    } else if (has_tree_) {
      return;
    } else if (element == "SecCallPathProfileData") {
      has_tree_ = true;
      experiment_.values.resize(experiment_.tables.xml_columns.size());
      open_.push_back({root_node, {}});
    } else if (element == "Procedure") {
      procedures_.add(attributes);
    } else if (element == "LoadModule") {
      modules_.add(attributes);
    } else if (element == "File") {
      files_.add(attributes);
    } else if (element == "Header") {
      experiment_.program = attributes.text("n");
    } else if (element == "TraceDB") {
      read_tick(attributes);
    } else {
      experiment_.tables.start(element, attributes);
    }
  }

  void read_version(std::string_view element, XmlAttributes attributes) {
    const std::string_view version = attributes.text("version");
    if (element != "HPCToolkitExperiment") throw Error("it is not an experiment that hpcprof wrote");
    if (version.starts_with("4.")) {
      throw Error(
          "this database has a short-lived development format of HPCToolkit (XML version 4.0); run a "
          "released hpcprof on the measurements, and import its database");
    }
    if (!version.starts_with("2.")) {
      throw Error(
          fmt::format("its version is \"{}\", and perfvault reads 2.0 to 2.2", version.substr(0, 20)));
    }
    experiment_.version = version;
    experiment_.ns_per_tick = version == "2.0" || version == "2.1" ? 1000 : 1;
  }

  void read_tick(XmlAttributes attributes) {
    constexpr std::uint32_t ns_per_s = 1'000'000'000;
    experiment_.announces_trace = true;
    if (!attributes.find("u")) return;
    const std::uint32_t ticks = number_attribute(attributes, "u");
    if (ticks == 0 || ns_per_s % ticks != 0) {
      throw Error(fmt::format("{} ticks a second is not a clock that HPCToolkit uses", ticks));
    }
    experiment_.ns_per_tick = ns_per_s / ticks;
  }

  void add_node(std::string_view element, XmlAttributes attributes) {
    const Node parent = open_.back().node;
    const auto own_file = attributes.find("f");
    const std::string_view file = own_file ? files_.find(*own_file).text : open_.back().file;
    const std::int64_t line = first_line(attributes);
    const Node node =
        element.starts_with('P')
            ? add_procedure(parent, element == "Pr", attributes, file, line)
            : tree_.add_place(parent, element == "L" ? PathRole::loop : PathRole::line, file, line);
    const std::uint32_t id = number_attribute(attributes, "i");
    experiment_.rows.push_back(id - 1);
    experiment_.row_count = std::max(experiment_.row_count, experiment_.rows.back() + std::uint64_t{1});
    experiment_.statements.push_back(element == "S");
    if (attributes.find("it")) experiment_.trace_ids.push_back({number_attribute(attributes, "it"), node});
    open_.push_back({node, file});
  }

  Node add_procedure(Node parent, bool inlined, XmlAttributes attributes, std::string_view file,
                     std::int64_t line) {
    NameTable::Name& name = procedures_.find(attributes.text("n"));
    if (inlined && name.text.empty())
      return tree_.add_place(parent, PathRole::line, file, line);           // a call site
    if (inlined && name.text == "<inline>") return tree_.add_part(parent);  // lines of another file
    if (name.region == no_event) name.region = tree_.procedure(name.text);
    if (const auto module = attributes.find("lm")) tree_.set_module(name.region, modules_.find(*module).text);
    return tree_.add_frame(parent, name.region, inlined ? PathRole::inlined : PathRole::frame, file, line);
  }

  void add_value(XmlAttributes attributes) {
    const auto column = experiment_.tables.column_of(number_attribute(attributes, "n"));
    if (!column) return;
    const auto stored = parse_real(attributes.text("v"));
    if (!stored)
      throw Error(fmt::format("the value \"{}\" is not a number", attributes.text("v").substr(0, 40)));
    const double value = *stored * experiment_.tables.xml_columns[*column].period;
    const Node node = open_.back().node;
    experiment_.values[*column].push_back({node, experiment_.statements[node] ? value : 0, value});
  }

  Experiment& experiment_;
  ContextTree& tree_;
  NameTable procedures_;
  NameTable files_;
  NameTable modules_;
  std::vector<Open> open_;
  bool has_tree_ = false;
  std::string kept_;
};

}  // namespace

Experiment read_experiment(const std::string& path, Progress* progress, ContextTree& tree) {
  Experiment experiment;
  ExperimentReader reader(experiment, tree);
  XmlParser parser(reader);
  InputStream input(path, progress);
  constexpr std::size_t longest_step = 1U << 19;
  std::size_t step = 256;
  for (std::string_view piece = input.next(); !piece.empty(); piece = input.next()) {
    // Steps start short, so that little goes by before the metrics are known.
    for (; !piece.empty(); step = std::min(2 * step, longest_step)) {
      const std::string_view part = piece.substr(0, step);
      parser.feed(reader.without_unread_values(part));
      piece.remove_prefix(part.size());
    }
  }
  parser.finish();
  reader.finish();
  experiment.hash = input.hash();
  return experiment;
}

}  // namespace perfvault::hpctoolkit
