#pragma once

// The headers of this folder are compiled once for each instruction set, after its vector.h and in
// its namespace. They use no function of the standard library, for the reason in kernels.h.

#include "cpu/kernels/attention.h"
#include "cpu/kernels/index.h"
#include "cpu/kernels/limits.h"
#include "cpu/kernels/matmul.h"
#include "cpu/kernels/picked_attention.h"
#include "cpu/kernels/recurrent.h"
#include "cpu/kernels/rows.h"

namespace sluice::cpu::SLUICE_ISA {

constexpr Kernels table() {
  return {.prepared_bytes = prepared_bytes,
          .prepare_row = prepare_row,
          .matmul = matmul,
          .store_kv = store_kv,
          .load_kv = load_kv,
          .attend = attend,
          .attend_picked = attend_picked,
          .merge_states = merge_states,
          .finish_state = finish_state,
          .weigh = weigh,
          .bound_keys = bound_keys,
          .key_products = key_products,
          .copy_slot = copy_slot,
          .score_codes = score_codes,
          .score_bounds = score_bounds,
          .convolve = convolve,
          .delta_rule = delta_rule,
          .dot = dot,
          .add = add_rows,
          .scale = scale_row,
          .add_scaled = add_scaled,
          .activate = activate_row,
          .rms_norm = rms_norm,
          .layer_norm = layer_norm,
          .rope = rope,
          .float_loop = float_loop,
          .integer_loop = integer_loop,
          .read_loop = read_loop};
}

}  // namespace sluice::cpu::SLUICE_ISA
