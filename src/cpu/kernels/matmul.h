#pragma once

#include "cpu/kernels/integer_product.h"

namespace sluice::cpu::SLUICE_ISA {

template <Format format>
constexpr bool is_float = format == Format::f32 || format == Format::f16 || format == Format::bf16;

template <size_t index = 0, class Body>
auto with_format(Format format, Body body) {
  if constexpr (index + 1 < sizeof all_formats / sizeof(Format)) {
    if (format != all_formats[index]) return with_format<index + 1>(format, body);
  }
  return body.template operator()<all_formats[index]>();
}

// Rows a power of two apart would compete for the same sets of the cache.
constexpr size_t float_row_stride(size_t columns) { return columns + lanes; }

inline size_t prepared_bytes(Format weights, size_t rows, size_t columns) {
  return with_format(weights, [&]<Format format> {
    if constexpr (is_float<format>) {
      return rows * float_row_stride(columns) * sizeof(float);
    } else {
      return rows * columns / block_values * sizeof(InputBlock<format>);
    }
  });
}

inline void prepare_row(Format weights, const float* x, size_t columns, size_t row, size_t rows,
                        std::byte* prepared) {
  with_format(weights, [&]<Format format> {
    if constexpr (is_float<format>) {
      __builtin_memcpy(prepared + row * float_row_stride(columns) * sizeof(float), x,
                       columns * sizeof(float));
    } else {
      quantise_row<format>(x, columns, row, rows, prepared);
    }
  });
}

// Adds the columns [begin, end) to the sums of `height` rows. They are first summed on their own,
// which loses less to rounding than one long chain.
template <Format format, size_t height>
[[gnu::noinline]] void add_float_slab(const std::byte* panel, const float* input, size_t stride,
                                      size_t begin, size_t end, float* sums) {
  const float* rows[height];
  for (size_t r = 0; r < height; ++r) rows[r] = input + r * stride;
  Floats tile[height][1];
  for_tile<height, 1>([&](size_t r, size_t c) { tile[r][c] = splat(0); });
  accumulate(tile, rows, begin, end, [&](size_t k, size_t) {
    const std::byte* column = panel + k * lanes * element_bytes<format>;
    if constexpr (height <= 2) prefetch<1>(column, 1024);
    return load_as<format>(column);
  });
  for_tile<height, 1>(
      [&](size_t r, size_t c) { store(sums + r * lanes, load(sums + r * lanes) + tile[r][c]); });
}

template <Format format>
void float_panel(const std::byte* panel, const std::byte* prepared, size_t rows, size_t columns,
                 float* sums) {
  constexpr size_t slab_columns = 256;
  const size_t stride = float_row_stride(columns);
  for (size_t row = 0; row < rows; row += float_tile_rows) {
    const float* input = reinterpret_cast<const float*>(prepared) + row * stride;
    for (size_t begin = 0; begin < columns; begin += slab_columns) {
      with_count<float_tile_rows>(least(float_tile_rows, rows - row), [&]<size_t height> {
        add_float_slab<format, height>(panel, input, stride, begin,
                                       least(begin + slab_columns, columns), sums + row * lanes);
      });
    }
  }
}

// Panels that are multiplied together: `count` of them, `step` apart.
struct Panels {
  size_t first;
  size_t count;
  size_t step;
};

// `sums` gets a vector for each row, panel by panel.
inline void multiply(const Matmul& job, const Product& product, Panels panels, float* sums) {
  for (size_t i = 0; i < panels.count; ++i) {
    const size_t panel = panels.first + i * panels.step;
    const Floats bias = product.bias ? load(product.bias + panel * lanes) : splat(0);
    for (size_t row = 0; row < job.rows; ++row) store(sums + (i * job.rows + row) * lanes, bias);
  }
  const std::byte* weights = product.panels + panels.first * product.panel_bytes;
  const size_t stride = panels.step * product.panel_bytes;
  with_format(product.format, [&]<Format format> {
    if constexpr (is_float<format>) {
      for (size_t i = 0; i < panels.count; ++i) {
        float_panel<format>(weights + i * stride, product.input, job.rows, job.columns,
                            sums + i * job.rows * lanes);
      }
    } else if (job.rows <= integer_tile_rows) {
      with_count<integer_tile_rows>(job.rows, [&]<size_t rows> {
        stream_panels<format, rows>(weights, panels.count, stride, product.input, job.columns,
                                    sums);
      });
    } else {
      integer_panel<format>(weights, product.input, job.rows, job.columns, sums);
    }
  });
}

SLUICE_INLINE Floats gated(const Matmul& job, Floats gate, Floats up) {
  if (job.limit == 0) return activated(job.activation, gate) * up;
  gate = min(splat(job.limit), gate);
  up = max(splat(-job.limit), min(splat(job.limit), up));
  return gate * activated(Activation::sigmoid, gate * splat(job.slope)) * (up + splat(1));
}

inline void multiply_and_store(const Matmul& job, Panels panels, float* sums) {
  float* gates = sums + panels.count * job.rows * lanes;
  // A few rows' results are scattered over lines that another core used last.
  for (size_t i = 0; job.rows <= streamed_rows && i < panels.count; ++i) {
    const size_t first = (panels.first + i * panels.step) * lanes;
    for (size_t row = 0; row < job.rows; ++row) {
      __builtin_prefetch(job.out[row] + first, 1);
      if (job.residual) __builtin_prefetch(job.residual[row] + first);
    }
  }
  if (job.gate.panels) multiply(job, job.gate, panels, gates);
  multiply(job, job.main, panels, sums);
  for (size_t i = 0; i < panels.count; ++i) {
    const size_t first = (panels.first + i * panels.step) * lanes;
    for (size_t row = 0; row < job.rows; ++row, sums += lanes, gates += lanes) {
      // Rows lie too far apart for the processor to foresee the next panel's lines.
      if (job.rows > streamed_rows) {
        prefetch<1, Reach::second_level>(job.out[row] + first, vector_bytes);
        if (job.residual) prefetch<1, Reach::second_level>(job.residual[row] + first, vector_bytes);
      }
      Floats out = load(sums);
      if (job.gate.panels) out = gated(job, load(gates), out);
      if (job.residual) out = load(job.residual[row] + first, job.outputs - first) + out;
      store(job.out[row] + first, out, job.outputs - first);
    }
  }
}

inline void matmul(const Matmul& job, size_t first_panel, size_t end_panel, float* sums) {
  const size_t together = job.rows <= integer_tile_rows ? memory_streams : 1;
  const size_t step = (end_panel - first_panel) / together;
  for (size_t i = 0; i < step; ++i)
    multiply_and_store(job, {first_panel + i, together, step}, sums);
  const size_t rest = first_panel + together * step;
  if (rest < end_panel) multiply_and_store(job, {rest, end_panel - rest, 1}, sums);
}

}  // namespace sluice::cpu::SLUICE_ISA
