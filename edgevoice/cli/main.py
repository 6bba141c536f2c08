"""Finds the subcommand, imports only that, and turns faults into one line and an exit status."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from edgevoice import __version__
from edgevoice.errors import EdgevoiceError
from edgevoice.text import printable

COMMANDS = {
    "screen": ("edgevoice.cli.screen", "screen recordings of a sustained vowel"),
    "listen": ("edgevoice.cli.listen", "run a kiosk: wait for a vowel and screen it"),
    "results": ("edgevoice.cli.results", "list, export, merge or erase a kiosk's results"),
    "doctor": ("edgevoice.cli.doctor", "check the microphone, the model and the store"),
    "bench": ("edgevoice.cli.bench", "time the installed product on this machine"),
    "calibrate": (
        "edgevoice_export.commands.calibrate",
        "set a model's threshold from a site's own recordings",
    ),
    "inspect": ("edgevoice.cli.inspect", "show what a model holds"),
    "train": ("edgevoice_export.commands.train", "train a model on a corpus"),
    "evaluate": ("edgevoice_export.commands.evaluate", "cross-validate a method, or test a model"),
    "relevance": ("edgevoice_export.commands.relevance", "rank the 48 features by PCA"),
    "export": ("edgevoice_export.commands.export", "write a trained model for the device"),
    "flash": ("edgevoice_export.commands.flash", "turn a Raspberry Pi OS image or card into a kiosk"),
}
EXTRA_OF_MODULE = {
    "aiohttp": "kiosk",
    "gpiozero": "kiosk",
    "paho": "kiosk",
    **dict.fromkeys(["joblib", "matplotlib", "onnx", "scipy", "sklearn"], "export"),
    **dict.fromkeys(["fatfs", "packaging", "pysequoia", "tomlkit", "truststore", "yaml"], "export"),
}
INTERRUPTED, PIPE_CLOSED = 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))  # it may quote a file's name


def _parse_screen(parser: argparse.ArgumentParser, words: Sequence[str]) -> argparse.Namespace:
    """People split `screen`'s list of names with flags, and the parser that allows it ignores `--`."""
    end = words.index("--") if "--" in words else len(words)
    literal_names = words[end + 1 :]
    arguments = parser.parse_intermixed_args([*["name"] * bool(literal_names), *words[:end]])
    if literal_names:
        arguments.inputs = [*arguments.inputs[1:], *literal_names]
    return arguments


def _run(words: Sequence[str]) -> int:
    if words and words[0] in COMMANDS:
        module_name, summary = COMMANDS[words[0]]
        command = import_module(module_name)
        parser = _Parser(f"edgevoice {words[0]}", description=f"{summary[0].upper()}{summary[1:]}.")
        command.add_arguments(parser)
        parse = _parse_screen if words[0] == "screen" else _Parser.parse_args
        status: int = command.run(parse(parser, words[1:]))
        return status

    parser = _Parser("edgevoice", description="Screens voices for disorders. It never diagnoses.")
    parser.add_argument(
        "--version", action="store_true", help="show the version and the instruction set in use"
    )
    listing = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        listing.add_parser(name, help=summary)
    if not parser.parse_args(words).version:
        parser.print_help(sys.stderr)
        return 2
    from edgevoice.core import library

    print(f"edgevoice {__version__} ({library.instruction_set})")
    return 0


def _fail(message: object, status: int) -> int:
    print(printable(f"edgevoice: {message}"), file=sys.stderr)
    return status


def _prepare_streams() -> None:
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:  # closed by the caller, or never opened under pythonw
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe's own encoding cannot hold every name
        sys.stdout.reconfigure(errors="backslashreplace")


def _abandon_stdout() -> None:
    """Python flushes stdout as it exits, and would report the same fault again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(words: Sequence[str] | None = None) -> int:
    # No command multiplies large matrices, and OpenBLAS's idle threads cost start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _prepare_streams()
    try:
        status = _run(sys.argv[1:] if words is None else words)
        sys.stdout.flush()
        return status
    except EdgevoiceError as error:
        return _fail(error, error.exit_status)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error, 1)
    except MemoryError:
        return _fail("There is not enough memory for this input.", 1)
    except ModuleNotFoundError as error:
        if error.name == "onnxruntime":  # no extra can bring it where its maker has no build
            return _fail(
                "This needs onnxruntime. Run: pip install onnxruntime (on Python 3.13, if pip finds none)", 1
            )
        extra = EXTRA_OF_MODULE.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        return _fail(f'This needs {error.name}. In the edgevoice folder, run: pip install ".[{extra}]"', 1)
    finally:
        _abandon_stdout()
