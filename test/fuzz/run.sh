#!/bin/sh
# usage: run.sh FUZZER EXTENSION DIRECTORY SECONDS [TARGET...]
# Fuzzes each target for SECONDS. DIRECTORY keeps what the runs learn, and any input that breaks one.
set -eu

fuzzer=$1 extension=$2 directory=$3 seconds=$4
shift 4
here=$(dirname "$0")
if [ $# = 0 ]; then
  for file in "$here"/targets/*.sql; do set -- "$@" "$(basename "$file" .sql)"; done
fi

{
  cat "$here/corpus/basic.sql"
  for file in "$here"/corpus/*.sql; do [ "$file" = "$here/corpus/basic.sql" ] || cat "$file"; done
  echo "SELECT writefile('$directory/' || target || '/seed-' || rowid, CAST(input AS BLOB))
        FROM corpus;"
} | sqlite3 -bail -cmd ".load '$extension'" >/dev/null

for target; do
  log=$directory/$target.log
  FUZZ_TARGET=$target "$fuzzer" "$directory/$target" -max_total_time="$seconds" -max_len=8192 \
    -timeout=20 -malloc_limit_mb=256 -artifact_prefix="$directory/$target-" 2>"$log" ||
    { tail -n 60 "$log" >&2 && exit 1; }
  echo "$target: $(tail -n 1 "$log")"
done
