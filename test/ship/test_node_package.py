"""Every way to install the npm package, and its use with better-sqlite3 and node:sqlite."""

import json
import shutil
from pathlib import Path

import pytest

from packages import (BUILD, DIST, QUICK, VERSION, assert_job_done, assert_needs_only_an_old_glibc,
                      clone, job, sh)
from support import ROOT, code_of

HERE = Path(__file__).parent
INSTALL = "npm install --no-audit --no-fund"


def do_the_job(project, driver):
    shutil.copy(HERE / "job.js", project)
    assert_job_done(json.loads(sh(f"node job.js {driver}", project, json.dumps(job()))))


def binary_in(project):
    return sh("""node -p 'require("sqlite-tensor").getLoadablePath()'""", project).strip()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The example, with the package of ./dev dist."""
    directory = tmp_path_factory.mktemp("node")
    for name in "package.json", "centroids.js":
        shutil.copy(ROOT / "examples/node" / name, directory)
    # better-sqlite3 is compiled against this Node.js's own headers, so a registry is all it needs.
    node = Path(shutil.which("node")).resolve().parent.parent
    sh(f"{INSTALL} {DIST}/sqlite-tensor-{VERSION}.tgz", directory, **QUICK, CXXFLAGS="-O0",
       npm_config_build_from_source="true", npm_config_nodedir=str(node))
    return directory


@pytest.mark.parametrize("driver", ["better-sqlite3", "node:sqlite"])
def test_the_job(project, driver):
    do_the_job(project, driver)


def test_the_example(project):
    assert sh("node centroids.js", project) == "cats 0.5 0.5 3\ndogs 5 5 5\n[ 'cats', 'dogs' ]\n"


@pytest.mark.parametrize(
    "driver", ['require("node:sqlite")', '{ DatabaseSync: require("better-sqlite3") }'])
def test_the_guide(project, driver):
    program = code_of("guides/node.md", "js").replace('require("node:sqlite")', driver)
    assert sh("node", project, program) == "2 4 6 8\n"


def test_both_drivers_at_once(project, tmp_path):
    program = f"""
        const {{ load }} = require("sqlite-tensor");
        load(new (require("better-sqlite3"))(":memory:"));
        const {{ DatabaseSync }} = require("node:sqlite");
        const db = new DatabaseSync(":memory:", {{ allowExtension: true }});
        require("node:assert").throws(() => load(db), /a copy of the file/);
        db.loadExtension("{shutil.copy(binary_in(project), tmp_path)}");
        console.log(db.prepare("SELECT tensor_sum('[1,2]') AS x").get().x);"""
    assert sh("node", project, program) == "3\n"


def test_it_can_be_imported(project):
    program = 'import { getLoadablePath } from "sqlite-tensor"; console.log(getLoadablePath());'
    assert sh("node --input-type=module", project, program).strip() == binary_in(project)


def test_typed_arrays(project):
    shutil.copy(HERE / "tensors.test.js", project)
    assert "# fail 0" in sh("node --test --test-reporter=tap tensors.test.js", project)


def test_what_the_package_holds(project):
    package = project / "node_modules/sqlite-tensor"
    about = json.loads((package / "package.json").read_text())
    assert about["version"] == VERSION and (package / about["types"]).exists()
    assert "No licence" in (package / "NOTICES.md").read_text()
    assert_needs_only_an_old_glibc(binary_in(project))


def test_from_git(tmp_path):
    sh(f"npm init --yes && {INSTALL} git+file://{ROOT}", tmp_path, **QUICK)
    do_the_job(tmp_path, "node:sqlite")


def test_from_npm_pack(tmp_path):
    checkout, project = clone(tmp_path / "checkout"), tmp_path / "project"
    project.mkdir()
    # With the binary of ./dev dist in place, the same sources need not be compiled again.
    shutil.copytree(BUILD / "binaries", checkout / "build/binaries")
    sh("npm pack", checkout, BUILD="build")
    sh(f"npm init --yes && {INSTALL} {checkout}/sqlite-tensor-{VERSION}.tgz", project)
    do_the_job(project, "node:sqlite")
    assert_needs_only_an_old_glibc(binary_in(project))
    assert sh("git status --porcelain", checkout) == ""


def test_a_build_without_a_binary_fails(tmp_path):
    printed = sh(f"npm init --yes && ! {INSTALL} git+file://{ROOT} 2>&1", tmp_path, CC="no-such")
    assert "needs a C compiler" in printed
