"""Reporters that write files. Any function of a simulation is a reporter too."""

import os
import sys
from ctypes import byref, c_void_p
from typing import Self, TextIO

import numpy as np

from . import _api as api
from ._arrays import triangular
from ._library import HOST, Context, Handle, Path, choose, encoded
from ._simulation import Simulation


class TrajectoryWriter:
    """Writes frames to an .xtc, .trr, .gro, .pdb or .g96 file, with velocities where it can.

    A file that exists is first renamed to `#name.N#`. Each frame is whole once it is written.
    """

    def __init__(self, path: Path) -> None:
        kinds = {f".{kind}": kind for kind in ("xtc", "trr", "gro", "pdb", "g96")}
        self._kind = choose("the extension", os.path.splitext(path)[1].lower(), kinds)
        self._context, made = Context(HOST), c_void_p()
        self._context.check(api.tern_output_open(self._context, encoded(path), byref(made)))
        self._file = Handle(made.value or 0, api.tern_output_close, self._context)

    def __call__(self, simulation: Simulation) -> None:
        system = simulation.system
        x, v = np.empty((2, len(system), 3), np.float32)
        frame = api.tern_frame(simulation.step, simulation.time, triangular(simulation.box()))
        frame.atom_count, frame.x = len(x), x.ctypes.data
        frame.v = None if self._kind in ("xtc", "pdb") else v.ctypes.data
        simulation._call(api.tern_simulation_get_state, frame.x, frame.v, None)
        given = {
            "xtc": (byref(frame), system._input.parameters.compressed_precision or 1000),
            "trr": (byref(frame),),
        }.get(self._kind, (byref(system._input.system), byref(frame)))
        with self._context.lock:
            if not self._file.release.alive:
                raise ValueError("the trajectory file is closed")
            self._context.check(getattr(api, f"tern_write_{self._kind}")(self._file, *given))

    def close(self) -> None:
        with self._context.lock:
            if self._file.release.detach():
                self._context.check(api.tern_output_close(self._file))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()


class EnergyTable:
    """Prints comma-separated observables to an open file, or to the standard output."""

    COLUMNS = ("potential", "kinetic", "temperature", "pressure", "volume")

    def __init__(self, file: TextIO | None = None) -> None:
        self._file, self._begun = file, False

    def __call__(self, simulation: Simulation) -> None:
        file, seen = self._file or sys.stdout, simulation.observe()
        if not self._begun:
            print("step", "time", *self.COLUMNS, sep=",", file=file)
            self._begun = True
        values = [f"{getattr(seen, column):.9g}" for column in self.COLUMNS]
        print(simulation.step, f"{simulation.time:.12g}", *values, sep=",", file=file, flush=True)
