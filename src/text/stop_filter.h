#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sluice {

// Passes a stream of text on until a stop string appears, and sends no part of that string.
// The stop that is completed first wins, so it does not matter how the text is divided.
class StopFilter {
 public:
  // Empty stop strings are ignored.
  explicit StopFilter(std::vector<std::string> stops);

  // The text that is now known not to belong to a stop string.
  std::string push(std::string_view text);
  bool stopped() const { return !found_.empty(); }
  const std::string& found() const { return found_; }

  // The text that was held back for a stop string that never came.
  std::string finish();

 private:
  bool could_begin_stop(std::string_view text) const;

  std::vector<std::string> stops_;
  std::string held_;
  std::string found_;
};

}  // namespace sluice
