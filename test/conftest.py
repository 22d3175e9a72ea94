"""Fixtures for every test. TENSOR_EXTENSION names the build under test."""

import os
import re

import pytest
from hypothesis import HealthCheck, settings

from support import connect

# Seeded, so that a failure repeats; and untimed, since speed is the benchmark's business.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

LEARNING_NAME = re.compile(r"\b(tfit|tapply|tprofile|tdrift|ttrain|tpredict|tmetric|tevaluate"
                           r"|timportance|tensor_(apply|fit|model|predict|record))")


def pytest_ignore_collect(collection_path):
    """A core build gets the tests of SQL that use no learning."""
    if os.environ.get("TENSOR_CORE") and collection_path.match("test_*.py"):
        return (collection_path.parent.name != "sql"
                or bool(LEARNING_NAME.search(collection_path.read_text("utf-8"))))
    return None


@pytest.fixture
def db():
    connection = connect()
    yield connection
    connection.close()
