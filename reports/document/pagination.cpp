#include "reports/document/pagination.hpp"

#include <span>

namespace perfvault {
namespace {

/// Pieces that stay on one page.
using Run = std::span<const Piece>;

class Paginator {
 public:
  explicit Paginator(double page_height) : page_height_(page_height), pages_(1) {}

  /// `next` is the run after it, if there is one.
  void add(Run run, Run next) {
    if (run.front().starts_page || run.front().starts_section || run.back().floats) place_waiting();
    if (run.front().starts_page) turn_page();
    if (try_to_place(run)) return;
    if (run.back().floats && (run.size() == 1 || can_head(run.first(run.size() - 1), next))) {
      place(run.first(run.size() - 1), 1);
      waiting_ = run.last(1);
      return;
    }
    // A figure that waits goes after a table that has begun, not into it.
    if (!waiting_.empty() && !run.front().continues) {
      place_waiting();
      if (try_to_place(run)) return;
    }
    place_on_new_page(run);
  }

  std::vector<Page> finish() {
    place_waiting();
    return std::move(pages_);
  }

 private:
  void turn_page() {
    if (!pages_.back().empty()) pages_.emplace_back();
    y_ = 0;
  }

  /// By how much the run's last piece must shrink to end on this page.
  double scale_to_fit(Run run) const {
    double top = y_;
    for (const Piece& piece : run) top += (top > 0 ? piece.space_before : 0) + piece.height;
    if (top <= page_height_) return 1;
    return run.back().height > 0 ? 1 - (top - page_height_) / run.back().height : 0;
  }

  /// Whether a figure's headings and the table after it fit on this page without the figure.
  bool can_head(Run headings, Run next) const {
    if (next.size() < 2 || next.front().starts_section || next.front().starts_page || next.back().floats)
      return false;
    double bottom = y_;
    for (const Run run : {headings, next}) {
      for (const Piece& piece : run) bottom += piece.space_before + piece.height;
    }
    return bottom <= page_height_;
  }

  void place(const Piece& piece, double scale) {
    if (y_ > 0) y_ += piece.space_before;
    pages_.back().push_back({&piece, y_, scale});
    y_ += piece.height * scale;
  }

  void place(Run run, double last_scale) {
    for (const Piece& piece : run) place(piece, &piece == &run.back() ? last_scale : 1);
  }

  bool try_to_place(Run run) {
    const double scale = scale_to_fit(run);
    if (scale < (run.back().floats ? run.back().least_scale : 1)) return false;
    place(run, scale);
    return true;
  }

  void place_on_new_page(Run run) {
    turn_page();
    if (run.front().repeated) place(*run.front().repeated, 1);
    if (const double scale = scale_to_fit(run); scale == 1 || (run.back().floats && scale > 0)) {
      place(run, scale);
      return;
    }
    for (const Piece& piece : run) {
      if (scale_to_fit({&piece, 1}) < 1) turn_page();
      place(piece, std::min(1.0, page_height_ / piece.height));
    }
  }

  void place_waiting() {
    if (!waiting_.empty() && !try_to_place(waiting_)) place_on_new_page(waiting_);
    waiting_ = {};
  }

  double page_height_;
  std::vector<Page> pages_;
  double y_ = 0;
  Run waiting_;
};

}  // namespace

std::vector<Page> paginate(const std::vector<Piece>& pieces, double page_height) {
  std::vector<Run> runs;
  std::size_t first = 0;
  for (std::size_t next = 1; next <= pieces.size(); ++next) {
    if (next < pieces.size() && pieces[next - 1].keep_with_next && !pieces[next].starts_page) continue;
    runs.push_back(Run(pieces).subspan(first, next - first));
    first = next;
  }
  Paginator paginator(page_height);
  for (std::size_t index = 0; index < runs.size(); ++index) {
    paginator.add(runs[index], index + 1 < runs.size() ? runs[index + 1] : Run());
  }
  return paginator.finish();
}

}  // namespace perfvault
