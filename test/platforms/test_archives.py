"""Each platform's archive needs only its C library. Those that can be run here run the manual."""

import os
import re
import shutil
import sys
import tarfile
import zipfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest

from packages import DIST, VERSION, assert_job_done_by_shell, assert_needs_only_an_old_glibc, sh
from support import ROOT

BINARIES = {
    "linux-x86_64": "tensor.so", "linux-aarch64": "tensor.so", "windows-x86_64": "tensor.dll",
    "macos-x86_64": "tensor.dylib", "macos-aarch64": "tensor.dylib",
}
# zig's name for the platform, and what runs its programs.
EMULATORS = {
    "linux-aarch64": ("aarch64-linux-gnu.2.28", "qemu-aarch64 -L /usr/aarch64-linux-gnu"),
    "windows-x86_64": ("x86_64-windows-gnu", "env WINEDEBUG=-all WINEPREFIX={0}/wine wine"),
}


def unpack(platform, directory):
    name = f"sqlite-tensor-{VERSION}-{platform}"
    (archive,) = DIST.glob(f"{name}.*")
    shutil.unpack_archive(archive, directory)
    return directory / name / BINARIES[platform]


def test_every_package_has_a_checksum():
    checked = re.findall(r"(.*): OK", sh("sha256sum --check --strict SHA256SUMS", DIST))
    assert {*checked, "SHA256SUMS"} == {file.name for file in DIST.iterdir()}


def test_the_packages_hold_the_binaries_of_the_archives(tmp_path):
    binaries = sorted(unpack(platform, tmp_path).read_bytes() for platform in BINARIES)
    wheels = map(zipfile.ZipFile, DIST.glob("*.whl"))
    assert binaries == sorted(
        wheel.read(name) for wheel in wheels for name in wheel.namelist() if "/tensor." in name)
    with tarfile.open(DIST / f"sqlite-tensor-{VERSION}.tgz") as npm:
        assert binaries == sorted(
            npm.extractfile(name).read() for name in npm.getnames() if "/tensor." in name)


@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_linux(processor, tmp_path):
    assert_needs_only_an_old_glibc(unpack(f"linux-{processor}", tmp_path))


@pytest.mark.parametrize("processor, its_name", [("x86_64", "X86_64"), ("aarch64", "ARM64")])
def test_macos(processor, its_name, tmp_path):
    binary = unpack(f"macos-{processor}", tmp_path)
    report = sh(f"llvm-objdump --macho --private-header --dylibs-used --exports-trie {binary}", "/")
    assert its_name in report and "NOUNDEFS" in report and "_sqlite3_tensor_init" in report
    assert set(re.findall(r"/\S+\.dylib(?= \()", report)) - {"/tensor.dylib"} == {
        "/usr/lib/libSystem.B.dylib"}


def test_windows(tmp_path):
    report = sh(f"llvm-objdump -p {unpack('windows-x86_64', tmp_path)}", "/")
    needed = re.findall(r"DLL Name: (.*)", report)
    assert needed and all(re.match("KERNEL32|api-ms-win-crt-", name) for name in needed), needed


@contextmanager
def wine_running(prefix):
    """Or wine would start its services with each shell, and their messages would pass for its."""
    prefix.mkdir()
    sh("(wineserver --persistent && wine wineboot) >/dev/null 2>&1", "/", WINEPREFIX=str(prefix))
    yield
    sh("wineserver --kill", "/", WINEPREFIX=str(prefix))


@pytest.fixture(scope="module", params=EMULATORS)
def emulated(request, tmp_path_factory):
    """A directory with a `sqlite3` that runs the platform's own shell, and its extension."""
    directory = tmp_path_factory.mktemp(request.param)
    target, emulator = EMULATORS[request.param]
    source = Path(os.environ["TENSOR_SQLITE_SOURCE"])
    sh(f"zig cc -target {target} -O0 -s -w -fno-sanitize=undefined -DSQLITE_ENABLE_FTS5 "
       f"-DSQLITE_ENABLE_MATH_FUNCTIONS shell.c sqlite3.c -o {directory}/shell.exe", source)
    shell = directory / "sqlite3"
    shell.write_text(f'#!/bin/sh\nexec {emulator.format(directory)} {directory}/shell.exe "$@"\n')
    shell.chmod(0o755)
    with wine_running(directory / "wine") if "wine" in emulator else nullcontext():
        yield directory, unpack(request.param, directory)


def test_the_job(emulated):
    directory, binary = emulated
    assert_job_done_by_shell(f"{directory}/sqlite3 -bail -batch -cmd '.load {binary}'")


def test_the_manual(emulated):
    directory, binary = emulated
    sh(f"{sys.executable} test/run.py -- test/test_docs.py -k 'test_page or test_example'", ROOT,
       PATH=f"{directory}:{os.environ['PATH']}", TENSOR_EXTENSION=str(binary))
