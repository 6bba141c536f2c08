"""Rebuilds built-in models from public data: python -m edgevoice_export.rebuild_models DATA [NAME...]"""

import argparse
from pathlib import Path

import numpy as np

from edgevoice import blob
from edgevoice.model import BUILT_IN_FOLDER, DEFAULT_MODEL
from edgevoice.model_data import READING, ModelData
from edgevoice_export import train
from edgevoice_export.exporting.writer import export_model

SVD = "Saarbruecken Voice Database (Pützer and Barry), a subset, doi:10.5281/zenodo.16874898, CC BY 4.0"
PVQD = "Perceptual Voice Qualities Database (Walden, 2022), a subset, doi:10.17632/9dz247gnyb.4, CC BY 4.0"
ROOMS = "Aachen Impulse Response database (Jeub et al.), MIT licence"
RANGES_SOURCE = "the Perceptual Voice Qualities Database (Walden, CC BY 4.0), graded under 1 by clinicians"
NAMES = DEFAULT_MODEL, READING, "gmm-hos", "hmm"


def trained(folder: Path, name: str) -> ModelData:
    """`folder` holds rated/ and rooms/, or svd/."""
    if name == "gmm-hos":
        return train(folder / "svd" / "manifest.csv", method=name, credit=SVD).data
    if name == "hmm":
        return train(folder / "svd" / "manifest.csv", method="hmm-continuous", credit=SVD, tune=True).data
    data = train(
        folder / "rated" / "manifest.csv", method=name, credit=f"{PVQD}; {ROOMS}", rooms=str(folder / "rooms")
    ).data
    return data._replace(settings={**data.settings, "normal_ranges_source": RANGES_SOURCE})


def speech_part(data: ModelData) -> ModelData:
    """The built-in `reading` holds no more. Loading adds the encoder, and the default model for the vowel."""
    arrays = {name: own.astype(np.float32) for name, own in data.arrays.items() if name.startswith("speech_")}
    return ModelData(READING, {"speech": data.settings["speech"]}, arrays, 0.0, (0.0, 0.0), data.provenance)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DATA")
    parser.add_argument(
        "names", nargs="*", default=[DEFAULT_MODEL], help=f"{', '.join(NAMES)} (default: the first)"
    )
    call = parser.parse_args()
    if unknown := set(call.names) - set(NAMES):
        parser.error(f"there is no built-in model {unknown.pop()!r}")
    for name in call.names:
        data, path = trained(call.folder, name), BUILT_IN_FOLDER / f"{name}.evm"
        if name == READING:
            blob.write(path, speech_part(data))
        else:
            export_model(data, path, None)
