"""edgevoice doctor"""

import argparse
import sys
from collections.abc import Iterator

from edgevoice import machine
from edgevoice.cli.listen import add_setup_arguments, configure
from edgevoice.cli.values import between
from edgevoice.errors import EdgevoiceError
from edgevoice.listen import doctor
from edgevoice.listen.sound.check import Finding
from edgevoice.listen.sound.portaudio import silence_libraries
from edgevoice.listen.words import load_words
from edgevoice.model import load_model
from edgevoice.text import json_line, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = add_setup_arguments(parser)
    source.add_argument(
        "--input", metavar="FILE", help="check a recording of quiet, 'aaah' and quiet instead"
    )
    parser.add_argument("--seconds", type=between(1, 60), default=8, help="how long to record (default: 8)")


def run(arguments: argparse.Namespace) -> int:
    status = 0
    for finding in _findings(arguments):
        if arguments.json:
            sys.stdout.write(json_line(finding._asdict()))
        else:
            print(f"{finding.status:9}{finding.check:16}{printable(finding.message)}")
            if finding.remedy:
                print(f"{'':25}{finding.remedy}")
        sys.stdout.flush()
        status |= finding.status == "problem"
    return status


def _findings(arguments: argparse.Namespace) -> Iterator[Finding]:
    config = configure(arguments)
    load_words(config.page.words)
    model = None
    try:
        model = load_model(config.model)
        yield Finding("model", "ok", model.name)
    except (EdgevoiceError, OSError) as error:
        remedy = "Export or copy it again, or name no model to use the default."
        yield Finding("model", "problem", str(error), remedy)
    yield doctor.check_store(config.store or machine.existing_store())
    yield doctor.check_clock()
    if arguments.input is None:
        silence_libraries()
        yield from doctor.check_microphone(config, model, arguments.seconds)
    else:
        from edgevoice.audio.read import read_file

        yield from doctor.check_recording(read_file(arguments.input, config.microphone.channel), model)
