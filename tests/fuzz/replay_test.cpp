#include "base/file.h"
#include "fuzz/targets.h"
#include "support/files.h"

namespace sluice::fuzz {
namespace {

// A seed that is refused would leave the fuzzer at the door.
TEST(Fuzz, EveryTargetAcceptsItsSeeds) {
  for (const Target& target : targets()) {
    for (const std::string& seed : target.seeds())
      EXPECT_NO_THROW(target.run(seed)) << target.name << ": " << seed.substr(0, 80);
  }
}

TEST(Fuzz, HostileInputsGiveAtMostAnError) {
  for (const auto& file : std::filesystem::directory_iterator(test_data("../fuzz/hostile"))) {
    const std::string name = file.path().filename();
    SCOPED_TRACE(name);
    const auto target = std::ranges::find(targets(), name.substr(0, name.find('-')), &Target::name);
    ASSERT_NE(target, targets().end());
    try {
      target->run(read_file(file.path(), 1 << 20));
    } catch (const Error& error) {
      EXPECT_STRNE(error.what(), "");
    }
  }
}

}  // namespace
}  // namespace sluice::fuzz
