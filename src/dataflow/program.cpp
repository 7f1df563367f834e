#include "dataflow/program.h"

#include <CbcModel.hpp>
#include <OsiClpSolverInterface.hpp>

namespace sluice::dataflow {

size_t Program::add_variable() {
  costs_.push_back(0);
  return costs_.size() - 1;
}

size_t Program::add_choice() { return choices_.emplace_back(add_variable()); }

void Program::add_cost(const Terms& terms) {
  for (const auto& [variable, factor] : terms) costs_[variable] += factor;
}

void Program::require_at_least(Terms terms, double bound) {
  rows_.push_back(std::move(terms));
  bounds_.push_back(bound);
}

std::optional<std::vector<double>> Program::minimise() const {
  // A limit on time would make a design depend on the machine that compiled it.
  constexpr int most_nodes = 500;
  CoinPackedMatrix matrix(false, 0, 0);
  matrix.setDimensions(0, static_cast<int>(costs_.size()));
  for (const Terms& row : rows_) {
    CoinPackedVector packed;
    for (const auto& [variable, factor] : row) packed.insert(static_cast<int>(variable), factor);
    matrix.appendRow(packed);
  }
  OsiClpSolverInterface solver;
  solver.messageHandler()->setLogLevel(0);
  solver.loadProblem(matrix, nullptr, nullptr, costs_.data(), bounds_.data(), nullptr);
  const auto values = [&](const double* found) {
    return found ? std::optional(std::vector(found, found + costs_.size())) : std::nullopt;
  };
  if (choices_.empty()) {
    solver.initialSolve();
    return values(solver.isProvenOptimal() ? solver.getColSolution() : nullptr);
  }
  for (const size_t choice : choices_) {
    solver.setInteger(static_cast<int>(choice));
    solver.setColUpper(static_cast<int>(choice), 1);
  }
  CbcModel model(solver);
  model.setLogLevel(0);
  model.setMaximumNodes(most_nodes);
  model.branchAndBound();
  return values(model.bestSolution());
}

}  // namespace sluice::dataflow
