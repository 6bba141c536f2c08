"""Rebuilds the built-in models: python -m edgevoice_export.rebuild_models SVD_MANIFEST [NAME...]"""

import argparse
import tempfile

from edgevoice.cli.main import main
from edgevoice.model import BUILT_IN_FOLDER

CREDIT = "Saarbruecken Voice Database (Pützer and Barry), a subset, doi:10.5281/zenodo.16874898, CC BY 4.0"
RECIPES = {
    "measures": ["--method", "measures"],
    "gmm-hos": ["--method", "gmm-hos"],
    "hmm": ["--method", "hmm-continuous", "--tune"],
}


def rebuild(manifest: str, name: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        trained = f"{folder}/{name}.npz"
        status = main(["train", manifest, *RECIPES[name], "--credit", CREDIT, "-o", trained])
        return status or main(["export", trained, "-o", str(BUILT_IN_FOLDER / f"{name}.evm")])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest")
    parser.add_argument("names", nargs="*", default=list(RECIPES), help=", ".join(RECIPES))
    call = parser.parse_args()
    raise SystemExit(max(rebuild(call.manifest, name) for name in call.names))
