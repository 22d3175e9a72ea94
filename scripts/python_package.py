"""The Python package's build backend (PEP 517), which pip calls to make a wheel or an sdist.

It needs nothing from an index, so it also works offline. The wheel holds no Python extension
module, only a file that SQLite loads, so one wheel serves every Python 3 on its platform.
"""

import base64
import hashlib
import re
import shutil
import sysconfig
import tempfile
import zipfile
from pathlib import Path

from amalgamate import ROOT
from binaries import build_here, require_utf8proc_source, write_sources

PACKAGE = ROOT / "ext" / "python" / "sqlite_tensor"
SDIST_FILES = """pyproject.toml README.md NOTICES.md include/tkernel/base.h ext/python/METADATA.in
    scripts/amalgamate.py scripts/binaries.py scripts/python_package.py""".split()
(VERSION,) = re.findall(r'TK_VERSION "(.*)"', (ROOT / "include/tkernel/base.h").read_text("utf-8"))
NAME = f"sqlite_tensor-{VERSION}"
INFO = f"{NAME}.dist-info"


def metadata() -> bytes:
    return (PACKAGE.parent / "METADATA.in").read_bytes().replace(b"@VERSION@", VERSION.encode())


def modules() -> list[Path]:
    return [*sorted(PACKAGE.glob("*.py")), PACKAGE / "py.typed"]


def record_of(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def tag_of(platform: str) -> str:
    return "py3-none-" + re.sub(r"[-.]", "_", platform)


def dist_info(tag: str) -> dict[str, bytes]:
    """All of the wheel's metadata but its RECORD."""
    wheel = f"Wheel-Version: 1.0\nGenerator: sqlite-tensor\nRoot-Is-Purelib: false\nTag: {tag}\n"
    return {f"{INFO}/NOTICES.md": (ROOT / "NOTICES.md").read_bytes(),
            f"{INFO}/METADATA": metadata(), f"{INFO}/WHEEL": wheel.encode()}


def write_wheel(directory: Path, binary: Path, platform: str) -> Path:
    tag = tag_of(platform)
    files = {f"sqlite_tensor/{path.name}": path.read_bytes() for path in [*modules(), binary]}
    files.update(dist_info(tag))
    record = "".join(record_of(*file) for file in files.items())
    files[f"{INFO}/RECORD"] = f"{record}{INFO}/RECORD,,\n".encode()
    path = directory / f"{NAME}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        binary = build_here(Path(scratch))
        return write_wheel(Path(wheel_directory), binary, sysconfig.get_platform()).name


def prepare_metadata_for_build_wheel(metadata_directory: str,
                                     config_settings: object = None) -> str:
    """Without this, pip would compile the extension just to learn the package's name."""
    Path(metadata_directory, INFO).mkdir()
    for name, content in dist_info(tag_of(sysconfig.get_platform())).items():
        Path(metadata_directory, name).write_bytes(content)
    return INFO


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """It holds the amalgamation and SQLite's headers, so it installs with a C compiler alone."""
    require_utf8proc_source()
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, NAME)
        write_sources(tree / "amalgamation")
        (tree / "PKG-INFO").write_bytes(metadata())
        for name in [*map(Path, SDIST_FILES), *(path.relative_to(ROOT) for path in modules())]:
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, tree / name)
        base = Path(sdist_directory, NAME).resolve()
        return Path(shutil.make_archive(str(base), "gztar", scratch, NAME)).name
