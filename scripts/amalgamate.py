"""Writes the sources as one C file that needs SQLite's headers, the C library and utf8proc.

usage: amalgamate.py DIRECTORY

If TENSOR_UTF8PROC_SOURCE names the directory of utf8proc's sources, the file holds those too.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Iterator, Optional

ROOT = Path(__file__).resolve().parent.parent

PROLOGUE = """\
/* sqlite-tensor in one file, made by `make amalgamation`.
 *
 * Compile it with -DSQLITE_CORE to link it with SQLite, or without for a loadable extension.
 * With -DTK_HAVE_SLEEF it takes exp, log, sin, ... from SLEEF, and needs -lsleef.
 * With -DTK_NO_THREADS it starts no threads, and with -DNDEBUG it checks no assertions.
 * With -DTK_NO_LEARNING it has no fits, profiles, models or training, and uses no utf8proc.
 * {utf8proc}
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

LINKS_UTF8PROC = "Otherwise it needs utf8proc.h and -lutf8proc."
HOLDS_UTF8PROC = "It holds a copy of utf8proc, whose licences are in NOTICES.md."

INCLUDE = re.compile(r'#\s*include\s*(?:"(?P<ours>[^"]+)"|<(?P<theirs>[^>]+)>)')
FEATURE_TEST = re.compile(r"#\s*define\s+_\w+_SOURCE\b")
DEFINE = re.compile(r"^#\s*define\s+(?!_|XXH)(\w+)", re.M)


class Amalgamator:
    def __init__(self, bundled: dict[str, Path]) -> None:
        """`bundled` has the headers of others that are to be copied in, by name."""
        self.bundled = bundled
        self.written: set[Path] = set()

    def header(self, name: str, includer: Path) -> Path:
        beside = includer.parent / name
        return (beside if beside.exists() else ROOT / "include" / name).resolve()

    def lines(self, path: Path) -> Iterator[str]:
        """The file, with each header in the place where it is first included."""
        if path in self.written:
            return
        self.written.add(path)
        text = path.read_text("utf-8")
        if path in self.bundled.values():
            yield from text.splitlines()
            return
        yield f"/* ---- {path.relative_to(ROOT)} ---- */"
        for line in text.splitlines():
            include = INCLUDE.match(line)
            if include and include["ours"]:
                yield from self.lines(self.header(include["ours"], path))
            elif include and include["theirs"] in self.bundled:
                yield from self.lines(self.bundled[include["theirs"]])
            elif not FEATURE_TEST.match(line):
                yield line
        if path.suffix == ".c":
            yield from (f"#undef {name}" for name in dict.fromkeys(DEFINE.findall(text)))


def listed_sources(part: str) -> list[Path]:
    """The C files in one of Automake's lists, so that a package needs no Autotools to be built."""
    text = (ROOT / "mk" / f"{part}.am").read_text("utf-8")
    return [ROOT / name for name in re.findall(r"\bext/\S+\.c\b", text)]


def compiler() -> list[str]:
    """The C compiler of this machine, with the user's CPPFLAGS."""
    command = shlex.split(os.environ.get("CC") or "cc")
    if not shutil.which(command[0]):
        sys.exit(f"sqlite-tensor needs a C compiler, and there is no {command[0]}. Install GCC or "
                 "Clang (on Debian: apt install gcc libc6-dev), or name one in CC.")
    return command + shlex.split(os.environ.get("CPPFLAGS", ""))


def system_header(name: str, package: str) -> Path:
    done = subprocess.run([*compiler(), "-E", "-"], input=f"#include <{name}>\n",
                          capture_output=True, encoding="utf-8", errors="replace")
    found = re.search(rf'^# \d+ "(.*\b{re.escape(name)})"', done.stdout, re.M)
    if done.returncode != 0 or not found:
        sys.exit(f"{done.stderr}sqlite-tensor needs the header {name}. Install it (on Debian: "
                 f"apt install {package}), or give its directory as CPPFLAGS=-IDIRECTORY.")
    return Path(found[1])


def utf8proc_source() -> Optional[Path]:
    directory = os.environ.get("TENSOR_UTF8PROC_SOURCE")
    return Path(directory) if directory else None


def utf8proc_lines(source: Path) -> list[str]:
    """Its code, after its tables. Its header is in the amalgamation already."""
    text = "".join((source / name).read_text("utf-8") for name in ("utf8proc_data.c", "utf8proc.c"))
    return [line for line in text.splitlines() if not line.startswith('#include "utf8proc')]


def amalgamate(directory: Path) -> None:
    utf8proc = utf8proc_source()
    bundled = {"xxhash.h": system_header("xxhash.h", "libxxhash-dev")}
    lines = [PROLOGUE.format(utf8proc=HOLDS_UTF8PROC if utf8proc else LINKS_UTF8PROC)]
    if utf8proc:
        bundled["utf8proc.h"] = utf8proc / "utf8proc.h"
        lines.append("#define UTF8PROC_STATIC")
    amalgamator = Amalgamator(bundled)
    for source in listed_sources("core"):
        lines += amalgamator.lines(source)
    lines.append("#ifndef TK_NO_LEARNING")
    for source in listed_sources("learning"):
        lines += amalgamator.lines(source)
    if utf8proc:
        lines += utf8proc_lines(utf8proc)
    lines.append("#endif")
    directory.mkdir(parents=True, exist_ok=True)
    for name in "include/sqlite_tensor.h", "NOTICES.md":
        shutil.copyfile(ROOT / name, directory / Path(name).name)
    (directory / "sqlite_tensor.c").write_bytes("\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    amalgamate(Path(sys.argv[1]))
