# The checks of scripts/test. Each runs from the project's root, in its own shell with `set -e`.

skip_status=77
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev "libboost-context$boost-dev")

unavailable() {
  say "this check needs $*"
  if [[ ${CI-} == true ]]; then exit 1; else exit "$skip_status"; fi
}

# Takes a program, and the packages that bring it.
need() {
  if ! install_packages "${@:2}" || ! has "$1"; then unavailable "$1 (on Debian: ${*:2})"; fi
}

need_python() { use_python_packages "$1" || unavailable "Python and the packages of $1"; }

build_tests() {
  install_toolchain "${build_packages[@]}" "${test_packages[@]}" ccache
  # Optional: the tests of its module say so if it is missing.
  install_packages libxrt-dev uuid-dev || true
  build "$@"
}

build_sanitized() {
  # llvm-19 holds the symbolizer, without which a report has addresses and no names.
  need clang++-19 clang-19 libclang-rt-19-dev llvm-19
  build_tests "$@"
}

run_ctest() { ctest --preset "$@" --parallel "$(job_count)" --no-tests=error; }

run_pytest() {
  need_python tests/requirements.txt
  # The tests of the page and of network namespaces say so themselves if one is missing.
  install_packages chromium iproute2 || true
  SLUICE_BINARY=$root/build/$1/sluice pytest "${@:2}"
}

check_clang_format() {
  need clang-format-19 clang-format-19
  with_cpp_files clang-format-19 --dry-run --Werror
}

check_ruff() {
  need_python scripts/lint-requirements.txt
  ruff check
  ruff format --check
}

check_mypy() {
  need_python scripts/lint-requirements.txt
  # Scripts import their neighbours by bare name, so each folder is a namespace of its own.
  for folder in bench python scripts tests/golden; do
    compgen -G "$folder/*.py" >/dev/null || continue
    mypy --cache-dir "$(cache_folder)/mypy/$folder" --exclude '(^|/)(test_|conftest)' "$folder"
  done
}

check_shellcheck() {
  need shellcheck shellcheck
  with_shell_files shellcheck --external-sources --check-sourced
  shellcheck --shell bash completions/sluice.bash
}

check_verilator() {
  local files file
  need verilator verilator
  # The package must come first.
  files=(rtl/numbers.sv rtl/control.sv rtl/*/*.sv)
  for file in "${files[@]:1}"; do
    verilator --lint-only -Wall -Wno-PINCONNECTEMPTY -DSLUICE_SIMULATION \
      --top-module "$(basename "$file" .sv)" "${files[@]}"
  done
}

check_clang_tidy() {
  need clang-tidy-22 clang-tidy-22 clang-tools-22 python3
  # This target brings compile_commands.json up to date and compiles nothing.
  build_tests test --target build.ninja
  python3 scripts/tidy.py build/test --cache "$(cache_folder)/tidy" --jobs "$(job_count)"
}

check_unit() {
  build_tests test
  run_ctest test
}

check_e2e() {
  build_tests test
  run_pytest test
}

# Without the toolkit all else builds and passes, and the kernels would go unchecked by nvcc.
check_nvcc() {
  build_tests test
  [[ -x build/test/sluice-gpu-limits ]] || unavailable "the CUDA toolkit, 12 or later, at the first build"
}

check_asan() {
  build_sanitized asan
  run_ctest asan
  run_pytest asan -m "not real_model"
}

check_tsan() {
  build_sanitized tsan
  run_ctest tsan -L 'base|cpu|executor|memory|engine|api' -E emulated
  run_pytest tsan tests/e2e/server/test_{agents,load,memory_routes,prefill,safety}.py
}

# Takes a target. Its corpus grows from run to run, and a finding is left in build/fuzz.
fuzz_one() {
  local corpus
  corpus=$(cache_folder)/corpus/$1
  mkdir -p "$corpus"
  if SLUICE_FUZZ=$1 build/fuzz/sluice-fuzz -max_total_time="${SLUICE_FUZZ_SECONDS:-600}" -timeout=60 \
    -rss_limit_mb=4096 -artifact_prefix="build/fuzz/$1-" "$corpus" 2>"build/fuzz/$1.log"; then
    echo "$1: $(tail -n 1 "build/fuzz/$1.log")"
  else
    tail -n 40 "build/fuzz/$1.log" && return 1
  fi
}

check_fuzz() {
  build_sanitized fuzz --target sluice-fuzz
  export -f fuzz_one cache_folder
  # shellcheck disable=SC2016
  build/fuzz/sluice-fuzz | xargs --max-procs "$(nproc)" --max-args 1 bash -c 'fuzz_one "$0"'
}

check_rtl() {
  build_tests test
  run_pytest test tests/e2e/slow/test_rtl.py
}

# Takes a model, a board, a format, a context, and flags for bench/synthesis.py.
synthesise() {
  build/test/sluice compile "$1" --hardware "$2" --quant "$3" --context "$4" --out build/test/design
  python3 bench/synthesis.py build/test/design "$(cache_folder)/yosys.jsonl" "${@:5}"
}

check_yosys() {
  need yosys yosys python3
  build_tests test
  mkdir -p "$(cache_folder)"
  synthesise tests/data/models/gpt2 kv260 q8_0 64 --whole
  for shape in "GPT-2-medium u55c" "SmolLM2-135M kv260"; do
    synthesise "$(shape_config "${shape% *}")" "${shape#* }" q4_0 1024
  done
  for kernel in "Llama-3.1-8B pages" "DeepSeek-layer indexer" "Llama-2-7B bm25" "SmolLM2-135M segments"; do
    build/test/sluice compile "$(shape_config "${kernel% *}")" --hardware u55c --memory "${kernel#* }" \
      --out build/test/design
    python3 bench/synthesis.py build/test/design "$(cache_folder)/yosys.jsonl"
  done
}

# Writes the config of one of the benchmarks' shapes, and prints its path.
shape_config() {
  PYTHONPATH=bench python3 -c 'import configs, pathlib, sys
print(configs.write_config(sys.argv[1], pathlib.Path("build/test")))' "$1"
}

# Takes the emulator to run under, if any.
greedy_reply() {
  "$@" build/test/sluice run tests/data/models/llama --raw hi --max-tokens 4 --temperature 0 \
    --json | jq --compact-output --exit-status 'select(.tokens[0] and .logprobs[0]) |
      {tokens, logprobs}'
}

check_qemu() {
  local emulator=(qemu-x86_64 -cpu qemu64) native emulated
  [[ $(uname -m) == x86_64 ]] || unavailable "an x86-64 host"
  need qemu-x86_64 qemu-user
  need jq jq
  build_tests test

  "${emulator[@]}" build/test/cpu_tests --gtest_filter='Isa*' | tee build/test/qemu.log
  # GoogleTest succeeds when its filter matches nothing.
  grep -q 'PASSED  ] [1-9]' build/test/qemu.log

  native=$(greedy_reply)
  emulated=$(greedy_reply "${emulator[@]}")
  printf 'native:   %s\nemulated: %s\n' "$native" "$emulated"
  [[ $native == "$emulated" ]]
}
