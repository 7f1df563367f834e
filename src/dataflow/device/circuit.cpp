#include "dataflow/device/circuit.h"

#include <dlfcn.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/scratch_folder.h"
#include "dataflow/emit/axi.h"
#include "dataflow/emit/shell.h"

namespace sluice::dataflow {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_source_bytes = size_t{64} << 20;

constexpr auto harness_text = R"(#include <cstring>
#include <string>

#include "Vtop.h"
#include "verilated.h"

struct Model {{
  VerilatedContext context;
  std::unique_ptr<Vtop> top;
}};

extern "C" void* sluice_open(unsigned stalls) {{
  auto* model = new Model;
  const std::string argument = "+stalls=" + std::to_string(stalls);
  const char* arguments[] = {{"sluice", argument.c_str()}};
  model->context.commandArgs(2, arguments);
  model->context.randReset(2);
  model->context.randSeed(1);
  model->top = std::make_unique<Vtop>(&model->context);
  return model;
}}

extern "C" void sluice_close(void* model) {{ delete static_cast<Model*>(model); }}

extern "C" void sluice_tick(void* model) {{
  Vtop& top = *static_cast<Model*>(model)->top;
  top.clk = 0;
  top.eval();
  top.clk = 1;
  top.eval();
}}

extern "C" void* sluice_pin(void* model, const char* name) {{
  Vtop& top = *static_cast<Model*>(model)->top;
#define PIN(pin) if (std::strcmp(name, #pin) == 0) return &top.pin;
  PIN(rst)
{}  return nullptr;
}}
)";

std::vector<SourceFile> sources_of(const fs::path& folder, const Manifest& manifest) {
  std::vector<SourceFile> sources;
  sources.reserve(manifest.rtl.size() + 1);
  // These become arguments, so none may begin with a dash.
  for (const std::string& name : manifest.rtl) {
    sources.push_back({"./" + fs::path(name).filename().string(),
                       read_file(folder / rtl_folder / name, max_source_bytes)});
  }
  std::string pins;
  for (const auto& [name, pin] : all_pins(manifest.channels, manifest.port_bits))
    pins += fmt::format("  PIN({})\n", name);
  sources.push_back({"harness.cpp", fmt::format(harness_text, pins)});
  return sources;
}

// Verilator's makefiles cannot take a space in a path, so nothing is built in the user's folder.
fs::path build(const std::vector<SourceFile>& sources, size_t threads, const fs::path& workshop) {
  std::vector<std::string> words = {"verilator",
                                    "--cc",
                                    "--exe",
                                    "--build",
                                    "-j",
                                    std::to_string(threads),
                                    "-O3",
                                    "--x-assign",
                                    "fast",
                                    "-Wno-fatal",
                                    "-Wno-lint",
                                    "-Wno-style",
                                    "--unroll-count",
                                    "4096",
                                    "--output-split",
                                    "200000",
                                    "--output-split-cfuncs",
                                    "2000",
                                    "-DSLUICE_SIMULATION",
                                    "--top-module",
                                    std::string(top_name),
                                    "--prefix",
                                    "Vtop",
                                    "-CFLAGS",
                                    "-fPIC",
                                    "-LDFLAGS",
                                    "-shared",
                                    "-MAKEFLAGS",
                                    "OPT_FAST=-O1",
                                    "-o",
                                    "simulator.so"};
  for (const auto& [name, text] : sources) {
    write_file(workshop / name, text);
    words.push_back(name);
  }
  const fs::path log = workshop / "log";
  const std::optional<int> status = run_child(words, workshop, log);
  if (!status) {
    fail(
        "Simulating a design needs Verilator, make and g++. On Debian: apt-get install verilator "
        "make g++. For a model, emulate:DIR gives the same bits without them.");
  }
  if (*status != 0) {
    constexpr size_t shown_bytes = 1500;
    const std::string text = read_file(log, max_source_bytes);
    fail("Verilator could not build the design. It needs make and g++. It said:\n{}",
         text.substr(text.size() - std::min(text.size(), shown_bytes)));
  }
  return workshop / "obj_dir" / "simulator.so";
}

// A cache that cannot be written only costs another build.
void keep(const fs::path& built, const fs::path& kept) {
  const fs::path draft = fs::path(kept).concat(fmt::format(".{}", getpid()));
  std::error_code error;
  fs::create_directories(kept.parent_path(), error);
  if (fs::copy_file(built, draft, error)) fs::rename(draft, kept, error);
  fs::remove(draft, error);
}

std::shared_ptr<void> open_library(const std::vector<SourceFile>& sources,
                                   const CardSettings& settings) {
  const auto opened = [](const fs::path& path) {
    // Verilator's runtime leaves threads and destructors that outlive a model.
    return dlopen(path.c_str(), RTLD_NOW | RTLD_NODELETE);
  };
  Digest digest;
  for (const SourceFile& source : sources) digest = digest.then_all(source.text);
  const fs::path kept = settings.cache / (hex(digest) + ".so");
  void* library = settings.cache.empty() ? nullptr : opened(kept);
  if (!library) {
    if (settings.on_note)
      settings.on_note("Building the design with Verilator, once. A large one takes minutes.");
    const ScratchFolder workshop;
    const fs::path built = build(sources, settings.threads, workshop.path());
    if (!settings.cache.empty()) keep(built, kept);
    library = opened(built);
    if (!library) fail("Cannot load the simulator: {}. Set TMPDIR to another folder.", dlerror());
  }
  return {library, dlclose};
}

template <class Function>
Function* function_of(const std::shared_ptr<void>& library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library.get(), name));
}

}  // namespace

Circuit::Circuit(const fs::path& folder, const Manifest& manifest, const CardSettings& settings)
    : library_(open_library(sources_of(folder, manifest), settings)),
      model_(function_of<void*(unsigned)>(library_, "sluice_open")(settings.stalls),
             function_of<void(void*)>(library_, "sluice_close")),
      tick_(function_of<void(void*)>(library_, "sluice_tick")) {}

void* Circuit::find_pin(const std::string& name) const {
  void* found =
      function_of<void*(void*, const char*)>(library_, "sluice_pin")(model_.get(), name.c_str());
  invariant(found != nullptr, "the design lacks a pin");
  return found;
}

}  // namespace sluice::dataflow
