"""Maps, and their MRC or CCP4 files."""

from collections.abc import Sequence
from ctypes import byref, c_float, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _api as api
from ._arrays import Array
from ._families import family_of
from ._library import HOST, Context, Path, encoded

Cell = Any
"""a, b and c in Å and alpha, beta and gamma in degrees; only the lengths; or a gemmi.UnitCell."""


def unit_cell(cell: Cell) -> Any:
    numbers = np.asarray(getattr(cell, "parameters", cell), float)
    if numbers.shape not in ((3,), (6,)):
        raise ValueError("a cell is three lengths, or those and three angles")
    return api.tern_unit_cell(tuple(numbers[:3]), tuple(numbers[3:]) or (90, 90, 90))


def whole_numbers(values: Sequence[int], what: str) -> tuple[int, ...]:
    if len(values) != 3 or any(v != int(v) or abs(v) >= 2**31 for v in values):
        raise ValueError(f"{what} must be three whole numbers, not {values!r}")
    return tuple(map(int, values))


@dataclass(frozen=True)
class Map:
    """Values on a box of a cell's grid, indexed along a, b and c as in gemmi."""

    values: Array
    cell: Cell
    origin: Sequence[float] = (0.0, 0.0, 0.0)
    """Of the first point, in Å. Unless it is zero, it takes the place of `start`."""
    start: Sequence[int] = (0, 0, 0)
    """The first point's place in the cell's grid."""
    sampling: Sequence[int] | None = None
    """Spacings in each edge of the cell; by default the shape of `values`."""
    space_group: int = 1

    @classmethod
    def read(cls, path: Path) -> "Map":
        """In any order of axes and bytes, and in mode 0, 1, 2, 6 or 12."""
        context, file = Context(HOST, 1), c_void_p()
        context.check(api.tern_mrc_read(context, encoded(path), byref(file)))
        try:
            m = api.tern_map.from_address(api.tern_mrc_map(file))
            nu, nv, nw = m.size
            values = np.array((c_float * (nu * nv * nw)).from_address(m.values))
            cell = (*m.cell.lengths, *m.cell.angles)
            place = tuple(m.origin), tuple(m.start), tuple(m.sampling)
            return cls(values.reshape(nw, nv, nu).T, cell, *place, m.space_group)
        finally:
            api.tern_mrc_destroy(file)

    def write(
        self,
        path: Path,
        *,
        mode: int = 2,
        axes: Sequence[int] = (0, 1, 2),
        big_endian: bool = False,
    ) -> None:
        """`axes` are those of the file's columns, rows and sections. An old file is backed up."""
        values = np.asarray(family_of(self.values).to_host(self.values), np.float32, order="F")
        if values.ndim != 3:
            raise ValueError(f"the shape of the values is {values.shape}, and needs three axes")
        sampling = values.shape if self.sampling is None else self.sampling
        described = api.tern_map(
            unit_cell(self.cell),
            tuple(self.origin),
            whole_numbers(values.shape, "the shape"),
            whole_numbers(self.start, "start"),
            whole_numbers(sampling, "sampling"),
            self.space_group,
            values.ctypes.data,
        )
        layout = api.tern_mrc_layout(mode, whole_numbers(axes, "axes"), big_endian)
        context = Context(HOST, 1)
        context.check(api.tern_mrc_write(context, encoded(path), byref(described), byref(layout)))
