"""What a user gets outside the checkout: tarball, clone, installation, amalgamation and wheel.

Each is made afresh in a temporary directory. `./dev ship` runs these; `make check` does not.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support import EXTENSION, ROOT, code_of, shell_command

BUILD = EXTENSION.parent
EXAMPLES = ROOT / "examples"
VERSION = re.search(r'TK_VERSION "(.*)"', (ROOT / "include/tkernel/base.h").read_text())[1]
MAKE = f"make -s -j{os.cpu_count()}"
QUICK_BUILD = {"BUILD": "build", "CONFIGURE_FLAGS": "CFLAGS=-O0"}
WARNINGS = "-Wall -Wextra -Wshadow -Werror"
MAIN_JOB = """
CREATE TABLE ratings(user, movie, stars);
INSERT INTO ratings VALUES ('ann', 'up', 4), ('bob', 'up', 2), ('ann', 'jaws', 5);
SELECT tsum(stars), tuniques(movie) FROM ratings;
SELECT coords, value FROM treduce('ratings', 'movie');
SELECT value FROM tdedup('SELECT user FROM ratings');
"""
MAIN_JOB_OUTPUT = '11|["up","jaws"]\n["ann"]|9\n["bob"]|2\nann\nbob\n'


def sh(command, directory, given="", **environment):
    done = subprocess.run(
        command, shell=True, cwd=directory, env={**os.environ, **environment}, input=given,
        capture_output=True, encoding="utf-8", errors="replace",
    )
    assert done.returncode == 0, f"{command}\n{done.stdout[-8000:]}\n{done.stderr[-8000:]}"
    return done.stdout


def main_job(*extensions, then=""):
    return sh(shlex.join(shell_command("-bail", load=extensions)), "/", MAIN_JOB + then)


def symbols(file, which="--dynamic"):
    listing = sh(f"nm {which} --defined-only --format=just-symbols {file}", "/")
    return set(listing.split())


def declared(marker, headers):
    text = "".join(header.read_text() for header in headers)
    return set(re.findall(rf"^{marker} [^(;]*?(\w+)\(", text, re.M))


def libraries_needed(file):
    return set(re.findall(r"NEEDED +lib(\w+)\.so", sh(f"objdump -p {file}", "/")))


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """The tarball, unpacked and built in its own tree."""
    directory = tmp_path_factory.mktemp("tarball")
    sh(f"{MAKE} dist", BUILD)
    sh(f"tar xf {BUILD}/sqlite-tensor-{VERSION}.tar.gz", directory)
    tree = directory / f"sqlite-tensor-{VERSION}"
    sh(f"./configure --prefix={directory}/prefix CFLAGS=-O1 && {MAKE}", tree)
    return tree


@pytest.fixture(scope="module")
def prefix(unpacked):
    sh(f"{MAKE} install", unpacked)
    return unpacked.parent / "prefix"


@pytest.fixture(scope="module")
def amalgamation(unpacked, tmp_path_factory):
    sh(f"{MAKE} amalgamation", unpacked)
    copy = tmp_path_factory.mktemp("embedded")
    return shutil.copytree(unpacked / "amalgamation", copy, dirs_exist_ok=True)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    directory = tmp_path_factory.mktemp("clone")
    sh(f"git clone -q file://{ROOT} .", directory)
    return directory


def test_distcheck():
    sh(f"{MAKE} distcheck DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O1", BUILD, TENSOR_DATA="")


def test_the_main_job_from_the_tarball(prefix):
    assert main_job(prefix / "lib/sqlite-tensor/tensor") == MAIN_JOB_OUTPUT


def test_the_main_job_from_a_clone(clone, tmp_path):
    elsewhere = {"BUILD": str(tmp_path / "any" / "where"), "CONFIGURE_FLAGS": "CFLAGS=-O0"}
    demo = sh("./dev demo", clone, **elsewhere)
    assert demo == (ROOT / "test/examples/quickstart.out").read_text("utf-8")
    assert sh("./dev shell", clone, MAIN_JOB, **elsewhere) == MAIN_JOB_OUTPUT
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
    both = "SELECT quote_csv(tuniques(user)) FROM ratings;"
    for order in (ours, theirs), (theirs, ours):
        assert main_job(*order, then=both) == MAIN_JOB_OUTPUT + '"[""ann"",""bob""]"\n'


def test_the_extension_exports_its_header_alone(prefix):
    extension = prefix / "lib/sqlite-tensor/tensor.so"
    assert symbols(extension) == declared("SQLITE_TENSOR_API", [prefix / "include/sqlite_tensor.h"])
    assert libraries_needed(extension) <= {"c", "m", "sleef"}


def test_the_kernel_exports_its_headers_alone(prefix):
    kernel = prefix / "lib/libtkernel.so"
    assert symbols(kernel) == declared("TK_API", prefix.glob("include/tkernel/*.h"))
    assert libraries_needed(kernel) <= {"c", "m", "sleef"}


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
    ],
    ids=["static", "shared kernel", "static kernel"],
)
def test_a_program_on_the_installation(prefix, tmp_path, example, flags, output):
    paths = {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{prefix}/lib"}
    assert sh(f"cc {WARNINGS} {EXAMPLES / example} {flags} && ./a.out", tmp_path, **paths) == output


def test_the_headers_are_cxx_too(prefix):
    program = "#include <sqlite_tensor.h>\n#include <tkernel.h>\n"
    sh(f"clang -Wall -Werror -fsyntax-only -I{prefix}/include -x c++ -", prefix, program)


def test_a_program_on_the_amalgamation(amalgamation):
    compile_it = f"cc {WARNINGS} -DSQLITE_CORE -I. {EXAMPLES}/amalgamated.c sqlite_tensor.c"
    output = sh(f"{compile_it} -lsqlite3 -lm && ./a.out", amalgamation)
    assert output == "id=0 value=to count=2\nid=1 value=be count=1\n"


def test_the_amalgamation_as_a_loadable_extension(amalgamation):
    (command,) = re.findall(r"^cc .* -o tensor\.so$", code_of("install.md", "sh"), re.M)
    sh(f"{command} -O0", amalgamation)
    assert main_job(amalgamation / "tensor") == MAIN_JOB_OUTPUT


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it reads x86-64 assembly")
@pytest.mark.parametrize("compiler", ["gcc -ffp-contract=fast", "clang -ffp-contract=on"])
def test_the_amalgamation_never_fuses(amalgamation, compiler):
    command = f"{compiler} {WARNINGS} -O2 -march=haswell -DTK_HAVE_SLEEF -S -o - sqlite_tensor.c"
    assembly = sh(command, amalgamation)
    assert "vmulsd" in assembly and not re.findall(r"\bvfn?m(?:add|sub)\w+", assembly)


def test_the_amalgamation_refuses_fast_math(amalgamation):
    assert "IEEE" in sh("! cc -ffast-math -E sqlite_tensor.c 2>&1 >/dev/null", amalgamation)


def test_the_amalgamation_cross_compiles_for_windows(amalgamation, tmp_path):
    # SQLite's two headers alone, which also shows that the file needs no xxhash.h.
    include = sh("pkg-config --variable=includedir sqlite3", "/").strip()
    sh(f"cp {include}/sqlite3.h {include}/sqlite3ext.h {amalgamation}/sqlite_tensor.c .", tmp_path)
    sh(f"x86_64-w64-mingw32-gcc {WARNINGS} -O2 -I. -shared -o tensor.dll sqlite_tensor.c", tmp_path)
    assert "sqlite3_tensor_init" in sh("x86_64-w64-mingw32-objdump -p tensor.dll", tmp_path)


def test_the_wheel_as_the_guide_installs_it(clone):
    # Without the extras' packages, which also shows that loading needs none of them.
    install = "set -e\n" + code_of("guides/python.md", "sh")
    sh(install, clone, PIP_NO_INDEX="1", PIP_NO_DEPS="1", **QUICK_BUILD)
    assert list(clone.glob(f"build/dist/sqlite_tensor-{VERSION}-py3-none-linux_*.whl"))
    program = """if True:
        import sqlite3, sqlite_tensor
        connection = sqlite3.connect(":memory:")
        sqlite_tensor.load(connection)
        print(*connection.execute("SELECT tensor_version(), tensor_exp(0)").fetchone())
        print(sqlite_tensor.loadable_path())"""
    answer, extension = sh(".venv/bin/python -I", clone, program).splitlines()
    assert answer == f"{VERSION} 1.0"
    assert main_job(extension) == MAIN_JOB_OUTPUT
    assert libraries_needed(extension) <= {"c", "m"}
    assert Path(extension).with_name("py.typed").exists()
    assert "Yann Collet" in Path(extension).with_name("xxhash-notice.txt").read_text()


def test_node(prefix, tmp_path):
    # Debian 12 has no such package, so ./dev cannot install it.
    if not shutil.which("npm") or int(sh("node -p 'parseInt(process.versions.node)'", "/")) < 20:
        pytest.skip("better-sqlite3 12 needs Node.js 20 and npm")
    shutil.copy(EXAMPLES / "node" / "package.json", tmp_path)
    shutil.copy(EXAMPLES / "node" / "centroids.js", tmp_path)
    # From source, so that the registry is all it needs; unoptimised, which is far quicker to build.
    sh("npm install", tmp_path, npm_config_build_from_source="true", CFLAGS="-O0", CXXFLAGS="-O0")
    output = sh(f"node centroids.js {prefix}/lib/sqlite-tensor/tensor.so", tmp_path)
    assert output == "cats 0.5 0.5 3\ndogs 5 5 5\n[ 'cats', 'dogs' ]\n"
