#!/bin/sh
# usage: coverage.sh BUILD
# Prints the branch coverage of ext/ from a build whose tests have run, least covered files last,
# and fails under 90%. The same by line is in BUILD/coverage/index.html.
set -eu

cd "$(dirname "$0")/.."
mkdir -p "$1/coverage"
gcovr --root . --filter ext/ --branches --sort-uncovered --exclude-unreachable-branches \
  --fail-under-branch 90 --print-summary --html-details "$1/coverage/index.html" --txt - "$1"
