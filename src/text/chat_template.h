#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/gguf.h"
#include "formats/json.h"
#include "formats/repository.h"
#include "text/marked_text.h"

namespace sluice {

namespace jinja {
struct Program;
}

// Turns a conversation into a prompt, as `transformers` does. Threads may share one.
class ChatTemplate {
 public:
  // From a variable, such as bos_token, to its text.
  using SpecialTokens = std::map<std::string, std::string>;

  // Some models have a second template, `tool_source`, for requests that have tools.
  explicit ChatTemplate(std::string_view source, SpecialTokens special_tokens = {},
                        std::optional<std::string_view> tool_source = std::nullopt);

  // Nothing if the model has no template.
  static std::optional<ChatTemplate> from_repository(Repository& repository);
  static std::optional<ChatTemplate> from_gguf(const GgufHeader& header);

  // `request` is an object of variables: messages, tools, add_generation_prompt (true unless
  // given) and any others. Its strings are marked as data, but for roles that are plain words.
  MarkedText render(const Json& request) const { return render(request, nullptr); }

  // Where the contents of the chosen messages end up in the rendered text.
  std::vector<ByteRange> locate(const Json& request, const std::vector<bool>& messages) const;

  // Whether the template reads a variable, such as enable_thinking.
  bool mentions(std::string_view variable) const;

 private:
  MarkedText render(const Json& request, const std::vector<bool>* marked) const;

  std::shared_ptr<const jinja::Program> program_;
  std::shared_ptr<const jinja::Program> tool_program_;
  SpecialTokens special_tokens_;
};

}  // namespace sluice
