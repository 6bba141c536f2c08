#!/usr/bin/python3 -IB
"""The board's `edgevoice` command: the release's packages, ahead of the system's, which supply lgpio."""

import sys
from pathlib import Path

if __name__ == "__main__":
    release = Path(__file__).resolve().parent
    sys.path[:0] = [str(release / "software"), str(release / "libraries")]
    from edgevoice.cli.main import main

    sys.exit(main())
