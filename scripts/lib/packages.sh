# Makes the packages, and checks them. The caller sources install.sh, build.sh, checks.sh and arm.sh.

packages=$root/build/packages

# Takes a preset, and options for CPack.
pack() {
  cpack --config "build/$1/CPackConfig.cmake" -B "$packages" "${@:2}"
  rm -r "$packages/_CPack_Packages"
}

make_debs() {
  install_toolchain "${build_packages[@]}" dpkg-dev file
  build "$1"
  pack "$1"
}

# dpkg-shlibdeps knows only this machine's libraries. Debian gives arm64's the same names and
# versions, so the list is that of the package for this machine.
make_arm_deb() {
  use_arm_toolchain
  build arm --target sluice sluice_shared
  pack arm -D CPACK_DEBIAN_PACKAGE_SHLIBDEPS=OFF \
    -D "CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS=$(dpkg-deb --field "$packages"/sluice_*_amd64.deb Depends)"
}

# Takes options for pip. With the tests' compiler, flags and paths, ccache has all but the module itself.
make_wheel() {
  install_toolchain "${build_packages[@]}" python3-dev
  need_python tests/requirements.txt
  rm -f "$packages"/*.whl
  CXX=${CXX:-c++} CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 CMAKE_BUILD_PARALLEL_LEVEL=$(job_count) \
    pip wheel --quiet --no-build-isolation --wheel-dir "$packages" --config-settings build-dir=build/wheel "$@" .
}

# Takes the emulator.
check_arm_deb() {
  local unpacked=build/arm/unpacked
  make_debs test
  make_arm_deb
  rm -rf "$unpacked"
  dpkg-deb --extract "$packages"/sluice_*_arm64.deb "$unpacked"
  replies_of build/test/sluice >"$unpacked/x86.replies"
  replies_of "$@" "$unpacked/usr/bin/sluice" | diff "$unpacked/x86.replies" -
  echo "the arm64 package: the same bits as x86-64"
}

check_package() {
  build_tests test
  make_debs test
  make_wheel --config-settings cmake.define.SLUICE_WERROR=ON
  # The tests of their completions say so if one is missing.
  install_packages zsh fish || true
  SLUICE_PACKAGES=$packages run_pytest test tests/packages
  need clang-tidy-22 clang-tidy-22
  clang-tidy-22 -p build/wheel --quiet --extra-arg=-Wno-unknown-warning-option python/module.cpp
}
