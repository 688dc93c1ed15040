"""A line on how far long work has come."""

import sys
import time
from collections.abc import Callable
from datetime import timedelta


class Progress:
    """It rewrites its line on a terminal or in a notebook, and adds one now and then elsewhere.

    `describe` gives the line from what is done and the seconds. A `total` of 0 is unknown.
    """

    def __init__(
        self, total: int, describe: Callable[[int, float], str], wanted: bool | None
    ) -> None:
        self.total, self.describe = total, describe
        self.rewrites = sys.stderr is not None and (
            sys.stderr.isatty() or "ipykernel" in sys.modules
        )
        self.began = time.monotonic()
        self.pause = 0.25 if self.rewrites else 30.0
        delays = {True: 0.0, None: 1.0 if self.rewrites else 10.0, False: float("inf")}
        self.due = self.began + delays[wanted]
        self.shown = 0

    def say(self, line: str, stays: bool = True) -> None:
        if self.rewrites:
            line = "\r" + line.ljust(self.shown)
        print(line, end="" if self.rewrites and not stays else "\n", file=sys.stderr, flush=True)

    def show(self, done: int, last: bool = False) -> None:
        now = time.monotonic()
        if done <= 0 or not (now >= self.due or (last and self.shown)):
            return
        self.due, seconds = now + self.pause, max(now - self.began, 1e-9)
        line = self.describe(done, seconds)
        if self.total:
            left = timedelta(seconds=round(min(seconds / done * (self.total - done), 1e12)))
            line += f", {left} left"
        self.say(line, stays=last)
        self.shown = max(self.shown, len(line))
