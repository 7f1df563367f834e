#include "text/stop_filter.h"

#include <algorithm>
#include <utility>

namespace sluice {

StopFilter::StopFilter(std::vector<std::string> stops) : stops_(std::move(stops)) {
  std::erase(stops_, "");
}

std::string StopFilter::push(std::string_view text) {
  if (stopped()) return {};
  held_ += text;

  // Of two stops that end together, the longer one is cut out.
  std::pair end_and_begin(std::string::npos, std::string::npos);
  for (const std::string& stop : stops_) {
    if (const size_t begin = held_.find(stop); begin != std::string::npos)
      end_and_begin = std::min(end_and_begin, std::pair(begin + stop.size(), begin));
  }
  if (const auto [end, begin] = end_and_begin; begin != std::string::npos) {
    found_ = held_.substr(begin, end - begin);
    return finish().substr(0, begin);
  }

  size_t safe = 0;
  while (safe < held_.size() && !could_begin_stop(std::string_view(held_).substr(safe))) ++safe;
  std::string sent = held_.substr(0, safe);
  held_.erase(0, safe);
  return sent;
}

std::string StopFilter::finish() { return std::exchange(held_, {}); }

bool StopFilter::could_begin_stop(std::string_view text) const {
  return std::ranges::any_of(stops_,
                             [&](const std::string& stop) { return stop.starts_with(text); });
}

}  // namespace sluice
