#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "api/compiler.h"
#include "api/ruler.h"
#include "eval/speed.h"
#include "plan/network.h"
#include "plan/placement.h"
#include "server/server.h"
#include "sluice/error.h"
#include "sluice/options.h"

namespace sluice::cli {

// Flags that cannot go together, found after parsing. The exit status is 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

struct PlanArguments {
  std::vector<std::string> models;
  std::vector<std::string> devices;
  std::vector<std::string> quants;
  std::optional<size_t> prompt;
  std::optional<double> keep_rate;
  std::optional<double> min_speed;
  std::optional<size_t> passages;
  std::optional<plan::Goal> goal;
  size_t ranks = 1;
  std::optional<plan::Link> link;
  bool simulates = false;
  bool uses_paper = false;
  bool csv = false;
};

// The command line. Each command reads the fields that it has flags for.
struct Arguments {
  std::function<int(const Arguments&)> command;  // returns the exit status
  std::string command_name;                      // empty for --help and --version
  Team* team = nullptr;                          // under mpirun
  std::string model;
  ModelOptions options;
  bool json = false;

  std::optional<std::string> text;
  std::vector<std::string> files;
  std::optional<std::string> system;
  bool raw = false;
  bool prunes = false;
  AnswerOptions answer;

  std::optional<std::string> messages_file;
  Workload workload;
  bool against_f32 = false;
  RulerSettings ruler;
  std::optional<std::filesystem::path> haystack;
  std::vector<std::string> against;
  std::optional<std::filesystem::path> report;
  server::Settings server;
  PlanArguments plan;
  std::optional<std::filesystem::path> out;
  std::optional<std::filesystem::path> queries;
  size_t top = 10;
  std::optional<std::filesystem::path> trace;
  std::optional<size_t> profiled_depth;
  CompileRequest compile;
  std::optional<std::string> dump_after;
};

// Throws UsageError. For --help and --version, the command prints them.
Arguments parse_arguments(int argc, const char* const* argv);

int run(const Arguments& arguments);
int serve(const Arguments& arguments);
int make_index(const Arguments& arguments);
int search(const Arguments& arguments);
int profile(const Arguments& arguments);
int pull(const Arguments& arguments);
int tokenize(const Arguments& arguments);
int bench(const Arguments& arguments);
int show_plan(const Arguments& arguments);
int calibrate(const Arguments& arguments);
int compile(const Arguments& arguments);
int eval_perplexity(const Arguments& arguments);
int eval_ruler(const Arguments& arguments);
int eval_layers(const Arguments& arguments);

}  // namespace sluice::cli
