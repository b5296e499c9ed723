// A paged PDF, built from top to bottom. It holds no date, so the same calls give the same bytes.
// Mentions in its texts are spelled as on the command line.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/table.hpp"
#include "reports/chart/figure.hpp"
#include "reports/document/pagination.hpp"

namespace perfvault {

enum class Paper : std::uint8_t { a4, letter };

struct Term {
  std::string name;
  std::string text;
};

/// What a part of a document says, without its layout, for a medium that has no pages. Its texts are spelled.
struct Passage {
  enum class Kind : std::uint8_t {
    title,
    contents,
    section,
    subsection,
    heading,  // without a number
    verdict,
    main_figures,
    finding,
    paragraph,
    note,
    warning,
    terms,
    table,
    figure
  };
  Kind kind = Kind::paragraph;
  std::string text;    // of a table or figure, the caption
  std::string label;   // "2.1", "Table 3", or what a finding has at stake
  std::string detail;  // the line under a title, or under that stake
  std::string command;
  std::vector<Term> terms;
  Table table;
  std::size_t figure = 0;  // among the document's
};

class Document {
 public:
  struct Heading {
    std::string number;  // "2.1", or empty
    std::string text;
    int level = 1;
    std::size_t piece = 0;
  };
  struct NamedFigure {
    std::string file_name;  // "03-scaling.svg"
    Figure figure;
  };

  /// `title` stands in the file's properties and at the foot of each page.
  explicit Document(std::string title, Paper paper = Paper::a4) : title_(std::move(title)), paper_(paper) {}

  /// Numbered, and listed in the contents and the bookmarks. One with nothing under it is dropped.
  void section(std::string text);
  void subsection(std::string text);
  /// A bookmark for what follows, with no heading.
  void bookmark(std::string text);
  void contents();
  void new_page() { page_asked_ = true; }

  /// What was added last goes on the same page as what is added next.
  void keep_with_next() { pieces_.back().keep_with_next = true; }

  void paragraph(std::string_view text);
  /// Small and grey: what was left out or assumed.
  void note(std::string_view text);
  /// A note about a run, which many results repeat: the same words are not set again.
  void note_once(const std::string& text);
  /// Likewise, as large as a paragraph and marked in the margin.
  void warning(const std::string& text);
  /// Names down the left, each with its text beside it. They stay on one page if they can.
  void terms(const std::vector<Term>& terms);
  /// Numbered, with its notes under it. A table without rows adds only its notes.
  void table(const Table& table, std::string_view caption);
  /// Numbered. `name` is for its file, and `caption` says how to read it.
  void figure(Figure figure, std::string_view name, std::string_view caption,
              double least_scale = Piece{}.least_scale);
  /// Anything else, `page_text_width` wide.
  void add(Piece piece);
  /// Calls `draw` at once to learn the height that it returns.
  void add_drawing(double space_before, const std::function<double(Canvas&)>& draw);
  /// Says what the drawing that was added last shows.
  void describe(Passage passage) { passages_.push_back(std::move(passage)); }

  /// The height that is still free, if all that was added so far is on the first page.
  double room_on_first_page() const;
  struct Pdf {
    std::string bytes;
    std::size_t pages = 0;
  };
  Pdf pdf() const;
  /// Returns the number of pages.
  std::size_t save(const std::string& path) const;
  /// Grows with whatever is added.
  std::size_t size() const { return pieces_.size(); }
  const std::vector<NamedFigure>& figures() const { return figures_; }
  const std::vector<Passage>& passages() const { return passages_; }
  const std::string& title() const { return title_; }

 private:
  void place_heading(int level, const std::string& text);
  void append(Piece piece);
  void add_lines(Passage::Kind kind, std::string_view text, const TextStyle& style, double leading,
                 double space_before);

  std::string title_;
  Paper paper_;
  std::vector<Piece> pieces_;
  std::vector<Heading> headings_;
  std::vector<NamedFigure> figures_;
  std::vector<Passage> passages_;
  std::set<std::string, std::less<>> said_;
  std::optional<std::size_t> contents_at_;
  std::string waiting_section_;
  std::string waiting_subsection_;
  bool page_asked_ = false;
  int sections_ = 0;
  int subsections_ = 0;
  int tables_ = 0;
};

}  // namespace perfvault
