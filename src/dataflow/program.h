#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace sluice::dataflow {

// A linear program for CLP, or with choices among its variables an integer one for CBC.
class Program {
 public:
  using Terms = std::vector<std::pair<size_t, double>>;  // variables and their factors

  // It is zero or more.
  size_t add_variable();

  // It is zero or one.
  size_t add_choice();

  void add_cost(const Terms& terms);
  void require_at_least(Terms terms, double bound);

  // The variables' values; nothing if no solution was found.
  std::optional<std::vector<double>> minimise() const;

 private:
  std::vector<double> costs_;
  std::vector<size_t> choices_;
  std::vector<Terms> rows_;
  std::vector<double> bounds_;
};

}  // namespace sluice::dataflow
