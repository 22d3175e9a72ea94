# shellcheck shell=sh disable=SC2034 # ./dev reads the lists
# What ./dev installs, and how. Debian's packages go into the system. Everything else
# goes under TENSOR_TOOLS, which every checkout shares; remove it to get newer releases. CI runs two
# commands at once, so each installation holds a lock.

to_build='gcc libc6-dev make autoconf automake libtool pkgconf libsqlite3-dev libxxhash-dev
  libutf8proc-dev libsleef-dev libcmocka-dev'
to_test='sqlite3 locales python3-pytest python3-pytest-xdist python3-hypothesis python3-numpy
  python3-scipy python3-mpmath python3-pandas python3-sklearn python3-xgboost python3-distributed'
to_lint='clang-format clang-tidy shellcheck python3-flake8 python3-mypy python3-numpy'
to_pack='gcc libc6-dev libsqlite3-dev libxxhash-dev python3'
to_ship='git ccache clang g++ python3-venv libsqlite3-mod-impexp'
to_wasm='emscripten wabt tcl gawk make xz-utils'
to_browse='chromium chromium-driver firefox-esr python3-selenium'
to_platforms='wine wine64 llvm qemu-user libc6-arm64-cross gcc-mingw-w64-x86-64-win32'
to_aarch64='gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user'
to_i686='gcc-i686-linux-gnu libc6-dev-i386-cross qemu-user patchelf'
to_bench='python3-numpy python3-scipy python3-pandas python3-sklearn'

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

# from_debian_source DIRECTORY PACKAGE
from_debian_source() {
  scripts/debian-files.sh "$1" source "$2"
}

# from_sqlite_source DIRECTORY sqlite3
from_sqlite_source() {
  from_debian_source "$@" &&
    (cd "$1/root" && ./configure --quiet --disable-tcl && make -s sqlite3.c shell.c) >/dev/null
}

# from_debian_i386 DIRECTORY PACKAGE...: with a Python and a shell that run from where they are.
from_debian_i386() {
  root=$1/root libraries=$1/root/usr/lib/i386-linux-gnu
  shift
  scripts/debian-files.sh "${root%/root}" i386 --with-dependencies "$@" || return
  patchelf --set-interpreter "$root/lib/i386-linux-gnu/ld-linux.so.2" --force-rpath --set-rpath \
    "$root/lib/i386-linux-gnu:$libraries:$libraries/blas:$libraries/lapack" \
    "$root/usr/bin/python3" "$root/usr/bin/sqlite3" &&
    mkdir "$root/only" && ln -s ../usr/bin/sqlite3 "$root/only"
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

need_zig() {
  ! command -v zig >/dev/null || return 0
  tool zig from_conda zig=0.15
  PATH=$PATH:$TENSOR_TOOLS/zig/bin
}

need_javascript_linters() {
  need_node
  tool linters from_npm eslint@9 @eslint/js@9 globals@16 typescript@5 @types/node@24
  linters=$TENSOR_TOOLS/linters/node_modules
}

need_i686_python() {
  tool i686 from_debian_i386 sqlite3 python3-pytest-xdist python3-hypothesis python3-mpmath \
    python3-pandas python3-sklearn libxxhash0 libutf8proc2
  i686=$TENSOR_TOOLS/i686/root
}

# SQLite's own sources, which hold its JavaScript API and its shell.
need_sqlite_source() {
  tool sqlite from_sqlite_source sqlite3
  export TENSOR_SQLITE_SOURCE="$TENSOR_TOOLS/sqlite/root"
}

# A binary for others has utf8proc compiled in, through the amalgamation.
need_utf8proc_source() {
  [ -z "${TENSOR_UTF8PROC_SOURCE:-}" ] || return 0
  tool utf8proc from_debian_source utf8proc
  export TENSOR_UTF8PROC_SOURCE="$TENSOR_TOOLS/utf8proc/root"
}

# The page splits a CSV file with it.
need_papa_parse() {
  need_node
  tool papaparse from_npm papaparse@5.5.3
  export TENSOR_PAPA_PARSE="$TENSOR_TOOLS/papaparse/node_modules/papaparse/papaparse.min.js"
}

# Debian has Firefox, but not its driver.
need_geckodriver() {
  tool geckodriver from_conda geckodriver
  PATH=$PATH:$TENSOR_TOOLS/geckodriver/bin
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
