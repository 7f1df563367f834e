# Configures and builds a CMake preset. The caller sets $root and sources install.sh.

build_packages=(
  g++ cmake ninja-build pkg-config ca-certificates libfmt-dev nlohmann-json3-dev libcli11-dev
  libcurl4-openssl-dev libssl-dev libpcre2-dev libutf8proc-dev libedit-dev libxxhash-dev
  libjs-marked libsqlite3-dev libstemmer-dev libgumbo-dev poppler-utils coinor-libcbc-dev
  zlib1g-dev verilator make libopenmpi-dev openmpi-bin
)
# Debian 12's default Boost is too old.
boost=
if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then boost=1.81; fi
build_packages+=("libboost$boost-dev")

install_toolchain() {
  install_packages "$@" || return
  has "${CXX:-c++}" cmake ninja pkg-config && return
  say "the build needs a C++ compiler, cmake, ninja and pkg-config."
  say "On Debian, all that it needs is: $*"
  return 1
}

# Prints in bytes the free memory, and the limit of each cgroup (v2 or v1) around this process.
memory_bounds() {
  local controllers group file
  awk '/^MemAvailable:/ { printf "%.0f\n", $2 * 1024 }' /proc/meminfo
  while IFS=: read -r _ controllers group; do
    [[ $controllers == "" || $controllers == memory ]] || continue
    group=${group%/}/
    while [[ $group ]]; do
      group=${group%/*}
      for file in "$group/memory.max" "/memory$group/memory.limit_in_bytes"; do
        if [[ -r /sys/fs/cgroup$file ]]; then echo "$(<"/sys/fs/cgroup$file")"; fi
      done
    done
  done </proc/self/cgroup
}

job_count() {
  local bytes_per_job=$((1536 << 20)) jobs bytes
  jobs=$(nproc)
  for bytes in $(memory_bounds); do
    if [[ $bytes != max ]] && ((bytes / bytes_per_job < jobs)); then
      jobs=$((bytes / bytes_per_job))
    fi
  done
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((jobs > 0 ? jobs : 1))}"
}

# Takes a preset and options for `cmake --build`. Prints nothing when there is nothing to do.
build() (
  preset=$1
  cd "$root" || exit
  mkdir -p "build/$preset"
  exec 9<"build/$preset" && flock 9
  # With paths relative to the clone, ccache serves a clone in any other folder too.
  export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  if [[ ! build/$preset/build.ninja -nt CMakePresets.json ]]; then
    say "setting up build/$preset"
    cmake --preset "$preset" --log-level=WARNING >/dev/null || exit
  fi
  cmake --build --preset "$preset" --parallel "$(job_count)" "${@:2}" |
    sed -u -e '/Re-checking globbed directories/d' -e '/Checking the commit/d' \
      -e '/^ninja: no work to do/d'
)
