#include "cuda/script.h"

namespace sluice::cuda {
namespace {

constexpr size_t remembered_steps = 32;

}  // namespace

void Script::launch(const Kernel& kernel, Grid grid, size_t threads) {
  if (grid.x * grid.y * grid.z > 0) legs_.back().launches.push_back({kernel, grid, threads});
}

void Script::pause_for(std::function<void()> work) {
  legs_.back().then = std::move(work);
  legs_.emplace_back();
}

void Script::perform(const std::function<void()>& write, bool may_recur) {
  const std::array arenas = {&table_, &scratch_, &results_};
  do {
    std::ranges::for_each(arenas, &Arena::clear);
    staged_.clear();
    legs_.assign(1, {});
    write();
  } while (std::ranges::count_if(arenas, &Arena::grow) > 0);

  if (!staged_.empty()) gpu_.copy(table_.base(), staged_.data(), staged_.size());
  if (may_recur && legs_.size() == 1) {
    run_recurring(std::move(legs_[0].launches));
  } else {
    for (const Leg& leg : legs_) {
      gpu_.run(leg.launches);
      if (leg.then) leg.then();
    }
  }
  // Even with no results this waits for the step, which the engine is timing.
  fetched_.resize(std::max<size_t>(1, results_.used() / sizeof(float)));
  gpu_.copy(fetched_.data(), results_.base(), fetched_.size() * sizeof(float));
}

void Script::run_recurring(std::vector<Launch> launches) {
  const auto known = std::ranges::find(seen_, launches, &Seen::launches);
  if (known == seen_.end()) {
    gpu_.run(launches);
    seen_.push_front({std::move(launches)});
    if (seen_.size() > remembered_steps) seen_.pop_back();
    return;
  }
  seen_.splice(seen_.begin(), seen_, known);
  if (!known->replay) known->replay = gpu_.record(launches);
  known->replay();
}

}  // namespace sluice::cuda
