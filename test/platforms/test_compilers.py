"""The sources under other compilers and flags, and Automake's own check of the tarball."""

import os
import re

import pytest

from packages import BUILD, MAKE, WARNINGS, sh

# The amalgamation beside SQLite's two headers alone, as ./dev dist left it.
SOURCES = BUILD / "binaries" / "linux-x86_64"


def test_distcheck():
    # The suite has run elsewhere. This much shows that it also can from a read-only tarball.
    sh(f"{MAKE} distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0", BUILD, TENSOR_DATA="",
       PYTEST_ADDOPTS="-k 'test_docs or test_names or test_stored'")


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it reads x86-64 assembly")
@pytest.mark.parametrize("compiler", ["gcc -ffp-contract=fast", "clang -ffp-contract=on"])
def test_the_amalgamation_fuses_only_where_it_asks_to(compiler):
    flags = "-O2 -fno-inline -march=haswell -DTK_HAVE_SLEEF"
    assembly = sh(f"{compiler} {WARNINGS} {flags} -S -o - sqlite_tensor.c", SOURCES)
    _, *parts = re.split(r"^(\w+)[\w.]*:", assembly, flags=re.MULTILINE)
    fusing = {name for name, code in zip(parts[::2], parts[1::2])
              if re.search(r"\bvfn?m(add|sub)", code)}
    # These fuse products that are exact, or that only decide what to compute exactly.
    assert {re.sub(r"_\d.*", "", name) for name in fusing} == {"exact_product", "rough_product"}


def test_mingw(tmp_path):
    sh(f"x86_64-w64-mingw32-gcc {WARNINGS} -I. -shared -o {tmp_path}/a.dll sqlite_tensor.c",
       SOURCES)
    assert "sqlite3_tensor_init" in sh("x86_64-w64-mingw32-objdump -p a.dll", tmp_path)
