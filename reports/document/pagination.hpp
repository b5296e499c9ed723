// Deciding what goes on which page, apart from any drawing.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "reports/chart/canvas.hpp"

namespace perfvault {

/// A strip of the page's width that is never split: a line, a table's row, a figure with its caption.
struct Piece {
  double height = 0;
  std::function<void(Canvas&)> draw;  // from (0, 0)
  double space_before = 0;            // dropped at the top of a page
  bool keep_with_next = false;
  bool starts_page = false;
  bool starts_section = false;  // a floating piece never passes it
  /// It may shrink to `least_scale` to fill a page, or wait for the next while what follows fills this one.
  bool floats = false;
  double least_scale = 0.82;
  bool continues = false;                 // it belongs to the same table or paragraph as the piece before
  std::shared_ptr<const Piece> repeated;  // goes above it at the top of a page: a table's headings
};

struct Placement {
  const Piece* piece = nullptr;
  double y = 0;
  double scale = 1;
};

using Page = std::vector<Placement>;

/// The result points into `pieces`.
std::vector<Page> paginate(const std::vector<Piece>& pieces, double page_height);

}  // namespace perfvault
