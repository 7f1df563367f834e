#include "api/offload.h"

#include "dataflow/selector/selectors.h"
#include "plan/devices.h"

namespace sluice {

Offload::Offload(DesignName name, ModelOptions options, const Host& host)
    : name_(std::move(name)),
      options_(std::move(options)),
      host_(host),
      manifest_(dataflow::read_manifest(name_.folder)),
      card_(card_settings(options_)) {
  const std::string method = manifest_.selector ? manifest_.selector->needs.method : "notes";
  if (method != options_.memory) {
    fail("{} was compiled for --memory {}, not {}. Make another with `sluice compile --memory {}`.",
         name_.folder, method, options_.memory, options_.memory);
  }
  card_.is_real = name_.kind == DesignName::Kind::xrt;
  card_.is_peer = card_.is_real && host.is_gpu() && method == "pages";
  card_.cycles = std::make_shared<std::atomic<uint64_t>>();
}

plan::Hardware Offload::compiled_board() const {
  for (const std::string& device : plan::device_names()) {
    plan::Hardware hardware = plan::open_hardware(device);
    if (hardware.name == manifest_.hardware && hardware.fabric) return hardware;
  }
  fail("The planner does not know the {}, so it cannot choose. Leave out auto:.",
       manifest_.hardware);
}

void Offload::prepare(const Graph& graph, const std::optional<plan::SegmentSizes>& segments) {
  if (manifest_.selector) {
    const dataflow::SelectorNeeds& has = manifest_.selector->needs;
    const dataflow::SelectorNeeds wanted = selector_needs(graph, options_, segments);
    if (wanted.width != has.width || wanted.vectors != has.vectors) {
      fail("{} was compiled from {}, whose index has another shape. Compile this model.",
           name_.folder, manifest_.model);
    }
    if (wanted.picks > manifest_.selector->kept()) {
      fail(
          "{} keeps {} picks, and this needs {}. Lower --budget, or compile it again with this "
          "one.",
          name_.folder, with_commas(manifest_.selector->kept()), with_commas(wanted.picks));
    }
  } else {
    options_.context = manifest_.context;
  }
  if (!name_.is_automatic) return;
  // The model has been sized for the host already.
  plan::Pair pair{host_.hardware(options_), compiled_board()};
  pair.host.memory = UINT64_MAX / 2;
  placer_.emplace(
      Placer::Subject{
          {std::shared_ptr<void>(), &graph}, options_, segments, pair, manifest_.clock_hz / 1e6},
      manifest_.selector);
}

void Offload::open() {
  if (!manifest_.selector || entries_ || passages_) return;
  Selector* selector = nullptr;
  if (manifest_.selector->needs.has_postings()) {
    selector = (passages_ = open_passage_selector(name_.folder, manifest_, card_)).get();
  } else {
    selector = (entries_ = open_entry_selector(name_.folder, manifest_, card_)).get();
  }
  selector->pays = std::bind_front(&Offload::pays, this);
}

bool Offload::pays(size_t size, size_t batch) {
  constexpr size_t remembered = 1024;
  if (!placer_) return true;
  const std::lock_guard lock(deciding_);
  if (decided_.size() == remembered) decided_.clear();
  const auto [known, is_new] = decided_.try_emplace({size, batch});
  if (is_new) known->second = placer_->place(size, batch).pays(plan::Goal::time);
  return known->second;
}

}  // namespace sluice
