#pragma once

#include "api/generator.h"
#include "server/completion.h"
#include "server/fields.h"
#include "server/request_context.h"

namespace sluice::server {

struct Turn {
  struct Call {
    std::string id;
    std::string name;
    std::string arguments;
  };

  std::string role;  // system, user, assistant or tool
  std::string content;
  std::optional<std::string> name;
  std::optional<std::string> call_id;
  std::optional<std::string> reasoning;
  std::vector<Call> calls;
};

// A message's parts are joined with new lines.
void append_part(std::string& text, const std::string& part);

// For a part whose type we cannot read.
[[noreturn]] void refuse_part(const Fields& part);

// What the model sees of such a part in a tool's result. An agent would send a refused one again at
// every turn.
std::string omission_of(const Fields& part);

Document plain_document(const std::string& bytes, const Fields& named, const std::string& name_key);

// A conversation as an API reads it, in no API's terms, so that each gives the model the same
// tokens. Its functions throw Error.
class Chat {
 public:
  // Reads what all APIs share from `body`, which must outlive it.
  Chat(const Fields& body, const RequestContext& context);

  // The last turn if it is the assistant's, or else a new one.
  Turn& assistant_turn();

  // `data_key` names base64 or a data: URL. Unless the file `is_plain`, its name and its first
  // bytes tell its kind.
  Document read_encoded(const Fields& file, const std::string& data_key, const Fields& named,
                        const std::string& name_key, bool is_plain = false) const;
  // To the last turn.
  void attach(Document document);
  // A file in a tool's result as text, or else a line that tells the model why it has none.
  std::string text_of_result(const std::function<Document()>& read);

  // The template is shown `as_given`, or else the tool in the form that templates expect.
  void add_tool(const Fields& function, const std::string& schema_key,
                const Json* as_given = nullptr);

  // Of the tool with that name, or of any.
  void require_call(const std::optional<std::string>& name);

  void read_effort(const Fields& place, const std::string& key);

  // Adds its choices to the order.
  void ask(Generator& generator, Order& order, std::function<void(Request&)> adjust = nullptr);

  // Of the whole text, whether or not it fits in the context.
  size_t count_tokens(Generator& generator);

  std::vector<Turn> turns;
  AnswerOptions options;
  ReplyShape shape;

 private:
  void count_file(const Document& document);
  // It takes the turns.
  std::shared_ptr<Dialogue> dialogue(Prompter& prompter);

  Fields body_;
  OnProgress on_progress_;
  bool has_own_budget_;  // for thinking, which wins over an effort's
  std::shared_ptr<Json> tools_;
  std::optional<std::string> effort_;
  std::vector<std::pair<size_t, Document>> files_;  // with their turns
  size_t file_count_ = 0;
  size_t file_bytes_ = 0;
};

}  // namespace sluice::server
