#include "retrieval/method.h"

#include "retrieval/passages.h"

namespace sluice {

void Session::answer(Request request) {
  run(std::move(request), [this](const Event& event) {
    show(event);
    return true;
  });
}

size_t Session::cite(const Passage& passage) {
  for (size_t i = 0; i < sources.size(); ++i) {
    if (is_same_passage(sources[i], passage)) return i + 1;
  }
  sources.push_back(passage);
  return sources.size();
}

}  // namespace sluice
