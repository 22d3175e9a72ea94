"""Connections that also have witness.c loaded."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from support import connect


@pytest.fixture(scope="session")
def witness(tmp_path_factory):
    library = tmp_path_factory.mktemp("witness") / "witness.so"
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    subprocess.run([*shlex.split(os.environ.get("CC", "cc")), "-shared", "-fPIC", "-o", library,
                    Path(__file__).with_name("witness.c")], check=True, env=environment)
    return str(library)


@pytest.fixture
def witnessed(witness):
    opened = []

    def open_file(path=":memory:"):
        opened.append(connect(path))
        opened[-1].load_extension(witness)
        return opened[-1]

    yield open_file
    for connection in opened:
        connection.close()
