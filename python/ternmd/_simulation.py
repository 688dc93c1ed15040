"""Dynamics with the built-in integrators."""

import operator
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import byref
from dataclasses import dataclass
from time import monotonic
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _api as api
from . import _bridge
from ._arrays import Array, Exchange, rows_of, triangular
from ._families import family_named
from ._forces import Force, Frame
from ._library import Context, Path, choose, encoded, name_of, options, place_named
from ._load import load
from ._progress import Progress
from ._settings import Settings
from ._system import System, energy_terms

Arrays = Literal["numpy", "cupy", "torch", "jax"]
VIRIALS = {
    None: api.TERN_VIRIAL_UNKNOWN,
    "given": api.TERN_VIRIAL_GIVEN,
    "forces": api.TERN_VIRIAL_FROM_FORCES,
}
BLOCK_SECONDS = 0.1  # between looks at Ctrl-C
GRAPH_STEPS = 20  # blocks that end at its multiples cost the library least


def tensor(components: Any) -> NDArray[np.float64]:
    return np.array(components[:], np.float64)[[[0, 3, 4], [3, 1, 5], [4, 5, 2]]]


LAMBDAS = "mass", "coulomb", "vdw", "bonded", "restraint"


@dataclass(frozen=True)
class Observables:
    """What an energy file would hold for a step."""

    potential: float
    kinetic: float
    conserved: float
    """The total with what coupling took up; NaN for Langevin dynamics."""
    temperature: float
    volume: float
    pressure: float
    """It and the tensors are NaN if a custom force has no virial."""
    pressure_tensor: NDArray[np.float64]
    virial: NDArray[np.float64]
    terms: dict[str, float]
    """Those of the potential that are not zero, such as "bond", "lj" and "custom"."""
    slopes: dict[str, float]
    """dH/dλ by "mass", "coulomb", "vdw", "bonded" and "restraint"; zeros without free-energy."""


@dataclass
class Report:
    function: Callable[["Simulation"], object]
    every: int
    last: int = -1


class Simulation:
    """A system in motion. It stands before a step, and writes no files unasked."""

    def __init__(
        self,
        system: System | Path,
        *,
        device: str = "auto",
        arrays: Arrays = "numpy",
        threads: int = 0,
        checkpoint: Path | None = None,
        highest_temperature: float = 0.0,
        **settings: Unpack[Settings],
    ) -> None:
        """`system` may be the path of a .tpr file, and `settings` go to `System.with_settings`.

        `device` is "cpu", "cuda" or "cuda:N"; by default a GPU if there is one. `arrays` is the
        kind that it gives out. The pair list serves the hottest of `highest_temperature`, the
        thermostat and the starting velocities.
        """
        self.system = (system if isinstance(system, System) else load(system)).with_settings(
            **settings
        )
        self._context = Context(place_named(device), threads)
        self._family = family_named(arrays)
        self._family.place(self._context)
        path = None if checkpoint is None else encoded(checkpoint)
        how = options("simulation", checkpoint=path, highest_temperature=highest_temperature)
        given = byref(self.system._input), byref(how)
        self._handle = self._context.create("simulation", *given, borrows=self.system)
        self._forces: list[list[Any]] = []  # each Force and its exception, as the bridge has them
        self._reports: list[Report] = []
        self._block = 1

    def __repr__(self) -> str:
        return f"<Simulation of {len(self.system)} atoms on {self.device} at step {self.step}>"

    @property
    def device(self) -> str:
        return name_of(self._context.place)

    @property
    def step(self) -> int:
        """The number of the step that comes next."""
        return int(api.tern_simulation_next_step(self._handle))

    @property
    def time(self) -> float:
        p = self.system._input.parameters
        return float(p.time_origin + p.time_step * self.step)

    def _call(self, function: Any, *arguments: object) -> None:
        """A callback may fail in a step that the library throws away, and that does not count."""
        with self._context.lock, ExitStack() as streams:
            slots = list(self._forces)
            for family in {force.family for force, _ in slots}:
                streams.enter_context(family.streaming(self._context))
            try:
                status = function(self._handle, *arguments)
            finally:
                raised = [slot[1] for slot in slots if slot[1] is not None]
                for slot in slots:
                    slot[1] = None
                if slots:
                    api.tern_context_wait(self._context)
            for exception in raised:
                if status == api.TERN_ERR_ARGUMENT or not isinstance(exception, Exception):
                    raise exception
            self._context.check(status)

    def _vectors(self, fill: Callable[[int], None]) -> Array:
        with Exchange(self._context, self._family) as exchange:
            fill(*exchange.create(((len(self.system), 3), "float32")))
        return exchange.results()[0]

    def positions(self) -> Array:
        """A copy. They are never wrapped, so a molecule that starts whole stays whole."""
        return self._vectors(lambda x: self._call(api.tern_simulation_get_state, x, None, None))

    def velocities(self) -> Array:
        """A copy. But for velocity Verlet, they are half a step earlier than the positions."""
        return self._vectors(lambda v: self._call(api.tern_simulation_get_state, None, v, None))

    def forces(self) -> Array:
        """Without those of constraints. It costs a step."""
        return self._vectors(lambda f: self._call(api.tern_simulation_evaluate, f, None))

    def box(self) -> NDArray[np.float32]:
        """Its rows are the box vectors."""
        box = api.tern_triangular()
        self._call(api.tern_simulation_get_state, None, None, byref(box))
        return rows_of(box)

    def observe(self) -> Observables:
        """It costs a step."""
        o = api.tern_observables()
        self._call(api.tern_simulation_evaluate, None, byref(o))
        scalars = o.potential, o.kinetic, o.conserved, o.temperature, o.volume, o.pressure
        tensors = tensor(o.pressure_tensor), tensor(o.virial)
        slopes = dict(zip(LAMBDAS, o.slopes[1:], strict=True))
        return Observables(*scalars, *tensors, energy_terms(o.terms), slopes)

    def set_state(
        self, *, positions: Array = None, velocities: Array = None, box: Array = None
    ) -> None:
        """Constraints are not applied, and a new box does not scale the positions."""
        shape = (len(self.system), 3)
        with Exchange(self._context, self._family, from_host=True) as exchange:
            x = None if positions is None else exchange.read(positions, "the positions", shape)
            v = None if velocities is None else exchange.read(velocities, "the velocities", shape)
            cell = None if box is None else byref(triangular(box))
            self._call(api.tern_simulation_set_state, x, v, cell)

    def save(self, path: Path) -> None:
        """Writes a .cpt file, from which `Simulation(..., checkpoint=path)` continues exactly."""
        self._call(api.tern_simulation_save, encoded(path))

    def add_force(
        self,
        function: Callable[[Frame], None],
        *,
        virial: Literal["given", "forces"] | None = None,
        arrays: Arrays | None = None,
    ) -> None:
        """Has `function` fill a `Frame` before each step, with the simulation's stream current.

        Steps may be repeated, so the result must follow from the frame. A barostat needs the
        virial: "given" by the function, or worked out from the "forces", which is right if the
        energy does not depend on the box.
        """
        if not callable(function):
            raise TypeError(f"a force must be a function of a frame, and not {function!r}")
        frame = Frame(family_named(arrays) if arrays else self._family, virial == "given")
        slot = [Force(function, frame, self._context, self._handle), None]
        source = choose("virial", virial, VIRIALS)
        with self._context.lock:
            self._forces.append(slot)
            add = api.tern_simulation_add_force
            if status := add(self._handle, _bridge.force_callback(), id(slot), source):
                self._forces.pop()
            self._context.check(status)

    def remove_forces(self) -> None:
        """Takes all custom forces away."""
        with self._context.lock:
            self._call(api.tern_simulation_remove_forces)
            self._forces.clear()

    def add_reporter(self, function: Callable[["Simulation"], object], every: int) -> None:
        """Has `run` call `function(simulation)` once at each step that is a multiple of `every`."""
        if not callable(function) or operator.index(every) < 1:
            raise ValueError("a reporter must be a function, and its interval at least 1")
        self._reports.append(Report(function, every))

    def _report(self) -> None:
        step = self.step
        for report in self._reports:
            if step % report.every == 0 and step > report.last:
                report.last = step
                report.function(self)

    def _run_block(self, end: int) -> None:
        step = self.step
        stop = step + self._block
        stop -= stop % GRAPH_STEPS if self._block >= GRAPH_STEPS else 0
        stop = min(stop, end, *((step // r.every + 1) * r.every for r in self._reports))
        began = monotonic()
        self._call(api.tern_simulation_step, stop - step)
        fitting = (stop - step) * BLOCK_SECONDS / max(monotonic() - began, 1e-6)
        self._block = max(1, int(min(fitting, 8 * self._block)))

    def run(self, steps: int, *, progress: bool | None = None) -> None:
        """Runs that many steps, without the GIL. By default a long run shows its progress.

        After Ctrl-C or a callback's exception it stands before a step, and can go on. After an
        `UnstableError` it has gone back to its last pair search.
        """
        if not 0 <= operator.index(steps) < 2**61:
            raise ValueError(f"steps is {steps}, and must be 0 to 2^61")
        start, self._block = self.step, min(self._block, 1000)

        def line(done: int, seconds: float) -> str:
            speed = 86.4 * self.system.time_step * done / seconds
            return f"Step {done} of {steps} on {self.device}, {speed:.1f} ns/day"

        bar = Progress(steps, line, progress)
        try:
            self._report()
            while self.step < start + steps:
                self._run_block(start + steps)
                self._report()
                bar.show(self.step - start)
        finally:
            bar.show(self.step - start, last=True)
