"""A line on how far a long run has come."""

import sys
import time
from datetime import timedelta


class Progress:
    """It rewrites its line on a terminal or in a notebook, and adds one now and then elsewhere."""

    def __init__(self, steps: int, time_step: float, device: str, wanted: bool | None) -> None:
        self.steps, self.time_step, self.device = steps, time_step, device
        self.rewrites = sys.stderr is not None and (
            sys.stderr.isatty() or "ipykernel" in sys.modules
        )
        self.began = time.monotonic()
        self.pause = 0.25 if self.rewrites else 30.0
        delays = {True: 0.0, None: 1.0 if self.rewrites else 10.0, False: float("inf")}
        self.due = self.began + delays[wanted]
        self.shown = 0

    def show(self, done: int, last: bool = False) -> None:
        now = time.monotonic()
        if done <= 0 or not (now >= self.due or (last and self.shown)):
            return
        self.due, seconds = now + self.pause, max(now - self.began, 1e-9)
        left = timedelta(seconds=round(min(seconds / done * (self.steps - done), 1e12)))
        speed = 86.4 * self.time_step * done / seconds
        line = f"Step {done} of {self.steps} on {self.device}, {speed:.1f} ns/day, {left} left"
        if self.rewrites:
            line = "\r" + line.ljust(self.shown)
        print(line, end="" if self.rewrites and not last else "\n", file=sys.stderr, flush=True)
        self.shown = len(line) - 1
