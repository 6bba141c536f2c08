import os

import pytest
from hypothesis import HealthCheck, settings

import support
from edgevoice.core import library

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for tests that import onnxruntime themselves

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    return support.require_data()


@pytest.fixture(params=library.supported_instruction_sets())
def instruction_set(request):
    """Runs the test once on each instruction set that this processor has."""
    library.select_instruction_set(request.param)
    yield request.param
    library.select_instruction_set(os.environ.get("EDGEVOICE_ISA"))
