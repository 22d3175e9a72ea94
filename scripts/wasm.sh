#!/bin/sh
# usage: wasm.sh SQLITE OUTPUT
# Builds SQLite for the browser, with the extension inside, and puts the page of examples/browser
# beside it. SQLITE holds SQLite's own sources, and keeps their object file. Their
# makefile joins SQLite's JavaScript API to the module, and is given our objects to link.
set -eu

mkdir -p "$2"
sqlite=$(cd "$1" && pwd) output=$(cd "$2" && pwd)
cd "$(dirname "$0")/.."
PATH=/usr/bin:$PATH # Debian's Emscripten needs Debian's Python

# Fits split text with FTS5's tokenizers.
[ -f "$sqlite/sqlite3-wasm.o" ] ||
  emcc -c -Os -w -I"$sqlite" -DSQLITE_ENABLE_FTS5 -DSQLITE_ENABLE_MATH_FUNCTIONS \
    -DSQLITE_EXTRA_INIT=sqlite3_tensor_on_start "$sqlite/ext/wasm/api/sqlite3-wasm.c" \
    -o "$sqlite/sqlite3-wasm.o"

python3 scripts/amalgamate.py "$sqlite/tensor"
# shellcheck disable=SC2086 # CFLAGS may hold several
emcc -r -O2 -DNDEBUG -DSQLITE_CORE -DTK_NO_THREADS -fno-math-errno ${CFLAGS:-} \
  -I"$sqlite" -I"$sqlite/tensor" "$sqlite/tensor/sqlite_tensor.c" ext/wasm/start.c \
  -o "$sqlite/tensor.o"

made=$sqlite/ext/wasm/jswasm
rm -f "$made/sqlite3.js"
# Debian's Emscripten cannot hand an imported memory to SQLite's API, so the module exports its own.
EMCC_CFLAGS=-sIMPORTED_MEMORY=0 make -s -C "$sqlite/ext/wasm" jswasm/sqlite3.js emcc_opt=-O1 \
  sqlite3-wasm.c='../../sqlite3-wasm.o ../../tensor.o' >/dev/null
cp "$made/sqlite3.js" "$made/sqlite3.wasm" NOTICES.md "$output"
cp examples/browser/*.html examples/browser/*.css examples/browser/*.js "$output"
cp /usr/share/emscripten/system/lib/libc/musl/COPYRIGHT "$output"
