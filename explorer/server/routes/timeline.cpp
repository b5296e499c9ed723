// What the Timeline screen draws. Each route takes the parameters of `timeline` that choose what is shown,
// and only the list of threads grows with the trace.
#include <fmt/core.h>
#include <glib.h>

#include <algorithm>
#include <array>
#include <memory>

#include "engine/profile/region_order.hpp"
#include "engine/registry/analysis.hpp"
#include "engine/registry/spelling.hpp"
#include "engine/timeline/stretches.hpp"
#include "engine/timeline/time_classes.hpp"
#include "engine/timeline/timeline_overlays.hpp"
#include "engine/timeline/zoom_pictures.hpp"
#include "explorer/server/route.hpp"
#include "reports/figures/timeline_figure.hpp"

namespace perfvault {
namespace {

constexpr std::size_t share_rows = 48;
constexpr std::size_t most_arrows = 1000;
constexpr std::size_t most_stack_frames = 500;
constexpr std::size_t frame_reach = 16;  // blocks, so that following the pointer stays quick

struct TraceRequest {
  const TraceScope& scope;
  const TimelineOptions& options;
  const ParameterValues& values;
};

/// A route with parameters of its `own`, whose reply has the `command` of the others.
Route trace_route(std::string_view name, const Parameters& own,
                  nlohmann::json (*answer)(const TraceRequest&)) {
  const Parameters all =
      focus_parameters() + lane_parameters() + rule_parameters() + trial_parameters() + own;
  return {fmt::format("/page/timeline/{}", name), [all, answer](const Request& request) {
            const ParameterValues values(all, request.arguments);
            for (const Parameter& parameter : all) {
              if (parameter.is_required && !values.has(parameter.name))
                throw UsageError(fmt::format("this route needs the parameter '{}'", parameter.name));
            }
            nlohmann::json reply = request.read_store([&](StoreReader& reader) {
              AnalysisScope trials(reader, values);
              const TimelineOptions options = lane_options(values, trials.options().rules);
              const TraceScope scope(trials.trial(), options);
              nlohmann::json found;
              naming_damage(scope.trial.info(), [&] { found = answer({scope, options, values}); });
              return found;
            });
            AnalysisRequest same{"timeline", request.arguments};
            take_arguments(same.arguments, {"columns", "rows", "prefer"});
            reply["command"] = command_line(same, request.store_name());
            return json_reply(reply);
          }};
}

Parameters picture_parameters() {
  const auto pixels = [](std::string name, double most) {
    return Parameter{
        .name = std::move(name), .type = ParameterType::count, .least = 1, .most = most, .is_required = true};
  };
  return {pixels("columns", 4096), pixels("rows", 2048)};
}

PictureSize picture_size(const TraceRequest& request) {
  if (request.scope.window().length_ns() == 0)
    throw NotAvailable("all the trace's records have the same time, so there is nothing to draw");
  return {request.values.count("columns").value(), request.values.count("rows").value()};
}

ThreadIndex only_thread(const TraceScope& scope) {
  if (scope.threads.size() > 1) throw UsageError("choose one thread, with the parameter 'thread_ids'");
  return scope.threads.front();
}

std::string in_base64(std::span<const std::uint8_t> bytes) {
  const std::unique_ptr<char, decltype(&g_free)> text(g_base64_encode(bytes.data(), bytes.size()), g_free);
  return text.get();
}

nlohmann::json keys_json(const TimelinePicture& picture, Colouring colouring) {
  const std::vector<Colour> colours = key_colours(picture, colouring);
  nlohmann::json keys = nlohmann::json::array();
  for (const TimelinePicture::Key& key : picture.keys) {
    keys.push_back({{"name", key.name},
                    {"event", key.event.empty() ? key.name : key.event},
                    {"is_region", !key.event.empty()},
                    {"color", fmt::format("#{:06x}", colours[keys.size()].rgb)}});
  }
  return keys;
}

nlohmann::json picture_json(const TraceScope& scope, const TimelinePicture& picture, Colouring colouring) {
  return {{"from_s", scope.offset_s(scope.window().from_ns)},
          {"to_s", scope.offset_s(scope.window().to_ns)},
          {"first_thread_id", scope.trial.threads()[scope.threads.front()].id},
          {"threads", scope.threads.size()},
          {"threads_per_row", picture.threads_per_row},
          {"columns", picture.columns},
          {"keys", keys_json(picture, colouring)},
          {"pixels", in_base64(picture.pixels)}};
}

nlohmann::json traced_threads_json(const TraceRequest& request) {
  const TraceScope& scope = request.scope;
  nlohmann::json threads = nlohmann::json::array(), notes = nlohmann::json::array();
  for (const ThreadIndex index : scope.threads) {
    const Thread& thread = scope.trial.threads()[index];
    threads.push_back(
        {{"id", thread.id}, {"name", thread.name}, {"rank", thread.rank}, {"kind", word(thread.kind)}});
  }
  for (const std::string& note : scope.notes) notes.push_back(spelled(note, Spelling::command_line));
  std::size_t depth = 1;
  for (EventIndex event = 0; event < scope.activities.size(); ++event)
    depth = std::max(depth, scope.stacks.depth(event));
  const Parameters lanes = lane_parameters();
  return {
      {"threads", std::move(threads)},
      {"length_s", scope.length_s()},
      {"depth", depth},
      {"color",
       find_parameter(lanes, "color")->choices[static_cast<std::size_t>(scope.colouring(request.options))]},
      {"has_links", has_links(scope.trial)},
      {"notes", std::move(notes)}};
}

nlohmann::json lanes_json(const TraceRequest& request) {
  const TimelinePicture picture = lanes_picture(request.scope, request.options, picture_size(request));
  nlohmann::json reply = picture_json(request.scope, picture, request.scope.colouring(request.options));
  reply["shares"] = in_base64(stacked_shares(picture, share_rows));
  reply["ready_tasks"] =
      picture.queue_peaks.empty() ? nlohmann::json() : nlohmann::json(picture.queue_peaks[0]);
  return reply;
}

nlohmann::json calls_json(const TraceRequest& request) {
  const TraceScope& scope = request.scope;
  return picture_json(scope, calls_picture(scope, only_thread(scope), picture_size(request)),
                      Colouring::function);
}

nlohmann::json stack_json(const TraceRequest& request) {
  const TraceScope& scope = request.scope;
  const ThreadIndex thread = only_thread(scope);
  const double at_s = request.values.number("at").value();
  const std::int64_t time_ns = scope.time_ns(at_s);
  const std::vector<FrameStretch> all = stretches_at(scope, thread, time_ns, frame_reach);
  const auto stack = std::span(all).last(std::min(all.size(), most_stack_frames));

  // A recursion names one region many times, and a list of keys has each once.
  std::vector<std::uint32_t> classes;
  const auto class_of = [&](const FrameStretch& one) {
    return TimeClasses::of_region(scope.stacks.region(one.frame));
  };
  for (const FrameStretch& stretch : stack) {
    if (std::ranges::count(classes, class_of(stretch)) == 0) classes.push_back(class_of(stretch));
  }
  const TimelinePicture legend{.keys = TimeClasses(scope, std::nullopt, Colouring::function).keys(classes),
                               .region_order = region_order(scope.trial.reader(), scope.trial.info())};
  const nlohmann::json keys = keys_json(legend, Colouring::function);

  const auto offset = [&](std::optional<std::int64_t> end_ns) {
    return end_ns ? scope.offset_s(*end_ns) : unknown;
  };
  nlohmann::json frames = nlohmann::json::array();
  for (const FrameStretch& stretch : stack) {
    nlohmann::json frame =
        keys[static_cast<std::size_t>(std::ranges::find(classes, class_of(stretch)) - classes.begin())];
    frame.update({{"depth", scope.stacks.depth(stretch.frame)},
                  {"from_s", offset(stretch.from_ns)},
                  {"to_s", offset(stretch.to_ns)}});
    frames.push_back(std::move(frame));
  }
  TraceLine line = scope.traces.line(thread);
  const auto record = line.at(time_ns);
  const bool is_traced = record && time_ns < line.span().to_ns;
  return {{"thread_id", scope.trial.threads()[thread].id},
          {"at_s", at_s},
          {"activity", is_traced ? nlohmann::json(word(scope.activity(record->event))) : nlohmann::json()},
          {"is_sampled", !line.index().end_known},
          {"frames", std::move(frames)}};
}

nlohmann::json links_json(const TraceRequest& request) {
  const TraceScope& scope = request.scope;
  constexpr std::array kinds{"message", "message", "launch", "link"};
  constexpr std::array shown{"all", "preferred", "none"};
  std::optional<std::int64_t> preferred;
  if (const auto id = request.values.count("prefer")) preferred = static_cast<std::int64_t>(*id);
  const Arrows arrows = arrows_in(scope, preferred, most_arrows);
  const auto if_known = [](std::int64_t number) {
    return number < 0 ? nlohmann::json() : nlohmann::json(number);
  };
  nlohmann::json links = nlohmann::json::array();
  for (const Link& link : arrows.links) {
    links.push_back({{"kind", kinds.at(static_cast<std::size_t>(link.kind))},
                     {"from_thread_id", scope.trial.threads()[link.from.thread].id},
                     {"to_thread_id", scope.trial.threads()[link.to.thread].id},
                     {"from_s", scope.offset_s(link.from.posted_ns)},
                     {"to_s", scope.offset_s(arrow_end_ns(link))},
                     {"bytes", if_known(link.bytes)},
                     {"tag", if_known(link.tag)}});
  }
  return {{"links", std::move(links)}, {"shown", shown.at(static_cast<std::size_t>(arrows.shown))}};
}

}  // namespace

Routes routes_timeline() {
  return {trace_route("threads", Parameters(), traced_threads_json),
          trace_route("lanes", picture_parameters(), lanes_json),
          trace_route("calls", picture_parameters(), calls_json),
          trace_route("stack", {{.name = "at", .type = ParameterType::duration, .is_required = true}},
                      stack_json),
          trace_route("links", {{.name = "prefer", .type = ParameterType::count}}, links_json)};
}

}  // namespace perfvault
