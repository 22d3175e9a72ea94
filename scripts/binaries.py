"""Compiles the extension for the packages, from the amalgamation and without Autotools.

A packaged binary leaves out SLEEF and the assertions and has utf8proc inside, so it needs only the
C library. One that is built where it is installed uses that machine's compiler. One that is handed
to others uses zig, which brings each platform's headers and can link against an older glibc.
"""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

from amalgamate import ROOT, amalgamate, compiler, system_header, utf8proc_source

FLAGS = "-O3 -DNDEBUG -fno-math-errno -fvisibility=hidden -fPIC -pthread -shared -s -I.".split()
SUFFIXES = {"darwin": ".dylib", "win32": ".dll"}
IS_SDIST = (ROOT / "PKG-INFO").exists()


class Platform(NamedTuple):
    system: str  # as in Python's sys.platform and Node's process.platform
    node_arch: str
    zig_target: str
    wheel_tag: str


PLATFORMS = {
    "linux-x86_64": Platform("linux", "x64", "x86_64-linux-gnu.2.28", "manylinux_2_28_x86_64"),
    "linux-aarch64": Platform("linux", "arm64", "aarch64-linux-gnu.2.28", "manylinux_2_28_aarch64"),
    "windows-x86_64": Platform("win32", "x64", "x86_64-windows-gnu", "win_amd64"),
    "macos-x86_64": Platform("darwin", "x64", "x86_64-macos.11.0", "macosx_11_0_x86_64"),
    "macos-aarch64": Platform("darwin", "arm64", "aarch64-macos.11.0", "macosx_11_0_arm64"),
}


def require_utf8proc_source() -> None:
    if not (IS_SDIST or utf8proc_source()):
        sys.exit("a package for others holds utf8proc, so TENSOR_UTF8PROC_SOURCE must name the "
                 "directory of its sources; ./dev dist fetches them")


def utf8proc_library() -> list[str]:
    """What links this machine's utf8proc, unless the amalgamation holds its sources."""
    if IS_SDIST or utf8proc_source():
        return []
    archive = subprocess.check_output([*compiler(), "-print-file-name=libutf8proc.a"], text=True)
    if not os.path.isabs(archive):
        sys.exit("sqlite-tensor needs libutf8proc.a. Install it (on Debian: apt install "
                 "libutf8proc-dev), give its directory as LIBRARY_PATH, or give that of "
                 "utf8proc's sources as TENSOR_UTF8PROC_SOURCE.")
    return [archive.strip(), *(["-Wl,--exclude-libs,ALL"] if sys.platform == "linux" else [])]


def write_sources(directory: Path) -> None:
    """All that a C compiler needs. An sdist was packed with these files already made."""
    if IS_SDIST:
        shutil.copytree(ROOT / "amalgamation", directory, dirs_exist_ok=True)
        return
    header = system_header("sqlite3ext.h", "libsqlite3-dev")
    amalgamate(directory)
    for name in "sqlite3.h", "sqlite3ext.h":
        shutil.copyfile(header.with_name(name), directory / name)


def compile_in(directory: Path, system: str, command: list[str]) -> Path:
    """The binary, which is compiled again only if the sources or the command have changed."""
    write_sources(directory)
    binary = directory / f"tensor{SUFFIXES.get(system, '.so')}"
    command = [*command, "sqlite_tensor.c", *utf8proc_library(), "-lm", "-o", binary.name]
    digest = hashlib.sha256(shlex.join(command).encode())
    digest.update((directory / "sqlite_tensor.c").read_bytes())
    stamp = directory / f"built-{digest.hexdigest()[:16]}"
    if not (stamp.exists() and binary.exists()):
        for old in directory.glob("built-*"):
            old.unlink()
        print(f"sqlite-tensor: compiling {binary}", file=sys.stderr, flush=True)
        if subprocess.run(command, cwd=directory).returncode != 0:
            sys.exit(f"sqlite-tensor could not be compiled by: {shlex.join(command)}")
        stamp.touch()
    return binary


def build_here(directory: Path) -> Path:
    flags = shlex.split(f"{os.environ.get('CFLAGS', '')} {os.environ.get('LDFLAGS', '')}")
    if sysconfig.get_config_var("MULTIARCH") == "i386-linux-gnu":
        flags += ["-msse2", "-mfpmath=sse"]  # x87 arithmetic rounds differently
    return compile_in(directory, sys.platform, [*compiler(), *FLAGS, *flags])


def build_for(name: str, directory: Path) -> Path:
    require_utf8proc_source()
    platform = PLATFORMS[name]
    command = ["zig", "cc", "-target", platform.zig_target, *FLAGS]
    if platform.node_arch == "x64":
        # Turns on no instructions. Without it zig forbids AVX-512's registers to every function.
        command.append("-mcpu=baseline+evex512")
    return compile_in(directory / name, platform.system, command)
