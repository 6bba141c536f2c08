"""`edgevoice export`."""

import argparse
import warnings
from pathlib import Path
from typing import Any

from edgevoice.errors import EncoderError, ModelError, UsageError
from edgevoice.model import built_in_names, load_model, self_contained
from edgevoice.model_data import ModelData
from edgevoice.text import printable
from edgevoice_export import trained_file
from edgevoice_export.commands.method_flags import check_outputs
from edgevoice_export.exporting.foreign import foreign_model
from edgevoice_export.exporting.writer import export_model

SUMMARY = (
    "On {recordings} recordings: AUC {auc:.2f}, sensitivity {sensitivity:.2f}, specificity {specificity:.2f}"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="MODEL.npz",
        help="from `train`; or your own parameters as .npz or .mat; or an .evm file or a built-in name",
    )
    parser.add_argument("-o", "--output", metavar="MODEL.evm", required=True)
    parser.add_argument("--onnx", metavar="MODEL.onnx", help="also write the scoring as an ONNX graph")
    parser.add_argument(
        "--encoder", metavar="FOLDER", help="holds the speech encoder, in place of a download"
    )
    parser.add_argument(
        "--check",
        metavar="MANIFEST",
        help="a few labelled recordings, to catch swapped classes and other features",
    )


def _read_mat(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat

    if path.stat().st_size > trained_file.MAX_UNPACKED_BYTES:
        raise ModelError(f"It is larger than the limit of {trained_file.MAX_UNPACKED_BYTES // 2**20} MiB.")
    try:
        with warnings.catch_warnings(action="ignore"):
            stored = loadmat(path)
    except Exception:  # a damaged file raises whatever the reader happens to hit
        raise ModelError("It is not a whole MATLAB file of version 7 or older. Save it with -v7.") from None
    return {name: value for name, value in stored.items() if not name.startswith("__")}


def _read(source: str) -> ModelData:
    if Path(source).suffix.lower() == ".mat":
        return foreign_model(_read_mat(Path(source)), "MATLAB file")
    stored = trained_file.read_npz(source)
    if trained_file.DESCRIPTION in stored:
        return trained_file.trained_model(stored)
    return foreign_model(stored, "npz file")


def run(arguments: argparse.Namespace) -> int:
    source, output, graph = arguments.source, arguments.output, arguments.onnx
    check_outputs(source, output, graph)
    if output.lower().endswith(".onnx") or (graph and not graph.lower().endswith(".onnx")):
        raise UsageError("-o names the .evm file, and --onnx a file that ends in .onnx.")
    finished = (
        load_model(source, encoder=arguments.encoder).data
        if source in built_in_names() or source.lower().endswith(".evm")
        else None
    )
    try:
        figures = export_model(
            finished or self_contained(_read(source), arguments.encoder), output, graph, arguments.check
        )
    except EncoderError:
        raise
    except ModelError as error:
        raise ModelError(f"{source}: {error}") from None
    for path in filter(None, (output, graph)):
        print(f"Wrote {printable(path)} ({Path(path).stat().st_size:,} bytes)")
    if figures:
        print(SUMMARY.format(**figures))
    return 0
