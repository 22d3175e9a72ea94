"""Hands pip the build backend in scripts/, since pyproject.toml may name none above itself."""

import sys
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent.parent.parent / "scripts"
if not (SCRIPTS / "python_package.py").exists():
    sys.exit("sqlite-tensor cannot be built from ext/python alone: it needs the C sources. "
             "Install it from the whole repository, or from its sdist.")
sys.path.insert(0, str(SCRIPTS))

import python_package  # noqa: E402

__all__ = ["python_package"]
