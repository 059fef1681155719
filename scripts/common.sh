# shellcheck shell=bash
# Shared by the scripts here. It writes only to standard error, so results can be piped.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(g++ cmake ninja-build libboost1.81-dev libyaml-cpp-dev libcli11-dev libfmt-dev
  libutfcpp-dev libxxhash-dev liblua5.4-dev libcurl4-openssl-dev libsqlite3-dev libutf8proc-dev
  libnats-dev)

# Installs those of the given Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. Your system's equivalents of these are needed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing missing packages: ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2 </dev/null
  # --no-remove: Boost 1.81 would otherwise replace another Boost without asking.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-remove --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local folder=$root/$1 output
  shift
  [[ -f $folder/CMakeCache.txt ]] || set -- -G Ninja "$@"
  if ! output=$(cmake -S "$root" -B "$folder" "$@" 2>&1); then
    echo "$output" >&2
    return 1
  fi
}

# build FOLDER [TARGET...]
build() {
  local folder=$root/$1
  shift
  cmake --build "$folder" --parallel "$(nproc)" --target "${@:-all}" >&2 </dev/null
}

install_build_packages() {
  install_packages "${build_packages[@]}" "$@"
}

# install_cargo [PACKAGE...]
# Debian 12's plain cargo is too old. A cargo on the PATH is left alone.
install_cargo() {
  command -v cargo >/dev/null || install_packages cargo-web rustc-web "$@"
}

install_go() {
  command -v go >/dev/null || install_packages golang-go
}

# unpack_package PACKAGE FOLDER
# For those that would start a server if they were installed.
unpack_package() {
  mkdir -p "$2"
  (cd "$2" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1" >&2 &&
    dpkg -x ./*.deb . && rm ./*.deb)
}

unpack_nats_server() {
  export PATH=$PATH:/usr/sbin:$root/build-nats/usr/sbin
  command -v nats-server >/dev/null || unpack_package nats-server "$root/build-nats"
}

# install_venv FOLDER REQUIREMENTS
install_venv() {
  cmp -s "$2" "$1/requirements.txt" && return
  install_packages python3-venv
  /usr/bin/python3 -m venv "$1"
  "$1/bin/pip" install --quiet --requirement "$2" >&2
  cp "$2" "$1/requirements.txt"
}
