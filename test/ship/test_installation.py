"""What a user gets from the sources: tarball, clone, installation and amalgamation.

Each is made afresh in a temporary directory. `./dev ship` runs these; `make check` does not.
"""

import os
import re
import shlex
import shutil

import pytest

import packages
from packages import (BUILD, DIST, MAKE, VERSION, WARNINGS, assert_job_done_by_shell,
                      assert_job_done_with, assert_needs_only_an_old_glibc, libraries_needed, sh)
from support import ROOT, code_of, shell_command

EXAMPLES = ROOT / "examples"
QUICK_BUILD = {"BUILD": "build", "CONFIGURE_FLAGS": "CFLAGS=-O0"}


def symbols(file, which="--dynamic"):
    listing = sh(f"nm {which} --defined-only --format=just-symbols {file}", "/")
    return set(listing.split())


def declared(marker, headers):
    text = "".join(header.read_text() for header in headers)
    return set(re.findall(rf"^{marker} [^(;]*?(\w+)\(", text, re.M))


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """A build of the tarball. It is laid out as the clone's is, so ccache compiles them once."""
    directory = tmp_path_factory.mktemp("tarball")
    sh(f"{MAKE} dist", BUILD)
    sh(f"tar xf {BUILD}/sqlite-tensor-{VERSION}.tar.gz", directory)
    build = directory / f"sqlite-tensor-{VERSION}" / "build"
    build.mkdir()
    sh(f"../configure --prefix={directory}/prefix CFLAGS=-O0 && {MAKE}", build)
    return build


@pytest.fixture(scope="module")
def prefix(unpacked):
    sh(f"{MAKE} install", unpacked)
    return unpacked.parent.parent / "prefix"


@pytest.fixture(scope="module")
def amalgamation(unpacked, tmp_path_factory):
    sh(f"{MAKE} amalgamation", unpacked, TENSOR_UTF8PROC_SOURCE="")
    copy = tmp_path_factory.mktemp("embedded")
    return shutil.copytree(unpacked / "amalgamation", copy, dirs_exist_ok=True)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    return packages.clone(tmp_path_factory.mktemp("clone"))


def test_the_archive(tmp_path):
    name = f"sqlite-tensor-{VERSION}-linux-{os.uname().machine}"
    assert f"{name}.tar.gz: OK" in sh("sha256sum --check SHA256SUMS", DIST)
    sh(f"tar xf {DIST}/{name}.tar.gz", tmp_path)
    extension = tmp_path / name / "tensor.so"
    assert_job_done_with(extension)
    assert_needs_only_an_old_glibc(extension)
    assert symbols(extension) == declared("SQLITE_TENSOR_API", (tmp_path / name).glob("*.h"))
    notices = extension.with_name("NOTICES.md").read_text("utf-8")
    assert "Yann Collet" in notices and "Public Software Group" in notices


def test_the_main_job_from_the_tarball(prefix):
    assert_job_done_with(prefix / "lib/sqlite-tensor/tensor")


def test_the_main_job_from_a_clone(clone):
    demo = sh("./dev demo", clone, **QUICK_BUILD)
    assert demo == "".join((ROOT / f"test/examples/{name}.out").read_text("utf-8")
                           for name in ("tour", "quickstart"))
    assert_job_done_by_shell(f"BUILD=build {clone}/dev shell")
    assert sh("git status --porcelain", clone) == ""


def test_the_tarball_leaves_out_untracked_files(clone):
    strays = {"sql/my.db", "examples/node/package-lock.json", "include/tkernel/mine.h"}
    sh(f"touch {' '.join(strays)} && ./dev build dist; s=$?; rm {' '.join(strays)}; exit $s",
       clone, **QUICK_BUILD)
    listing = sh(f"tar tf build/sqlite-tensor-{VERSION}.tar.gz", clone)
    packed = {line.partition("/")[2] for line in listing.splitlines()}
    assert not packed & strays
    assert set(sh("git ls-files", clone).split()) - packed == {".ci/run", ".gitignore"}


def test_beside_another_extension(prefix):
    ours = prefix / "lib/sqlite-tensor/tensor"
    listing = sh("dpkg -L libsqlite3-mod-impexp", "/")
    theirs = re.search(r".*/libsqlite3_mod_impexp.*\.so$", listing, re.M)[0]
    both = "SELECT quote_csv(tuniques(column1)) FROM (VALUES ('ann'));"
    for order in (ours, theirs), (theirs, ours):
        assert sh(shlex.join(shell_command(load=order)), "/", both) == '"[""ann""]"\n'


def test_the_extension_exports_its_header_alone(prefix):
    extension = prefix / "lib/sqlite-tensor/tensor.so"
    assert symbols(extension) == declared("SQLITE_TENSOR_API", [prefix / "include/sqlite_tensor.h"])
    assert libraries_needed(extension) <= {"c", "m", "sleef", "utf8proc"}


def test_the_kernel_exports_its_headers_alone(prefix):
    kernel = prefix / "lib/libtkernel.so"
    assert symbols(kernel) == declared("TK_API", prefix.glob("include/tkernel/*.h"))
    assert libraries_needed(kernel) <= {"c", "m", "sleef", "utf8proc"}


@pytest.mark.parametrize(
    "archive, prefixes",
    [("libtkernel.a", "tk_"), ("libsqlite_tensor.a", ("tk_", "tsql_", "sqlite3_tensor_"))],
)
def test_static_libraries_keep_to_their_prefixes(prefix, archive, prefixes):
    names = symbols(prefix / "lib" / archive, "--extern-only")
    assert names and not {name for name in names if not name.startswith(prefixes)}


@pytest.mark.parametrize(
    "example, flags, output",
    [
        ("static.c", "$(pkg-config --cflags --libs sqlite-tensor)", "[11,22]\n"),
        ("kernel.c", "$(pkg-config --cflags --libs tkernel)", "[11,22,33]\n"),
        (
            "kernel.c",
            "$(pkg-config --cflags --libs --static tkernel | sed s/-ltkernel/-l:libtkernel.a/)",
            "[11,22,33]\n",
        ),
        ("train.c", "$(pkg-config --cflags --libs tkernel)", "3 rooms in Bern: 350\n"),
    ],
    ids=["static", "shared kernel", "static kernel", "training"],
)
def test_a_program_on_the_installation(prefix, tmp_path, example, flags, output):
    paths = {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{prefix}/lib"}
    assert sh(f"cc {WARNINGS} {EXAMPLES / example} {flags} && ./a.out", tmp_path, **paths) == output


def test_the_headers_are_cxx_too(prefix):
    program = "#include <sqlite_tensor.h>\n#include <tkernel_learning.h>\n"
    sh(f"clang -Wall -Werror -fsyntax-only -I{prefix}/include -x c++ -", prefix, program)


def test_a_program_on_the_amalgamation(amalgamation):
    compile_it = f"cc {WARNINGS} -DSQLITE_CORE -I. {EXAMPLES}/amalgamated.c sqlite_tensor.c"
    output = sh(f"{compile_it} -lsqlite3 -lutf8proc -lm -pthread && ./a.out", amalgamation)
    assert output == "id=0 value=to count=2\nid=1 value=be count=1\n"


def test_the_amalgamation_as_a_loadable_extension(amalgamation):
    (command,) = re.findall(r"^cc .* -o tensor\.so$", code_of("install.md", "sh"), re.M)
    sh(f"{command} -O0", amalgamation)
    assert_job_done_with(amalgamation / "tensor")


def test_the_amalgamation_refuses_fast_math(amalgamation):
    assert "IEEE" in sh("! cc -ffast-math -E sqlite_tensor.c 2>&1 >/dev/null", amalgamation)
