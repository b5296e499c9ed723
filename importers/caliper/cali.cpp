// Caliper's own stream: a record a line, of nodes in a tree and of measurements that refer to them.
#include <fmt/core.h>

#include <set>
#include <span>
#include <unordered_map>

#include "importers/caliper/importer.hpp"
#include "importers/caliper/records.hpp"
#include "importers/common/input.hpp"
#include "importers/common/lines.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::caliper {
namespace {

constexpr std::string_view record_mark = "__rec=";

/// "key=value=value,key=value", with the escapes undone.
class Fields {
 public:
  void split(std::string_view line) {
    text_.resize(line.size());
    parts_.clear();
    starts_.assign(1, 0);
    char* const first = text_.data();
    char *part = first, *end = first;
    for (const char *at = line.data(), *const last = at + line.size(); at != last; ++at) {
      if (*at == ',' || *at == '=') {
        parts_.emplace_back(part, end);
        part = end;
        if (*at == ',') starts_.push_back(parts_.size());
      } else if (*at == '\\' && at + 1 != last) {
        ++at;
        *end++ = *at == 'n' ? '\n' : *at;
      } else {
        *end++ = *at;
      }
    }
    parts_.emplace_back(part, end);
    starts_.push_back(parts_.size());
  }

  std::span<const std::string_view> operator[](std::string_view key) const {
    for (std::size_t field = 0; field + 1 < starts_.size(); ++field) {
      if (parts_[starts_[field]] == key)
        return {parts_.data() + starts_[field] + 1, parts_.data() + starts_[field + 1]};
    }
    return {};
  }

 private:
  std::string text_;
  std::vector<std::string_view> parts_;
  std::vector<std::size_t> starts_;  // of each field in `parts_`, and the end
};

class CaliReader {
 public:
  explicit CaliReader(Records& records) : records_(records) {
    for (std::int64_t id = 0; id <= last_built_in; ++id) nodes_[id].is_built_in = true;
  }

  void read(std::string_view line) {
    line = trim(line);
    if (line.empty()) return;
    ends_in_globals_ = false;
    fields_.split(line);
    const auto kind = fields_["__rec"];
    if (kind.size() != 1)
      throw Error(fmt::format("{} is not a Caliper record; copy the file again", excerpt(line)));
    if (kind[0] == "node") return read_node();
    if (kind[0] == "ctx") return read_measurement();
    if (kind[0] == "globals") return read_globals();
    throw Error(fmt::format("a record is a node, ctx or globals, and not {}", excerpt(kind[0])));
  }

  bool has_globals() const { return has_globals_; }
  bool ends_in_globals() const { return ends_in_globals_; }

 private:
  static constexpr std::int64_t name_id = 8, properties_id = 10, last_built_in = 11;
  static constexpr std::int64_t hidden_bit = 128, nested_bit = 256;
  static constexpr std::size_t longest_label = 200;

  /// What a node and its ancestors say, of a measurement or of an attribute.
  struct Inherited {
    Context context;
    std::int64_t properties = 0;
    std::string_view alias, unit;
  };
  struct Node {
    const Node* parent = nullptr;
    const Node* attribute = nullptr;
    std::string text;
    Inherited inherited;
    std::optional<AttributeIndex> defines;
    bool is_built_in = false;
  };

  static std::int64_t id_in(std::string_view text) {
    if (const auto id = parse_integer(text)) return *id;
    throw Error(fmt::format("{} is not the number of a node", excerpt(text)));
  }

  const Node& node(std::string_view id) const {
    const auto found = nodes_.find(id_in(id));
    if (found == nodes_.end())
      throw Error(fmt::format("node {} is used before it is defined; check that no line is missing", id));
    return found->second;
  }

  AttributeIndex attribute(std::string_view id) const {
    if (const auto index = node(id).defines) return *index;
    throw Error(fmt::format("node {} is used as an attribute, but is not one", id));
  }

  void read_node() {
    const auto ids = fields_["id"], attributes = fields_["attr"], parents = fields_["parent"];
    const auto data = fields_["data"];
    if (ids.size() != 1 || attributes.size() != 1 || parents.size() > 1 || data.size() > 1)
      throw Error("a node needs one id and one attr, and has at most one data and one parent");
    const std::int64_t id = id_in(ids[0]), attribute_id = id_in(attributes[0]);
    // The first versions wrote the built-in nodes out, and had one fewer.
    if (id < last_built_in) return;
    const Node* parent = parents.empty() ? nullptr : &node(parents[0]);
    if (parent != nullptr && parent->is_built_in) parent = nullptr;  // a type, which the values show anyway
    const Node* of = &node(attributes[0]);
    const std::string_view text = data.empty() ? "" : data[0];

    const auto [entry, is_new] = nodes_.try_emplace(id);
    Node& own = entry->second;
    if (!is_new && !own.is_built_in) {
      if (own.parent == parent && own.attribute == of && own.text == text) return;
      throw Error(
          fmt::format("node {} is defined twice, as when files are joined; import each by itself", id));
    }
    own = {.parent = parent, .attribute = of, .text = std::string(text)};
    if (parent != nullptr) own.inherited = parent->inherited;
    describe(own, attribute_id, attributes[0]);
  }

  void describe(Node& own, std::int64_t attribute_id, std::string_view spelled_id) {
    if (attribute_id == properties_id) own.inherited.properties = parse_integer(own.text).value_or(0);
    if (attribute_id == name_id) {
      own.defines = records_.define({.name = own.text,
                                     .alias = std::string(own.inherited.alias.substr(0, longest_label)),
                                     .unit = std::string(own.inherited.unit.substr(0, longest_label)),
                                     .is_hidden = (own.inherited.properties & hidden_bit) != 0,
                                     .is_nested = (own.inherited.properties & nested_bit) != 0});
    }
    if (attribute_id < last_built_in) return;
    const AttributeIndex index = attribute(spelled_id);
    const std::string& name = records_.attribute(index).name;
    if (name == "attribute.alias") own.inherited.alias = own.text;
    if (name == "attribute.unit" || name == "time.unit") own.inherited.unit = own.text;
    records_.extend(own.inherited.context, index, own.text);
  }

  void read_immediate_values() {
    const auto attributes = fields_["attr"], data = fields_["data"];
    if (attributes.size() != data.size()) {
      throw Error(fmt::format("the record has {} and {}; check that the file is whole",
                              counted(attributes.size(), "attribute"), counted(data.size(), "value")));
    }
    values_.clear();
    for (std::size_t at = 0; at < data.size(); ++at)
      values_.emplace_back(attribute(attributes[at]), data[at]);
  }

  void read_measurement() {
    read_immediate_values();
    Context context;
    for (const std::string_view id : fields_["ref"]) records_.extend(context, node(id).inherited.context);
    for (const auto& [index, text] : values_) records_.extend(context, index, text);
    const auto place = records_.place_of(context);
    if (!place) return;
    for (const auto& [index, text] : values_) {
      const Attribute& own = records_.attribute(index);
      const auto value = own.is_measured() ? parse_real(text) : 0.0;
      if (!value)
        throw Error(fmt::format("{} is {}, which is not a number", excerpt(own.name), excerpt(text)));
      records_.add(*place, index, *value);
    }
  }

  void read_globals() {
    read_immediate_values();
    const auto keep = [&](AttributeIndex index, std::string_view text) {
      const Attribute& own = records_.attribute(index);
      if (!own.is_hidden) records_.globals.try_emplace(own.name, text);
    };
    for (const auto& [index, text] : values_) keep(index, text);
    // From the leaf up, so that the latest value of a key is the one that is kept.
    for (const std::string_view id : fields_["ref"]) {
      for (const Node* at = &node(id); at != nullptr && in_globals_.insert(at).second; at = at->parent) {
        if (at->attribute == nullptr) continue;
        if (const auto index = at->attribute->defines) keep(*index, at->text);
      }
    }
    has_globals_ = ends_in_globals_ = true;
  }

  Records& records_;
  Fields fields_;
  std::unordered_map<std::int64_t, Node> nodes_;
  std::vector<std::pair<AttributeIndex, std::string_view>> values_;
  std::set<const Node*> in_globals_;
  bool has_globals_ = false, ends_in_globals_ = false;
};

bool claim_cali(Source& source) {
  return trim(without_byte_order_mark(source.prefix)).starts_with(record_mark);
}

Trial read_cali(const Source& source, const ImportOptions& options) {
  Records records;
  CaliReader reader(records);
  std::size_t last_line = 0;
  const LinesRead lines = for_each_line(source.path, options.progress, [&](auto line, std::size_t number) {
    last_line = number;
    reader.read(line);
  });
  if (lines.ends_mid_line && !reader.ends_in_globals())
    throw Error(fmt::format("it is cut off in line {}; copy it again", last_line));

  Trial trial{.format = "caliper", .content_hash = lines.hash};
  if (!reader.has_globals()) {
    trial.notes.push_back({Severity::warning,
                           "It lacks the metadata with which Caliper ends a file, so it may be cut off and "
                           "lack regions too."});
  } else if (lines.ends_mid_line) {
    trial.notes.push_back({Severity::info, "Its last line has no end, so some metadata may be cut off."});
  }
  fill_trial(trial, records, options);
  return trial;
}

}  // namespace

const Importer cali_importer{.description = "Caliper and Spot files (.cali)",
                             .claim = claim_cali,
                             .read = read_cali,
                             .reads_side_by_side = true};

}  // namespace perfvault::caliper
