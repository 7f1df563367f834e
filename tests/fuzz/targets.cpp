#include "fuzz/targets.h"

#include <cstring>
#include <map>
#include <nlohmann/json.hpp>

#include "api/generation_defaults.h"
#include "api/generator.h"
#include "api/plan_records.h"
#include "api/planner.h"
#include "cpu/cpu_executor.h"
#include "cpu/isa.h"
#include "dataflow/manifest.h"
#include "retrieval/source_folders.h"
#include "server/anthropic/request.h"
#include "server/openai/request.h"
#include "server/openai/responses_request.h"
#include "support/files.h"
#include "text/chat/markup_translator.h"
#include "text/chat/reply_grammar.h"
#include "text/chat/reply_parser.h"
#include "text/grammar/matcher.h"

namespace sluice::fuzz {
namespace {

namespace fs = std::filesystem;
using Seeds = std::vector<std::string>;

constexpr size_t max_weight_bytes = size_t{1} << 20;
constexpr auto prose = "Hello, wörld! It's 語 123\n\n  <s> <|im_end|>\t😀";

constexpr auto schema_seed =
    R"({"type": "object", "required": ["a"], "$defs": {"n": {"type": "number", "minimum": -1.5}},
  "properties": {"a": {"type": "string", "pattern": "^(a|[b-d]{2,3})+\\d$", "maxLength": 9},
    "b": {"type": "array", "items": {"$ref": "#/$defs/n"}, "minItems": 1},
    "c": {"oneOf": [{"enum": [1, "x", null]}, {"type": "boolean"}]},
    "d": {"allOf": [{"type": "string"}, {"format": "date"}]},
    "e": {"anyOf": [{"const": {"k": []}}, {"type": "integer", "exclusiveMaximum": 70}]}}})";

constexpr auto chat_seed =
    R"({"max_tokens": 9, "stop": ["a"], "reasoning_effort": "low", "tool_choice": "auto",
  "tools": [{"type": "function", "function": {"name": "f", "strict": true, "parameters": {"type": "object"}}}],
  "messages": [{"role": "system", "content": "Hi"}, {"role": "user", "content": [{"type": "text", "text": "é?"},
      {"type": "file", "file": {"filename": "a.html", "file_data": "PHA+aGk8L3A+"}}]},
    {"role": "assistant", "content": "", "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": "{}"}}]},
    {"role": "tool", "tool_call_id": "1", "content": "ok"}]})";

const TemporaryFolder& scratch() {
  static const TemporaryFolder folder;
  return folder;
}

std::string contents(const fs::path& path) { return read_file(path, max_json_bytes); }
std::string data(const std::string& name) { return contents(test_data(name)); }

// The fuzzer's time goes to the header. The weights are small and positive in every float format.
fs::path with_weights(const std::string& name, std::string_view header) {
  return scratch().write(name, std::string(header) + std::string(max_weight_bytes, 0x3C));
}

void read_two_tokens(ModelFiles& files) {
  // A config may ask for more than a fuzzer has time for, whatever the file holds.
  if (files.config().count_or("num_hidden_layers", 1) > 16) return;
  const Graph graph = files.graph(std::nullopt);
  if (weight_bytes(graph) > 4 * max_weight_bytes || graph.is_encoder()) return;
  const ExecutorSettings settings{Format::f16,
                                  sequence_pages(graph, page_layout(graph, Format::f16), 2, 2), 2};
  const auto executor =
      cpu::make_executor(graph, *files.weights(graph), settings, *cpu::chosen_isa().kernels);
  PagePool pool(*executor, settings.pages);
  if (graph.position_limit().value_or(2) >= 2)
    executor->run({{Sequence(graph, pool).extend(std::vector<Token>{0, 0}, 1)}});
}

void round_trip(const Tokenizer& tokenizer) {
  Detokenizer detokenizer(tokenizer, true);
  for (const Token token : tokenizer.encode(prose)) detokenizer.push(token);
  for (size_t token = 0; token < std::min<size_t>(tokenizer.size(), 1000); ++token)
    detokenizer.push(static_cast<Token>(token));
}

// config.json, a zero byte, and the header.
void safetensors(std::string_view input) {
  const size_t cut = std::min(input.find('\0'), input.size());
  scratch().write("model/config.json", input.substr(0, cut));
  ModelFiles files(
      with_weights("model/model.safetensors", input.substr(std::min(cut + 1, input.size())))
          .parent_path(),
      {});
  read_two_tokens(files);
}

Seeds safetensors_seeds() {
  Seeds seeds;
  for (const std::string name :
       {"models/llama-odd", "models/gpt2", "models/gemma4_moe", "models/gemma4", "models/gpt_oss",
        "models/qwen3_next", "models/qwen3_5_moe", "memory/deepseek_v32"}) {
    const std::string file = data(name + "/model.safetensors");
    uint64_t length = 0;
    std::memcpy(&length, file.data(), sizeof length);
    seeds.push_back(data(name + "/config.json") + '\0' + file.substr(0, sizeof length + length));
  }
  return seeds;
}

void gguf(std::string_view input) {
  ModelFiles files(with_weights("model.gguf", input), {});
  read_two_tokens(files);
  const Tokenizer tokenizer = files.tokenizer();
  round_trip(tokenizer);
  files.stop_tokens(tokenizer);
  Request request;
  apply_generation_settings({}, files.generation_config(), request);
  files.chat_template();
}

Seeds gguf_seeds() {
  Seeds seeds;
  for (const char* name : {"qwen2", "gemma3", "gemma4", "gemma4_moe", "gpt_oss", "qwen3_5_moe"}) {
    const fs::path path = test_data(fmt::format("models/{}.gguf", name));
    const GgufHeader header(*open_local(path), path.filename());
    seeds.push_back(contents(path).substr(0, header.tensors()[0].offset));
  }
  return seeds;
}

// The first byte chooses the reader.
void tokenizer(std::string_view input) {
  const fs::path path = scratch().write("tokenizer", input.substr(1));
  if (input[0] == 'w') {
    WordPiece(path).encode(prose);
  } else if (input[0] == 'g') {
    const fs::path named = scratch().write("tokenizer.gguf", input.substr(1));
    round_trip(Tokenizer::from_gguf(GgufHeader(*open_local(named), named.filename())));
  } else {
    round_trip(Tokenizer::from_json(path));
  }
}

Seeds tokenizer_seeds() {
  Seeds seeds = {"w" + data("encoders/embedder/tokenizer.json")};
  for (const std::string name : {"added_tokens", "splits", "gemma3", "llama3", "metaspace_always"})
    seeds.push_back("j" + Json::parse(data("tokenizers/" + name + "/tokenizer.json")).dump());
  for (const std::string name : {"llama2", "qwen2", "gemma4"})
    seeds.push_back("g" + data("tokenizers/" + name + "/twin.gguf"));
  return seeds;
}

// The first byte chooses the file.
void settings(std::string_view input) {
  const std::string_view text = input.substr(1);
  if (input[0] == 'f') {
    const SourceFolders folders(text, [](const fs::path&) { return true; });
    folders.absent_folder_of(scratch().path() / "a" / "b");
    return;
  }
  const std::map<char, std::string> names = {{'a', "added_tokens.json"},
                                             {'g', "generation_config.json"},
                                             {'m', "special_tokens_map.json"},
                                             {'t', "tokenizer_config.json"}};
  for (const auto& [letter, name] : names)
    scratch().write("settings/" + name, letter == input[0] ? text : "{}");
  scratch().write("settings/config.json", data("models/llama/config.json"));
  ModelFiles files(
      scratch().write("settings/tokenizer.json", data("models/llama/tokenizer.json")).parent_path(),
      {.random_weights = true});
  const Tokenizer loaded = files.tokenizer();
  round_trip(loaded);
  Request request{.prompt = {1}, .max_tokens = 2, .stop_tokens = files.stop_tokens(loaded)};
  apply_generation_settings({}, files.generation_config(), request);
  Generation(loaded, request).choose(std::vector<float>(loaded.size()));
}

Seeds settings_seeds() {
  using namespace std::string_literals;
  return {
      "f12/tmp\0"s, R"(a{"<x>": 300})",
      R"(m{"pad_token": {"content": "<p>"}, "additional_special_tokens": ["<q>"]})",
      R"(g{"do_sample": true, "top_k": 3, "eos_token_id": [2], "suppress_tokens": [1], "bad_words_ids": [[1, 2]], "stop_strings": ["a"], "min_new_tokens": 1})",
      R"(t{"eos_token": "<e>", "added_tokens_decoder": {"300": {"content": "<x>", "special": true}}, "chat_template": "{{ messages[1].content }}<x>"})"};
}

const Json& template_golden() {
  static const Json golden = read_json(test_data("templates/golden.json"));
  return golden;
}

void chat_template(std::string_view input) {
  ChatTemplate(input).render(template_golden()["variables"]);
}

Seeds template_seeds() {
  Seeds seeds = {data("templates/chat.jinja")};
  for (const Json& feature : template_golden()["snippets"]) {
    for (const auto& [source, text] : feature.items()) {
      if (!text.is_null()) seeds.push_back(source);
    }
  }
  return seeds;
}

// Writes some text that the grammar allows.
void follow(const ReplyShape& shape) {
  const ReplyGrammar grammar = reply_grammar(shape).value();
  Matcher matcher(*grammar.grammar, grammar.root);
  matcher.allow_steps(size_t{1} << 16);
  Matcher::State state = matcher.start();
  for (size_t i = 0, written = 0; i < 4096 && written < 64; ++i) {
    const Matcher::State next = matcher.next(state, static_cast<uint8_t>(37 * i));
    if (next == Matcher::dead) continue;
    state = next;
    ++written;
  }
}

// The first byte chooses the markup and the kind of reply.
void schema(std::string_view input) {
  const auto parsed =
      std::make_shared<const Json>(parse_json(input.substr(1), "A schema", server::request_limits));
  const auto kind = static_cast<uint8_t>(input[0]);
  if (kind % 4 == 0) return follow({.schema = parsed});
  follow({.markup = kind % 4 == 1 ? markups : &tag_markup,
          .tools = {{"f", parsed, true}},
          .format = kind % 4 == 2 ? ToolFormat::function_tags : ToolFormat::tagged_json,
          .must_call = true});
}

Seeds schema_seeds() {
  return {std::string("0") + schema_seed, std::string("1") + schema_seed,
          std::string("2") + schema_seed};
}

// The first byte chooses the route.
void request(std::string_view input) {
  static Generator generator = [] {
    for (const std::string file : {"config.json", "model.safetensors", "tokenizer.json"})
      scratch().write("served/" + file, data("models/llama/" + file));
    scratch().write(
        "served/chat_template.jinja",
        "{{ tools }}{% for m in messages %}{{ m.content }}{% for call in m.tool_calls %}"
        "<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}{% endfor %}:");
    return Generator(scratch().path() / "served", {.threads = 1});
  }();
  constexpr std::array readers = {server::openai::read_chat_call, server::openai::read_text_call,
                                  server::openai::read_responses_call,
                                  server::anthropic::read_call};
  const Json body = parse_json(input.substr(1), "The body", server::request_limits);
  readers[static_cast<uint8_t>(input[0]) % readers.size()](server::Fields(body), generator, {});
}

Seeds request_seeds() {
  return {
      std::string("0") + chat_seed,
      R"(1{"prompt": [[1, 2], [3]], "n": 2, "logprobs": 2, "seed": 1, "temperature": 0.5, "top_k": 3})",
      R"(2{"instructions": "Hi", "text": {"format": {"type": "json_object"}}, "reasoning": {"effort": "none"},
             "tools": [{"type": "function", "name": "f"}], "input": [{"role": "user", "content": [{"type": "input_text", "text": "a"}]},
             {"type": "function_call", "call_id": "1", "name": "f", "arguments": "{}"},
             {"type": "function_call_output", "call_id": "1", "output": "ok"}]})",
      R"(3{"max_tokens": 9, "system": [{"type": "text", "text": "Hi"}], "thinking": {"type": "enabled", "budget_tokens": 9},
             "tools": [{"name": "f", "input_schema": {}}], "tool_choice": {"type": "any"}, "messages": [
             {"role": "user", "content": [{"type": "document", "source": {"type": "text", "data": "a"}}]},
             {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "f", "input": {}}]},
             {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "ok"}]}]})"};
}

// What a model writes. The first byte chooses the markup and the format of calls.
void reply(std::string_view input) {
  static const auto parameters = std::make_shared<const Json>(Json::parse(schema_seed));
  const auto kind = static_cast<uint8_t>(input[0]) % 5;
  const ReplyShape shape{.markup = &markups[std::min(kind, 2)],
                         .tools = {{"f", parameters}},
                         .format = static_cast<ToolFormat>(std::max(kind, 2) - 2)};
  // A detokenizer gives only whole characters.
  const std::string text =
      Json::parse(Json(input.substr(1)).dump(-1, ' ', false, Json::error_handler_t::replace));
  ReplyParser(shape).push(
      kind < 2 ? MarkupTranslator(*shape.markup, "<|start|>assistant", false).push(text, true)
               : text,
      true);
}

Seeds reply_seeds() {
  return {
      R"(2<|channel>thought a<channel|><|tool_call>call:f{a:<|"|>x<|"|>,b:[1,{c:None}]}<tool_call|>)",
      R"(3<|channel|>analysis<|message|>a<|end|><|start|>assistant to=functions.f<|channel|>commentary json<|message|>{})",
      R"(4<think>a</think><tool_call>{"name": "f", "arguments": {}}</tool_call>)",
      "5<function=f><parameter=b>[1]</parameter></function>",
      R"(6{"name": "f", "parameters": {}};)"};
}

void hardware(std::string_view input) {
  static const ModelShape model(test_data("models/qwen3_next"), {});
  const PlanRequest request{.prompt = 100, .generate = 10};
  const Device device = open_device(scratch().write("hardware.json", input), {});
  advised_record_of(make_plan(model, device, request), request);
}

Seeds hardware_seeds() {
  return {data("../stored/hardware-1.json"), data("../../hardware/rpi5.json"),
          data("../../hardware/kv260.json")};
}

// Anyone can compute the checksum, so it guards nothing here.
void manifest(std::string_view input) {
  Json json = parse_json(input, "A manifest");
  if (json.is_object()) {
    json.erase("checksum");
    json["checksum"] = dataflow::hex(Digest().then_all(json.dump()));
  }
  const std::string folder = scratch().write("design/manifest.json", json.dump()).parent_path();
  if (dataflow::read_manifest(folder).selector) return;
  Generator generator(test_data("models/gpt2"), {.device = "emulate:" + folder, .threads = 1});
  const AnswerOptions options{.max_tokens = 1};
  generator.answer({.request = generator.prompter().token_request({1, 2}, options)}, options);
}

Seeds manifest_seeds() {
  return {data("../stored/design-1/manifest.json"), data("../stored/selector-1/manifest.json")};
}

class OnePage final : public PageStore {
 public:
  const PageLayout& layout() const override { return layout_; }
  void export_page(PageId, std::span<std::byte> into) const override {
    std::ranges::copy(bytes, into.begin());
  }
  void import_page(PageId, std::span<const std::byte> from) override {
    bytes.assign(from.begin(), from.end());
  }

  std::vector<std::byte> bytes = std::vector(64, std::byte{7});

 private:
  PageLayout layout_{64, 1};
};

// Takes the file's contents if they are given, and returns the true ones.
std::string cache_file(std::optional<std::string_view> input) {
  OnePage store;
  const fs::path folder = scratch().path() / "cache";
  fs::remove_all(folder);
  DiskCache disk({folder, 1 << 20}, {}, 1, store);
  const std::vector<Token> tokens(page_slots);
  const DiskCache::Entry entry{disk.prefixes(tokens)[0], 0, tokens};
  const PageId pages[] = {0, 0};
  disk.save(entry, pages);
  const fs::path path = fs::directory_iterator(folder / "prefixes")->path();
  std::string saved = contents(path);
  if (!input) return saved;
  write_file(path, *input);
  if (!disk.load(entry, pages)) fail("It is a miss.");
  invariant(input->starts_with(saved), "a damaged file was taken for a sound one");
  return saved;
}

constexpr Target all[] = {{"safetensors", safetensors, safetensors_seeds},
                          {"gguf", gguf, gguf_seeds},
                          {"tokenizer", tokenizer, tokenizer_seeds},
                          {"settings", settings, settings_seeds},
                          {"template", chat_template, template_seeds},
                          {"schema", schema, schema_seeds},
                          {"request", request, request_seeds},
                          {"reply", reply, reply_seeds},
                          {"hardware", hardware, hardware_seeds},
                          {"manifest", manifest, manifest_seeds},
                          {"cache", [](std::string_view input) { cache_file(input); },
                           [] { return Seeds{cache_file({})}; }}};

}  // namespace

std::span<const Target> targets() { return all; }

}  // namespace sluice::fuzz
