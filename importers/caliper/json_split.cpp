// Caliper's json-split: rows of cells, in which a path is the index of a node.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "importers/caliper/importer.hpp"
#include "importers/caliper/records.hpp"
#include "importers/common/input.hpp"
#include "importers/common/lines.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::caliper {
namespace {

using Json = nlohmann::json;

const Json& list_in(const Json& file, const char* key) {
  const auto found = file.find(key);
  if (found == file.end() || !found->is_array())
    throw Error(fmt::format("it has no list '{}', as Caliper's json-split has", key));
  return *found;
}

std::string text_of(const Json& value) {
  if (value.is_structured()) throw Error("a list or an object stands in place of a name or a number");
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string text_in(const Json& object, const char* key) {
  return object.contains(key) ? text_of(object[key]) : "";
}

class JsonSplitReader {
 public:
  JsonSplitReader(const Json& file, Records& records) : nodes_(list_in(file, "nodes")), records_(records) {
    read_columns(list_in(file, "columns"), list_in(file, "column_metadata"));
    each(nodes_, "node", [&](const Json& node) {
      const PathIndex parent = node.contains("parent") ? paths_[node_index(node["parent"])] : no_path;
      paths_.push_back(records_.child(parent, text_in(node, "label")));
    });
    each(list_in(file, "data"), "row", [&](const Json& row) { read_row(row); });
    for (auto item = file.begin(); item != file.end(); ++item) {
      if (!item->is_structured()) records_.globals.emplace(item.key(), text_of(*item));
    }
  }

 private:
  struct Heading {
    AttributeIndex attribute = 0;
    bool is_value = true;
  };

  template <class Read>
  static void each(const Json& list, std::string_view noun, const Read& read) {
    std::size_t at = 0;
    try {
      for (; at < list.size(); ++at) read(list[at]);
    } catch (const Error& error) {
      throw Error(fmt::format("{} {}: {}", noun, at + 1, error.what()));
    }
  }

  void read_columns(const Json& names, const Json& descriptions) {
    if (names.size() != descriptions.size()) throw Error("'columns' and 'column_metadata' differ in length");
    each(names, "column", [&](const Json& name) {
      const Json& description = descriptions[headings_.size()];
      const std::string heading = text_of(name);
      const AttributeIndex attribute = records_.define({.name = name_behind_alias(heading),
                                                        .alias = text_in(description, "attribute.alias"),
                                                        .unit = text_in(description, "attribute.unit"),
                                                        .is_nested = heading == "path"});
      headings_.push_back({attribute, text_in(description, "is_value") != "false"});
    });
  }

  /// Among the nodes that have been read, which rules out a cycle.
  std::size_t node_index(const Json& cell) const {
    const double index = cell.is_number() ? cell.get<double>() : -1;  // other tools may save 7 as 7.0
    if (index >= 0 && index < static_cast<double>(paths_.size()) && index == std::floor(index))
      return static_cast<std::size_t>(index);
    throw Error(fmt::format("{} is the index of no earlier node", excerpt(text_of(cell))));
  }

  void read_row(const Json& row) {
    if (!row.is_array() || row.size() != headings_.size())
      throw Error(fmt::format("it is not a list of {}, one a column", counted(headings_.size(), "cell")));
    Context context;
    for (std::size_t at = 0; at < row.size(); ++at) extend(context, headings_[at], row[at]);
    const auto place = records_.place_of(context);
    for (std::size_t at = 0; place && at < row.size(); ++at) {
      if (row[at].is_null() || !headings_[at].is_value) continue;
      const Attribute& own = records_.attribute(headings_[at].attribute);
      if (own.is_measured() && !row[at].is_number())
        throw Error(
            fmt::format("{} is {}, which is not a number", excerpt(own.name), excerpt(text_of(row[at]))));
      records_.add(*place, headings_[at].attribute, own.is_measured() ? row[at].get<double>() : 0);
    }
  }

  void extend(Context& context, const Heading& heading, const Json& cell) {
    const Role role = records_.attribute(heading.attribute).role;
    if (cell.is_null() || role == Role::none || role >= Role::time) return;
    if (heading.is_value) return records_.extend(context, heading.attribute, text_of(cell));
    const std::size_t node = node_index(cell);
    if (role == Role::path) {
      context.path = paths_[node];
    } else if (role == Role::stack) {
      context.stack = paths_[node];
    } else {
      records_.extend(context, heading.attribute, text_in(nodes_[node], "label"));
    }
  }

  const Json& nodes_;
  Records& records_;
  std::vector<Heading> headings_;
  std::vector<PathIndex> paths_;  // by node
};

/// Caliper writes the rows first, so the keys that tell the format may lie beyond the prefix.
bool claim_json_split(Source& source) {
  const std::string_view text = trim(without_byte_order_mark(source.prefix));
  if (!text.starts_with('{')) return false;
  const auto has = [&](std::string_view key) { return text.find(key) != std::string_view::npos; };
  if (has(R"("column_metadata")") && has(R"("is_value")")) return true;
  std::string start(text.substr(0, 200));
  std::erase_if(start, [](char letter) { return static_cast<unsigned char>(letter) <= ' '; });
  return start.starts_with(R"({"data":[[)") && !text.ends_with('}');
}

Trial read_json_split(const Source& source, const ImportOptions& options) {
  const FileBytes file(source.path);
  Json parsed;
  try {
    // Caliper copies a name's bytes, whatever their encoding.
    parsed = Json::parse(valid_utf8(file.bytes()));
  } catch (const Json::parse_error& error) {
    const std::string_view before = file.bytes().substr(0, error.byte);
    throw Error(fmt::format("line {}: it is {}; copy it again", std::ranges::count(before, '\n') + 1,
                            error.byte > file.bytes().size() ? "cut off" : "not valid JSON"));
  } catch (const Json::out_of_range&) {
    throw Error("it holds a number too large to be a measurement; copy it again");
  }
  Records records;
  const JsonSplitReader reader(parsed, records);
  Trial trial{.format = "caliper-json", .content_hash = hash_bytes(file.bytes())};
  fill_trial(trial, records, options);
  return trial;
}

}  // namespace

const Importer json_split_importer{
    .description = "Caliper's json-split", .claim = claim_json_split, .read = read_json_split};

}  // namespace perfvault::caliper
