"""Writes the sources as one C file that needs nothing but SQLite's headers and the C library.

usage: amalgamate.py ROOT XXHASH_HEADER SOURCE... > sqlite_tensor.c
"""

import re
import sys
from pathlib import Path
from typing import Iterator

PROLOGUE = """\
/* sqlite-tensor in one file, made by `make amalgamation`.
 *
 * Compile it with -DSQLITE_CORE to link it with SQLite, or without for a loadable extension.
 * With -DTK_HAVE_SLEEF it takes exp, log, sin, ... from SLEEF, and needs -lsleef.
 * It holds a copy of xxHash, whose copyright notice and licence are further down. */

/* Results must not depend on the processor, nor NaN be assumed away. */
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__)
#error "sqlite-tensor needs IEEE arithmetic: add -fno-fast-math for this file"
#endif
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off")
#endif

/* The C library reads this once, at its first header. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

/* The kernel is private here. */
#define TK_API
"""

INCLUDE = re.compile(r'#\s*include\s*(?:"(?P<ours>[^"]+)"|<xxhash\.h>)')
FEATURE_TEST = re.compile(r"#\s*define\s+_\w+_SOURCE\b")
DEFINE = re.compile(r"^#\s*define\s+(?!_|XXH)(\w+)", re.M)


class Amalgamator:
    def __init__(self, root: Path, xxhash: Path) -> None:
        self.root, self.xxhash = root, xxhash
        self.written: set[Path] = set()

    def header(self, name: str, includer: Path) -> Path:
        beside = includer.parent / name
        return (beside if beside.exists() else self.root / "include" / name).resolve()

    def lines(self, path: Path) -> Iterator[str]:
        """The file, with each header in the place where it is first included."""
        if path in self.written:
            return
        self.written.add(path)
        text = path.read_text("utf-8")
        if path == self.xxhash:
            yield from text.splitlines()
            return
        yield f"/* ---- {path.relative_to(self.root)} ---- */"
        for line in text.splitlines():
            if include := INCLUDE.match(line):
                name = include["ours"]
                yield from self.lines(self.header(name, path) if name else self.xxhash)
            elif not FEATURE_TEST.match(line):
                yield line
        if path.suffix == ".c":
            yield from (f"#undef {name}" for name in dict.fromkeys(DEFINE.findall(text)))


def main(root: str, xxhash: str, *sources: str) -> None:
    amalgamator = Amalgamator(Path(root).resolve(), Path(xxhash))
    lines = [PROLOGUE]
    for source in sources:
        if source.endswith(".c"):
            lines += amalgamator.lines(amalgamator.root / source)
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
