"""How often lossy coding changes a decision: python -m benchmarks.lossy_coding [CACHE_FOLDER]

Each recording of the training corpus is coded by ffmpeg, decoded to WAV so that nothing marks it as lossy,
and screened by each built-in model. Losing or gaining a verdict counts as a change.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import DATA
from edgevoice import load_model, read_audio
from edgevoice.audio import Coding

FILES_A_RUN = 50
CODINGS = {
    "FLAC, 48 kHz (lossless)": ("flac", "-ar 48000"),
    **{
        f"MP3, {kbps} kbit/s": ("mp3", f"-ar 44100 -c:a libmp3lame -b:a {kbps}k")
        for kbps in (32, 64, 128, 192)
    },
    **{f"AAC, {kbps} kbit/s": ("m4a", f"-ar 44100 -c:a aac -b:a {kbps}k") for kbps in (32, 64, 128, 192)},
    **{f"Opus, {kbps} kbit/s": ("opus", f"-c:a libopus -b:a {kbps}k") for kbps in (16, 32, 48, 64, 128)},
    "Vorbis, quality 3": ("ogg", "-ar 44100 -c:a libvorbis -q:a 3"),
    "IMA ADPCM, 44.1 kHz": ("adpcm.wav", "-ar 44100 -c:a adpcm_ima_wav"),
    "µ-law, 44.1 kHz": ("au", "-ar 44100 -c:a pcm_mulaw"),
    "8-bit PCM, 44.1 kHz": ("u8.wav", "-ar 44100 -c:a pcm_u8"),
}


def convert(sources: list[Path], folder: Path, suffix: str, options: str) -> list[Path]:
    targets = [folder / f"{index}.{suffix}" for index in range(len(sources))]
    finished = folder / f"finished.{suffix}.txt"
    if not finished.exists():
        folder.mkdir(parents=True, exist_ok=True)
        for first in range(0, len(sources), FILES_A_RUN):
            command = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
            for source in sources[first : first + FILES_A_RUN]:
                command += ["-i", str(source)]
            for index, target in enumerate(targets[first : first + FILES_A_RUN]):
                command += ["-map", str(index), *options.split(), str(target)]
            subprocess.run(command, check=True)
        finished.touch()
    return targets


def found_kbps(paths: list[Path]) -> str:
    """The median of what the reader finds, which a variable-rate coder leaves far from what was asked."""
    codings = (getattr(read_audio(path)[0], "coding", Coding()) for path in paths)
    kbps = statistics.median(coding.kbps for coding in codings)
    return f"{kbps:.0f}" if kbps else ""


def print_table(cache: Path) -> None:
    originals = sorted((DATA / "svd" / "audio").iterdir())
    models = {name: load_model(name) for name in ("measures", "gmm-hos", "hmm")}

    def decisions(paths: list[Path]) -> list[list[str]]:
        return [
            [model.screen(*audio).decision for model in models.values()] for audio in map(read_audio, paths)
        ]

    before = decisions(originals)
    print(
        "| Coding | Real kbit/s |",
        " | ".join(f"`{name}`" for name in models),
        "|\n|---|---|" + "---|" * len(models),
    )
    for name, (suffix, options) in CODINGS.items():
        folder = cache / "".join(filter(str.isalnum, name))
        coded = convert(originals, folder, suffix, options)
        after = decisions(convert(coded, folder, "wav", "-c:a pcm_f32le"))
        shares = [
            sum(old[column] != new[column] for old, new in zip(before, after, strict=True)) / len(before)
            for column in range(len(models))
        ]
        print(
            f"| {name} | {found_kbps(coded[::20])} |",
            " | ".join(f"{100 * share:.1f} %" for share in shares),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(Path(sys.argv[1] if sys.argv[1:] else scratch))
