# shellcheck shell=sh disable=SC2034 # ./dev reads the lists
# What ./dev installs, and how. Debian's packages go into the system. Those of conda-forge and npm
# go under TENSOR_TOOLS, which every checkout shares; remove it to get newer releases. CI runs two
# commands at once, so each installation holds a lock.

to_build='gcc libc6-dev make autoconf automake libtool pkgconf libsqlite3-dev libxxhash-dev
  libsleef-dev libcmocka-dev'
to_test='sqlite3 locales python3-pytest python3-pytest-xdist python3-hypothesis python3-numpy
  python3-scipy python3-mpmath python3-pandas python3-sklearn python3-xgboost python3-distributed
  python3-matplotlib'
to_lint='clang-format clang-tidy shellcheck python3-flake8 python3-mypy python3-numpy'
to_pack='python3-build python3-setuptools python3-wheel python3-venv'
to_ship='git ccache clang g++ gcc-mingw-w64-x86-64-win32 libsqlite3-mod-impexp'
to_aarch64='gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user'
to_i686='gcc-i686-linux-gnu libc6-dev-i386-cross qemu-user'
to_bench='python3-numpy python3-scipy python3-pandas python3-sklearn python3-matplotlib'

TENSOR_TOOLS=${TENSOR_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/sqlite-tensor}

# locked NAME COMMAND...
locked() (
  mkdir -p "$TENSOR_TOOLS"
  exec 9>"$TENSOR_TOOLS/$1.lock"
  flock 9
  shift
  "$@" >&2
)

# shellcheck disable=SC2086 # the list is split into words on purpose
apt_install() {
  sudo=
  [ "$(id -u)" = 0 ] || sudo=sudo
  # An unrelated source that fails to update need not stop the installation.
  $sudo apt-get update -qq || true
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 $1 >/dev/null
}

# need LIST...: installs the Debian packages of these lists that are missing.
# shellcheck disable=SC2048,SC2086
need() {
  if ! command -v apt-get >/dev/null; then
    echo "dev: this needs what Debian calls:" $* >&2
    return
  fi
  missing=
  for package in $*; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing="$missing $package"
  done
  [ -n "$missing" ] || return 0
  echo "dev: installing$missing" >&2
  locked apt apt_install "$missing"
}

# from_conda DIRECTORY PACKAGE...
from_conda() {
  if ! command -v micromamba >/dev/null; then
    echo "dev: this needs micromamba, which is not on the PATH"
    return 1
  fi
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@"
}

# from_npm DIRECTORY PACKAGE...
from_npm() {
  npm install --loglevel=error --no-audit --no-fund --ignore-scripts --prefix "$@"
}

install_unless_current() {
  directory=$TENSOR_TOOLS/$1 installer=$2
  shift 2
  [ "$(cat "$directory/installed" 2>/dev/null)" != "$*" ] || return 0
  echo "dev: installing $* in $directory"
  rm -rf "$directory"
  "$installer" "$directory" "$@" && echo "$*" >"$directory/installed"
}

# tool NAME INSTALLER PACKAGE...: keeps these packages in TENSOR_TOOLS/NAME.
tool() {
  locked "$1" install_unless_current "$@"
}

# Debian's Node.js has no node:sqlite.
need_node() {
  tool node from_conda nodejs=24
  PATH=$TENSOR_TOOLS/node/bin:$PATH
}

# What the tests compare with, beyond Debian's libraries.
need_peers() {
  if [ -z "${TENSOR_PEERS:-}" ]; then
    tool peers from_conda python=3.12 numpy scipy pandas scikit-learn 'xgboost=*=cpu*' \
      'lightgbm=*=cpu*'
    export TENSOR_PEERS="$TENSOR_TOOLS/peers/bin/python"
  fi
  if [ -z "${TENSOR_SQLITE_VEC:-}" ]; then
    need_node
    tool sqlite-vec from_npm sqlite-vec@0.1.9
    TENSOR_SQLITE_VEC=$(cd "$TENSOR_TOOLS/sqlite-vec" &&
      node -p 'require("sqlite-vec").getLoadablePath()')
    export TENSOR_SQLITE_VEC
  fi
}
