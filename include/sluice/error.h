#pragma once

#include <stdexcept>

#define SLUICE_API __attribute__((visibility("default")))

namespace sluice {

/// Something that the caller can mend: a damaged file, a model that does not fit, a long prompt.
/// The message says what to change.
class SLUICE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace sluice
