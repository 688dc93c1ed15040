"""Collective variables, with their derivatives."""

from ctypes import addressof, byref
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _api as api
from ._arrays import Array, box_matrix, triangular
from ._library import Context, Handle, choose
from ._modules import Module
from ._system import indices

Form = Literal["rational", "exp", "gaussian", "tanh", "smap", "cubic", "cosine", "q"]
FORMS = {
    name.removeprefix("TERN_SWITCH_").lower(): getattr(api, name)
    for name in dir(api)
    if name.startswith("TERN_SWITCH_")
}


@dataclass(frozen=True)
class Measurement:
    """In arrays of the positions' kind and device."""

    value: Array
    """A float64 scalar."""
    gradient: Array
    """(N, 3) float32, by the positions."""
    box_derivative: Array
    """(3, 3) float64, as in PLUMED: minus the derivative by a strain of positions and box."""


def group(atoms: ArrayLike, what: str) -> NDArray[np.int32]:
    listed = indices(np.atleast_1d(atoms), what, 1, api.TERN_MAX_ATOMS).ravel().copy()
    if len(listed) == 0:
        raise ValueError(f"{what} has no atoms")
    return listed


class Variable(Module):
    """Keeps its parts for the last number of atoms, with a box and without."""

    def _build(self, context: Context) -> dict[bool, tuple[int, Any]]:
        return {}

    def _create(self, context: Context, atom_count: int, box: Array) -> Any:
        raise NotImplementedError

    def _queue(self, context: Context, parts: Any, x: int, box: Array, outputs: list[int]) -> int:
        raise NotImplementedError

    def __call__(self, positions: Array, box: Array = None) -> Measurement:
        """The box is three lengths or three rows. Without one, positions count as they are."""
        exchange, made = self._open(positions)
        context, periodic = exchange.context, box is not None
        with exchange:
            x = exchange.read(positions, "the positions", (-1, 3))
            n = exchange.loans[0].shape[0]
            if periodic not in made or made[periodic][0] != n:
                made[periodic] = n, self._create(context, n, box)
            outputs = exchange.create(((1,), "float64"), ((n, 3), "float32"), ((3, 3), "float64"))
            context.check(self._queue(context, made[periodic][1], x, box, outputs))
        value, gradient, box_derivative = exchange.results()
        return Measurement(value[0], gradient, box_derivative)


class Coordination(Variable):
    """The sum of a switching function over pairs of atoms, as PLUMED's COORDINATION with SWITCH.

    The pairs are those within `first`, or each of it with each of `second`; with `one_to_one`, the
    two pair up in order. `cutoff` is D_MAX; `n` and `m` are NN and MM, or A and B of "smap"; and
    `r0` of "q" is LAMBDA times REF. The box may have any orientation.
    """

    def __init__(
        self,
        first: ArrayLike,
        second: ArrayLike | None = None,
        *,
        form: Form = "rational",
        r0: float = 0.0,
        d0: float = 0.0,
        cutoff: float | None = None,
        n: int = 6,
        m: int = 0,
        beta: float = 50.0,
        stretch: bool = True,
        one_to_one: bool = False,
        threads: int = 0,
    ) -> None:
        super().__init__(threads)
        if cutoff == 0 or max(abs(n), abs(m)) > api.TERN_MAX_SWITCH_POWER:
            raise ValueError(f"the cut-off is 0, or a power is over {api.TERN_MAX_SWITCH_POWER}")
        kind = choose("form", form, FORMS)
        function = api.tern_switch(kind, n, m, not stretch, r0, d0, cutoff or 0.0, beta)
        self._groups = [group(atoms, "a group") for atoms in (first, second) if atoms is not None]
        lists = [field for atoms in self._groups for field in (len(atoms), atoms.ctypes.data)]
        self._contacts = api.tern_contacts(function, *lists, one_to_one=one_to_one)

    def _create(self, context: Context, atom_count: int, box: Array) -> Handle:
        return context.create("coordination", atom_count, byref(self._contacts))

    def _queue(self, context: Context, parts: Any, x: int, box: Array, outputs: list[int]) -> int:
        cell = None if box is None else box_matrix(box).tobytes()
        return int(api.tern_coordination_compute(parts, x, cell, *outputs))


class Geometry(Variable):
    """Between centres, each of an atom or a list of them.

    `masses` has one for each atom of the system; without it, atoms weigh the same. Each atom of a
    centre takes the image nearest to the one before it. The box is lower-triangular.
    """

    def __init__(
        self, kind: int, ends: list[int], groups: list[ArrayLike], masses: ArrayLike | None
    ) -> None:
        super().__init__(threads=1)
        self._atoms = [group(atoms, "a centre") for atoms in groups]
        given = None if masses is None else np.asarray(masses, np.float64)
        if given is not None and (given.ndim != 1 or len(given) <= max(map(max, self._atoms))):
            raise ValueError("masses needs a number for each atom of the system")
        self._weights = [np.ones(len(a)) if given is None else given[a] for a in self._atoms]
        self._centres = (api.tern_centre * len(groups))()
        for k, (atoms, weights) in enumerate(zip(self._atoms, self._weights, strict=True)):
            self._centres[k] = api.tern_centre(len(atoms), atoms.ctypes.data, weights.ctypes.data)
        self._variable = api.tern_variable(kind, tuple(ends))

    def _create(
        self, context: Context, atom_count: int, box: Array
    ) -> tuple[Handle | None, Handle]:
        pbc = None if box is None else context.create("pbc", byref(triangular(box)))
        lists = addressof(self._centres), addressof(self._variable)
        described = api.tern_colvar_set(len(self._centres), 1, 0, *lists)
        return pbc, context.create("colvars", pbc, atom_count, byref(described), borrows=pbc)

    def _queue(self, context: Context, parts: Any, x: int, box: Array, outputs: list[int]) -> int:
        pbc, colvars = parts
        if pbc:
            context.check(api.tern_pbc_set_box(pbc, byref(triangular(box))))
        return int(api.tern_colvars_differentiate(colvars, 0, x, *outputs))


class Distance(Geometry):
    def __init__(self, a: ArrayLike, b: ArrayLike, *, masses: ArrayLike | None = None) -> None:
        super().__init__(api.TERN_VARIABLE_DISTANCE, [0, 1], [a, b], masses)


class Angle(Geometry):
    """At b, from 0 to pi."""

    def __init__(
        self, a: ArrayLike, b: ArrayLike, c: ArrayLike, *, masses: ArrayLike | None = None
    ) -> None:
        super().__init__(api.TERN_VARIABLE_ANGLE, [1, 0, 1, 2], [a, b, c], masses)


class Dihedral(Geometry):
    """About the axis from b to c, from -pi to pi; 0 is cis."""

    def __init__(
        self,
        a: ArrayLike,
        b: ArrayLike,
        c: ArrayLike,
        d: ArrayLike,
        *,
        masses: ArrayLike | None = None,
    ) -> None:
        super().__init__(api.TERN_VARIABLE_DIHEDRAL, [0, 1, 1, 2, 2, 3], [a, b, c, d], masses)
