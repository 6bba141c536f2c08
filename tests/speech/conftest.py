import pytest

import edgevoice
import support


@pytest.fixture(scope="session")
def reading():
    support.require_encoder()
    return edgevoice.load_model("reading")
