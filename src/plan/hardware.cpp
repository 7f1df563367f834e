#include "plan/hardware.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "plan/alike_formats.h"
#include "plan/units.h"

namespace sluice::plan {
namespace {

constexpr int version = 1;

struct Kind {
  std::string_view name;
  std::optional<Obstacle> obstacle;
};

constexpr Kind kinds[] = {
    {"x86"},
    {"arm", {{false, "Sluice runs here, but its Arm kernels have not been timed on hardware."}}},
    {"apple", {{true, "Sluice cannot run on this device: it has no executor for Apple's GPUs."}}},
    {"nvidia",
     {{false, "Sluice's executor for it, --device cuda, is compiled and has never run."}}},
    {"amd-gpu", {{true, "Sluice cannot run on this device: it has no executor for AMD's GPUs."}}},
    {"fpga",
     {{true,
       "Sluice cannot run on this device yet. `sluice compile` makes a design for it, which runs "
       "in simulation."}}},
    {"other", {{false, "Sluice can run on this device only if it is a CPU under Linux."}}},
};

// The bounds are wide, but catch a missing prefix, and keep every prediction finite.
struct Unit {
  std::string_view symbol;
  std::string_view example;
  double least;
  double most;
};

constexpr Unit bytes = {"B", "8 GiB", 0, 0x1p50};
constexpr Unit byte_rate = {"B/s", "17 GB/s", 1e3, 1e18};
constexpr Unit bus_rate = {"B/s", "19.2 GB/s", 1e9, 1e14};
constexpr Unit flop_rate = {"FLOP/s", "50 GFLOP/s", 1e3, 1e21};
constexpr Unit value_rate = {"values/s", "20 Gvalues/s", 1e3, 1e21};
constexpr Unit delay = {"s", "5 us", 0, 1};
constexpr Unit power = {"W", "12 W", 0, 1e6};
constexpr Unit share = {"%", "20 %", 0, 100};

// Reads an object's fields, and then refuses any that was not asked for.
class Fields {
 public:
  Fields(const Json& object, std::string source, std::string path = "")
      : object_(object), source_(std::move(source)), path_(std::move(path)) {}

  const Json* find(const std::string& key) {
    known_.push_back(key);
    const auto found = object_.find(key);
    return found == object_.end() ? nullptr : &*found;
  }

  [[noreturn]] void refuse(const std::string& key, const Json& value,
                           std::string_view wanted) const {
    fail("{}: \"{}{}\" must be {}, not {:.80}.", source_, path_, key, wanted, value.dump());
  }

  double parse(const std::string& key, const Json& value, const Unit& unit) const {
    const auto number =
        value.is_string() ? parse_quantity(value.get<std::string>(), unit.symbol) : std::nullopt;
    if (!number)
      refuse(key, value, fmt::format("in {}, such as \"{}\"", unit.symbol, unit.example));
    if (*number < unit.least || *number > unit.most) {
      refuse(key, value,
             fmt::format("from {} to {}", quantity(unit.least, unit.symbol),
                         quantity(unit.most, unit.symbol)));
    }
    return *number;
  }

  // Without a fallback, the field must be there.
  double number(const std::string& key, const Unit& unit, std::optional<double> fallback = {}) {
    if (const Json* value = find(key)) return parse(key, *value, unit);
    if (!fallback) miss(key, unit);
    return fallback.value_or(0);
  }

  // One rate for all formats, or an object of rates by format, or for "float" and "quantised".
  FormatRates rates(const std::string& key, const Unit& unit, std::optional<FormatRates> fallback) {
    const Json* value = find(key);
    if (!value && !fallback) miss(key, unit);
    if (!value) return fallback.value_or(FormatRates(0));
    if (!value->is_object()) return FormatRates(parse(key, *value, unit));
    Fields inner = section(key, *value);
    FormatRates rates(inner.number("float", unit, 0), inner.number("quantised", unit, 0));
    for (const Format format : all_formats) {
      const std::string name(traits(format).name);
      for (const auto& [untimed, like] : alike_formats) {
        if (untimed == format && value->contains(traits(like).name)) rates[format] = rates[like];
      }
      rates[format] = inner.number(name, unit, rates[format]);
      if (rates[format] == 0 && fallback) rates[format] = (*fallback)[format];
      if (rates[format] == 0) inner.miss(is_quantised(format) ? "quantised" : "float", unit);
    }
    inner.finish();
    return rates;
  }

  size_t count(const std::string& key, size_t least, size_t most, bool is_power_of_two = false) {
    const Json* value = find(key);
    if (!value) miss(key, std::to_string(least));
    if (!value) return least;
    const size_t count = value->is_number_unsigned() ? value->get<size_t>() : SIZE_MAX;
    if (count < least || count > most || (is_power_of_two && !std::has_single_bit(count))) {
      refuse(key, *value,
             fmt::format("a {} from {} to {}", is_power_of_two ? "power of two" : "whole number",
                         least, with_commas(most)));
    }
    return count;
  }

  // One value may stand for a list of it.
  Json list(const std::string& key) {
    const Json* value = find(key);
    return !value ? Json::array() : value->is_array() ? *value : Json::array({*value});
  }

  std::string text(const std::string& key, const std::string& fallback) {
    const Json* value = find(key);
    if (value && !value->is_string()) refuse(key, *value, "text");
    return value ? value->get<std::string>() : fallback;
  }

  std::string choice(const std::string& key, const std::vector<std::string_view>& choices) {
    std::string chosen = text(key, std::string(choices.back()));
    if (std::ranges::count(choices, chosen) == 0)
      refuse(key, chosen, fmt::format("one of {}", fmt::join(choices, ", ")));
    return chosen;
  }

  Fields section(const std::string& key, const Json& value) const {
    if (!value.is_object()) refuse(key, value, "an object");
    return {value, source_, key + "."};
  }

  // It is reported last, since a misspelt field is the likelier mistake.
  void miss(const std::string& key, const std::string& example) {
    if (missing_.empty()) missing_ = fmt::format("\"{}{}\", such as {}", path_, key, example);
  }
  void miss(const std::string& key, const Unit& unit) {
    miss(key, fmt::format("\"{}\"", unit.example));
  }

  void finish() const {
    for (const auto& [key, value] : object_.items()) {
      if (std::ranges::count(known_, key) > 0) continue;
      fail("{}: there is no field \"{}{:.80}\". Choose from {}.", source_, path_, key,
           fmt::join(known_, ", "));
    }
    if (!missing_.empty()) fail("{} needs the field {}.", source_, missing_);
  }

 private:
  const Json& object_;
  std::string source_;
  std::string path_;
  std::vector<std::string> known_;
  std::string missing_;
};

void read_memory(Fields& fields, Hardware& hardware) {
  for (const Json& size : fields.list("memory"))
    hardware.memory_sizes.push_back(static_cast<uint64_t>(fields.parse("memory", size, bytes)));
  std::ranges::sort(hardware.memory_sizes);
  if (hardware.memory_sizes.empty()) {
    fields.miss("memory", bytes);
  } else {
    hardware.memory = hardware.memory_sizes.front();
  }
  const Json* reserved = fields.find("reserved");
  if (!reserved) return;
  if (reserved->is_string() && reserved->get<std::string>().ends_with('%')) {
    hardware.reserved_share = fields.parse("reserved", *reserved, share) / 100;
  } else {
    hardware.reserved = static_cast<uint64_t>(fields.parse("reserved", *reserved, bytes));
  }
  if (hardware.memory > 0 && hardware.usable_memory() == 0)
    fields.refuse("reserved", *reserved, "less than \"memory\"");
}

void read_rates(Fields& fields, Hardware& hardware) {
  hardware.bandwidth = fields.number("bandwidth", byte_rate);
  hardware.compute = fields.rates("compute", flop_rate, std::nullopt);
  const double floats = hardware.compute[Format::f16];
  hardware.unpack = fields.rates("unpack", value_rate, FormatRates());
  hardware.attention = fields.rates("attention", flop_rate, FormatRates(floats / 2));
  hardware.attention_unpack = fields.rates("attention_unpack", value_rate, FormatRates());
  hardware.recurrence = fields.number("recurrence", flop_rate, floats / 4);
  hardware.elementwise =
      fields.number("elementwise", value_rate, hardware.bandwidth / sizeof(float));
  hardware.overlap = fields.number("overlap", share, 100 * hardware.overlap) / 100;
  hardware.op_overhead = fields.number("op_overhead", delay, 0);
  hardware.storage = fields.number("storage", byte_rate, hardware.storage);
  hardware.link = fields.number("link", byte_rate, unbounded);
  hardware.convert = fields.rates("convert", value_rate, FormatRates());
}

Hardware::Peaks read_peaks(Fields fields) {
  const Hardware::Peaks peaks{fields.number("compute", flop_rate),
                              fields.number("bandwidth", byte_rate),
                              fields.number("storage", byte_rate), fields.number("link", byte_rate),
                              fields.number("network", byte_rate)};
  fields.finish();
  return peaks;
}

Fabric read_fabric(Fields fields) {
  // The narrowest product takes 512 bits of weights a cycle.
  constexpr size_t least_bus_bits = 512;
  Fabric fabric;
  for (const auto& [name, key, member] : resource_kinds)
    fabric.resources.*member = static_cast<double>(fields.count(std::string(key), 0, 100'000'000));
  fabric.dies = fields.count("dies", 1, 4);
  fabric.port_bits = fields.count("port_bits", 64, 256, true);
  fabric.channels = fields.count("channels", least_bus_bits / fabric.port_bits, 64, true);
  fabric.peak_bandwidth = fields.number("peak_bandwidth", bus_rate);
  fabric.part = fields.text("part", "");
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_'; };
  if (!std::ranges::all_of(fabric.part, is_plain))
    fields.refuse("part", fabric.part, "letters, digits and hyphens");
  fields.finish();
  return fabric;
}

}  // namespace

std::optional<Obstacle> obstacle_on(const Hardware& hardware) {
  if (hardware.describes_sluice) return std::nullopt;
  return std::ranges::find(kinds, hardware.kind, &Kind::name)->obstacle;
}

Hardware hardware_from_json(const Json& json, const std::string& source) {
  if (!json.is_object()) fail("{} must hold a JSON object that describes a device.", source);
  Fields fields(json, source);
  if (const Json* given = fields.find("version"); given && *given != version)
    fields.refuse("version", *given, fmt::format("{} for this release of Sluice", version));
  std::vector<std::string_view> kind_names;
  for (const Kind& kind : kinds) kind_names.push_back(kind.name);
  Hardware hardware{.name = fields.text("name", source),
                    .kind = fields.choice("kind", kind_names),
                    .describes_sluice = fields.choice("engine", {"sluice", "typical"}) == "sluice"};
  hardware.error = fields.number("error", share, 100 * hardware.error) / 100;
  read_memory(fields, hardware);
  read_rates(fields, hardware);
  hardware.idle_power = fields.number("idle_power", power, 0);
  hardware.load_power = fields.number("load_power", power, 0);
  if (json.contains("load_power") && hardware.load_power < hardware.idle_power)
    fields.refuse("load_power", json["load_power"], "at least \"idle_power\"");
  if (const Json* peaks = fields.find("edgeprofiler"))
    hardware.peaks = read_peaks(fields.section("edgeprofiler", *peaks));
  if (const Json* fabric = fields.find("fabric"))
    hardware.fabric = read_fabric(fields.section("fabric", *fabric));
  hardware.caveat = fields.text("caveat", "");
  for (const Json& line : fields.list("sources")) {
    if (!line.is_string()) fields.refuse("sources", line, "a list of texts");
    hardware.sources.push_back(line);
  }
  fields.finish();
  return hardware;
}

Json to_json(const Hardware& hardware) {
  Json json = {
      {"version", version},
      {"name", hardware.name},
      {"kind", hardware.kind},
      {"engine", hardware.describes_sluice ? "sluice" : "typical"},
      {"error", fmt::format("{:.0f} %", 100 * hardware.error)},
      {"memory", human_bytes(hardware.memory)},
      {"reserved",
       quantity(static_cast<double>(hardware.memory - hardware.usable_memory()), bytes.symbol)}};
  const auto put = [](Json& object, std::string_view key, double value, const Unit& unit) {
    if (value != unbounded) object[std::string(key)] = quantity(value, unit.symbol);
  };
  const auto put_rates = [&](const char* key, const FormatRates& rates, const Unit& unit,
                             std::span<const Format> formats) {
    Json object = Json::object();
    for (const Format format : formats) put(object, traits(format).name, rates[format], unit);
    if (!object.empty()) json[key] = object;
  };
  put(json, "bandwidth", hardware.bandwidth, byte_rate);
  put_rates("compute", hardware.compute, flop_rate, all_formats);
  put_rates("unpack", hardware.unpack, value_rate, all_formats);
  put_rates("attention", hardware.attention, flop_rate, cache_formats);
  put_rates("attention_unpack", hardware.attention_unpack, value_rate, cache_formats);
  put(json, "recurrence", hardware.recurrence, flop_rate);
  put(json, "elementwise", hardware.elementwise, value_rate);
  json["overlap"] = fmt::format("{:.0f} %", 100 * hardware.overlap);
  put(json, "op_overhead", hardware.op_overhead, delay);
  put(json, "storage", hardware.storage, byte_rate);
  put(json, "link", hardware.link, byte_rate);
  put_rates("convert", hardware.convert, value_rate, all_formats);
  put(json, "idle_power", hardware.idle_power, power);
  if (hardware.load_power > 0) put(json, "load_power", hardware.load_power, power);
  if (!hardware.caveat.empty()) json["caveat"] = hardware.caveat;
  json["sources"] = hardware.sources;
  return json;
}

}  // namespace sluice::plan
