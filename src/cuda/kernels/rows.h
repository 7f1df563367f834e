#pragma once

#include "cuda/kernels/arithmetic.h"

// The ops that see one row at a time.
namespace sluice::cuda {

SLUICE_DEVICE uint32_t value_index() { return block_y() * block_threads() + thread_index(); }

SLUICE_DEVICE void run(const Copy& task) {
  const Copy::Piece piece = task.pieces[block_x()];
  if (piece.bytes == 2 && thread_index() == 0)
    *reinterpret_cast<uint16_t*>(piece.to) = load<uint16_t>(piece.from);
  for (size_t i = thread_index(); i < piece.bytes / 4; i += block_threads())
    reinterpret_cast<uint32_t*>(piece.to)[i] = load<uint32_t>(piece.from + 4 * i);
}

SLUICE_DEVICE void run(const Pointwise& task) {
  const uint32_t i = value_index();
  if (i >= task.width) return;
  const size_t row = task.rows ? task.rows[block_x()] : block_x();
  const size_t at = row * task.width + i;
  const float x = task.first[task.first_width == task.width ? at : row];
  switch (task.kind) {
    case Pointwise::Kind::scale:
      task.out[at] = x * task.factor;
      break;
    case Pointwise::Kind::add:
      task.out[at] = x + task.second[at];
      break;
    case Pointwise::Kind::activate:
      task.out[at] = activated(task.activation, x);
      break;
    case Pointwise::Kind::gate:
      task.out[at] = activated(task.activation, x) * task.second[at];
      break;
  }
}

SLUICE_DEVICE void run(const Normalise& task) {
  const size_t first = size_t{task.rows[block_x()]} * task.width + block_y() * task.run;
  const float* x = task.in + first;
  const auto count = static_cast<float>(task.run);
  float mean = 0;
  if (task.bias) {
    for (uint32_t i = thread_index(); i < task.run; i += block_threads()) mean += x[i];
    mean = across_block(mean, Plus()) / count;
  }
  float squares = 0;
  for (uint32_t i = thread_index(); i < task.run; i += block_threads())
    squares = fmaf(x[i] - mean, x[i] - mean, squares);
  const float factor = 1 / sqrtf(across_block(squares, Plus()) / count + task.epsilon);
  for (uint32_t i = thread_index(); i < task.run; i += block_threads()) {
    task.out[first + i] =
        fmaf((x[i] - mean) * factor, task.offset + task.weight[i], task.bias ? task.bias[i] : 0);
  }
}

SLUICE_DEVICE void run(const Rotate& task) {
  const uint32_t i = value_index();
  if (i >= task.width) return;
  const size_t row = task.rows[block_x()];
  const float* x = task.in + row * task.width;
  const uint32_t in_head = i % task.head_dim;
  float turned = x[i];
  if (in_head < 2 * task.half) {
    const float* turn = task.turns + row * 2 * task.half + in_head % task.half;
    const float partner = in_head < task.half ? -x[i + task.half] : x[i - task.half];
    turned = fmaf(partner, turn[task.half], turned * turn[0]);
  }
  task.out[row * task.width + i] = turned;
}

}  // namespace sluice::cuda
