# The `arm` stage of scripts/test. The caller sources install.sh, build.sh and checks.sh.

# Unpacks Debian's arm64 libraries into a folder. The system's own packages stay as they are.
unpack_arm_libraries() (
  sysroot=$1
  [[ -e $sysroot/complete ]] && exit
  say "unpacking the arm64 libraries into $sysroot"
  state=$(mktemp -d)
  trap 'rm -rf "$state"' EXIT
  mkdir -p "$state"/{lists,archives}/partial "$sysroot"
  touch "$state/status"
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64
    -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state"
    -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update || exit
  "${apt[@]}" install --download-only --yes --no-install-recommends "${@:2}" || exit
  for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$sysroot" || exit; done
  find "$sysroot" -type l -lname '/*' | while read -r link; do
    ln -sfn "$sysroot$(readlink "$link")" "$link"
  done
  # Debian 13 keeps the loader under /usr alone.
  [[ -e $sysroot/lib ]] || ln -s usr/lib "$sysroot/lib"
  touch "$sysroot/complete"
)

# Takes the program, after its emulator if it has one. Prints the bits of several models' replies.
replies_of() {
  local model quant kv
  while read -r model quant kv; do
    "$@" run "tests/data/models/$model" --raw "$(seq -s ' ' 1 "$((${#model} * 3))") é" \
      --quant "$quant" --kv "$kv" --max-tokens 12 --temperature 0.8 --seed 1 --json \
      </dev/null |
      jq --compact-output --exit-status 'select(.logprobs[0]) | {tokens, logprobs}'
  done <<EOF
llama q8_0 f16
llama-odd f32 f32
qwen3 q4_k_m q8_0
gemma3 q4_0 f16
gemma4 q8_0 f16
gpt_oss-mxfp4 q8_0 f16
gpt2 bf16 f16
qwen3_5_moe f16 f16
qwen3_next-odd q8_0 f16
EOF
}

use_arm_toolchain() {
  local libraries
  [[ $(uname -m) == x86_64 && -r /etc/debian_version ]] || unavailable "Debian on x86-64"
  need aarch64-linux-gnu-g++ g++-aarch64-linux-gnu
  mapfile -t libraries < <(printf '%s\n' "${build_packages[@]}" "${test_packages[@]}" |
    grep -E -- '-dev$|^libjs-' | grep -v openmpi)
  SLUICE_SYSROOT=$(cache_folder)/arm64-$(echo "${libraries[*]}" | sha256sum | cut -c1-16)
  export SLUICE_SYSROOT
  unpack_arm_libraries "$SLUICE_SYSROOT" "${libraries[@]}" || unavailable "Debian's arm64 packages"
}

check_arm() {
  local core kernels emulator
  use_arm_toolchain
  need qemu-aarch64 qemu-user
  need clang-tidy-22 clang-tidy-22
  need jq jq
  build_tests test --target sluice
  build arm --target sluice cpu_tests executor_tests
  # The lint stage sees only what is built for this processor.
  clang-tidy-22 -p build/arm --quiet --extra-arg=-Wno-ignored-optimization-argument \
    src/cpu/kernels/neon*/kernels.cpp

  replies_of build/test/sluice >build/arm/x86.replies
  for core in "cortex-a72 neon" "cortex-a76 neon-dot"; do
    kernels=${core#* }
    emulator=(qemu-aarch64 -L "$SLUICE_SYSROOT" -cpu "${core% *}"
      -E LD_LIBRARY_PATH=/usr/lib/aarch64-linux-gnu/blas:/usr/lib/aarch64-linux-gnu/lapack)
    "${emulator[@]}" build/arm/sluice bench tests/data/models/llama --prompt 2 --generate 0 --json |
      jq --exit-status ".isa == \"$kernels\""
    "${emulator[@]}" build/arm/cpu_tests --gtest_brief=1
    # Emulated floats are slow, so the property test draws fewer cases.
    RC_PARAMS="seed=1 max_success=12" "${emulator[@]}" build/arm/executor_tests --gtest_brief=1 \
      --gtest_filter='*/cpu'
    replies_of "${emulator[@]}" build/arm/sluice | diff build/arm/x86.replies -
    echo "${core% *} with $kernels: the same bits as x86-64"
  done
  check_arm_deb "${emulator[@]}"
}
