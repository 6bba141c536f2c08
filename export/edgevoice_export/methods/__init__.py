"""The methods, each a folder with these modules:

trainer    a training.Trainer
reference  `score(data, features)` in double precision, and `probes(arrays, rng)` to check an export with
graph      `scoring(graph, scorer)`, the scorer as ONNX operators
protocol   `run_protocol(trainer, recordings, full)`, if the method has a paper whose experiments it repeats
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any, Literal

# Each method's folder and trainer.
METHODS = {
    "measures": ("measures", "MeasuresTrainer"),
    "reading": ("reading", "ReadingTrainer"),
    "gmm-hos": ("gmm_hos", "GmmHosTrainer"),
    "hmm-discrete": ("hmm", "DiscreteHmmTrainer"),
    "hmm-continuous": ("hmm", "ContinuousHmmTrainer"),
}
DEFAULT_METHOD = "measures"


def method_module(method: str, part: Literal["trainer", "reference", "graph", "protocol"]) -> Any:
    """None if the method has no such part."""
    name = f"{__name__}.{METHODS[method][0]}.{part}"
    return find_spec(name) and import_module(name)


def trainer_class(method: str) -> Any:
    return getattr(method_module(method, "trainer"), METHODS[method][1])
