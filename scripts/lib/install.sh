# Installs system packages and Python packages. The caller sets $root.

say() { echo "sluice: $*" >&2; }

has() {
  local tool
  for tool; do command -v "$tool" >/dev/null || return; done
}

is_supported_system() {
  # shellcheck source=/dev/null
  [[ -r /etc/os-release &&
    $(. /etc/os-release && echo "$ID ${VERSION_ID-}") =~ ^(debian 1[23]|ubuntu 24\.04)$ ]]
}

missing_packages() {
  local present package
  present=$(dpkg-query --show --showformat '${db:Status-Status} ${Package} ${Provides}\n' |
    grep '^installed ' | tr ',\n' '  ')
  for package; do
    # The flavours of libcurl conflict, so installing ours would remove the user's.
    [[ $present == *" ${package/libcurl4-openssl-dev/libcurl-dev} "* ]] || echo "$package"
  done
}

# Fails only if packages are known to be missing and cannot be installed.
install_packages() (
  if ! is_supported_system; then
    # Nothing tells what is installed here, so the list is shown until a first build is set up.
    compgen -G "$root/build/*/build.ninja" >/dev/null ||
      say "this system needs its equivalents of these Debian packages: $*"
    return 0
  fi

  exec 9<"$root/scripts" && flock 9
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0

  apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
  if ((EUID == 0)); then
    say "installing ${missing[*]}"
  elif has sudo; then
    say "installing with sudo: ${missing[*]}"
    apt=(sudo "${apt[@]}")
  else
    say "packages are missing and there is no sudo. As root, run:"
    say "  apt-get update && apt-get install ${missing[*]}"
    return 1
  fi
  # One unreachable third-party source fails the update, yet the install may well work.
  "${apt[@]}" update || true
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" && return
  say "the install failed. As root, run: apt-get update && apt-get install ${missing[*]}"
  return 1
)

# Installs a requirements file into an environment that all clones share, and puts it on PATH.
# Changed pins get a new environment, so that clones at different commits do not fight over one.
use_python_packages() {
  local requirements=$1 key venv
  install_packages python3-venv ca-certificates || true
  has python3 || return
  key=$({
    python3 -c 'import sys; print(sys.base_prefix, sys.version)'
    cat "$root/tests/requirements.txt" "$root/scripts/lint-requirements.txt"
  } | sha256sum)
  venv=$(cache_folder)/venv-${key:0:16}
  mkdir -p "$venv"
  (
    exec 9<"$venv" && flock 9
    stamp=$venv/${requirements##*/}.installed
    [[ -e $stamp ]] && exit
    say "installing the Python packages of $requirements into $venv"
    python3 -m venv "$venv" &&
      "$venv/bin/pip" install --quiet --requirement "$root/$requirements" &&
      touch "$stamp"
  ) || return
  PATH=$venv/bin:$PATH
}

cache_folder() { echo "${XDG_CACHE_HOME:-$HOME/.cache}/sluice"; }
