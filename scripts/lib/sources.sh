# Lists the files that are formatted and linted, from the project's root.

# Runs a command with every C++ file as its last arguments.
with_cpp_files() {
  find . \( -path ./build -o -path './.*' \) -prune -o \
    \( -name '*.cpp' -o -name '*.h' -o -name '*.cu' -o -name '*.cuh' \) -exec "$@" {} +
}

with_shell_files() {
  grep -rlZ '^#!/usr/bin/env bash' scripts .ci | xargs -0 "$@"
}
