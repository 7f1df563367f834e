// Times each kernel on all cores, and prints its share of the limit: the time that its operations
// or its bytes would take, whichever is longer, at rates measured just before it.

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "base/machine.h"
#include "base/random.h"
#include "base/sizes.h"
#include "cpu/isa.h"
#include "cpu/matmuls.h"
#include "rates.h"
#include "runtime/footprint.h"

namespace sluice::cpu {
namespace {

struct Machine {
  Machine() {
    // In every format these bytes are small, normal numbers.
    std::memset(memory.data(), 0x2C, memory.size());
    for (size_t i = 0; i < inputs.size() / sizeof(float); ++i)
      inputs.floats()[i] = 0.05f * random_signed(1, i);
  }

  // Bytes that the processor's caches have long forgotten.
  std::byte* cold(size_t size) {
    if (next + size > memory.size()) next = 0;
    return memory.data() + std::exchange(next, next + round_up(size, 4096));
  }

  const Kernels& kernels = *chosen_isa().kernels;
  ThreadPool pool{usable_cores()};
  Rates rates{kernels, pool};
  Buffer memory{size_t{512} << 20};
  size_t next = 0;
  Buffer inputs{size_t{16} << 20};
  Buffer outputs{size_t{16} << 20};
};

struct Work {
  Format format;  // whose innermost loop bounds the operations
  double operations;
  double bytes;
};

template <class Body>
void measure(benchmark::State& state, Machine& machine, const Work& work, const Body& body) {
  const double computing = work.operations / machine.rates.operations(work.format);
  const double reading = work.bytes / machine.rates.bytes();
  const Stopwatch watch;
  while (state.KeepRunning()) body();
  const double seconds = watch.seconds() / static_cast<double>(state.iterations());
  state.counters["GOP/s"] = work.operations / seconds / 1e9;
  state.counters["GB/s"] = work.bytes / seconds / 1e9;
  state.counters["% of limit"] = 100 * std::max(computing, reading) / seconds;
  state.SetLabel(computing > reading ? "arithmetic" : "memory");
}

struct Products {
  Format format;
  size_t rows;
  size_t columns = 1024;
  size_t outputs = 3072;
  bool gated = false;
  size_t experts = 1;
};

void multiply(benchmark::State& state, Machine& machine, const Products& shape) {
  const size_t stride = std::max(shape.columns, shape.outputs) + lanes;
  std::vector<MatmulRequest> requests(shape.experts);
  for (size_t i = 0; i < shape.experts * shape.rows; ++i) {
    MatmulRequest& request = requests[i / shape.rows];
    request.job = {.columns = shape.columns, .outputs = shape.outputs};
    request.input.push_back(machine.inputs.floats() + i * stride);
    request.out.push_back(machine.outputs.floats() + i * stride);
  }
  const size_t a_row = row_bytes(shape.format, shape.columns);
  const auto matrix = [&] {
    return Product{machine.cold(shape.outputs * a_row), lanes * a_row, shape.format};
  };
  const auto outputs = static_cast<double>(shape.outputs * shape.experts * (shape.gated ? 2 : 1));
  Matmuls matmuls(machine.kernels, machine.pool, shape.rows);
  measure(state, machine, {shape.format, 2 * outputs * shape.rows * shape.columns, outputs * a_row},
          [&] {
            for (MatmulRequest& request : requests) {
              request.job.main = matrix();
              if (shape.gated) request.job.gate = matrix();
            }
            matmuls.run(requests);
          });
}

// Each of 16 heads has `count` queries, which see 4,096 slots.
void attend(benchmark::State& state, Machine& machine, Format format, size_t dim, size_t count) {
  constexpr size_t heads = 16;
  constexpr size_t slots = 4096;
  const HeadLayout layout{format, dim, dim, page_head_bytes(format, dim)};
  const size_t a_page = 2 * layout.values_offset;
  const size_t bytes = heads * slots / page_slots * a_page;
  const Work work{Format::f32, 4.0 * heads * slots * count * dim, static_cast<double>(bytes)};
  measure(state, machine, work, [&] {
    const std::byte* pages = machine.cold(bytes);
    machine.pool.run(heads, [&](size_t head, size_t) {
      std::vector<Query> queries(count);
      for (size_t i = 0; i < count; ++i) {
        const size_t at = (head * count + i) * (dim + lanes);
        queries[i] = {machine.inputs.floats() + at, 0, slots, machine.outputs.floats() + at};
        std::fill_n(queries[i].state, dim + lanes, 0.0f);
      }
      for (Segment segment{}; segment.first_slot < slots; segment.first_slot += segment_slots) {
        for (size_t i = 0; i < segment_pages; ++i)
          segment.pages[i] =
              pages + ((segment.first_slot / page_slots + i) * heads + head) * a_page;
        machine.kernels.attend(layout, segment, 0.1f, queries.data(), count);
      }
    });
  });
}

void delta_rule(benchmark::State& state, Machine& machine, size_t count) {
  constexpr size_t heads = 16;
  constexpr size_t dim = 128;
  constexpr size_t values = heads * dim * dim;
  std::vector<DeltaRow> rows(heads * count);
  for (size_t i = 0; i < rows.size(); ++i) {
    const float* input = machine.inputs.floats() + 3 * i * dim;
    rows[i] = {input, input + dim, input + 2 * dim, 0.9f, 0.5f, machine.outputs.floats() + i * dim};
  }
  // A value takes a multiplication and three fused ones, each in the time of two operations. The
  // state is read and written.
  const Work work{Format::f32, 8.0 * values * count, 2.0 * values * sizeof(float)};
  const Buffer states(128 * values * sizeof(float));
  std::memset(states.data(), 0, states.size());
  size_t layer = 0;
  measure(state, machine, work, [&] {
    float* first = states.floats() + layer++ % 128 * values;
    machine.pool.run(heads, [&](size_t head, size_t) {
      machine.kernels.delta_rule(first + head * dim * dim, dim, dim, &rows[head * count], count);
    });
  });
}

template <class Function, class... Arguments>
void add(const std::string& name, Machine& machine, Function function, Arguments... arguments) {
  // The library owns it. NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks)
  benchmark::RegisterBenchmark(name.c_str(), function, std::ref(machine), arguments...)
      ->UseRealTime()
      ->MinTime(0.25)
      ->Unit(benchmark::kMicrosecond);
}

void add_all(Machine& machine) {
  for (const Format format : all_formats) {
    for (const size_t rows : {1, 2, 4, 6, 8, 16, 256}) {
      add(fmt::format("matmul/{}/rows:{}", traits(format).name, rows), machine, multiply,
          Products{format, rows});
    }
  }
  for (const Format format : {Format::q8_0, Format::q4_0}) {
    const std::string_view name = traits(format).name;
    add(fmt::format("gate_and_up/{}/rows:256", name), machine, multiply,
        Products{format, 256, 576, 1536, true});
    add(fmt::format("down/{}/rows:256", name), machine, multiply,
        Products{format, 256, 14336, 1024});
    for (const size_t rows : {1, 16}) {
      add(fmt::format("experts/{}/rows:{}", name, rows), machine, multiply,
          Products{format, rows, 2048, 768, true, 8});
    }
  }
  for (const Format format : cache_formats) {
    for (const auto& [dim, count] : {std::pair{64, 3}, {128, 2}, {128, 4}, {64, 96}, {128, 96}}) {
      add(fmt::format("attention/{}/dim:{}/queries:{}", traits(format).name, dim, count), machine,
          attend, format, dim, count);
    }
  }
  for (const size_t rows : {1, 256})
    add(fmt::format("delta_rule/rows:{}", rows), machine, delta_rule, rows);
}

}  // namespace
}  // namespace sluice::cpu

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  try {
    sluice::cpu::Machine machine;
    benchmark::AddCustomContext("kernels", std::string(sluice::cpu::chosen_isa().name));
    sluice::cpu::add_all(machine);
    return benchmark::RunSpecifiedBenchmarks() == 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
