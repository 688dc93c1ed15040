"""The general neighbour list."""

from collections.abc import Sequence
from ctypes import byref, memmove
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from . import _api as api
from ._arrays import Array, Exchange, box_matrix
from ._library import Context, Handle, options
from ._modules import Module

FLAGS = bool, np.bool_


@dataclass(frozen=True)
class Neighbours:
    """Pairs sorted by their first atom, in arrays of the positions' kind and device."""

    pairs: Array
    """(P, 2) int32: i and j."""
    shifts: Array
    """(P, 3) int32: the pair's vector is x[j] - x[i] + shift @ box."""
    offsets: Array
    """(N + 1,) int64: atom i has the pairs from offsets[i] to offsets[i + 1]."""
    vectors: Array = None
    distances: Array = None

    def __len__(self) -> int:
        return len(self.pairs)


def domain_of(box: Array, periodic: bool | Sequence[bool] | None) -> Any:
    domain = api.tern_domain()
    axes = box is not None if periodic is None else periodic
    flags = [bool(axes)] * 3 if isinstance(axes, FLAGS) else list(map(bool, axes))
    if len(flags) != 3 or (box is None and any(flags)):
        raise ValueError("periodic must be one flag or three, and needs a box")
    domain.periodic[:] = flags
    if box is not None:
        memmove(domain.cell, box_matrix(box).tobytes(), 72)
    return domain


@cache
def precision_of(dtype: object, can_widen: bool) -> str:
    name = str(dtype)
    wide = not name.endswith(("float32", "float16")) and (can_widen or "64" in name)
    return "float64" if wide else "float32"


class NeighbourList(Module):
    """Finds the pairs that are closer than `cutoff`, in any cell and any unit of length.

    A `full` list has each pair in both directions. With a `skin`, a list also holds the pairs up
    to `cutoff + skin`, and is given again for as long as it is sure to hold all within `cutoff`.
    """

    def __init__(
        self, cutoff: float, *, full: bool = False, skin: float = 0.0, threads: int = 0
    ) -> None:
        super().__init__(threads)
        self._options = options("neighbours", cutoff=cutoff, full=bool(full), skin=skin)

    def _build(self, context: Context) -> dict[object, tuple[Handle, list[Array]]]:
        """A search and its last list, by the kind of the positions."""
        return {}

    def _search(self, exchange: Exchange, searches: Any, dtype: str) -> tuple[Handle, list[Array]]:
        key = exchange.family, dtype
        if key not in searches:
            how = api.tern_neighbours_options.from_buffer_copy(self._options)
            how.double_precision = dtype == "float64"
            searches[key] = exchange.context.create("neighbours", byref(how)), []
        search, last = searches[key]
        return search, last

    def __call__(
        self,
        positions: Array,
        box: Array = None,
        periodic: bool | Sequence[bool] | None = None,
        *,
        vectors: bool = False,
        distances: bool = False,
    ) -> Neighbours:
        """The box is three lengths or three rows, and by default periodic along all of them.

        `vectors` and `distances` are float32 if the positions are narrower than float64.
        """
        domain, found = domain_of(box, periodic), api.tern_found_pairs()
        exchange, searches = self._open(positions)
        dtype = precision_of(getattr(positions, "dtype", "float64"), exchange.family.mutable)
        check = exchange.context.check
        with exchange.context.lock:
            search, last = self._search(exchange, searches, dtype)
            kept, last[:] = last[:], []
            with exchange:
                x = exchange.read(positions, "the positions", (-1, 3), dtype)
                n = exchange.loans[0].shape[0]
                check(api.tern_neighbours_find(search, n, x, byref(domain), byref(found)))
                count, reused = found.pair_count, bool(kept) and not found.renewed
                layouts = [((count, 2), "int32"), ((count, 3), "int32"), ((n + 1,), "int64")]
                if not reused:
                    listed = exchange.create(*layouts)
                    check(api.tern_neighbours_write(search, *listed))
                elif vectors or distances:
                    both = zip(kept, layouts[:2], strict=False)
                    listed = [exchange.read(a, "the list", *layout) for a, layout in both]
                if vectors or distances:
                    d = exchange.create(((count, 3), dtype))[0] if vectors else None
                    r = exchange.create(((count,), dtype))[0] if distances else None
                    check(api.tern_neighbours_measure(search, x, byref(domain), *listed[:2], d, r))
            arrays = (kept if reused else []) + exchange.results()
            if self._options.skin:
                last[:] = arrays[:3]
        lengths = arrays[3] if vectors else None, arrays[-1] if distances else None
        return Neighbours(arrays[0], arrays[1], arrays[2], *lengths)
