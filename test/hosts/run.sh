#!/bin/sh
# Runs the SQL tests and the manual on other releases of SQLite, with one build of the extension.
#
# usage: run.sh [PYTEST ARGUMENT...]
# BUILD names the build directory, which must hold tensor.so. HOSTS lists the releases. Each comes
# from conda-forge and is kept in BUILD/hosts; remove that directory to get a newer "newest".
set -eu

cd "$(dirname "$0")/../.."
BUILD=$(cd "${BUILD:-build}" && pwd)
PYTHON=${PYTHON:-/usr/bin/python3}
export TENSOR_EXTENSION="$BUILD/tensor.so"

# These check what the kernel computes from its arguments, in which the host has no part.
arithmetic='arrange distributions elementwise elementwise_accuracy fit_format fit_kinds metrics
  model_files model_format model_libraries ranking reductions sparse vector_fits'

fail() {
  echo "hosts: $*" >&2
  exit 1
}

command -v micromamba >/dev/null || fail "this needs micromamba, which is not on the PATH"
[ -f "$TENSOR_EXTENSION" ] || fail "there is no $TENSOR_EXTENSION; run ./dev build"

# Only the library and the shell go into "only", so that nothing else replaces the system's.
fetch() {
  package=sqlite=$1
  [ "$1" != newest ] || package=sqlite
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
    "$package"
  mkdir "$prefix/only"
  ln -s ../lib/libsqlite3.so.0 ../bin/sqlite3 "$prefix/only"
}

run_on() {
  prefix=$BUILD/hosts/$1
  [ -x "$prefix/only/sqlite3" ] || fetch "$1"
  version=$(basename "$prefix"/conda-meta/sqlite-*.json | cut -d- -f2)
  export PATH="$prefix/only:$PATH" LD_LIBRARY_PATH="$prefix/only"
  if [ "$1" = 3.35 ]; then
    ${CC:-cc} -shared -fPIC -o "$prefix/only/no_serialize.so" test/hosts/no_serialize.c
    export LD_PRELOAD="$prefix/only/no_serialize.so"
  fi
  in_shell=$(sqlite3 -init /dev/null :memory: 'SELECT sqlite_version()')
  in_python=$("$PYTHON" -c 'import sqlite3; print(sqlite3.sqlite_version)')
  [ "$in_shell $in_python" = "$version $version" ] ||
    fail "expected SQLite $version, but the shell has $in_shell and Python has $in_python"
  echo "hosts: SQLite $version"
  release=$1
  shift
  if [ $# = 0 ]; then
    set -- --numprocesses=auto --dist=loadfile test/safety test/stored test/test_docs.py
    # Debian's own SQLite is 3.40 too, so here only the options that it was built with are new.
    [ "$release" = 3.40 ] || set -- "$@" test/sql
    for subject in $arithmetic; do set -- "$@" "--ignore=test/sql/test_$subject.py"; done
  fi
  "$PYTHON" test/run.py -- "$@"
}

# Not `run_on || ...`, which would turn set -e off inside it.
failed=
for host in ${HOSTS:-3.35 3.40 newest}; do
  set +e
  (set -e && run_on "$host" "$@")
  status=$?
  set -e
  [ $status = 0 ] || failed="$failed $host"
done
[ -z "$failed" ] || fail "failed on$failed"
