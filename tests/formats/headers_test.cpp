#include "base/random.h"
#include "formats/checkpoint.h"
#include "formats/safetensors.h"
#include "support/files.h"

namespace sluice {
namespace {

// Any exception but sluice::Error fails the test, and the sanitizers watch for the rest.
template <class Read>
void damage_and_read(const std::string& source, const std::string& name, size_t header_bytes,
                     Read read) {
  const std::string whole = read_file(test_data(source), 1 << 20);
  const TemporaryFolder folder;
  size_t refused = 0;
  constexpr size_t trials = 600;
  for (uint64_t seed = 0; seed < trials; ++seed) {
    std::string bytes = whole;
    bytes[random_bits(seed, 0) % header_bytes] = static_cast<char>(random_bits(seed, 1));
    if (seed % 4 == 0) bytes.resize(random_bits(seed, 2) % header_bytes);
    try {
      read(*open_local(folder.write(name, bytes)));
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, trials / 4);
  EXPECT_LT(refused, trials);
}

TEST(Headers, ADamagedGgufIsAnError) {
  damage_and_read("models/llama.gguf", "model.gguf", 6000, [](Repository& repository) {
    const GgufHeader header(repository, "model.gguf");
    gguf_config(repository, header, gguf_tensors(repository, header));
    gguf_generation_config(header);
  });
}

TEST(Headers, ADamagedSafetensorsFileIsAnError) {
  damage_and_read("models/llama/model.safetensors", "model.safetensors", 2100,
                  read_safetensors_headers);
}

}  // namespace
}  // namespace sluice
