"""A molecular system with its state and settings."""

import copy
from ctypes import addressof, byref
from functools import cache, cached_property
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _api as api
from . import _settings
from ._arrays import Array, on_host, require_shape, rows_of, triangular
from ._buffer import Buffer, Shape
from ._library import HOST, choose, text

BOLTZMANN = 8.31446261815324e-3  # kJ/(mol K)
MOST_TYPES = 4096
Floats = NDArray[np.float32]


@cache
def terms() -> dict[str, tuple[int, Any]]:
    """The number and description of each term, by the name that tern/terms.h gives it."""
    numbers = {
        name.removeprefix("TERN_TERM_").lower(): number
        for name, number in vars(api).items()
        if name.startswith("TERN_TERM_") and number < api.TERN_TERM_COUNT
    }
    describe = api.tern_term_info.from_address
    return {name: (k, describe(api.tern_term_describe(k))) for name, k in numbers.items()}


def energy_terms(values: Any) -> dict[str, float]:
    return {name: values[k] for name, (k, _) in terms().items() if values[k] != 0}


def floats(values: Array, what: str, shape: Shape) -> Floats:
    return np.ascontiguousarray(on_host(values, what, shape), np.float32)


def spread(values: ArrayLike, what: str, shape: Shape) -> Floats:
    """One item may stand for all."""
    if np.ndim(values) < len(shape):
        return np.broadcast_to(floats(values, what, shape[1:]).reshape(shape[1:]), shape).copy()
    return floats(values, what, shape)


def indices(atoms: ArrayLike, what: str, width: int, atom_count: int) -> NDArray[np.int32]:
    given = np.asarray(atoms)
    if given.size == 0:
        return np.empty((0, width), np.int32)
    given = given.reshape(-1, 1) if width == 1 and given.ndim == 1 else given
    require_shape(f"the atoms of {what}", given.shape, (-1, width))
    if given.dtype.kind not in "iu" or given.min() < 0 or given.max() >= atom_count:
        raise ValueError(f"the atoms of {what} must be whole numbers from 0 to {atom_count - 1}")
    return np.ascontiguousarray(given, np.int32)


class System:
    """Atoms, their interactions, a starting state and the settings of a run.

    A system never changes: each method that begins with `with_` returns another.
    """

    def __init__(
        self,
        positions: Array,
        box: Array,
        masses: ArrayLike,
        *,
        charges: ArrayLike = 0.0,
        sigma: ArrayLike = 0.0,
        epsilon: ArrayLike = 0.0,
        combination: Literal["lorentz-berthelot", "geometric"] = "lorentz-berthelot",
    ) -> None:
        """The box is three lengths or three rows. The other values are one for all, or per atom.

        It starts at rest, with leap-frog at 2 fs, a cut-off of 1 nm, and PME if there are charges.
        """
        self._input: Any = api.tern_run_input()
        self._kept: tuple[object, ...] = ()
        api.tern_run_input_init(byref(self._input))
        x, s = floats(positions, "the positions", (-1, 3)), self._input.system
        s.atom_count = n = len(x)
        self._input.x, self._input.box = self._keep(x), triangular(box)
        s.masses = self._keep(spread(masses, "the masses", (n,)))
        s.charges = self._keep(spread(charges, "the charges", (n,)))
        if self.charges.any():
            self._input.parameters.pair_model.coulomb = api.TERN_COULOMB_EWALD
        lj = np.stack([spread(sigma, "sigma", (n,)), spread(epsilon, "epsilon", (n,))])
        kinds, types = np.unique(lj, axis=1, return_inverse=True)
        if kinds.shape[1] > MOST_TYPES or not np.all(lj >= 0):
            raise ValueError(f"sigma and epsilon must not be negative, nor over {MOST_TYPES} kinds")
        rules = {
            "lorentz-berthelot": api.TERN_COMBINE_LORENTZ_BERTHELOT,
            "geometric": api.TERN_COMBINE_GEOMETRIC,
        }
        s.pairs.type_count = count = kinds.shape[1]
        s.pairs.types = self._keep(types.astype(np.int32))
        s.pairs.c6, s.pairs.c12 = (self._keep(np.empty((count, count), np.float32)) for _ in "ab")
        given = [self._keep(row.copy()) for row in kinds]
        rule = choose("combination", combination, rules)
        api.tern_lj_combine(rule, count, *given, s.pairs.c6, s.pairs.c12)

    def _keep(self, array: Any) -> int:
        self._kept += (array,)
        return int(array.ctypes.data if isinstance(array, np.ndarray) else addressof(array))

    def _view(self, address: int, shape: Shape, dtype: str = "float32") -> NDArray[Any]:
        if not address:
            return np.zeros(shape, dtype)
        view = np.asarray(Buffer(address, HOST, shape, dtype, self._kept))
        view.flags.writeable = False
        return view

    def _copy(self) -> "System":
        other = copy.copy(self)
        other._input = api.tern_run_input.from_buffer_copy(self._input)
        return other

    def _extend(self, owner: Any, field: str, count: str, rows: NDArray[Any]) -> None:
        """Appends records of 32-bit words to one of the input's lists."""
        had = self._view(getattr(owner, field), (getattr(owner, count), rows.shape[1]), "int32")
        setattr(owner, field, self._keep(np.concatenate([had, rows])))
        setattr(owner, count, len(had) + len(rows))

    def __deepcopy__(self, memo: object) -> "System":
        return self

    def __len__(self) -> int:
        return int(self._input.system.atom_count)

    def __repr__(self) -> str:
        return f"<System of {len(self)} atoms>"

    @property
    def positions(self) -> Floats:
        return self._view(self._input.x, (len(self), 3))

    @property
    def velocities(self) -> Floats:
        return self._view(self._input.v, (len(self), 3))

    @property
    def box(self) -> Floats:
        """Its rows are the box vectors."""
        return rows_of(self._input.box)

    @property
    def masses(self) -> Floats:
        return self._view(self._input.system.masses, (len(self),))

    @property
    def charges(self) -> Floats:
        return self._view(self._input.system.charges, (len(self),))

    @property
    def time_step(self) -> float:
        return float(self._input.parameters.time_step)

    @cached_property
    def labels(self) -> NDArray[np.void]:
        """Per atom, the fields `name`, `residue` and `residue_number`."""
        if not self._input.system.labels:
            raise ValueError("a system that was built from arrays has no labels")
        given = (api.tern_atom_label * len(self)).from_address(self._input.system.labels)
        rows = [(text(a.name), text(a.residue), a.residue_number) for a in given]
        width = max(1, *(len(word) for row in set(rows) for word in row[:2]))
        fields = [("name", f"U{width}"), ("residue", f"U{width}"), ("residue_number", "i4")]
        return np.array(rows, fields)

    def with_state(
        self, *, positions: Array = None, velocities: Array = None, box: Array = None
    ) -> "System":
        other = self._copy()
        if positions is not None:
            other._input.x = other._keep(floats(positions, "the positions", (len(self), 3)))
        if velocities is not None:
            other._input.v = other._keep(floats(velocities, "the velocities", (len(self), 3)))
        if box is not None:
            other._input.box = triangular(box)
            growth = np.linalg.norm(other.box, axis=1) / np.linalg.norm(self.box, axis=1)
            _settings.refine_mesh(other._input.parameters, growth)
        return other

    def with_random_velocities(self, temperature: float, seed: int = 0) -> "System":
        """From Maxwell's distribution. A simulation then begins by constraining them."""
        _settings.require_positive("temperature", temperature)
        masses = np.where(self.masses > 0, self.masses, np.inf)[:, None]
        normal = np.random.default_rng(seed).standard_normal((len(self), 3))
        other = self.with_state(velocities=normal * np.sqrt(BOLTZMANN * temperature / masses))
        other._input.parameters.continuation = False
        return other

    def with_lambda_state(self, state: int) -> "System":
        """Another of the states that the input lists."""
        if not self._input.parameters.alchemy:
            raise ValueError("the system has no free-energy")
        other, given = self._copy(), api.tern_alchemy.from_address(self._input.parameters.alchemy)
        if not 0 <= state < given.state_count:
            raise ValueError(f"the state is {state}, and there are {given.state_count}, from 0")
        alchemy = api.tern_alchemy.from_buffer_copy(given)
        alchemy.state = state
        other._input.parameters.alchemy = other._keep(alchemy)
        return other

    def with_settings(self, **settings: Unpack[_settings.Settings]) -> "System":
        other = self._copy()
        other._kept += (_settings.apply(other._input, settings),)
        return other

    def with_terms(self, term: str, atoms: ArrayLike, parameters: ArrayLike) -> "System":
        """Adds bonded terms, such as "bond" or "proper": the names and parameters of tern/terms.h.

        There is a row of atoms for each, and a row of parameters for each or one for all. Their
        atoms still interact as pairs, unless they are excluded.
        """
        number, info = choose("term", term, {k: t for k, t in terms().items() if t[1].atom_count})
        rows = indices(atoms, term, info.atom_count, len(self))
        values = spread(parameters, f"the parameters of {term}", (len(rows), info.parameter_count))
        other = self._copy()
        s = other._input.system
        had = (api.tern_bonded_list * s.bonded_count).from_address(s.bonded or 0)
        for old in (each for each in had if each.term == number):
            rows = np.vstack([self._view(old.atoms, (old.count, info.atom_count), "int32"), rows])
            values = np.vstack([self._view(old.parameters, (old.count, values.shape[1])), values])
        lists = [each for each in had if each.term != number]
        arrays = other._keep(rows.copy()), other._keep(values)
        lists.append(api.tern_bonded_list(number, len(rows), *arrays))
        s.bonded_count = len(lists)
        s.bonded = other._keep((api.tern_bonded_list * len(lists))(*lists))
        return other

    def with_exclusions(self, pairs: ArrayLike) -> "System":
        """Those pairs have neither Lennard-Jones nor Coulomb interactions."""
        other, rows = self._copy(), indices(pairs, "the exclusions", 2, len(self))
        other._extend(other._input.system.pairs, "exclusions", "exclusion_count", rows)
        return other

    def with_constraints(self, pairs: ArrayLike, lengths: ArrayLike) -> "System":
        """Fixes the distances of those pairs, and excludes them."""
        rows = indices(pairs, "the constraints", 2, len(self))
        return self._with_rigid("constraint", rows, rows, lengths)

    def with_waters(self, triples: ArrayLike, oh: ArrayLike, hh: ArrayLike) -> "System":
        """Makes each oxygen and its two hydrogens rigid, and excludes their pairs."""
        rows = indices(triples, "the waters", 3, len(self))
        return self._with_rigid("water", rows, rows[:, [0, 1, 0, 2, 1, 2]].reshape(-1, 2), oh, hh)

    def _with_rigid(self, kind: str, rows: Any, pairs: Any, *lengths: ArrayLike) -> "System":
        other = self.with_exclusions(pairs)
        words = [spread(each, "the lengths", (len(rows),)).view(np.int32) for each in lengths]
        records = np.column_stack([rows, *words])
        other._extend(other._input.system, f"{kind}s", f"{kind}_count", records)
        other._kept += (_settings.recount_baths(other._input),)
        return other
