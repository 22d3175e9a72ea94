"""Every way to install the Python package, each into an empty environment and with no index."""

import json
import os
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from packages import (BUILD, DIST, QUICK, VERSION, assert_job_done, assert_needs_only_an_old_glibc,
                      job, libraries_needed, sh)
from support import ROOT, code_of

PROGRAM = """if True:
    import json, sqlite3, sys, sqlite_tensor
    db = sqlite3.connect(":memory:")
    sqlite_tensor.load(db)
    rows = [row for statement in json.load(sys.stdin) for row in db.execute(statement)]
    json.dump([sqlite_tensor.loadable_path(), rows], sys.stdout)"""
SDIST = DIST / f"sqlite_tensor-{VERSION}.tar.gz"
INSTALL = ".venv/bin/pip install --no-index --no-cache-dir"


@pytest.fixture
def project(tmp_path):
    sh(f"{sys.executable} -m venv .venv", tmp_path)
    return tmp_path


def use_the_package(project):
    """Gives the binary that did the job."""
    (project / "job.py").write_text(PROGRAM)
    binary, rows = json.loads(sh(".venv/bin/python -I job.py", project, json.dumps(job())))
    assert_job_done(rows)
    binary = Path(binary)
    assert project in binary.parents and binary.with_name("py.typed").exists()
    notices = binary.parent.with_name(f"sqlite_tensor-{VERSION}.dist-info") / "NOTICES.md"
    assert "Yann Collet" in notices.read_text() and "No licence" in notices.read_text()
    return binary


def test_the_wheel_as_the_guide_installs_it(tmp_path):
    # The wheel is made already. Without the extras' packages, which shows that it needs none.
    (tmp_path / "build").symlink_to(BUILD)
    install = code_of("guides/python.md", "sh").partition("./dev wheel\n")[2]
    sh("set -e\n" + install, tmp_path, PIP_NO_INDEX="1", PIP_NO_DEPS="1")
    assert_needs_only_an_old_glibc(use_the_package(tmp_path))
    assert list(DIST.glob(f"*-py3-none-manylinux_2_28_{os.uname().machine}.whl"))


@pytest.mark.parametrize("source", [f"git+file://{ROOT}", SDIST], ids=["git", "sdist"])
def test_from_source(project, source):
    sh(f"{INSTALL} '{source}'", project, **QUICK)
    assert libraries_needed(use_the_package(project)) <= {"c", "m"}


@pytest.mark.parametrize(
    "compiler, words",
    [
        ("no-such-compiler", "needs a C compiler, and there is no no-such-compiler"),
        ("cc -nostdinc", "needs the header sqlite3ext.h"),
        ("cc -ffast-math", "could not be compiled"),
    ],
)
def test_a_build_without_a_binary_fails(project, compiler, words):
    assert words in sh(f"! {INSTALL} git+file://{ROOT} 2>&1", project, CC=compiler)
    assert not list(project.glob(".venv/**/sqlite_tensor*"))


def test_the_sdist_has_the_metadata_version_that_its_standard_asks_for():
    with tarfile.open(SDIST) as sdist:
        info = sdist.extractfile(f"sqlite_tensor-{VERSION}/PKG-INFO").read()
    assert info.startswith(b"Metadata-Version: 2.2\n")


def test_prepared_metadata_is_the_wheels(tmp_path):
    program = "import python_package as backend; backend.prepare_metadata_for_build_wheel('.')"
    sh(f'{sys.executable} -c "{program}"', tmp_path, PYTHONPATH=str(ROOT / "scripts"))
    prepared = {path.name: path.read_text() for path in tmp_path.glob("*.dist-info/*")}
    wheel = zipfile.Path(next(DIST.glob(f"*_{os.uname().machine}.whl")),
                         f"sqlite_tensor-{VERSION}.dist-info/")
    assert {*prepared, "RECORD"} == {path.name for path in wheel.iterdir()}
    assert prepared["METADATA"] == (wheel / "METADATA").read_text()
    assert prepared["WHEEL"].endswith(f"Tag: py3-none-linux_{os.uname().machine}\n")
