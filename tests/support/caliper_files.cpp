#include "tests/support/caliper_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

namespace perfvault::testing {
namespace {

class CaliWriter {
 public:
  static constexpr int int_type = 1, string_type = 3, double_type = 5;
  static constexpr int as_value = 65, hidden = 193, nested = 268, global = 588;

  int node(int attribute, std::string_view data, int parent = -1) {
    std::string escaped;
    for (const char letter : data) {
      if (letter == ',' || letter == '=' || letter == '\\' || letter == '\n') escaped += '\\';
      escaped += letter == '\n' ? 'n' : letter;
    }
    text += fmt::format("__rec=node,id={},attr={},data={}{}\n", next_id_, attribute, escaped,
                        parent < 0 ? "" : fmt::format(",parent={}", parent));
    return next_id_++;
  }

  int attribute(std::string_view name, int type, int properties) {
    return node(8, name, node(10, std::to_string(properties), type));
  }
  int seconds(std::string_view name) { return attribute(name, node(unit_, "sec", double_type), as_value); }

  /// The field that refers to it, if it has names.
  std::string path(const std::vector<std::string>& names) {
    int parent = -1;
    for (const std::string& name : names) {
      const auto [entry, is_new] = paths_.try_emplace({parent, name});
      if (is_new) entry->second = node(region_, name, parent);
      parent = entry->second;
    }
    return parent < 0 ? "" : fmt::format(",ref={}", parent);
  }

  std::string finish(const CaliperGlobals& globals) {
    int last = -1;
    for (const auto& [key, value] : globals) last = node(attribute(key, string_type, global), value, last);
    return text + fmt::format("__rec=globals,ref={}\n", last);
  }

  std::string text;

 private:
  int next_id_ = 12;
  int unit_ = attribute("attribute.unit", string_type, 64);
  int region_ = attribute("region", string_type, nested);
  std::map<std::pair<int, std::string>, int> paths_;
};

std::vector<double> inclusive_seconds(const CaliperRun& run, const CaliperPath& path) {
  std::vector<double> seconds;
  for (std::size_t rank = 0; rank < path.seconds.size(); ++rank) {
    if (path.seconds[rank] < 0) continue;
    double& sum = seconds.emplace_back(path.seconds[rank]);
    for (const CaliperPath& other : run) {
      if (!path.names.empty() && other.names.size() > path.names.size() &&
          std::equal(path.names.begin(), path.names.end(), other.names.begin()))
        sum += std::max(0.0, other.seconds[rank]);
    }
  }
  return seconds;
}

}  // namespace

std::string spot_file(const CaliperRun& run, CaliperGlobals globals) {
  CaliWriter writer;
  std::string attributes;
  for (const char* step : {"min", "max", "avg", "sum"})
    attributes += fmt::format("={}", writer.seconds(fmt::format("{}#inclusive#sum#time.duration", step)));
  attributes += fmt::format("={}", writer.attribute("avg.sum#inclusive#sum#time.duration",
                                                    CaliWriter::double_type, CaliWriter::hidden));
  for (const CaliperPath& path : run) {
    const std::vector<double> seconds = inclusive_seconds(run, path);
    const double sum = std::accumulate(seconds.begin(), seconds.end(), 0.0);
    const std::string reference = writer.path(path.names);
    writer.text += fmt::format("__rec=ctx{},attr{},data={:f}={:f}={:f}={:f}={:f}\n", reference, attributes,
                               std::ranges::min(seconds), std::ranges::max(seconds),
                               sum / static_cast<double>(seconds.size()), sum, sum);
  }
  globals.emplace("spot.format.version", "2");
  globals.emplace("mpi.world.size", std::to_string(run.at(0).seconds.size()));
  return writer.finish(globals);
}

std::string cali_file(const CaliperRun& run) {
  CaliWriter writer;
  const int rank_id = writer.attribute("mpi.rank", CaliWriter::int_type, CaliWriter::as_value);
  const int time_id = writer.seconds("sum#time.duration");
  for (const CaliperPath& path : run) {
    const std::string reference = writer.path(path.names);
    for (std::size_t rank = 0; rank < path.seconds.size(); ++rank) {
      if (path.seconds[rank] >= 0)
        writer.text += fmt::format("__rec=ctx{},attr={}={},data={}={:f}\n", reference, rank_id, time_id, rank,
                                   path.seconds[rank]);
    }
  }
  return writer.finish({{"cali.channel", "default"}});
}

std::string json_split_file(const CaliperRun& run) {
  using Json = nlohmann::ordered_json;
  Json data = Json::array(), nodes = Json::array();
  std::map<std::pair<Json, std::string>, std::size_t> indexes;
  for (const CaliperPath& path : run) {
    Json parent;
    for (const std::string& name : path.names) {
      const auto [entry, is_new] = indexes.try_emplace({parent, name}, nodes.size());
      if (is_new) nodes.push_back({{"label", name}, {"column", "path"}});
      if (is_new && !parent.is_null()) nodes.back()["parent"] = parent;
      parent = entry->second;
    }
    for (std::size_t rank = 0; rank < path.seconds.size(); ++rank) {
      if (path.seconds[rank] >= 0) data.push_back({rank, path.seconds[rank], parent});
    }
  }
  return fmt::format(R"({{
"data": {},
"columns": ["mpi.rank", "time", "path"],
"column_metadata": [{{"is_value": true}}, {{"is_value": true, "attribute.unit": "sec"}}, {{"is_value": false}}],
"nodes": {},
"cluster": "simulated"
}})",
                     data.dump(), nodes.dump());
}

CaliperRun uneven_run(int ranks, double work, double excess) {
  const auto with_last = [&](double others, double last) {
    std::vector<double> seconds(static_cast<std::size_t>(ranks), others);
    seconds.back() = last;
    return seconds;
  };
  return {{{"main"}, with_last(0.25, 0.25)},
          {{"main", "solve"}, with_last(work, work + excess)},
          {{"main", "halo"}, with_last(0.5, 0.5)},
          {{"main", "halo", "MPI_Wait"}, with_last(0.5 + excess, 0.5)},
          {{"main", "MPI_Wait"}, with_last(0.25, 0.25)}};
}

}  // namespace perfvault::testing
