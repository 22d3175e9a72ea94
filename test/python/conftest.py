"""The Python package, laid out as its wheel does, around the build under test."""

import shutil
import sys

import pytest

from support import EXTENSION, ROOT


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    shutil.copytree(ROOT / "ext" / "python" / "sqlite_tensor", site / "sqlite_tensor")
    (site / "sqlite_tensor").chmod(0o755)
    (site / "sqlite_tensor" / "tensor.so").symlink_to(EXTENSION)
    sys.path.insert(0, str(site))
    import sqlite_tensor.arrays
    import sqlite_tensor.many

    return sqlite_tensor
