// Checks on the words of a figure, which every chart's tests share.
#pragma once

#include <gtest/gtest.h>

#include "reports/chart/figure.hpp"

namespace perfvault::testing {

inline std::vector<PlacedText> placed_texts(const Figure& figure, double width = page_text_width) {
  std::vector<PlacedText> texts;
  Canvas canvas(&texts);
  draw_figure(canvas, figure, width);
  return texts;
}

inline std::vector<std::string> words_of(const Figure& figure) {
  std::vector<std::string> words;
  for (const PlacedText& placed : placed_texts(figure)) words.push_back(placed.text);
  return words;
}

/// No text lies outside the figure, or on other text.
inline ::testing::AssertionResult is_legible(const Figure& figure, double width = page_text_width) {
  const double slack = 1.5;  // a line's box is taller than its letters
  const double height = figure_height(figure, width);
  const std::vector<PlacedText> texts = placed_texts(figure, width);
  for (const PlacedText& one : texts) {
    const Rect& a = one.box;
    if (a.x < -slack || a.y < -slack || a.right() > width + slack || a.bottom() > height + slack) {
      return ::testing::AssertionFailure() << "'" << one.text << "' sticks out";
    }
    for (const PlacedText* other = texts.data(); other != &one; ++other) {
      const Rect& b = other->box;
      if (std::min(a.right(), b.right()) - std::max(a.x, b.x) > 0.1 &&
          std::min(a.bottom(), b.bottom()) - std::max(a.y, b.y) > slack) {
        return ::testing::AssertionFailure() << "'" << one.text << "' overlaps '" << other->text << "'";
      }
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace perfvault::testing
