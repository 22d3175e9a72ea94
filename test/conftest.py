"""Fixtures for every test. TENSOR_EXTENSION names the build under test."""

import pytest
from hypothesis import HealthCheck, settings

from support import connect

# Seeded, so that a failure repeats; and untimed, since speed is the benchmark's business.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def db():
    connection = connect()
    yield connection
    connection.close()
