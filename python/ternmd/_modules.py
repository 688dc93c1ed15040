"""Parts of the engine, for integrators of one's own.

Each works on the device of the arrays that it is given, and waits for its work. Arrays change in
place and are returned; those of JAX cannot, so changed copies are returned.
"""

import threading
from ctypes import byref
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _api as api
from ._arrays import Array, Exchange, place_of, triangular
from ._families import family_of
from ._library import Context, Handle, Place, options
from ._simulation import tensor
from ._system import System, energy_terms


class Module:
    """Builds its parts on each device that it meets."""

    def __init__(self, threads: int) -> None:
        self._threads, self._building = threads, threading.Lock()
        self._built: dict[Place, tuple[Context, Any]] = {}

    def _build(self, context: Context) -> Any:
        raise NotImplementedError

    def _open(self, array: Array) -> tuple[Exchange, Any]:
        place = place_of(array)
        with self._building:
            if place not in self._built:
                context = Context(place, self._threads)
                self._built[place] = context, self._build(context)
        context, parts = self._built[place]
        return Exchange(context, family_of(array)), parts


@dataclass(frozen=True)
class Evaluation:
    forces: Array
    energy: float
    virial: NDArray[np.float64]
    """-1/2 of the sum of r (x) f."""
    terms: dict[str, float]


class Potential(Module):
    """All forces of a system. The pair list is renewed whenever an atom has moved far enough.

    Virtual sites count where their atoms put them. Without a `box`, it is the system's.
    `keep_mesh` keeps the system's PME in place of a faster one that is as accurate.
    """

    def __init__(
        self, system: System, *, skin: float = 0.15, keep_mesh: bool = False, threads: int = 0
    ) -> None:
        super().__init__(threads)
        self._system, self._options = system, options("potential", skin=skin, keep_mesh=keep_mesh)
        self._other_box: set[Place] = set()

    def _build(self, context: Context) -> Handle:
        return context.create("potential", byref(self._system._input), byref(self._options))

    def _compute(self, positions: Array, box: Array, energies: object) -> Array:
        exchange, handle = self._open(positions)
        shape, place = (len(self._system), 3), exchange.context.place
        with exchange:
            x = exchange.read(positions, "the positions", shape)
            (f,) = exchange.create((shape, "float32"))
            if box is not None:
                self._other_box.add(place)
            cell = self._system._input.box if box is None else triangular(box)
            given = byref(cell) if place in self._other_box else None
            exchange.context.check(api.tern_potential_compute(handle, x, given, f, energies))
        return exchange.results()[0]

    def forces(self, positions: Array, box: Array = None) -> Array:
        return self._compute(positions, box, None)

    def evaluate(self, positions: Array, box: Array = None) -> Evaluation:
        sums = api.tern_energies()
        forces = self._compute(positions, box, byref(sums))
        return Evaluation(forces, sum(sums.terms), tensor(sums.virial), energy_terms(sums.terms))


class Mover(Module):
    """What moves a system's atoms under its constraints."""

    def __init__(self, system: System, time_step: float | None = None, *, threads: int = 0) -> None:
        super().__init__(threads)
        self._system, self._shape = system, (len(system), 3)
        self._time_step = system.time_step if time_step is None else time_step

    def _update(self, context: Context, whole_steps: bool) -> tuple[Handle, Handle]:
        run = self._system._input
        p, pbc = run.parameters, context.create("pbc", byref(run.box))
        how = options("update", time_step=self._time_step, whole_steps=whole_steps)
        how.lincs_order, how.lincs_iterations = p.lincs_order, p.lincs_iterations
        how.tolerance = p.constraint_tolerance
        update = context.create("update", byref(how), borrows=pbc)
        context.check(api.tern_update_set(update, byref(run.system)))
        context.check(api.tern_update_set_pbc(update, pbc))
        return pbc, update

    def _set_box(self, context: Context, pbc: Handle, box: Array) -> None:
        cell = self._system._input.box if box is None else triangular(box)
        context.check(api.tern_pbc_set_box(pbc, byref(cell)))


class Leapfrog(Mover):
    """A step of leap-frog with the system's constraints."""

    def _build(self, context: Context) -> tuple[Handle, Handle]:
        return self._update(context, whole_steps=False)

    def step(
        self, positions: Array, velocities: Array, forces: Array, box: Array = None
    ) -> tuple[Array, Array]:
        """Takes the positions from t to t + dt, and the velocities from t - dt/2 to t + dt/2."""
        exchange, (pbc, update) = self._open(positions)
        with exchange:
            f = exchange.read(forces, "the forces", self._shape)
            x = exchange.change(positions, "the positions", self._shape)
            v = exchange.change(velocities, "the velocities", self._shape)
            self._set_box(exchange.context, pbc, box)
            exchange.context.check(api.tern_update_integrate(update, f, v, x, None, None))
        new_positions, new_velocities = exchange.results()
        return new_positions, new_velocities


class Constraints(Mover):
    """SETTLE for the system's waters, and LINCS for its other constraints."""

    def _build(self, context: Context) -> tuple[Handle, Handle, list[tuple[Any, Handle]]]:
        s, p = self._system._input.system, self._system._input.parameters
        if s.frozen:
            raise NotImplementedError("Constraints cannot take frozen atoms (freezegrps)")
        settle = options("settle", time_step=self._time_step)
        lincs = options("lincs", time_step=self._time_step, tolerance=p.constraint_tolerance)
        lincs.order, lincs.iterations = p.lincs_order, p.lincs_iterations
        solvers = [
            (
                getattr(api, f"tern_{name}_apply"),
                context.create(name, byref(how), s.atom_count, s.masses, count, items),
            )
            for name, how, count, items in (
                ("settle", settle, s.water_count, s.waters),
                ("lincs", lincs, s.constraint_count, s.constraints),
            )
            if count
        ]
        return *self._update(context, whole_steps=True), solvers

    def correct(
        self, positions: Array, velocities: Array, reference: Array, box: Array = None
    ) -> tuple[Array, Array]:
        """Corrects the positions along the bonds of `reference`, which they had one time step
        earlier, and adds the correction over the time step to the velocities."""
        exchange, (pbc, _, solvers) = self._open(positions)
        with exchange:
            old = exchange.read(reference, "the reference", self._shape)
            x = exchange.change(positions, "the positions", self._shape)
            v = exchange.change(velocities, "the velocities", self._shape)
            self._set_box(exchange.context, pbc, box)
            for apply, solver in solvers:
                exchange.context.check(apply(solver, pbc, old, x, v, None))
        new_positions, new_velocities = exchange.results()
        return new_positions, new_velocities

    def project(self, positions: Array, velocities: Array, box: Array = None) -> Array:
        """Takes the components along constraints out of the velocities."""
        exchange, (pbc, update, _) = self._open(positions)
        with exchange:
            x = exchange.read(positions, "the positions", self._shape)
            v = exchange.change(velocities, "the velocities", self._shape)
            self._set_box(exchange.context, pbc, box)
            exchange.context.check(api.tern_update_kick(update, None, v, x, None))
        return exchange.results()[0]


class PeriodicBox(Module):
    """A box of three lengths, or of three rows as a system has them."""

    def __init__(self, box: Array, *, threads: int = 0) -> None:
        super().__init__(threads)
        self._box = triangular(box)

    def _build(self, context: Context) -> Handle:
        return context.create("pbc", byref(self._box))

    def _apply(self, function: Any, vectors: Array, what: str) -> Array:
        exchange, pbc = self._open(vectors)
        with exchange:
            address = exchange.change(vectors, what, (-1, 3))
            exchange.context.check(function(pbc, len(vectors), address))
        return exchange.results()[0]

    def wrap(self, positions: Array) -> Array:
        """Moves each atom into the rectangular unit cell."""
        return self._apply(api.tern_pbc_wrap, positions, "the positions")

    def shorten(self, vectors: Array) -> Array:
        """Replaces each vector by its shortest image."""
        return self._apply(api.tern_pbc_minimum_image, vectors, "the vectors")
