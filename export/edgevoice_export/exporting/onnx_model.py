"""A model's scoring and decision as an ONNX file, which also carries the model itself."""

import base64

import onnx

from edgevoice import __version__, blob
from edgevoice.model_data import ModelData
from edgevoice.scorers import make_scorer, onnx_graph
from edgevoice_export.methods import method_module
from edgevoice_export.methods.graph import BOOL, FLOAT, INT64, IR_VERSION, OPSET, Graph


def onnx_bytes(data: ModelData) -> bytes:
    graph = Graph()
    score, stage_names, stage, ratings, others = method_module(data.method, "graph").scoring(
        graph, make_scorer(data)
    )
    outputs = {
        "score": (score, FLOAT, ()),
        "pathological": (score.op("GreaterOrEqual", data.threshold), BOOL, ()),
        "stage": (graph.tensor(stage), INT64, ()),
        **{name: (rating, FLOAT, ()) for name, rating in ratings.items()},
        **others,
    }
    model = onnx.helper.make_model(
        graph.finish(data.method, outputs),
        ir_version=IR_VERSION,
        opset_imports=[onnx.helper.make_opsetid("", OPSET)],
        producer_name="edgevoice",
        producer_version=__version__,
    )
    metadata = {
        onnx_graph.STAGES_KEY: ",".join(stage_names),
        onnx_graph.MODEL_KEY: base64.b64encode(blob.encode(data)).decode(),
        onnx_graph.CHECKSUM_KEY: "0" * onnx_graph.CHECKSUM_DIGITS,
    }
    onnx.helper.set_model_props(model, metadata)
    onnx.checker.check_model(model, full_check=True)
    content: bytes = model.SerializeToString()
    return content[: -onnx_graph.CHECKSUM_DIGITS] + onnx_graph.checksum_digits(content)
