#include <fmt/ranges.h>

#include "api/boards.h"
#include "api/planner.h"
#include "base/strings.h"
#include "cli/flags.h"
#include "cli/version.h"
#include "dataflow/printer.h"
#include "models/quantisation.h"
#include "parallel/columns.h"
#include "plan/devices.h"

namespace sluice::cli {
namespace {

const std::string example_model = "HuggingFaceTB/SmolLM2-135M-Instruct";
const std::string context_help =
    "Tokens of prompt and answer (default: the model's, or what fits in memory)";

const std::string report_help = "Also write one HTML page with charts";

void answer_flags(Flags& flags, Arguments& arguments) {
  AnswerOptions& answer = arguments.answer;
  flags.list(
      "--file", "PATH", arguments.files,
      "Put text, HTML, a PDF or a folder before the prompt; repeatable; - is standard input");
  flags.text("--system", arguments.system, "The system message")
      ->excludes(flags.flag("--raw", arguments.raw, "Continue the text, with no chat template"));
  flags.think_flag();
  flags.number<size_t>("--max-tokens", answer.max_tokens, 1, std::numeric_limits<int64_t>::max(),
                       "Default: until the model stops, falls into a loop or fills the context");
  flags.number<double>("--temperature", answer.temperature, 0, 100,
                       "0 is greedy; sampling defaults are the model's");
  flags.number<size_t>("--top-k", answer.top_k, 0, max_context,
                       "Keep the N likeliest tokens; 0 keeps all");
  flags.number<double>("--top-p", answer.top_p, 0, 1,
                       "Keep the likeliest tokens up to this probability");
  flags.number<double>("--min-p", answer.min_p, 0, 1,
                       "Drop tokens below this share of the likeliest");
  flags.number<double>("--repetition-penalty", answer.repetition_penalty, 0.01, 100,
                       "Above 1 discourages tokens already seen");
  flags.number<uint64_t>("--seed", answer.seed, 0, std::numeric_limits<uint64_t>::max(),
                         "Make sampling repeatable");
  flags.list("--stop", "TEXT", answer.stop, "End the answer before this text; repeatable");
  flags.cache_flags();
  flags.speculation_flags();
  flags.engine_flags(context_help);
}

void declare_run(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "run", "Answer a prompt, or chat on a terminal",
              "run " + example_model + " \"Why is the sky blue?\"", run);
  flags.text("PROMPT", arguments.text, "Without one, chat on a terminal or read standard input");
  answer_flags(flags, arguments);
}

void declare_profile(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "profile", "Answer a prompt, and show the time of each step and op",
              "profile " + example_model +
                  " --file book.pdf --memory bm25 \"Who wrote it?\" --trace trace.json",
              profile);
  flags.text("PROMPT", arguments.text, "Without one, read standard input");
  flags.number<size_t>("--depth", arguments.profiled_depth, 0, max_context / 2,
                       "In place of a prompt: decode after so many seeded tokens, as `bench` does");
  flags.path("--trace", arguments.trace, "Also write a trace for Perfetto");
  flags.path("--report", arguments.report, report_help);
  answer_flags(flags, arguments);
}

void declare_index(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "index", "Build or update an index of text, code, HTML and PDF files",
              "index papers notes.md --out my.index", make_index);
  flags
      .list("PATH", "", arguments.files, "Files and folders; those indexed before are checked too")
      ->required()
      ->expected(-1)
      ->allow_extra_args();
  flags.path("--out", arguments.out, "The index")->required();
  flags.flag("--prune", arguments.prunes,
             "Also remove files that cannot be read, and those of absent folders");
  flags.method_flag({"bm25", "hybrid"},
                    "hybrid stores embeddings too, and bm25 drops them (default: as before)");
  flags.encoder_flags(false);
  flags.threads_flag();
}

void declare_search(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "search", "Show the passages of an index that best match a query",
              "search my.index \"notice period\" --top 5", search);
  flags.setting("FILE", "", arguments.options.index, "From `sluice index`")->required();
  CLI::Option* query =
      flags.text("QUERY", arguments.text, "Plain words; put -- before one that begins with -");
  flags.path("--queries", arguments.queries, "In place of QUERY: a file with one on each line")
      ->excludes(query);
  flags.number<size_t>("--top", arguments.top, 1, 1'000'000, "Passages to show (default 10)");
  flags.method_flag({"bm25", "hybrid"}, "bm25 (default), or hybrid to find meaning too");
  flags.encoder_flags(true);
  flags.threads_flag();
}

void declare_serve(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "serve", "Serve the OpenAI and Anthropic APIs and a chat page",
              "serve " + example_model + " --port 8080", serve);
  server::Settings& server = arguments.server;
  flags.value("--host", "ADDRESS", "Default 127.0.0.1; 0.0.0.0 lets other machines in",
              [&server](const std::string& given) { server.host = given; });
  flags.number<uint16_t>("--port", server.port, 0, 65535, "Default 8080; 0 takes any that is free");
  flags.list("--api-key", "KEY", server.access.api_keys,
             "Clients must send this; repeatable, with a cache for each (default: SLUICE_API_KEY)");
  flags.list("--allow-host", "NAME", server.access.hosts,
             "Also answer to this name, as behind a proxy; repeatable");
  flags.list("--cors", "ORIGIN", server.access.origins,
             "Let pages from this origin call, or from any with '*'; repeatable");
  flags.number<size_t>("--parallel", server.sharing.parallel, 1, 256,
                       "Answers written at once (default 16)");
  flags.number<size_t>("--queue", server.queue, 0, 4096,
                       "Answers that may wait, before the reply is 429 (default 64)");
  flags.number<size_t>("--cache-tokens", server.sharing.cache_tokens, 2, max_context,
                       "Tokens cached in memory, for all requests (default: from the memory)");
  flags.number<double>("--client-timeout", server.client_timeout, 1, 3600,
                       "Seconds to wait for a slow client (default 30)");
  flags.flag("--verbose", server.verbose, "Log each request's counts and times, never its text");
  flags.think_flag();
  flags.cache_flags();
  flags.speculation_flags();
  flags.engine_flags(context_help);
}

void declare_pull(CLI::App& app, Arguments& arguments) {
  Flags(app, arguments, "pull", "Download or update a model, if it can run here",
        "pull " + example_model, pull)
      .memory_flags(context_help);
}

void declare_tokenize(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "tokenize", "Show the tokens of a text or a conversation",
              "tokenize " + example_model + " \"Hello, world\"", tokenize);
  CLI::Option* text = flags.text("TEXT", arguments.text, "Without one, read standard input");
  CLI::Option* file = flags.list("--file", "PATH", arguments.files,
                                 "Text, HTML or a PDF, before TEXT; - is standard input");
  flags
      .value("--messages", "PATH",
             "Render a JSON request's messages and tools with the chat template",
             [&arguments](const std::string& path) { arguments.messages_file = path; })
      ->excludes(text, file);
  flags.think_flag();
}

template <class Prompt>
void workload_flags(Flags& flags, Prompt& prompt, Workload& workload) {
  flags.number<size_t>("--prompt", prompt, 0, max_context,
                       "Tokens to read (default 512); 0 skips prefill");
  flags.number<size_t>("--generate", workload.generate, 0, max_context / 2,
                       "Tokens to decode (default 128); 0 skips decoding");
  flags.number<size_t>("--depth", workload.depth, 0, max_context / 2,
                       "Tokens already cached when decoding starts (default 0)");
  flags.number<size_t>("--batch", workload.batch, 1, max_batch, "Sequences at once (default 1)");
}

void declare_bench(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "bench", "Measure prefill and decoding speed",
              "bench " + example_model + " --prompt 512 --generate 128", bench);
  Workload& workload = arguments.workload;
  workload_flags(flags, workload.prompt, workload);
  flags.number<size_t>("--repeat", workload.repeat, 1, 1000,
                       "Runs to take the median of (default 3)");
  flags.list("--file", "PATH", arguments.files,
             "Take the prompt from this text, and not from a seed");
  flags.engine_flags("Refuse a workload longer than this");
}

void declare_plan(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "plan",
              "Predict memory, speed and energy; with no MODEL, rank the chat models that suit",
              "plan " + example_model + " --hardware rpi5:8GB --prompt 4096 --depth 4096",
              show_plan);
  PlanArguments& plan = arguments.plan;
  flags.names("--hardware", "NAME,...", plan.devices,
              fmt::format("this (default), a JSON file, or {}; :8GB picks a memory size, and "
                          "HOST+BOARD places a --memory method",
                          fmt::join(plan::device_names(), ", ")));
  workload_flags(flags, plan.prompt, arguments.workload);
  flags.number<double>("--keep-rate", plan.keep_rate, 0, 1,
                       "For --prefill sparse: the share of tokens that survive each drop layer");
  flags.number<double>("--min-speed", plan.min_speed, 0, 1e6,
                       "With no MODEL: the least tokens a second of decoding (default 10)");
  flags.value("--method", "NAME", "sluice (default), or edgeprofiler for that paper's formulas",
              [&plan](const std::string& given) {
                plan.uses_paper = given == "edgeprofiler";
                if (!plan.uses_paper && given != "sluice")
                  throw UsageError(
                      fmt::format("--method must be sluice or edgeprofiler, not \"{}\".", given));
              });
  flags.number<size_t>("--passages", plan.passages, 1, dataflow::no_pick,
                       "For HOST+BOARD and --memory bm25: the size of the index (default 1000000)");
  flags.value(
      "--goal", "time|energy", "For HOST+BOARD: what to save (default time)",
      [&plan](const std::string& given) {
        if (given != "time" && given != "energy")
          throw UsageError(fmt::format("--goal must be time or energy, not \"{}\".", given));
        plan.goal = given == "time" ? plan::Goal::time : plan::Goal::energy;
      });
  flags.flag("--simulate", plan.simulates,
             "For HOST+BOARD: count the kernel's cycles with Verilator");
  flags.number<size_t>("--ranks", plan.ranks, 1, parallel::max_ranks,
                       "Split the model across so many such machines, as mpirun does");
  flags.value("--link", "RATE,LATENCY", "Between ranks, one way (default 1Gbit/s,100us)",
              [&plan](const std::string& given) { plan.link = parse_link(given); });
  flags.flag("--csv", plan.csv, "Print CSV, with a row for each plan");
  flags.path("--report", arguments.report, report_help);
  flags.engine_flags("Tokens that each sequence needs room for (default: the workload's)");
}

void declare_calibrate(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "calibrate", "Measure this machine for `plan`, in under 30 s",
              "calibrate --out my-machine.json", calibrate);
  flags.path("--out", arguments.out, "Also write the description here, for --hardware elsewhere");
  flags.threads_flag();
}

void declare_compile(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "compile", "Turn a model into a streaming FPGA accelerator",
              "compile " + example_model + " --hardware kv260 --quant q4_0 --out design", compile);
  CompileRequest& request = arguments.compile;
  flags
      .value("--hardware", "NAME", "u55c, kv260, or a JSON file",
             [&request](const std::string& given) { request.hardware = given; })
      ->required();
  flags.path("--out", arguments.out, "The design's folder: new, empty, or an earlier design's")
      ->required();
  flags.value("--quant", "FORMAT", "Weights: q4_0 or q8_0 (default q8_0, or a GGUF file's own)",
              [&arguments](const std::string& given) {
                if (given != "q4_0" && given != "q8_0")
                  throw UsageError(fmt::format(
                      "There is no hardware for \"{}\". Use --quant q4_0 or --quant q8_0.", given));
                arguments.options.quant = given;
              });
  flags.number<size_t>("--context", arguments.options.context, 2, dataflow::max_slots,
                       "The most tokens of prompt and answer (default: the model's, up to 4096)");
  flags.number<double>("--clock", request.megahertz, 10, 1000, "To assume, in MHz (default 250)");
  flags.method_flag(
      {"full", "notes", "pages", "indexer", "bm25", "segments"},
      "For --offload: notes is the whole model; pages, indexer, bm25 and segments are a "
      "kernel that scores and selects");
  flags.number<size_t>("--budget", arguments.options.budget, 1, max_context,
                       "For a kernel: the most tokens that it may select (default: the method's)");
  flags.setting("--memory-weights", "PATH", arguments.options.memory_weights,
                "The weights of segments (default: in MODEL)");
  flags.number<size_t>("--prompt", request.prompt, 1, dataflow::no_pick,
                       "For the estimate: tokens to read (default 128), or those or the passages "
                       "that a kernel searches (32768)");
  flags.number<size_t>("--generate", request.generate, 1, dataflow::max_slots,
                       "For the estimate: tokens to decode after them (default 128)");
  flags.flag("--simulate", request.simulates, "Also count the RTL's cycles, with Verilator");
  flags.path("--report", arguments.report, "Also write the folder's report.html here");
  const std::string passes = fmt::format("{}", fmt::join(dataflow::pass_names, ", "));
  flags.value("--dump-after", "PASS", "Print the design as it is after one of " + passes,
              [&arguments, passes](const std::string& given) {
                if (std::ranges::count(dataflow::pass_names, given) == 0) {
                  throw UsageError(
                      fmt::format("--dump-after cannot be \"{}\". Choose from {}.", given, passes));
                }
                arguments.dump_after = given;
              });
  flags.size("--fusion-memory", request.search.converter_bytes,
             "For the converters of one group of kernels (default: a quarter of the BRAM)");
  flags
      .value("--fifo", "NAME=DEPTH", "Set one FIFO's depth; repeatable", [](const std::string&) {})
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->each([&request](const std::string& given) {
        const auto [name, depth] = parse_fifo_depth(given);
        request.search.fifo_depths[name] = depth;
      });
  flags.flag("--random-weights", arguments.options.random_weights,
             "Compile a shape without its weights, as a config.json always is");
  flags.threads_flag();
}

void sample_flags(Flags& flags, RulerSettings& ruler) {
  flags.number<size_t>("--length", ruler.length, 1, size_t{1} << 20,
                       "Tokens of each prompt (default 4096)");
  flags.number<size_t>("--samples", ruler.samples, 1, 10000, "Of each task (default 10)");
  flags.number<uint64_t>("--seed", ruler.seed, 0, std::numeric_limits<int64_t>::max(),
                         "Of each task's first sample (default 0)");
}

void declare_layers(CLI::App& eval, Arguments& arguments) {
  Flags flags(eval, arguments, "layers", "Find the layers at which sparse prefill can drop tokens",
              "eval layers " + example_model + " --haystack book.txt", eval_layers);
  sample_flags(flags, arguments.ruler);
  flags.path("--haystack", arguments.haystack, "UTF-8 prose to hide needles in")->required();
  flags.path("--report", arguments.report, report_help);
  flags.engine_flags("Refuse a --length that needs more than this");
}

void declare_ruler(CLI::App& eval, Arguments& arguments) {
  Flags flags(eval, arguments, "ruler", "Measure recall from long prompts, with RULER's tasks",
              "eval ruler " + example_model + " --prefill sparse --against dense --samples 3",
              eval_ruler);
  RulerSettings& ruler = arguments.ruler;
  sample_flags(flags, ruler);
  flags.value("--tasks", "LIST", "Such as niah_single_2,vt,summary (default: all but summary)",
              [&ruler](const std::string& given) { ruler.tasks = comma_separated(given); });
  flags.path("--haystack", arguments.haystack, "UTF-8 prose to hide needles in");
  flags.list("--against", "SETTING", arguments.against,
             "Compare with dense, full (memory), f32, or FLAG=VALUE for prefill, keep-mass, "
             "drop-layers, quant or "
             "kv; repeatable");
  flags.path("--results", ruler.results, "Save each answer here, and reuse those already there");
  flags.path("--report", arguments.report, report_help);
  flags.engine_flags("Refuse a --length that needs more than this");
}

void declare_eval(CLI::App& app, Arguments& arguments) {
  CLI::App& eval = *app.add_subcommand("eval", "Measure a model's quality")->require_subcommand(1);
  const std::string example = "eval perplexity " + example_model + " --file book.txt --against f32";
  eval.footer("Example:\n  sluice " + example);
  Flags flags(eval, arguments, "perplexity", "Measure perplexity on a text", example,
              eval_perplexity);
  flags.list("--file", "PATH", arguments.files, "Text, HTML or a PDF; - is standard input")
      ->required();
  flags.only("--against", "f32", "Also measure the KL divergence from f32 weights and cache")
      ->each([&arguments](const std::string&) { arguments.against_f32 = true; });
  flags.path("--report", arguments.report, report_help);
  flags.engine_flags("Tokens in a window (default 512)");
  declare_ruler(eval, arguments);
  declare_layers(eval, arguments);
}

}  // namespace

void declare_commands(CLI::App& app, Arguments& arguments) {
  app.name("sluice");
  app.description("Runs language models over long inputs, on the hardware that you own.");
  app.set_version_flag("--version", fmt::format("sluice {}", version()));
  app.require_subcommand(0, 1);
  app.footer("Example:\n  sluice run " + example_model + " \"Why is the sky blue?\"");
  for (const auto declare : {declare_run, declare_serve, declare_index, declare_search,
                             declare_profile, declare_pull, declare_tokenize, declare_bench,
                             declare_plan, declare_calibrate, declare_compile, declare_eval})
    declare(app, arguments);
}

}  // namespace sluice::cli
