"""The `reading` model against Praat's AVQI, its encoder against onnxruntime, and the aarch64 counts."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import praat_avqi
from benchmarks.bench_arm import counted
from benchmarks.timing import Row, duration_text, fastest_s, race, real_reading
from edgevoice import load_model
from edgevoice.audio import Audio
from edgevoice.scorers.reading import ReadingScorer
from edgevoice.speech.inputs import sentence_inputs
from edgevoice.take import Take
from edgevoice_export.exporting.writer import export_model


def rows() -> Iterator[Row]:
    model = load_model("reading")
    for rate in 16000, 48000:
        vowel, sentences = real_reading(rate)
        ours = partial(model.screen, vowel, rate, speech=[(own, rate) for own in sentences])
        assert ours().tasks == "vowel+speech" and ours().measures["avqi"] is not None
        work = f"`reading`: a vowel and 8 s of speech, with AVQI, {rate // 1000} kHz"
        yield race(work, ours, "Praat's AVQI", partial(praat_avqi.avqi, vowel, sentences, rate))

    first = Audio((sentences[0],), rate)
    (sentence_s,) = fastest_s(partial(model.score_speech, first))
    yield Row(f"`reading`: one sentence of {first.duration_s:.1f} s, 48 kHz", duration_text(sentence_s))
    with tempfile.TemporaryDirectory() as folder:
        blob, onnx = Path(folder, "reading.evm"), Path(folder, "reading.onnx")
        export_model(model.data, blob, onnx)
        graph, scorer, inputs = (
            load_model(onnx).graph,
            model.scorer,
            sentence_inputs(Take(sentences[0], rate)),
        )
        assert isinstance(scorer, ReadingScorer) and graph and hasattr(graph, "rate_sentence")
        in_numpy, in_onnxruntime = (partial(own.rate_sentence, inputs) for own in (scorer, graph))
        yield race("`reading`: the encoder on that sentence", in_numpy, "onnxruntime", in_onnxruntime)
        yield from counted("reading_guest.py", blob)
