#pragma once

#include <utility>

#include "base/overloaded.h"
#include "cuda/kernels/experts.h"
#include "cuda/kernels/picking.h"
#include "cuda/kernels/products.h"
#include "cuda/kernels/recurrent.h"
#include "cuda/kernels/weighing.h"

namespace sluice::cuda {

// For a kernel that is the same in every format.
template <class Task>
struct Plain {
  static constexpr uint32_t most_threads = most_block_warps * warp_lanes;

  SLUICE_DEVICE static void run(const Task& task) { cuda::run(task); }
};

template <template <Format> class Body, const auto& formats, class Task, class Enter>
void enter_with(Format format, const Task& task, Enter& enter) {
  [&]<size_t... i>(std::index_sequence<i...>) {
    ((format == formats[i] ? enter(Body<formats[i]>(), task) : void()), ...);
  }(std::make_index_sequence<std::size(formats)>());
}

// Calls enter(body, task), where the body's type has the kernel's code as `run`.
template <class Enter>
void with_body(const Kernel& kernel, Enter enter) {
  std::visit(
      Overloaded{[&](const Multiply& task) {
                   task.is_tall ? enter_with<TallProduct, tiled_formats>(task.format, task, enter)
                                : enter_with<ShortProduct, tiled_formats>(task.format, task, enter);
                 },
                 [&](const LookUp& task) {
                   enter_with<TableRows, tiled_formats>(task.format, task, enter);
                 },
                 [&](const Attend& task) {
                   enter_with<Attending, cache_formats>(task.queries.cache.format, task, enter);
                 },
                 [&](const Weigh& task) {
                   enter_with<Weighing, cache_formats>(task.queries.cache.format, task, enter);
                 },
                 [&]<class Task>(const Task& task) { enter(Plain<Task>(), task); }},
      kernel);
}

}  // namespace sluice::cuda
