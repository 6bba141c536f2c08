import pytest

import edgevoice
import support
from edgevoice_export.corpus.manifest import read_corpus


@pytest.fixture(scope="session")
def reading():
    support.require_encoder()
    return edgevoice.load_model("reading")


@pytest.fixture(scope="session")
def person(data):
    """Gives a rated speaker's vowel and three sentences, as paths."""

    entries = {entry.speaker: entry for entry in read_corpus(data / "rated" / "manifest.csv")}

    def paths(speaker):
        return entries[speaker].path, [own.path for own in entries[speaker].speech[::2]]

    return paths
