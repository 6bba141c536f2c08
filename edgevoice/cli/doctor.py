"""edgevoice doctor"""

import argparse
import sys
from collections.abc import Iterator

from edgevoice import machine
from edgevoice.cli.listen import add_setup_arguments, configure
from edgevoice.cli.values import between
from edgevoice.listen import doctor
from edgevoice.listen.sound.check import Finding
from edgevoice.listen.sound.portaudio import silence_libraries
from edgevoice.text import json_line, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = add_setup_arguments(parser)
    source.add_argument(
        "--input", metavar="FILE", help="check a recording of quiet, 'aaah' and quiet instead"
    )
    parser.add_argument(
        "--devices", action="store_true", help="only list the sound devices and the ones chosen"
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
    return 0 if arguments.devices else status


def _findings(arguments: argparse.Namespace) -> Iterator[Finding]:
    config = configure(arguments)
    config = config._replace(store=config.store or machine.existing_store())
    model, findings = (None, []) if arguments.devices else doctor.check_setup(config)
    yield from findings
    if arguments.input is None:
        silence_libraries()
        seconds = 0 if arguments.devices else arguments.seconds
        yield from doctor.check_sound_system(
            config, model, seconds, lambda text: print(text, file=sys.stderr, flush=True)
        )
    else:
        from edgevoice.audio.read import read_file

        yield from doctor.check_recording(read_file(arguments.input, config.microphone.channel), model)
