#pragma once

#include "text/chat/tools.h"

namespace sluice {

// What a model may write in its turn.
struct ReplyShape {
  enum class Thinking : uint8_t { off, optional, opened };  // `opened` by the prompt's last tag

  Thinking thinking = Thinking::off;
  std::vector<Tool> tools;
  ToolFormat format = ToolFormat::tagged_json;
  bool must_call = false;
  bool parallel_calls = true;
  std::shared_ptr<const Json> schema;  // of an answer that is not a call
};

}  // namespace sluice
