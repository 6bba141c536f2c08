"""What the methods' graphs share: ONNX operators as expressions that read like numpy."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edgevoice.arrays import AnyArray
from edgevoice.core.mixtures import Mixtures

OPSET, IR_VERSION = 17, 8
FLOAT, INT64, BOOL = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64, onnx.TensorProto.BOOL
FARTHEST_FEATURE = 1e7  # beyond this, squared distances could overflow


class Tensor:
    def __init__(self, graph: "Graph", name: str) -> None:
        self.graph, self.name = graph, name

    def op(self, operator: str, *others: Any, **attributes: Any) -> "Tensor":
        return self.graph.op(operator, self, *others, **attributes)

    def __add__(self, other: Any) -> "Tensor":
        return self.op("Add", other)

    def __sub__(self, other: Any) -> "Tensor":
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> "Tensor":
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> "Tensor":
        return self.op("Div", other)

    def __matmul__(self, other: Any) -> "Tensor":
        return self.op("MatMul", other)

    def sum(self, axis: int, keep: bool = False) -> "Tensor":
        return self.op("ReduceSum", [axis], keepdims=keep)

    def mean(self, axis: int, keep: bool = False) -> "Tensor":
        return self.op("ReduceMean", axes=[axis], keepdims=keep)

    def max(self, axis: int, keep: bool = False) -> "Tensor":
        return self.op("ReduceMax", axes=[axis], keepdims=keep)

    def log_sum_exp(self, axis: int) -> "Tensor":
        """Written out, because some runtimes' own operator overflows on far outliers."""
        return (self - self.max(axis, keep=True)).op("Exp").sum(axis).op("Log") + self.max(axis)

    def slice(self, axis: int, start: int, end: int = 2**62) -> "Tensor":
        return self.op("Slice", [start], [end], [axis])

    def expand(self, *axes: int) -> "Tensor":
        return self.op("Unsqueeze", axes)


# A tensor, its element type and its shape.
Port = tuple[Tensor, int, Sequence[int | str]]


class Graph:
    def __init__(self, prefix: str = "t") -> None:
        self._names = (f"{prefix}{number}" for number in count())
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, *shape: int | str) -> Tensor:
        self._inputs.append(helper.make_tensor_value_info(name, FLOAT, shape))
        return Tensor(self, name)

    def optional_input(self, name: str, default: AnyArray, length_name: str | None = None) -> Tensor:
        """With `length_name`, its first axis may have any length."""
        shape = [length_name or len(default), *default.shape[1:]]
        kind = helper.np_dtype_to_tensor_dtype(default.dtype)
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        self._constants.append(numpy_helper.from_array(default, name))
        return Tensor(self, name)

    def tensor(self, value: Any) -> Tensor:
        """Numbers become constants: float32, or int64 if they are whole. Half precision is kept."""
        if isinstance(value, Tensor):
            return value
        array: AnyArray = np.asarray(value)
        if array.dtype != np.float16:
            array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, next(self._names)))
        return Tensor(self, self._constants[-1].name)

    def ops(self, operator: str, output_count: int, *inputs: Any, **attributes: Any) -> list[Tensor]:
        names = [self.tensor(value).name for value in inputs]
        outputs = [next(self._names) for _ in range(output_count)]
        self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return [Tensor(self, name) for name in outputs]

    def op(self, operator: str, *inputs: Any, **attributes: Any) -> Tensor:
        return self.ops(operator, 1, *inputs, **attributes)[0]

    def finish(self, name: str, outputs: Mapping[str, Port]) -> onnx.GraphProto:
        for output_name, (tensor, _, _) in outputs.items():
            self._nodes.append(helper.make_node("Identity", [tensor.name], [output_name]))
        ports = [helper.make_tensor_value_info(key, kind, shape) for key, (_, kind, shape) in outputs.items()]
        return helper.make_graph(self._nodes, name, self._inputs, ports, self._constants)


class Scoring(NamedTuple):
    """What a method's graph gives."""

    score: Tensor
    stage_names: list[str]
    stage: Tensor | int = 0
    ratings: Mapping[str, Tensor] = {}
    outputs: Mapping[str, Port] = {}  # any others


def frame_input(graph: Graph, feature_count: int) -> Tensor:
    return graph.input("features", "frames", feature_count).op("Clip", -FARTHEST_FEATURE, FARTHEST_FEATURE)


def log_likelihoods(features: Tensor, mixtures: Mixtures) -> Tensor:
    """[frame, mixture]."""
    distances: Tensor = (features.expand(1, 2) - mixtures.means) * mixtures.scales
    terms: Tensor = (distances * distances).sum(3).op("Neg") + mixtures.log_constants
    return terms.log_sum_exp(2)


def class_ratio(by_class: Tensor) -> Tensor:
    """Pathological less normal, along the last axis."""
    return by_class.op("Gather", 1, axis=-1) - by_class.op("Gather", 0, axis=-1)
