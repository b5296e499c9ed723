#include <fmt/core.h>

#include <set>

#include "importers/gpu/json_stream.hpp"
#include "importers/gpu/readers.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::gpu {
namespace {

constexpr std::string_view tool_key = "rocprofiler-sdk-tool";
constexpr std::int64_t gpu_agent_type = 2;

std::int64_t required(const JsonRecord& record, std::string_view parent, std::string_view key) {
  if (const auto value = record.integer(parent, key)) return *value;
  throw Error(fmt::format("it has no number \"{}\"; is it as rocprofv3 wrote it?", key));
}

/// Reads the object of one process. Records give names as numbers, whose tables may come before or after.
class Rocprofv3Process {
 public:
  Rocprofv3Process(JsonStream& json, Job& job) : json_(json), job_(job), process_(job.add_process({})) {}

  void read() {
    json_.read_object([&](const std::string& key) {
      if (key == "metadata") return read_metadata();
      if (key == "agents") return read_agents();
      if (key == "kernel_symbols") return read_symbols();
      if (key == "strings") return json_.read_object([&](const std::string& table) { read_strings(table); });
      if (key == "buffer_records")
        return json_.read_object([&](const std::string& table) { read_table(table); });
      json_.skip();
    });
    for (const auto& [id, name] : kernels_) fill_name(name, symbols_[id], "kernel", id);
    for (const auto& [id, name] : markers_) fill_name(name, messages_[id], "range", 0);
    for (const auto& [id, name] : operations_) fill_name(name, operation_names_[id], "operation", id.second);
  }

 private:
  using Operation = std::pair<std::int64_t, std::int64_t>;  // its kind, and its number in that

  void fill_name(NameIndex name, const std::string& text, std::string_view noun, std::int64_t id) {
    job_.names[name].text = text.empty() ? fmt::format("<unknown {} {}>", noun, id) : text;
  }

  template <class Key>
  NameIndex name_for(std::map<Key, NameIndex>& names, const Key& key, SpanKind kind) {
    const auto [entry, is_new] = names.try_emplace(key);
    if (is_new) entry->second = job_.add_name(kind);
    return entry->second;
  }

  NameIndex operation_of(const JsonRecord& record, SpanKind kind) {
    return name_for(operations_, {required(record, {}, "kind"), required(record, {}, "operation")}, kind);
  }

  void read_metadata() {
    json_.read_record({2, true}, [&](const JsonRecord& metadata) {
      job_.processes[process_].id = metadata.integer("pid").value_or(0);
      job_.processes[process_].host = metadata.text("node", "hostname");
      job_.describe("program", base_name(metadata.text("command")));
    });
  }

  void read_agents() {
    json_.read_records({.levels = 2}, [&](const JsonRecord& agent) {
      if (agent.integer("type") != gpu_agent_type) return;
      gpus_.insert(required(agent, "id", "handle"));
      job_.describe("gpu", agent.text("product_name"));
    });
  }

  void read_symbols() {
    json_.read_records({}, [&](const JsonRecord& symbol) {
      std::string& name = symbols_[required(symbol, {}, "kernel_id")];
      for (const char* key : {"formatted_kernel_name", "demangled_kernel_name", "kernel_name"}) {
        if (name.empty()) name = symbol.text(key);
      }
    });
  }

  void read_strings(const std::string& table) {
    if (table == "marker_api") {
      json_.read_records(
          {}, [&](const JsonRecord& text) { messages_[required(text, {}, "key")] = text.text("value"); });
    } else if (table == "buffer_records") {
      std::int64_t kind = 0;
      json_.read_records({2, true}, [&](const JsonRecord& names) {
        std::int64_t number = 0;
        for (const JsonRecord::Field& field : names.fields) {
          if (field.key == "operations") operation_names_[{kind, number++}] = field.text;
        }
        ++kind;
      });
    } else {
      json_.skip();
    }
  }

  LaneIndex stream_of(const JsonRecord& record, std::int64_t agent) {
    if (const auto stream = record.integer("stream_id", "handle"))
      return job_.stream_lane(process_, agent, "stream", *stream);
    const auto queue = record.integer("queue_id", "handle");
    return job_.stream_lane(process_, agent, queue ? "queue" : "copy engine", queue.value_or(0));
  }

  void read_table(const std::string& table) {
    const bool is_kernel = table == "kernel_dispatch", is_copy = table == "memory_copy";
    if (!is_kernel && !is_copy && !table.ends_with("_api")) return json_.skip();
    json_.read_records({.levels = 3}, [&](const JsonRecord& record) {
      Span span{.start_ns = required(record, {}, "start_timestamp"),
                .end_ns = checked_time(required(record, {}, "end_timestamp")),
                .correlation = record.integer("correlation_id", "internal").value_or(no_correlation)};
      if (is_kernel) {
        span.lane = stream_of(record, required(record, "agent_id", "handle"));
        span.name = name_for(kernels_, required(record, "dispatch_info", "kernel_id"), SpanKind::kernel);
      } else if (is_copy) {
        const std::int64_t from = required(record, "src_agent_id", "handle");
        const std::int64_t to = required(record, "dst_agent_id", "handle");
        if (!gpus_.contains(from) && !gpus_.contains(to))
          return job_.count(Severity::info, "Left out {} from host to host.", "transfer");
        span.lane = stream_of(record, gpus_.contains(from) ? from : to);
        span.name = operation_of(record, SpanKind::copy);
        span.amount = record.integer("bytes").value_or(-1);
      } else if (table == "marker_api") {
        if (span.start_ns == span.end_ns) return;  // a mark
        span.lane = job_.host_lane(process_, required(record, {}, "thread_id"));
        const auto message = messages_.find(span.correlation);
        span.name = message != messages_.end() ? job_.name(message->second, SpanKind::range)
                                               : name_for(markers_, span.correlation, SpanKind::range);
        span.correlation = no_correlation;
      } else {
        span.lane = job_.host_lane(process_, required(record, {}, "thread_id"));
        span.name = operation_of(record, SpanKind::call);
      }
      job_.add(span);
    });
  }

  JsonStream& json_;
  Job& job_;
  ProcessIndex process_;
  std::set<std::int64_t> gpus_;
  std::map<std::int64_t, std::string> symbols_, messages_;
  std::map<Operation, std::string> operation_names_;
  std::map<std::int64_t, NameIndex> kernels_, markers_;
  std::map<Operation, NameIndex> operations_;
};

}  // namespace

std::optional<FileIdentity> identify_rocprofv3(const std::string& /*path*/, std::string_view prefix) {
  prefix = trim(without_byte_order_mark(prefix));
  if (!prefix.starts_with('{') || prefix.find(fmt::format("\"{}\"", tool_key)) == std::string_view::npos)
    return std::nullopt;
  FileIdentity identity;
  const auto first = parse_integer(value_in_prefix(prefix, "init_time"));
  const auto last = parse_integer(value_in_prefix(prefix, "fini_time"));
  if (first && last) identity.lifetime = {*first, *last};
  const std::string_view command = prefix.substr(std::min(prefix.find("\"command\""), prefix.size()));
  identity.job = command.substr(0, command.find(']'));
  return identity;
}

std::string read_rocprofv3(const std::string& path, Job& job, Progress* progress) {
  job.format = "rocprofv3";
  JsonStream json(path, progress);
  const auto read_process = [&] { Rocprofv3Process(json, job).read(); };
  json.read_object([&](const std::string& key) {
    if (key != tool_key) return json.skip();
    json.peek() == '[' ? json.read_array(read_process) : read_process();
  });
  return json.finish();
}

}  // namespace perfvault::gpu
