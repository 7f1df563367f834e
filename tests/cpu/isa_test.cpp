#include "support/tiny_model.h"

namespace sluice {
namespace {

TEST(Isa, EveryOneGivesTheSameLogits) {
  for (const auto& [name, kv] : {std::pair{"gemma3", Format::f16},
                                 {"gpt2", Format::q8_0},
                                 {"gemma4", Format::f16},
                                 {"gpt_oss-mxfp4", Format::f16},
                                 {"llama-odd", Format::f32},
                                 {"qwen3_next-odd", Format::f16}}) {
    const TinyModel model(name, "q8_0");
    const std::vector<Token> tokens = model.random_tokens(1, 70);
    const std::vector<float> expected = model.logits(*model.on_cpu(kv), tokens);
    for (const cpu::Isa& isa : cpu::runnable_isas()) {
      EXPECT_TRUE(same_bits(model.logits(*model.on_cpu(kv, 1, isa), tokens), expected))
          << name << ", " << isa.name;
    }
  }
}

// Makes it visible that the tests above could not cover an instruction set here.
TEST(Isa, ThisProcessorRunsThemAll) {
  const std::vector<cpu::Isa> isas = cpu::runnable_isas();
  EXPECT_TRUE(cpu::chosen_isa().name == isas.back().name || std::getenv("SLUICE_ISA"));
#if defined(__aarch64__)
  const auto names = {"neon", "neon-dot"};
#else
  const auto names = {"avx2", "avx-vnni", "avx512"};
#endif
  for (const std::string_view name : names) {
    if (std::ranges::count(isas, name, &cpu::Isa::name) == 0)
      GTEST_SKIP() << "this processor lacks " << name;
  }
}

}  // namespace
}  // namespace sluice
