#include "importers/cube/anchor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "importers/common/xml_parser.hpp"
#include "importers/cube/members.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::cube {
namespace {

std::int64_t whole_number(std::string_view text, std::string_view what) {
  const auto number = parse_integer(trim(text));
  if (!number)
    throw Error(fmt::format("{} is '{}', which is not a whole number", what, valid_utf8(text.substr(0, 40))));
  return *number;
}

class AnchorHandler : public XmlHandler {
 public:
  Anchor anchor;

  void start(std::string_view element, XmlAttributes attributes) override {
    const Open parent = open_.empty() ? Open{} : open_.back();
    Open opened{std::string(element), 0, parent.host};
    const std::size_t outer = parent.element == element ? parent.index : no_parent;
    if (element == "attr" && parent.element == "cube") {
      anchor.attributes.push_back(
          {std::string(attributes.text("key")), std::string(attributes.text("value"))});
    } else if (element == "attr" && parent.element == "locationgroup") {
      if (lower_case(attributes.text("key")).starts_with("creating"))
        anchor.groups[parent.index].creator = attributes.text("value");
    } else if (element == "metric") {
      limits::metrics.check(opened.index = anchor.metrics.size());
      anchor.metrics.push_back({.id = std::string(attributes.text("id")),
                                .type = std::string(attributes.text("type")),
                                .parent = outer});
    } else if (element == "region") {
      limits::events.check(anchor.regions.size());
      region_ = &anchor.regions[whole_number(attributes.text("id"), "a region's id")];
      // Without a line, `mod` is no file but a family, such as "MPI".
      region_->line = std::max<std::int64_t>(parse_integer(attributes.text("begin")).value_or(0), 0);
      if (region_->line > 0) region_->file = attributes.text("mod");
    } else if (element == "cnode") {
      limits::events.check(opened.index = anchor.nodes.size());
      anchor.nodes.push_back({whole_number(attributes.text("calleeId"), "a cnode's calleeId"), outer});
    } else if (element == "locationgroup" || element == "process") {
      limits::threads.check(opened.index = anchor.groups.size());
      anchor.groups.push_back({.type = "process", .host = parent.host});
      opened.element = "locationgroup";
    } else if ((element == "location" || element == "thread") && parent.element == "locationgroup") {
      limits::threads.check(opened.index = anchor.locations.size());
      anchor.locations.push_back({whole_number(attributes.text("Id"), "a location's Id"), parent.index});
      opened.element = "location";
    } else if (element == "location") {
      throw Error("a location stands outside any locationgroup");
    }
    open_.push_back(std::move(opened));
    text_.clear();
  }

  void text(std::string_view piece) override {
    if (text_.size() < limits::line_bytes.most) text_ += piece;
  }

  void end(std::string_view element) override {
    open_.pop_back();
    if (open_.empty()) return;
    Open& parent = open_.back();
    const std::string_view value = trim(text_);
    if (parent.element == "metric") {
      MetricDefinition& metric = anchor.metrics[parent.index];
      if (element == "uniq_name") metric.name = value;
      if (element == "dtype") metric.value_type = value;
      if (element == "uom") metric.unit = value;
      if (element == "descr") metric.description = value;
    } else if (parent.element == "region") {
      if (element == "name") region_->name = value;
    } else if (parent.element == "systemtreenode" || parent.element == "node") {
      if (element == "name") parent.host = value.substr(value.starts_with("node ") ? 5 : 0);
    } else if (parent.element == "locationgroup") {
      describe(anchor.groups[parent.index], element, value);
    } else if (parent.element == "location") {
      describe(anchor.locations[parent.index], element, value);
    }
    text_.clear();
  }

 private:
  struct Open {
    std::string element;
    std::size_t index = 0;  // in its list
    std::string host;
  };

  template <class Place>
  static void describe(Place& place, std::string_view element, std::string_view value) {
    if (element == "name") place.name = value;
    if (element == "type") place.type = value;
    if (element != "rank") return;
    const std::int64_t number = whole_number(value, "a rank");
    if (number < 0 || number > INT32_MAX) throw Error(fmt::format("a rank is {}", number));
    place.rank = number;
  }

  std::vector<Open> open_;
  RegionDefinition* region_ = nullptr;
  std::string text_;
};

}  // namespace

Anchor read_anchor(std::string_view member) {
  AnchorHandler handler;
  XmlParser parser(handler);
  if (member.starts_with("\x1f\x8b")) {
    inflate(member, std::max(limits::unzip_allowance, limits::unzip_ratio.most * member.size()),
            [&](std::string_view piece) { parser.feed(piece); });
  } else {
    parser.feed(member);
  }
  parser.finish();
  return std::move(handler.anchor);
}

}  // namespace perfvault::cube
