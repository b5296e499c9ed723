#include "reports/document/document.hpp"

#include <fmt/core.h>

#include "engine/registry/spelling.hpp"
#include "reports/document/table_pieces.hpp"

namespace perfvault {
namespace {

constexpr double block_gap = 14;

/// "Figure 3" in bold, with the text hanging beside it.
double draw_caption(Canvas& canvas, double y, const std::string& label, const std::string& text) {
  const TextStyle bold{.bold = true};
  const double indent = text_width(label, bold) + 6;
  canvas.text({0, y}, label, bold);
  return std::max(bold.line_height(), canvas.paragraph({indent, y}, page_text_width - indent, text));
}

Piece measured(double space_before, const std::function<double(Canvas&)>& draw) {
  Canvas measuring;
  return {.height = draw(measuring), .draw = draw, .space_before = space_before};
}

}  // namespace

void Document::section(std::string text) {
  waiting_section_ = std::move(text);
  waiting_subsection_.clear();
}

void Document::subsection(std::string text) { waiting_subsection_ = std::move(text); }

void Document::bookmark(std::string text) {
  headings_.push_back({.text = std::move(text), .piece = pieces_.size()});
}

void Document::contents() {
  contents_at_ = pieces_.size();
  describe({Passage::Kind::contents});
}

void Document::place_heading(int level, const std::string& text) {
  subsections_ = level == 1 ? 0 : subsections_ + 1;
  const std::string number =
      level == 1 ? std::to_string(++sections_) : fmt::format("{}.{}", sections_, subsections_);
  headings_.push_back({number, text, level, pieces_.size()});
  describe({level == 1 ? Passage::Kind::section : Passage::Kind::subsection, text, number});
  const bool under_heading = !pieces_.empty() && pieces_.back().starts_section;
  Piece piece = measured(
      level == 1      ? 24
      : under_heading ? 8
                      : 18,
      [=](Canvas& canvas) {
        const TextStyle style{.size = level == 1 ? 14.0 : 11.0, .colour = colours::accent, .bold = true};
        const double indent = text_width(number, style) + 8;
        canvas.text({0, 0}, number, style);
        return canvas.lines({indent, 0}, wrap_text(text, page_text_width - indent, style, 2), style);
      });
  piece.keep_with_next = true;
  piece.starts_section = true;
  append(std::move(piece));
}

void Document::append(Piece piece) {
  piece.starts_page = std::exchange(page_asked_, false);
  if (!pieces_.empty() && pieces_.back().starts_section)
    piece.space_before = std::min(piece.space_before, 8.0);
  pieces_.push_back(std::move(piece));
}

void Document::add(Piece piece) {
  if (!waiting_section_.empty()) place_heading(1, std::exchange(waiting_section_, {}));
  if (!waiting_subsection_.empty()) place_heading(2, std::exchange(waiting_subsection_, {}));
  append(std::move(piece));
}

void Document::add_drawing(double space_before, const std::function<double(Canvas&)>& draw) {
  add(measured(space_before, draw));
}

void Document::add_lines(Passage::Kind kind, std::string_view text, const TextStyle& style, double leading,
                         double space_before) {
  const std::vector<std::string> lines =
      wrap_text(spelled(text, Spelling::command_line), page_text_width, style);
  for (std::size_t index = 0; index < lines.size(); ++index) {
    add({.height = leading,
         .draw =
             [line = lines[index], style](Canvas& canvas) {
               canvas.text({0, 0}, line, style);
             },
         .space_before = index == 0 ? space_before : 0,
         .keep_with_next = index + 1 < lines.size() && (index == 0 || index + 2 == lines.size()),
         .continues = index > 0});
  }
  describe({kind, spelled(text, Spelling::command_line)});
}

void Document::paragraph(std::string_view text) {
  add_lines(Passage::Kind::paragraph, text, {.size = 9.5}, 13.5, 7);
}

void Document::note(std::string_view text) {
  if (!said_.contains(text))
    add_lines(Passage::Kind::note, text, {.size = 7.5, .colour = colours::muted}, 10, 4);
}

void Document::note_once(const std::string& text) {
  note(text);
  said_.insert(text);
}

void Document::warning(const std::string& text) {
  if (!said_.insert(text).second) return;
  add_drawing(6, [words = spelled(text, Spelling::command_line)](Canvas& canvas) {
    const TextStyle style{.size = 8.5};
    const double height = canvas.lines({14, 1}, wrap_text(words, page_text_width - 14, style, 12), style) + 2;
    canvas.fill({0, 0, 3, height}, colours::worse);
    return height;
  });
  describe({Passage::Kind::warning, spelled(text, Spelling::command_line)});
}

void Document::terms(const std::vector<Term>& terms) {
  static constexpr TextStyle bold{.bold = true};
  double indent = 0;
  for (const Term& term : terms) {
    indent = std::max(indent, text_width(fit_text(term.name, page_text_width * 0.27, bold), bold) + 12);
  }
  for (const Term& term : terms) {
    add_drawing(&term == &terms.front() ? 10 : 3.5, [term, indent](Canvas& canvas) {
      const double name = canvas.lines({0, 0}, wrap_text(term.name, indent - 11.5, bold, 3), bold);
      return std::max(name,
                      canvas.lines({indent, 0}, wrap_text(term.text, page_text_width - indent, {}, 12)));
    });
    pieces_.back().keep_with_next = &term != &terms.back();
  }
  if (!terms.empty()) describe({.kind = Passage::Kind::terms, .terms = terms});
}

void Document::table(const Table& table, std::string_view caption) {
  const Table shown = spelled(table, Spelling::command_line);
  std::vector<Piece> pieces = table_pieces(shown, page_text_width);
  if (!pieces.empty()) {
    const std::string label = fmt::format("Table {}", ++tables_);
    add_drawing(block_gap, [label, text = std::string(caption)](Canvas& canvas) {
      return draw_caption(canvas, 0, label, text) + 4;
    });
    pieces_.back().keep_with_next = true;
    for (Piece& piece : pieces) add(std::move(piece));
    describe({.kind = Passage::Kind::table, .text = std::string(caption), .label = label, .table = shown});
  }
  for (const std::string& text : table.notes) {
    if (!pieces.empty() && &text == &table.notes.front() && !said_.contains(text))
      pieces_.back().keep_with_next = true;
    note(text);
  }
}

void Document::figure(Figure figure, std::string_view name, std::string_view caption, double least_scale) {
  const std::size_t number = figures_.size() + 1;
  Piece piece =
      measured(block_gap, [figure, number, text = spelled(caption, Spelling::command_line)](Canvas& canvas) {
        const double top = draw_figure(canvas, figure, page_text_width) + 6;
        return top + draw_caption(canvas, top, fmt::format("Figure {}", number), text);
      });
  piece.floats = true;
  piece.least_scale = least_scale;
  add(std::move(piece));
  describe({.kind = Passage::Kind::figure,
            .text = spelled(caption, Spelling::command_line),
            .label = fmt::format("Figure {}", number),
            .figure = figures_.size()});
  figures_.push_back({fmt::format("{:02}-{}.svg", number, name), std::move(figure)});
}

}  // namespace perfvault
