// Turns a Document into pages: the contents, the bookmarks, the links and the page numbers.
#include <cairo-pdf.h>
#include <fmt/core.h>

#include <map>

#include "reports/chart/surface.hpp"
#include "reports/document/document.hpp"
#include "reports/table/format.hpp"
#include "schema/base/output_file.hpp"

namespace perfvault {
namespace {

constexpr double top_margin = 52;
constexpr double bottom_margin = 60;

Rect sheet_of(Paper paper) { return paper == Paper::a4 ? Rect{0, 0, 595.276, 841.89} : Rect{0, 0, 612, 792}; }

/// The pieces of a whole document, and the pages they fall on. Its pieces point back at it.
class Layout {
 public:
  Layout(std::vector<Piece> pieces, std::vector<Document::Heading> headings,
         std::optional<std::size_t> contents_at, double page_height)
      : pieces_(std::move(pieces)), headings_(std::move(headings)) {
    std::erase_if(headings_, [&](const auto& heading) { return heading.piece >= pieces_.size(); });
    if (contents_at && *contents_at < pieces_.size()) insert_contents(*contents_at);
    pages_ = paginate(pieces_, page_height);
    for (std::size_t page = 0; page < pages_.size(); ++page) {
      for (const Placement& placement : pages_[page]) places_[placement.piece] = {page + 1, placement.y};
    }
  }
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  const std::vector<Page>& pages() const { return pages_; }

  /// Where the page's headings are, and the links of its lines of contents.
  void tag_page(cairo_t* context, std::size_t page, double left) const {
    const auto tag = [&](const char* name, const std::string& attributes) {
      cairo_tag_begin(context, name, attributes.c_str());
      cairo_tag_end(context, name);
    };
    for (std::size_t index = 0; index < headings_.size(); ++index) {
      const Place& place = place_of(headings_[index].piece);
      if (place.page != page) continue;
      tag(CAIRO_TAG_DEST, fmt::format("name='h{}' x=0 y={:.0f}", index, top_margin + place.y - 12));
    }
    for (const auto& [piece, heading] : links_) {
      if (place_of(piece).page != page) continue;
      tag(CAIRO_TAG_LINK,
          fmt::format("dest='h{}' rect=[{:.0f} {:.0f} {:.0f} {:.0f}]", heading, left,
                      top_margin + place_of(piece).y, page_text_width, pieces_[piece].height));
    }
  }

  void add_bookmarks(cairo_surface_t* surface) const {
    int section = CAIRO_PDF_OUTLINE_ROOT;
    for (std::size_t index = 0; index < headings_.size(); ++index) {
      const Document::Heading& heading = headings_[index];
      const std::string name =
          terminal_safe(heading.number + (heading.number.empty() ? "" : " ") + heading.text);
      const int id = cairo_pdf_surface_add_outline(
          surface, heading.level == 1 ? CAIRO_PDF_OUTLINE_ROOT : section, name.c_str(),
          fmt::format("dest='h{}'", index).c_str(), CAIRO_PDF_OUTLINE_FLAG_OPEN);
      if (heading.level == 1) section = id;
    }
  }

 private:
  struct Place {
    std::size_t page = 0;
    double y = 0;
  };

  const Place& place_of(std::size_t piece) const { return places_.at(&pieces_[piece]); }

  void draw_contents_line(Canvas& canvas, const Document::Heading& heading) const {
    TextStyle style{.size = 9, .bold = heading.level == 1};
    const double indent = heading.level == 1 ? 0 : 18;
    const double text_left = indent + (heading.level == 1 ? 18 : 26);
    const std::string text = fit_text(heading.text, page_text_width - text_left - 40, style);
    canvas.text({indent, 0}, heading.number, style);
    canvas.text({text_left, 0}, text, style);
    canvas.line({page_text_width - 18, 8.5}, {text_left + text_width(text, style) + 5, 8.5},
                {colours::other, 0.6, Dash::dotted});
    style.align = Align::right;
    canvas.text({page_text_width, 0}, std::to_string(place_of(heading.piece).page), style);
  }

  void insert_contents(std::size_t at) {
    const auto draw_title = [](Canvas& canvas) {
      canvas.text({0, 0}, "Contents", {.size = 14, .colour = colours::accent, .bold = true});
    };
    std::vector<Piece> lines{{.height = 20, .draw = draw_title, .space_before = 24, .keep_with_next = true}};
    lines.front().starts_page = std::exchange(pieces_[at].starts_page, false);
    for (std::size_t index = 0; index < headings_.size(); ++index) {
      if (headings_[index].number.empty()) continue;
      links_.emplace_back(at + lines.size(), index);
      lines.push_back(
          {.height = 12.5,
           .draw = [this, index](Canvas& canvas) { draw_contents_line(canvas, headings_[index]); },
           .space_before = headings_[index].level == 1 ? 2.0 : 0.0});
    }
    pieces_.insert(pieces_.begin() + static_cast<std::ptrdiff_t>(at), lines.begin(), lines.end());
    for (Document::Heading& heading : headings_) heading.piece += heading.piece >= at ? lines.size() : 0;
  }

  std::vector<Piece> pieces_;
  std::vector<Document::Heading> headings_;
  std::vector<std::pair<std::size_t, std::size_t>> links_;  // a line of the contents, and its heading
  std::vector<Page> pages_;
  std::map<const Piece*, Place> places_;
};

void draw_placed(cairo_t* context, const Placement& placement, double left) {
  cairo_save(context);
  cairo_translate(context, left + page_text_width * (1 - placement.scale) / 2, top_margin + placement.y);
  cairo_scale(context, placement.scale, placement.scale);
  Canvas canvas(context);
  placement.piece->draw(canvas);
  cairo_restore(context);
}

void draw_footer(Canvas canvas, const std::string& title, std::size_t page, std::size_t pages) {
  TextStyle style{.size = 7.5, .colour = colours::muted};
  canvas.line({0, 0}, {page_text_width, 0}, {colours::grid, 0.5});
  canvas.text({0, 4}, fit_text(title, page_text_width - 90, style), style);
  style.align = Align::right;
  canvas.text({page_text_width, 4}, fmt::format("Page {} of {}", page, pages), style);
}

}  // namespace

double Document::room_on_first_page() const {
  double room = sheet_of(paper_).height - top_margin - bottom_margin;
  for (const Piece& piece : pieces_) room -= piece.space_before + piece.height;
  return room;
}

Document::Pdf Document::pdf() const {
  const Rect sheet = sheet_of(paper_);
  const double left = (sheet.width - page_text_width) / 2;
  const Layout layout(pieces_, headings_, contents_at_, sheet.height - top_margin - bottom_margin);
  const std::size_t pages = layout.pages().size();

  Surface surface(ImageFormat::pdf, sheet.width, sheet.height, title_);
  cairo_t* context = surface.context();
  for (std::size_t page = 1; page <= pages; ++page) {
    for (const Placement& placement : layout.pages()[page - 1]) draw_placed(context, placement, left);
    draw_footer(Canvas(context).at({left, sheet.height - bottom_margin + 16}), title_, page, pages);
    layout.tag_page(context, page, left);
    cairo_show_page(context);
  }
  layout.add_bookmarks(cairo_get_target(context));
  return {surface.finish(), pages};
}

std::size_t Document::save(const std::string& path) const {
  const Pdf made = pdf();
  OutputFile file(path);
  file.write(made.bytes);
  file.commit();
  return made.pages;
}

}  // namespace perfvault
