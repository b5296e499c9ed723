#include "reports/figures/formula.hpp"

#include <algorithm>
#include <functional>

#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double formula_size = 9, script_size = 6.5, formula_line = 14;

struct FormulaPiece {
  std::string text;
  double rise = 0;  // above the baseline; a script has some
  bool italic = false;

  TextStyle style() const {
    return {.size = rise == 0 ? formula_size : script_size, .anchor = Anchor::middle, .italic = italic};
  }
};

/// A line may break between terms.
using FormulaTerm = std::vector<FormulaPiece>;

FormulaPiece superscript(std::string_view text) {
  return {text.starts_with('-') ? "\u2212" + std::string(text.substr(1)) : std::string(text), 3.8};
}

/// Takes "12.5" or "3.1e-05" from the start of `rest`.
void take_number(std::string_view& rest, FormulaTerm& term) {
  const std::string_view number = rest.substr(0, rest.find_first_of(" )"));
  rest.remove_prefix(number.size());
  const std::size_t mark = number.find('e');
  term.push_back({std::string(number.substr(0, mark))});
  if (mark == std::string_view::npos) return;
  term.back().text += "\u2009\u00D7\u200910";
  const std::string_view power = number.substr(mark + (number[mark + 1] == '+' ? 2 : 1));
  term.push_back(superscript(std::to_string(parse_integer(power).value_or(0))));
}

/// Takes "^2" or "^(3/2)".
void take_power(std::string_view& rest, FormulaTerm& term) {
  const std::size_t end = rest[1] == '(' ? rest.find(')') : 1;
  term.push_back(superscript(end == 1 ? rest.substr(1, 1) : rest.substr(2, end - 2)));
  rest.remove_prefix(end + 1);
}

std::vector<FormulaTerm> terms_of(std::string_view rest, std::vector<std::string> variables) {
  std::ranges::sort(variables, std::greater{}, &std::string::size);
  std::vector<FormulaTerm> terms(1);
  const auto take = [&](std::string_view start) {
    const bool found = rest.starts_with(start);
    if (found) rest.remove_prefix(start.size());
    return found;
  };
  // A term starts with its number, so a variable's name may look like one.
  for (bool at_start = true; !rest.empty();) {
    FormulaTerm& term = terms.back();
    if (take("(")) {
      term.push_back({"("});
    } else if (at_start) {
      if (take("-")) term.push_back({"\u2212"});
      take_number(rest, term);
      at_start = false;
    } else if (const bool plus = take(" + "); plus || take(" - ")) {
      terms.push_back({{plus ? " + " : " \u2212 "}});
      at_start = true;
    } else if (take("log2(")) {
      term.insert(term.end(), {{"log"}, {"2", -1.8}, {"("}});
    } else if (const auto name = std::ranges::find_if(variables, take); name != variables.end()) {
      term.push_back({*name, 0, true});
    } else if (rest.size() > 1 && rest[0] == '^') {
      take_power(rest, term);
    } else {
      term.push_back({rest[0] == ' ' ? "\u2009" : std::string(1, rest[0])});
      rest.remove_prefix(1);
    }
  }
  return terms;
}

double draw_formula(Canvas& canvas, const std::vector<FormulaTerm>& terms, const std::string& remark,
                    double width) {
  Point pen{0, formula_line / 2};
  const auto make_room = [&](double wanted) {
    if (pen.x > 0 && pen.x + wanted > width) pen = {0, pen.y + formula_line};
  };
  const auto write = [&](const std::string& whole, const TextStyle& style, double rise) {
    make_room(text_width(whole, style));
    const std::string text = fit_text(whole, width - pen.x, style);
    // Text is centred on its digits, whose middle lies lower in smaller type.
    canvas.text({pen.x, pen.y + 0.36 * (formula_size - style.size) - rise}, text, style);
    pen.x += text_width(text, style) + (style.italic ? 0.6 : 0);
  };
  for (const FormulaTerm& term : terms) {
    double wanted = 0;
    for (const FormulaPiece& piece : term) wanted += text_width(piece.text, piece.style()) + 0.6;
    make_room(wanted);
    for (const FormulaPiece& piece : term) write(piece.text, piece.style(), piece.rise);
  }
  if (pen.x > 0) pen.x += 8;
  write(remark, {.colour = colours::muted, .anchor = Anchor::middle}, 0);
  return pen.y + formula_line / 2 + 2;
}

}  // namespace

Figure with_formula(Figure figure, const std::string& formula, std::vector<std::string> variables,
                    std::string remark) {
  figure.draw = [body = std::move(figure.draw), terms = terms_of(formula, std::move(variables)),
                 remark = std::move(remark)](Canvas& canvas, double width) {
    const double top = draw_formula(canvas, terms, remark, width);
    Canvas below = canvas.at({0, top});
    return top + body(below, width);
  };
  return figure;
}

}  // namespace perfvault
