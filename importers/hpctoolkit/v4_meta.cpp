#include "importers/hpctoolkit/v4_meta.hpp"

#include <fmt/core.h>

#include "importers/hpctoolkit/names.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::hpctoolkit {
namespace {

using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

enum Section : uint8_t { general_section, id_kind_section, metric_section, tree_section };
enum ScopeType : uint8_t { execution_scope = 2, transitive_scope = 3 };
enum Relation : uint8_t { nested, called, inlined };
enum ContextType : uint8_t { loop_context = 1, line_context = 2 };
enum ContextFlag : uint8_t { has_function = 1, has_line = 2, has_address = 4 };
constexpr uint8_t sum_combiner = 0;

/// Reads each string once, however many pointers lead to it.
class Texts {
 public:
  explicit Texts(const V4File& file) : file_(file), budget_(2 * file.size()) {}

  std::string_view at(At holder, uint64_t offset) {
    const auto [found, is_new] = known_.try_emplace(holder.field<uint64_t>(offset));
    if (is_new) {
      found->second = file_.text(holder, offset);
      budget_.spend(found->second.size(), holder);
    }
    return found->second;
  }

  /// The path of the module or source file that the pointer leads to.
  std::string_view path(At holder, uint64_t offset) {
    const auto pointer = holder.field<uint64_t>(offset);
    return pointer == 0 ? std::string_view{} : label(holder.at(pointer), 8);
  }

  /// A string that is copied for each use.
  std::string_view label(At holder, uint64_t offset) {
    constexpr Limit label_bytes{4096, "bytes in the name of a file or metric"};
    const std::string_view text = at(holder, offset);
    label_bytes.check(text.size());
    return text;
  }

 private:
  const V4File& file_;
  ByteBudget budget_;
  std::unordered_map<uint64_t, std::string_view> known_;
};

/// Gives `id` its meaning, if the scope that `holder` points to is one that the import uses.
void number_scope(Numbering& numbering, uint16_t id, MetricIndex metric, At holder, Texts& texts) {
  const At scope = holder.at(holder.field<uint64_t>(0));
  const auto type = scope.field<uint8_t>(8);
  const bool inclusive = type == execution_scope;
  if (!inclusive && (type != transitive_scope || texts.at(scope, 0) != "function")) return;
  if (numbering.slots.size() <= id) numbering.slots.resize(id + 1U);
  bool& present = inclusive ? numbering.scopes[metric].inclusive : numbering.scopes[metric].within_frame;
  if (numbering.slots[id] || present) fail_at(holder, fmt::format("the metric id {} is ambiguous", id));
  numbering.slots[id] = Slot{metric, inclusive};
  present = true;
}

void read_metrics(const V4File& file, Texts& texts, Meta& meta, Profile& profile, Trial& trial) {
  const At section = file.section(metric_section);
  if (section.field<uint8_t>(12) == 24) {
    throw Error(
        "this database has the layout of a pre-release of HPCToolkit from mid-2022, which later versions "
        "changed; run a current hpcprof on the measurements, and import its database");
  }
  const Array metrics = array_at(section, 0, section.field<uint32_t>(8), section.field<uint8_t>(12), 32);
  limits::metrics.check(metrics.count);
  meta.values.scopes.resize(metrics.count);
  meta.sums.scopes.resize(metrics.count);
  ByteBudget budget(file.size());
  for (uint64_t index = 0; index < metrics.count; ++index) {
    const At record = metrics[index];
    const MetricIndex metric = profile.add_metric(describe_metric(texts.label(record, 0)));
    const Array instances = array_at(record, 8, record.field<uint16_t>(24), section.field<uint8_t>(13), 16);
    const Array summaries = array_at(record, 16, record.field<uint16_t>(26), section.field<uint8_t>(14), 24);
    budget.spend(16 * instances.count + 24 * summaries.count, record);
    for (uint64_t next = 0; next < instances.count; ++next) {
      number_scope(meta.values, instances[next].field<uint16_t>(8), metric, instances[next], texts);
    }
    for (uint64_t next = 0; next < summaries.count; ++next) {
      const At summary = summaries[next];
      if (summary.field<uint8_t>(16) != sum_combiner || texts.at(summary, 8) != "$$") continue;
      number_scope(meta.sums, summary.field<uint16_t>(18), metric, summary, texts);
    }
    if (!meta.values.scopes[metric].inclusive && !meta.values.scopes[metric].within_frame) {
      trial.notes.push_back({Severity::info, fmt::format("The metric '{}' is not summed along the call tree, "
                                                         "so its values were not read.",
                                                         profile.metric(metric).name)});
    }
  }
}

class TreeReader {
 public:
  TreeReader(const V4File& file, Texts& texts, ContextTree& tree)
      : file_(file), texts_(texts), tree_(tree), budget_(file.size()) {}

  IdTable read() {
    const At section = file_.section(tree_section);
    const Array entries = array_at(section, 0, section.field<uint16_t>(8), section.field<uint8_t>(10), 32);
    for (uint64_t index = 0; index < entries.count; ++index) {
      const At entry = entries[index];
      enter(entry, tree_.add_frame(root_node, procedure(texts_.at(entry, 24)), PathRole::frame));
      while (!open_.empty()) read_context();
    }
    tree_.close();
    return IdTable(ids_);
  }

 private:
  /// Children that are still to be read.
  struct Siblings {
    Node parent;
    uint64_t next;
    uint64_t end;
  };
  /// Where a context's optional words lie.
  struct Words {
    std::optional<At> function, line, address;
  };

  void enter(At record, Node node) {
    ids_.push_back({record.field<uint32_t>(16), node});
    const auto size = record.field<uint64_t>(0);
    if (size == 0) return;
    records_at(record, 8, size, 1);
    budget_.spend(size, record);
    const auto first = record.field<uint64_t>(8);
    open_.push_back({node, first, first + size});
  }

  void read_context() {
    Siblings& siblings = open_.back();
    const Node parent = siblings.parent;
    const At record = file_.at(siblings.next);
    siblings.next += 32 + 8U * record.field<uint8_t>(23);
    if (siblings.next > siblings.end) fail_at(record, "a context is longer than the room for it");
    if (siblings.next == siblings.end) open_.pop_back();
    enter(record, add(parent, record));
  }

  static Words find_words(At record) {
    Words words;
    uint64_t used = 0;
    const auto take = [&](ContextFlag flag, uint64_t count, std::optional<At>& place) {
      if ((record.field<uint8_t>(20) & flag) == 0) return;
      place = record.at(record.position() + 32 + 8 * used);
      used += count;
    };
    take(has_function, 1, words.function);
    take(has_line, 2, words.line);
    take(has_address, 2, words.address);
    if (used > record.field<uint8_t>(23)) fail_at(record, "a context lacks words that its flags announce");
    return words;
  }

  Node add(Node parent, At record) {
    const Words words = find_words(record);
    const auto relation = record.field<uint8_t>(21);
    if (relation != nested) {
      return add_frame(parent, words, relation == inlined ? PathRole::inlined : PathRole::frame);
    }
    const auto type = record.field<uint8_t>(22);
    if (type != loop_context && type != line_context) return tree_.add_part(parent);
    const PathRole role = type == loop_context ? PathRole::loop : PathRole::line;
    if (!words.line) return tree_.add_place(parent, role, {}, 0);
    return tree_.add_place(parent, role, texts_.path(*words.line, 0), words.line->field<uint32_t>(8));
  }

  Node add_frame(Node parent, const Words& words, PathRole role) {
    if (words.function && words.function->field<uint64_t>(0) != 0) {
      const At function = file_.at(words.function->field<uint64_t>(0));
      const std::string_view name = texts_.at(function, 0);
      const EventIndex region = name.empty() ? unnamed(function, 8) : procedure(name);
      tree_.set_module(region, texts_.path(function, 8));
      return tree_.add_frame(parent, region, role, texts_.path(function, 24), function.field<uint32_t>(32));
    }
    return tree_.add_frame(parent, words.address ? unnamed(*words.address, 0) : procedure(no_name), role);
  }

  /// From a pointer to a module, and the offset after it.
  EventIndex unnamed(At holder, uint64_t offset) {
    const std::string_view module = texts_.path(holder, offset);
    if (module.empty()) return procedure(no_name);
    return tree_.procedure(address_name(module, holder.field<uint64_t>(offset + 8)));
  }

  /// For a name that stays where it is.
  EventIndex procedure(std::string_view name) {
    const auto [found, is_new] = procedures_.try_emplace(name.data());
    if (is_new) found->second = tree_.procedure(name);
    return found->second;
  }

  static constexpr std::string_view no_name = "<unknown function>";
  const V4File& file_;
  Texts& texts_;
  ContextTree& tree_;
  ByteBudget budget_;
  std::vector<Siblings> open_;
  std::vector<IdTable::Entry> ids_{{0, root_node}};
  std::unordered_map<const char*, EventIndex> procedures_;
};

}  // namespace

Meta read_meta(const V4File& file, ContextTree& tree, Profile& profile, Trial& trial) {
  Meta meta;
  Texts texts(file);
  read_metrics(file, texts, meta, profile, trial);

  const At general = file.section(general_section);
  trial.metadata.push_back({"program", valid_utf8(texts.at(general, 0))});
  const std::string_view description = texts.at(general, 8);
  if (!description.empty() && description != "TODO database description") {  // hpcprof's default
    trial.metadata.push_back({"description", valid_utf8(description)});
  }
  trial.metadata.push_back({"database_version", fmt::format("4.{}", file.at(15).field<uint8_t>(0))});

  const At kinds = file.section(id_kind_section);
  const Array names = array_at(kinds, 0, kinds.field<uint8_t>(8), 8, 8);
  for (uint64_t index = 0; index < names.count; ++index)
    meta.id_kinds.emplace_back(texts.label(names[index], 0));

  meta.contexts = TreeReader(file, texts, tree).read();
  return meta;
}

}  // namespace perfvault::hpctoolkit
