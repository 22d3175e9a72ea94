"""Makes what is handed to others: archives, wheels, the sdist, the npm package and their checksums.

usage: pack.py dist BUILD [PLATFORM...]   all of them, in BUILD/dist, for every platform by default
       pack.py wheel BUILD                the wheel alone, for this platform
       pack.py npm-prepack BUILD          for `npm pack`: the binary for this platform, by zig
       pack.py npm-prepare BUILD          for `npm install` of a checkout: the same, by cc
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from amalgamate import ROOT
from binaries import PLATFORMS, build_for, build_here
from python_package import VERSION, build_sdist, write_wheel

NPM_BINARIES = Path("ext", "node", "binaries")


def this_platform() -> str:
    system = {"darwin": "macos"}.get(sys.platform, sys.platform)
    machine = platform.machine()
    return f"{system}-{'aarch64' if machine == 'arm64' else machine}"


def node_name(name: str) -> str:
    return f"{PLATFORMS[name].system}-{PLATFORMS[name].node_arch}"


def build_all(names: list[str], build: Path) -> dict[str, Path]:
    for name in names:
        if name not in PLATFORMS:
            sys.exit(f"there is no platform {name}; there are {', '.join(PLATFORMS)}")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(names, pool.map(lambda name: build_for(name, build / "binaries"), names)))


def place_for_npm(package: Path, binaries: dict[str, Path]) -> None:
    shutil.rmtree(package / NPM_BINARIES, ignore_errors=True)
    for name, binary in binaries.items():
        (package / NPM_BINARIES / name).mkdir(parents=True)
        shutil.copy(binary, package / NPM_BINARIES / name)


def write_archive(dist: Path, name: str, binary: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, f"sqlite-tensor-{VERSION}-{name}")
        tree.mkdir()
        for file in binary, ROOT / "include/sqlite_tensor.h", ROOT / "NOTICES.md":
            shutil.copy(file, tree)
        kind = "zip" if PLATFORMS[name].system == "win32" else "gztar"
        shutil.make_archive(str(dist / tree.name), kind, scratch, tree.name)


def write_npm_package(dist: Path, binaries: dict[str, Path]) -> None:
    """Packs a copy, which has these binaries in it and no scripts that would make others."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(ROOT / "ext/node", Path(scratch, "ext/node"))
        for file in "package.json", "README.md", "NOTICES.md":
            shutil.copyfile(ROOT / file, Path(scratch, file))
        place_for_npm(Path(scratch), {node_name(name): file for name, file in binaries.items()})
        for command in ["pkg", "delete", "scripts"], ["pack", "--pack-destination", str(dist)]:
            subprocess.run(["npm", "--silent", *command], cwd=scratch, check=True,
                           stdout=subprocess.DEVNULL)


def empty_dist(build: Path) -> Path:
    shutil.rmtree(build / "dist", ignore_errors=True)
    (build / "dist").mkdir(parents=True)
    return build / "dist"


def write_dist(build: Path, names: list[str]) -> None:
    binaries, dist = build_all(names, build), empty_dist(build)
    for name, binary in binaries.items():
        write_archive(dist, name, binary)
        write_wheel(dist, binary, PLATFORMS[name].wheel_tag)
    build_sdist(str(dist))
    write_npm_package(dist, binaries)
    sums = "".join(f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n"
                   for file in sorted(dist.iterdir()))
    (dist / "SHA256SUMS").write_text(sums)
    print(sums, end="")


def main(command: str, directory: str, *names: str) -> None:
    build, here = Path(directory).resolve(), this_platform()
    if command == "dist":
        write_dist(build, list(names or PLATFORMS))
    elif command == "wheel":
        binary = build_all([here], build)[here]
        print(write_wheel(empty_dist(build), binary, PLATFORMS[here].wheel_tag))
    elif command == "npm-prepack":
        binary = build_all([here], build)[here]
        place_for_npm(ROOT, {node_name(here): binary})
    elif command == "npm-prepare":
        # npm also runs this after npm-prepack, whose binary is the one to pack.
        if os.environ.get("npm_command") not in ("pack", "publish"):
            name = subprocess.check_output(["node", "-p", "process.platform + '-' + process.arch"])
            place_for_npm(ROOT, {name.decode().strip(): build_here(build / "binaries" / "here")})
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
