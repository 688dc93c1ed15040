"""The density of an atomic model on a grid, its derivatives, and map files. Lengths are in Å."""

from collections.abc import Iterable, Sequence
from ctypes import addressof, byref, c_float, c_int32, c_size_t
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _api as api
from ._arrays import Array, Exchange, require_shape
from ._buffer import Buffer
from ._library import HOST, Context, Handle, choose, options, place_named
from ._maps import Cell, Map, unit_cell, whole_numbers
from ._modules import Module

__all__ = ["Calculator", "Gradient", "Map", "Model", "form_factors"]

Radiation = Literal["x-ray", "electron"]
RADIATIONS = {"x-ray": api.TERN_RADIATION_X_RAY, "electron": api.TERN_RADIATION_ELECTRON}
MAX_B = 1e4


def form_factors(radiation: Radiation) -> NDArray[np.float32]:
    """(99, 2, 5): a and b of the Gaussians of neutral atoms, by atomic number."""
    address = api.tern_form_factors(choose("radiation", radiation, RADIATIONS))
    table = c_float * api.TERN_GAUSSIANS * 2 * (api.TERN_LAST_ELEMENT + 1)
    return np.array(table.from_address(address))


@dataclass(frozen=True)
class Model:
    """Atoms. All but the elements are arrays on the device that is to do the work."""

    positions: Array
    """(N, 3), Cartesian."""
    elements: ArrayLike
    """Atomic numbers, or rows of the calculator's own form factors."""
    b: Array
    occupancy: Array = None
    u: Array = None
    """(N, 6): U11, U22, U33, U12, U13, U23. Unless all six are 0, they take the place of B."""

    @classmethod
    def from_gemmi(cls, model: Any) -> "Model":
        """From a gemmi.Model, or the first of a gemmi.Structure."""
        sites = list((model[0] if hasattr(model, "spacegroup_hm") else model).all())
        for site in sites:
            if not 0 < site.atom.element.atomic_number <= api.TERN_LAST_ELEMENT:
                raise ValueError(f"there is no form factor for the element of {site}")
        atoms = [site.atom for site in sites]
        return cls(
            np.array([atom.pos.tolist() for atom in atoms], np.float32),
            np.array([atom.element.atomic_number for atom in atoms]),
            np.array([atom.b_iso for atom in atoms], np.float32),
            np.array([atom.occ for atom in atoms], np.float32),
            np.array([atom.aniso.elements_pdb() for atom in atoms], np.float32),
        )


@dataclass(frozen=True)
class Gradient:
    """Derivatives by a model's arrays."""

    positions: Array
    b: Array
    occupancy: Array
    u: Array


def symmetry(operators: Iterable[Any]) -> Any:
    """From gemmi's operators, or pairs of a rotation and a translation in fractions."""
    made = []
    for op in operators:
        parts = (op.rot, op.tran) if hasattr(op, "DEN") else op
        turn, move = (np.divide(part, getattr(op, "DEN", 1)) for part in parts)
        require_shape("a rotation", turn.shape, (3, 3))
        require_shape("a translation", move.shape, (3,))
        rows = tuple(whole_numbers(row, "a rotation's row") for row in turn.tolist())
        made.append(api.tern_symmetry(tuple(move), rows))
    return (api.tern_symmetry * len(made))(*made)


@dataclass
class Reservation:
    """What a device holds for the last model's elements."""

    elements: bytes
    forms: Buffer
    reserved_b: float
    handle: Handle


class Calculator(Module):
    """Puts models on the grid of a cell.

    The grid has the `size` given, or a spacing of at most d_min / (2 rate). `operators` are the
    whole space group. `radiation` may also be a table like that of `form_factors`. `blur` adds to
    every B, and an atom ends where its density falls to `cutoff`.
    """

    def __init__(
        self,
        cell: Cell,
        *,
        d_min: float | None = None,
        size: Sequence[int] | None = None,
        rate: float = 1.5,
        operators: Iterable[Any] = (),
        radiation: Radiation | ArrayLike = "x-ray",
        blur: float = 0.0,
        cutoff: float = 1e-5,
        threads: int = 0,
    ) -> None:
        super().__init__(threads)
        if (d_min is None) == (size is None) or not rate > 0:
            raise ValueError("a grid needs either d_min or size, and a positive rate")
        given: Any = radiation
        self._table = np.array(form_factors(given) if isinstance(radiation, str) else given, "f")
        require_shape("the form factors", self._table.shape, (-1, 2, api.TERN_GAUSSIANS))
        self._operators = symmetry(operators)
        how = self._options = options("density", cell=unit_cell(cell), blur=blur, cutoff=cutoff)
        how.operator_count, how.operators = len(self._operators), addressof(self._operators)
        if size is None:
            context, spacing, found = Context(HOST, 1), (d_min or 0) / (2 * rate), (c_int32 * 3)()
            listed = how.operator_count, how.operators
            context.check(api.tern_density_size(context, byref(how.cell), spacing, *listed, found))
            size = list(found)
        how.size = self.size = whole_numbers(size, "size")
        self.cell = (*how.cell.lengths, *how.cell.angles)

    @classmethod
    def from_gemmi(cls, structure: Any, **settings: Any) -> "Calculator":
        """With the cell and the space group of a gemmi.Structure."""
        cell, group = structure.cell, structure.find_spacegroup()
        if not cell.is_crystal() or cell.explicit_matrices:
            raise ValueError("the structure has no cell, or SCALE records that differ from it")
        return cls(cell, **{"operators": group.operations() if group else (), **settings})

    def _build(self, context: Context) -> list[Reservation]:
        return []

    def _describe(self, elements: NDArray[np.int32], reserved_b: float) -> tuple[Any, Any, Any]:
        """Options, the table that they point to, and each atom's row in it."""
        present, rows = np.unique(elements, return_inverse=True)
        table, how = self._table[present], type(self._options).from_buffer_copy(self._options)
        how.atom_count, how.form_count, how.forms = len(rows), len(table), table.ctypes.data
        how.reserved_b = reserved_b
        return how, table, rows.astype(np.int32)

    def _reserve(self, context: Context, elements: NDArray[np.int32], b: float) -> Reservation:
        how, _table, rows = self._describe(elements, b)
        handle = context.create("density", byref(how))
        forms = Buffer.create(context, rows.shape, "int32")
        context.check(api.tern_copy(context, forms.address, rows.ctypes.data, rows.nbytes))
        context.wait()
        return Reservation(elements.tobytes(), forms, b, handle)

    def _elements(self, elements: ArrayLike) -> NDArray[np.int32]:
        given, count = np.asarray(elements), len(self._table)
        whole = given.ndim == 1 and given.dtype.kind in "iu"
        if not (whole and given.size and given.min() >= 0 and given.max() < count):
            raise ValueError(f"the elements must be a list of whole numbers from 0 to {count - 1}")
        return given.astype(np.int32)

    def _lend(self, exchange: Exchange, held: list[Reservation], model: Model) -> Any:
        elements = self._elements(model.elements)
        if not held or held[0].elements != elements.tobytes():
            held[:] = [self._reserve(exchange.context, elements, self._options.reserved_b)]
        n = len(elements)
        return api.tern_model(
            exchange.read(model.positions, "the positions", (n, 3)),
            held[0].forms.address,
            exchange.read(model.b, "b", (n,)),
            None if model.occupancy is None else exchange.read(model.occupancy, "occupancy", (n,)),
            None if model.u is None else exchange.read(model.u, "u", (n, 6)),
        )

    def memory(self, elements: ArrayLike, mean_b: float = 80.0, device: str = "auto") -> int:
        """The bytes that such a model would reserve on the device, beside its map."""
        context, size = Context(place_named(device), 1), c_size_t()
        how, _table, _ = self._describe(self._elements(elements), mean_b)
        context.check(api.tern_density_memory(context, byref(how), byref(size)))
        return size.value

    def __call__(self, model: Model) -> Array:
        """The density, of shape `size` and the positions' kind. Its first axis is contiguous."""
        exchange, held = self._open(model.positions)
        context, (nu, nv, nw) = exchange.context, self.size
        with exchange:
            atoms = self._lend(exchange, held, model)
            (values,) = exchange.create(((nw * nv, nu), "float32"))
            while True:
                context.check(api.tern_density_compute(held[0].handle, byref(atoms), values))
                status, reserved_b = api.tern_context_wait(context), held[0].reserved_b
                if status != api.TERN_ERR_OVERFLOW or reserved_b >= MAX_B:
                    break
                elements = self._elements(model.elements)
                held[0] = self._reserve(context, elements, min(2 * reserved_b, MAX_B))
                atoms.forms = held[0].forms.address
            context.check(status)
        return exchange.results()[0].reshape(nw, nv, nu).swapaxes(0, 2)

    def gradient(self, model: Model, slopes: Array) -> Gradient:
        """Of a score whose derivatives by the map's values are `slopes`."""
        require_shape("the slopes", tuple(slopes.shape), self.size)
        exchange, held = self._open(model.positions)
        with exchange:
            atoms = self._lend(exchange, held, model)
            n = exchange.loans[0].shape[0]
            given = exchange.read(slopes.swapaxes(0, 2), "the slopes", self.size[::-1])
            shapes = (n, 3), (n,), (n,), (n, 6)
            out = api.tern_model_gradient(*exchange.create(*((s, "float32") for s in shapes)))
            status = api.tern_density_gradient(held[0].handle, byref(atoms), given, byref(out))
            exchange.context.check(status)
        return Gradient(*exchange.results())
