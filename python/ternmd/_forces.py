"""Forces that are Python functions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _api as api
from ._arrays import Array, Exchange, require_shape
from ._buffer import Buffer, Shape, size_of
from ._families import Family
from ._library import Context, Handle


class Frame:
    """What a force function reads and fills. Its arrays are valid during the call alone.

    `forces`, `energy` and `virial` begin as zeros. Assign to them, or write into them.
    """

    __slots__ = ("_arrays", "_family", "_gives_virial", "needs_energy", "step", "time")
    step: int
    time: float
    needs_energy: bool
    """If not, the energy and the virial may be left out."""

    def __init__(self, family: Family, gives_virial: bool) -> None:
        self._family, self._gives_virial = family, gives_virial
        self._arrays: dict[str, Array] = {}

    def _get(self, name: str) -> Array:
        if name == "virial" and not self._gives_virial:
            raise ValueError("a force that gives its virial must be added with virial='given'")
        return self._family.detached(self._arrays[name])

    def _set(self, name: str, value: Array) -> None:
        view = self._get(name)
        if value is view:
            return
        shape = tuple(value.shape) if hasattr(value, "shape") else np.shape(value)
        if shape or name != "energy":
            require_shape(f"the {name}", shape, tuple(view.shape))
        if self._family.mutable:
            self._family.assign(view, value)
        else:
            self._arrays[name] = value

    @property
    def positions(self) -> Array:
        """(N, 3) float32, never wrapped. Do not change them."""
        return self._get("positions")

    @property
    def box(self) -> Array:
        """(3, 3) float32, with the vectors as rows."""
        return self._get("box")

    @property
    def forces(self) -> Array:
        """(N, 3) float32."""
        return self._get("forces")

    @forces.setter
    def forces(self, value: Array) -> None:
        self._set("forces", value)

    @property
    def energy(self) -> Array:
        """(1,) float64; a scalar may be assigned."""
        return self._get("energy")

    @energy.setter
    def energy(self, value: Array) -> None:
        self._set("energy", value)

    @property
    def virial(self) -> Array:
        """(3, 3) float64: -1/2 of the sum of r (x) f."""
        return self._get("virial")

    @virial.setter
    def virial(self, value: Array) -> None:
        self._set("virial", value)


INPUTS = ("positions", "box")


class Force:
    """Calls a function on the simulation's own memory where its arrays can, and else on copies."""

    def __init__(
        self, function: Callable[[Frame], None], frame: Frame, context: Context, owner: Handle
    ) -> None:
        self.function, self.frame, self.context, self.owner = function, frame, context, owner
        self.family = frame._family
        self.shares = self.family.mutable and self.family.place(context) == context.place
        self.layout: dict[str, tuple[int, Shape, str]] = {}

    def connect(self, call: Any) -> None:
        vectors = (call.atom_count, 3)
        layout: dict[str, tuple[int, Shape, str]] = {
            "positions": (call.x, vectors, "float32"),
            "box": (call.box, (3, 3), "float32"),
            "forces": (call.f, vectors, "float32"),
            "energy": (call.energy, (1,), "float64"),
            "virial": (call.virial, (3, 3), "float64"),
        }
        for name, (address, shape, dtype) in layout.items() if self.shares else ():
            view = self.family.adopt(Buffer(address, self.context.place, shape, dtype, self.owner))
            if name in INPUTS and isinstance(view, np.ndarray):
                view.flags.writeable = False
            self.frame._arrays[name] = view
        self.layout = layout

    def copy_in(self) -> None:
        with Exchange(self.context, self.family) as exchange:
            for address, shape, dtype in (self.layout[name] for name in INPUTS):
                (copy,) = exchange.create((shape, dtype))
                self.copy(copy, address, size_of(shape, dtype))
        zeros, arrays = self.family.xp.zeros, self.frame._arrays
        arrays.update(zip(INPUTS, exchange.results(), strict=True))
        arrays["forces"] = self.family.xp.zeros_like(arrays["positions"])
        arrays["energy"], arrays["virial"] = zeros(1), zeros((3, 3))

    def copy_out(self) -> None:
        """The ten numbers of energy and virial pass through the host, since JAX lacks doubles."""
        arrays = self.frame._arrays
        with Exchange(self.context, self.family, from_host=True) as exchange:
            for name in ("forces", "energy", "virial")[: 3 if self.frame.needs_energy else 1]:
                address, shape, dtype = self.layout[name]
                value = (
                    arrays[name] if name == "forces" else np.asarray(arrays[name]).reshape(shape)
                )
                self.copy(address, exchange.read(value, name, shape, dtype), size_of(shape, dtype))

    def copy(self, to: int, source: int, size: int) -> None:
        self.context.check(api.tern_copy(self.context, to, source, size))

    def __call__(self, step: int, time: float, needs_energy: bool, call: int) -> None:
        frame = self.frame
        frame.step, frame.time, frame.needs_energy = step, time, needs_energy
        if not self.layout:
            self.connect(api.tern_force_call.from_address(call))
        if not self.shares:
            self.copy_in()
        returned: object = self.function(frame)
        if returned is not None:
            raise TypeError("a force function sets frame.forces and frame.energy, and returns None")
        if not self.shares:
            self.copy_out()
