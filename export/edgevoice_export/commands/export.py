"""`edgevoice export`."""

import argparse

import numpy as np

from edgevoice import blob
from edgevoice_export.trained_file import read_npz, trained_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="MODEL.npz")
    parser.add_argument("-o", "--output", metavar="MODEL.evm", required=True)


def run(arguments: argparse.Namespace) -> int:
    data = trained_model(read_npz(arguments.source))
    arrays = {
        name: array.astype(np.float32 if array.dtype.kind == "f" else np.int32)
        for name, array in data.arrays.items()
    }
    blob.write(arguments.output, data._replace(arrays=arrays))
    return 0
