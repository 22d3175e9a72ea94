#!/bin/sh
# usage: wasm.sh SQLITE OUTPUT
# Builds SQLite for the browser, with the extension inside, and puts the page of examples/browser
# beside it, with the file that TENSOR_PAPA_PARSE names. SQLITE holds SQLite's own sources, and keeps
# the object files. Their makefile joins SQLite's JavaScript API to the module, and is given our
# objects to link.
set -eu

mkdir -p "$2"
sqlite=$(cd "$1" && pwd) output=$(cd "$2" && pwd)
cd "$(dirname "$0")/.."
PATH=/usr/bin:$PATH # Debian's Emscripten needs Debian's Python

# compile OBJECT ARGUMENT...: keeps an object that this compiler made from the same flags and code.
compile() {
  object=$sqlite/$1
  shift
  recipe=$({ emcc --version && echo "$@" && emcc -E "$@"; } | sha256sum)
  [ ! -f "$object" ] || [ "$(cat "$object.recipe" 2>/dev/null)" != "$recipe" ] || return 0
  rm -f "$object.recipe"
  emcc -c "$@" -o "$object"
  echo "$recipe" >"$object.recipe"
}

# Fits split text with FTS5's tokenizers.
compile sqlite3-wasm.o -Os -w -I"$sqlite" -DSQLITE_ENABLE_FTS5 -DSQLITE_ENABLE_MATH_FUNCTIONS \
  -DSQLITE_EXTRA_INIT=sqlite3_tensor_on_start "$sqlite/ext/wasm/api/sqlite3-wasm.c"

python3 scripts/amalgamate.py "$sqlite/tensor"
for source in "$sqlite/tensor/sqlite_tensor.c" ext/wasm/start.c; do
  # shellcheck disable=SC2086 # CFLAGS may hold several
  compile "$(basename "$source" .c).o" -O2 -DNDEBUG -DSQLITE_CORE -DTK_NO_THREADS -fno-math-errno \
    -msimd128 ${CFLAGS:-} -I"$sqlite" -I"$sqlite/tensor" "$source"
done

made=$sqlite/ext/wasm/jswasm
rm -f "$made/sqlite3.js"
# Debian's Emscripten cannot hand an imported memory to SQLite's API, so the module exports its own.
# Their makefile would let a missing function wait until it is called.
EMCC_CFLAGS="-sIMPORTED_MEMORY=0 -sERROR_ON_UNDEFINED_SYMBOLS=1" \
  make -s -C "$sqlite/ext/wasm" jswasm/sqlite3.js emcc_opt=-O1 \
  sqlite3-wasm.c='../../sqlite3-wasm.o ../../sqlite_tensor.o ../../start.o' >/dev/null
cp "$made/sqlite3.js" "$made/sqlite3.wasm" "$TENSOR_PAPA_PARSE" NOTICES.md "$output"
cp examples/browser/*.html examples/browser/*.css examples/browser/*.js "$output"
cp /usr/share/emscripten/system/lib/libc/musl/COPYRIGHT "$output"
