"""The command `mdrun`, which replaces the interpreter by the program."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):  # by Python, and that would be inherited
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("mdrun"), ["mdrun", *sys.argv[1:]])
