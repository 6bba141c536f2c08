import os
import signal

import pytest
import soundfile
from hypothesis import HealthCheck, settings

import support
import synthetic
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


# A shell's background job ignores Ctrl-C, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    return support.require_data()


@pytest.fixture(autouse=True)
def _encoder_for_the_reading_model(request):
    """A test that runs on each built-in model needs a download for that one."""
    cases = getattr(request.node, "callspec", None)
    if cases and any(isinstance(own, str) and own == "reading" for own in cases.params.values()):
        support.require_encoder()


@pytest.fixture(params=library.supported_instruction_sets())
def instruction_set(request):
    """Runs the test once on each instruction set that this processor has."""
    library.select_instruction_set(request.param)
    yield request.param
    library.select_instruction_set(os.environ.get("EDGEVOICE_ISA"))


@pytest.fixture(scope="session")
def synthetic_corpus(tmp_path_factory):
    """The manifest of eight clear and eight hoarse synthetic speakers, with two recordings each."""
    folder, rows = tmp_path_factory.mktemp("corpus"), ["path,label,speaker,sex,age"]
    for number in range(32):
        speaker = number // 2
        label, voice = [("normal", synthetic.HEALTHY), ("pathological", synthetic.HOARSE)][speaker % 2]
        (folder / label).mkdir(exist_ok=True)
        samples = synthetic.vowel(0.9, f0_hz=110 + 7 * speaker, seed=number, **voice)
        soundfile.write(folder / label / f"{number}.wav", samples, 25000)
        rows.append(f"{label}/{number}.wav,{label},S{speaker},{'MF'[speaker >= 8]},{30 + speaker}")
    (folder / "list.csv").write_text("\n".join(rows) + "\n")
    return folder / "list.csv"
