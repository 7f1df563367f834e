#pragma once

#include "cuda/kernels/arithmetic.h"

// Linear attention in its recurrent form, so that a prompt's rows get the bits that decoding would.
namespace sluice::cuda {

SLUICE_DEVICE void run(const ConvolveRows& task) {
  const uint32_t channel = block_y() * block_threads() + thread_index();
  if (channel >= task.channels) return;
  const Stretch stretch = task.stretches[block_x()];
  float* history = task.histories.piece(stretch, block_y()) + thread_index();
  const uint32_t earlier = task.taps - 1;
  // Counted from the oldest row of the history.
  const auto input = [&](uint32_t i) {
    if (i >= earlier)
      return task.in[size_t{stretch.first_row + i - earlier} * task.channels + channel];
    return stretch.starts ? 0 : history[i * block_threads()];
  };
  for (uint32_t row = 0; row < stretch.rows; ++row) {
    float sum = 0;
    for (uint32_t t = 0; t < task.taps; ++t)
      sum = fmaf(input(row + t), task.weights[channel * task.taps + t], sum);
    task.out[size_t{stretch.first_row + row} * task.channels + channel] = sum * sigmoid(sum);
  }
  for (uint32_t t = 0; t < earlier; ++t) history[t * block_threads()] = input(stretch.rows + t);
}

// A column of the state stays in one warp's registers for a whole stretch.
SLUICE_DEVICE void run(const UpdateDeltas& task) {
  constexpr uint32_t each = UpdateDeltas::most_key_dim / warp_lanes;
  const uint32_t column = block_z() * block_warps() + warp_index();
  if (column >= task.value_dim) return;
  const Stretch stretch = task.stretches[block_x()];
  const uint32_t head = block_y();
  const uint32_t key_head =
      task.tiled ? head % task.key_heads : head / (task.value_heads / task.key_heads);
  const uint32_t key_width = task.key_heads * task.key_dim;
  const uint32_t value_width = task.value_heads * task.value_dim;
  const uint32_t pieces = (task.value_dim + task.piece_columns - 1) / task.piece_columns;
  float* stored = task.matrices.piece(stretch, head * pieces + column / task.piece_columns) +
                  column % task.piece_columns * task.key_dim;
  const auto read = [&](const float* from, bool exists, float* to) {
    SLUICE_UNROLL
    for (uint32_t i = 0; i < each; ++i) {
      const uint32_t k = i * warp_lanes + lane_index();
      to[i] = exists && k < task.key_dim ? from[k] : 0;
    }
  };
  const auto dot = [](const float* a, const float* b) {
    float sum = 0;
    SLUICE_UNROLL
    for (uint32_t i = 0; i < each; ++i) sum = fmaf(a[i], b[i], sum);
    return across(warp_lanes, sum, Plus());
  };
  float state[each];
  read(stored, !stretch.starts, state);
  for (size_t row = stretch.first_row; row < stretch.first_row + stretch.rows; ++row) {
    const float* in = task.in + row * (2 * key_width + value_width);
    float query[each];
    float key[each];
    read(in + key_head * task.key_dim, true, query);
    read(in + key_width + key_head * task.key_dim, true, key);
    const float query_length = sqrtf((dot(query, query) + task.epsilon) * task.key_dim);
    const float key_length = sqrtf(dot(key, key) + task.epsilon);
    const float rate = task.rates[row * task.value_heads + head] + task.rate_biases[head];
    const float softplus = fmaxf(rate, 0) + log1pf(expf(-fabsf(rate)));
    const float decay = expf(-expf(task.log_rates[head]) * softplus);
    const float error =
        in[2 * key_width + head * task.value_dim + column] - decay * dot(key, state) / key_length;
    const float change =
        error * sigmoid(task.strengths[row * task.value_heads + head]) / key_length;
    SLUICE_UNROLL
    for (uint32_t i = 0; i < each; ++i) state[i] = fmaf(key[i], change, state[i] * decay);
    const float out = dot(query, state) / query_length;
    if (lane_index() == 0) task.out[row * value_width + head * task.value_dim + column] = out;
  }
  SLUICE_UNROLL
  for (uint32_t i = 0; i < each; ++i) {
    if (const uint32_t k = i * warp_lanes + lane_index(); k < task.key_dim) stored[k] = state[i];
  }
}

}  // namespace sluice::cuda
