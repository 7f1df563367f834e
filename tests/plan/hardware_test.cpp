#include "plan/hardware.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "plan/devices.h"
#include "plan/guess.h"
#include "plan/units.h"
#include "support/files.h"

namespace sluice::plan {
namespace {

Hardware with(std::string_view changes) {
  Json json = Json::parse(R"({"memory": "8 GiB", "bandwidth": "10 GB/s", "compute": "1 TFLOP/s"})");
  json.merge_patch(Json::parse(changes));
  return hardware_from_json(json, "box.json");
}

TEST(Units, KnowPrefixesAndTheirCase) {
  EXPECT_EQ(parse_quantity("17 GB/s", "B/s"), 17e9);
  EXPECT_EQ(parse_quantity("2GiB", "B"), 0x1p31);
  EXPECT_EQ(parse_quantity("2 TFLOPS", "FLOP/s"), 2e12);
  EXPECT_EQ(parse_quantity("1e3 ms", "s"), 1);
  for (const char* wrong : {"17 Gb/s", "17 gB/s", "17", "GB/s", "inf B/s", "nan B/s", "1 GB", ""})
    EXPECT_EQ(parse_quantity(wrong, "B/s"), std::nullopt) << wrong;
}

RC_GTEST_PROP(Units, ReadWhatTheyWroteToThreeDigits, ()) {
  const double value = std::pow(10, *rc::gen::inRange(-9000, 18000) / 1000.0);
  RC_ASSERT(std::abs(parse_quantity(quantity(value, "W"), "W").value() / value - 1) < 0.0051);
}

TEST(Hardware, TakesARateByFormatBeforeOneByKind) {
  const Hardware hardware =
      with(R"({"compute": {"float": "1 GFLOP/s", "quantised": "2 GFLOP/s", "q4_k": "3 GFLOP/s"},
               "unpack": {"q6_k": "4 Gvalues/s"}})");
  EXPECT_EQ(hardware.compute[Format::bf16], 1e9);
  EXPECT_EQ(hardware.compute[Format::q5_0], 2e9);
  EXPECT_EQ(hardware.compute[Format::q4_k], 3e9);
  EXPECT_EQ(hardware.unpack[Format::q6_k], 4e9);
  EXPECT_EQ(hardware.unpack[Format::q3_k], 4e9);
  EXPECT_EQ(hardware.unpack[Format::q4_k], unbounded);
}

TEST(Hardware, ReservesASizeOrAShare) {
  EXPECT_EQ(with(R"({"reserved": "2 GiB"})").usable_memory(), uint64_t{6} << 30);
  EXPECT_EQ(with(R"({"reserved": "25 %"})").usable_of(uint64_t{16} << 30), uint64_t{12} << 30);
}

TEST(Hardware, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"bandwidth": "10 Gb/s"})",
       R"("bandwidth" must be in B/s, such as "17 GB/s", not "10 Gb/s")"},
      {R"({"bandwidth": 10})", R"("bandwidth" must be in B/s)"},
      {R"({"bandwidth": "-1 GB/s"})", R"("bandwidth" must be from)"},
      {R"({"bandwidth": null, "bandwith": "1 GB/s"})", R"(no field "bandwith")"},
      {R"({"memory": null})", R"(needs the field "memory")"},
      {R"({"memory": ["8 GiB", "lots"]})", R"(not "lots")"},
      {R"({"compute": {"float": "1 GFLOP/s"}})", R"(needs the field "compute.quantised")"},
      {R"({"unpack": {"q3": "1 Gvalues/s"}})", R"(no field "unpack.q3")"},
      {R"({"idle_power": "9 W", "load_power": "5 W"})", R"("load_power" must be at least)"},
      {R"({"reserved": "9 GiB"})", R"("reserved" must be less than "memory")"},
      {R"({"kind": "toaster"})", R"("kind" must be one of x86)"},
      {R"({"edgeprofiler": 3})", R"("edgeprofiler" must be an object)"},
      {R"({"version": 2})", R"("version" must be 1)"}};
  for (const auto& mistake : cases)
    EXPECT_THAT([&] { with(mistake.first); }, fails_with(mistake.second));
}

TEST(Hardware, IsTheSameAfterItWasWritten) {
  Hardware hardware = guessed_cpu("avx2", 4);
  hardware.memory = uint64_t{3} << 30;
  hardware.unpack[Format::q4_k] = 5e9;
  const Hardware read = hardware_from_json(to_json(hardware), "written");
  EXPECT_EQ(to_json(read), to_json(hardware));
  EXPECT_EQ(read.unpack[Format::q4_k], 5e9);
  EXPECT_EQ(read.compute[Format::q8_0], hardware.compute[Format::q8_0]);
}

TEST(Devices, EachShipsWithSourcesAndWatts) {
  EXPECT_EQ(device_names().size(), 16);
  for (const std::string& name : device_names()) {
    const Hardware hardware = open_hardware(name);
    EXPECT_GE(hardware.sources.size(), 3) << name;
    EXPECT_GT(hardware.load_power, hardware.idle_power) << name;
    EXPECT_FALSE(hardware.describes_sluice) << name;
  }
}

TEST(Devices, HaveTheirSmallestMemoryUnlessASuffixPicksAnother) {
  EXPECT_EQ(open_hardware("rpi5").memory, uint64_t{4} << 30);
  EXPECT_EQ(open_hardware("rpi5:8GB").memory, uint64_t{8} << 30);
  EXPECT_EQ(open_hardware("rpi5:16gib").memory, uint64_t{16} << 30);
  EXPECT_EQ(size_label(12'000'000'000), "12GB");
  EXPECT_THAT([] { open_hardware("rpi5:3GB"); }, fails_with("Choose from 4GB, 8GB, 16GB"));
  EXPECT_THAT([] { open_hardware("rpi6"); }, fails_with("rpi5, rtx3060"));
}

}  // namespace
}  // namespace sluice::plan
