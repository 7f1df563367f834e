#pragma once

#include <functional>

#include "text/chat/tools.h"
#include "text/markup.h"

namespace sluice {

// What a model may write in its turn.
struct ReplyShape {
  enum class Thinking : uint8_t { off, optional, opened };  // `opened` by the prompt's last tag

  const Markup* markup = &tag_markup;
  Thinking thinking = Thinking::off;
  std::vector<Tool> tools;
  ToolFormat format = ToolFormat::tagged_json;  // which any other markup is translated to
  bool must_call = false;
  bool parallel_calls = true;
  std::shared_ptr<const Json> schema;  // of an answer that is not a call
  // Told the bytes that compiling its grammar is about to take. It may throw.
  std::function<void(uint64_t bytes)> reserve;
};

}  // namespace sluice
