#include "eval/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace sluice::html {
namespace {

constexpr auto style = R"(
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 62rem; margin: auto; padding: 1rem }
h1 { font-size: 1.5rem; overflow-wrap: anywhere }
h2 { font-size: 1.2rem; margin-top: 2rem }
h3 { font-size: 1rem; margin-bottom: 0 }
.legend span { display: inline-block; padding: 0 .5rem; border: 1px solid #8886 }
.wide { overflow-x: auto }
table { border-collapse: collapse; white-space: nowrap; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; text-align: right; border-bottom: 1px solid #8884 }
tr > :first-child { text-align: left; padding-left: 0 }
svg { width: 30rem; max-width: 100%; font-size: 12px; fill: currentColor }
svg line { stroke: #8884 }
svg path { fill: none; stroke: #2b7de9; stroke-width: 1.5 }
svg circle { fill: #2b7de9 }
summary { cursor: pointer; padding: .3rem 0 }
.strip { display: flex; height: 1.2rem; border: 1px solid #8886 }
.prompt { white-space: pre-wrap; overflow-wrap: anywhere; font-size: .8rem }
.shade { background: rgb(43 125 233 / calc(var(--depth) * .55)) }
)";

// Runs between round numbers, and maps them to the pixels from `start` to `end`.
class Axis {
 public:
  Axis(double least, double most, double start, double end) : start_(start), end_(end) {
    const double span = most - least > 1e-9 ? most - least : 1;
    step_ = std::pow(10, std::floor(std::log10(span / 5)));
    for (const double factor : {2.0, 2.5, 2.0}) step_ *= span / step_ > 6 ? factor : 1;
    first_ = std::floor(least / step_);
    steps_ = std::max(1, static_cast<int>(std::ceil(most / step_) - first_));
  }

  int steps() const { return steps_; }
  double tick(int index) const { return (first_ + index) * step_ + 0.0; }
  double pixel(double value) const {
    return start_ + (end_ - start_) * (value / step_ - first_) / steps_;
  }

 private:
  double start_;
  double end_;
  double step_;
  double first_;
  int steps_;
};

}  // namespace

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const bool is_markup = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    out += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return out;
}

std::string table(const std::vector<std::vector<std::string>>& rows) {
  std::string out = "<div class=wide><table>";
  for (const auto& row : rows) {
    out += "<tr>";
    for (const std::string& cell : row)
      out += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
    out += "</tr>\n";
  }
  return out + "</table></div>\n";
}

std::string chart(std::string_view x_title, std::string_view y_title,
                  const std::vector<Point>& points) {
  const auto [leftmost, rightmost] = std::ranges::minmax(points, {}, &Point::x);
  const Axis x(leftmost.x, rightmost.x, 64, 450);
  const Axis y(std::ranges::min(points, {}, &Point::low).low,
               std::ranges::max(points, {}, &Point::high).high, 270, 24);
  std::string out = fmt::format(
      "<svg viewBox='0 0 480 320' role=img aria-label='{1} against {0}' text-anchor=middle>"
      "<text x=257 y=310>{0}</text><text transform='translate(12 147) rotate(-90)'>{1}</text>",
      escaped(x_title), escaped(y_title));
  for (int i = 0; i <= x.steps(); ++i)
    out += fmt::format("<text x={:.1f} y=288>{:.6g}</text>", x.pixel(x.tick(i)), x.tick(i));
  for (int i = 0; i <= y.steps(); ++i) {
    out += fmt::format(
        "<line x1=64 x2=450 y1={0:.1f} y2={0:.1f} />"
        "<text x=58 y={0:.1f} dy=4 text-anchor=end>{1:.6g}</text>",
        y.pixel(y.tick(i)), y.tick(i));
  }
  std::string line;
  std::vector<std::pair<double, double>> labels;
  for (const Point& point : points) {
    double rise = 8;
    const auto collides = [&](const std::pair<double, double>& other) {
      return std::abs(other.first - x.pixel(point.x)) < 40 &&
             std::abs(other.second - (y.pixel(point.y) - rise)) < 12;
    };
    while (std::ranges::any_of(labels, collides)) rise += 12;
    if (!point.label.empty()) labels.emplace_back(x.pixel(point.x), y.pixel(point.y) - rise);
    line += fmt::format("{}{:.1f} {:.1f}", line.empty() ? 'M' : 'L', x.pixel(point.x),
                        y.pixel(point.y));
    out += fmt::format(
        "<path opacity=.4 d='M{0:.1f} {2:.1f}V{3:.1f}' /><circle cx={0:.1f} cy={1:.1f} r=3 />"
        "<text x={0:.1f} y={1:.1f} dy=-{5}>{4}</text>",
        x.pixel(point.x), y.pixel(point.y), y.pixel(point.low), y.pixel(point.high),
        escaped(point.label), rise);
  }
  return fmt::format("{}<path d='{}' /></svg>\n", out, line);
}

std::string page(std::string_view title, std::string_view body) {
  return fmt::format(
      "<!doctype html>\n<html lang=en><meta charset=utf-8>\n"
      "<meta name=generator content='Sluice report, version 1'>\n"
      "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
      "<title>{0}</title><style>{1}</style>\n<h1>{0}</h1>\n{2}</html>\n",
      escaped(title), style, body);
}

}  // namespace sluice::html
