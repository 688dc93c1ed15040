"""What differs between NumPy, CuPy, PyTorch and JAX. Each is imported only if it is used."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from ._buffer import Buffer, Shape
from ._library import HOST, Context, Place, choose


class Family:
    """NumPy, and the defaults of the others."""

    module = "numpy"
    mutable = True

    def __init__(self) -> None:
        self.xp: Any = import_module(self.module)

    def place(self, context: Context) -> Place:
        """Where its arrays are when they come from that context."""
        return HOST

    def adopt(self, buffer: Buffer) -> Any:
        return np.asarray(buffer)

    def empty(self, place: Place, shape: Shape, dtype: str) -> tuple[Any, int]:
        """An array and its address. No stream may use it before `settle`."""
        array = np.empty(shape, dtype)
        return array, array.ctypes.data

    def settle(self, place: Place) -> None:
        """Waits for the work on its current stream."""

    def dense(self, array: Any, dtype: str) -> Any:
        return np.require(array, dtype, ["C", "A"])

    def detached(self, array: Any) -> Any:
        return array

    def to_host(self, array: Any) -> Any:
        return array

    def assign(self, view: Any, value: Any) -> None:
        view[...] = value

    @contextmanager
    def streaming(self, context: Context) -> Iterator[None]:
        """Queues its work on the context's stream."""
        yield


class CuPy(Family):
    module = "cupy"

    def place(self, context: Context) -> Place:
        if context.place == HOST:
            raise ValueError("arrays='cupy' needs a simulation on a GPU")
        return context.place

    def adopt(self, buffer: Buffer) -> Any:
        with self.xp.cuda.Device(buffer.place[1]):
            return self.xp.from_dlpack(buffer)

    def empty(self, place: Place, shape: Shape, dtype: str) -> tuple[Any, int]:
        with self.xp.cuda.Device(place[1]):
            array = self.xp.empty(shape, dtype)
        return array, array.data.ptr

    def settle(self, place: Place) -> None:
        self.xp.cuda.get_current_stream(place[1]).synchronize()

    def dense(self, array: Any, dtype: str) -> Any:
        return array.astype(dtype, order="C", copy=False)

    def to_host(self, array: Any) -> Any:
        return array.get()

    def assign(self, view: Any, value: Any) -> None:
        view[...] = self.xp.asarray(value) if isinstance(value, np.ndarray) else value

    @contextmanager
    def streaming(self, context: Context) -> Iterator[None]:
        self.settle(context.place)
        cuda, number = self.xp.cuda, context.place[1]
        modern = hasattr(cuda.Stream, "from_external")
        with cuda.Device(number):
            stream = cuda.Stream.from_external(context) if modern else None
            with stream or cuda.ExternalStream(context.stream, number):
                yield


class Torch(Family):
    module = "torch"

    def place(self, context: Context) -> Place:
        return context.place

    def adopt(self, buffer: Buffer) -> Any:
        return self.xp.from_dlpack(buffer)

    def empty(self, place: Place, shape: Shape, dtype: str) -> tuple[Any, int]:
        device = "cpu" if place == HOST else place[1]
        array = self.xp.empty(shape, dtype=getattr(self.xp, dtype), device=device)
        return array, array.data_ptr()

    def settle(self, place: Place) -> None:
        if place != HOST:
            self.xp.cuda.current_stream(place[1]).synchronize()

    def dense(self, array: Any, dtype: str) -> Any:
        return array.detach().to(getattr(self.xp, dtype)).resolve_neg().contiguous()

    def detached(self, array: Any) -> Any:
        return array.detach()

    def to_host(self, array: Any) -> Any:
        return array.detach().cpu().numpy()

    def assign(self, view: Any, value: Any) -> None:
        if isinstance(value, int | float):
            view.fill_(value)
        elif not isinstance(value, self.xp.Tensor):
            view.copy_(self.xp.tensor(value))
        elif value.data_ptr() != view.data_ptr():
            view.copy_(value.detach())

    @contextmanager
    def streaming(self, context: Context) -> Iterator[None]:
        if context.place == HOST:
            yield
            return
        self.settle(context.place)
        cuda, number = self.xp.cuda, context.place[1]
        with cuda.device(number), cuda.stream(cuda.ExternalStream(context.stream, number)):
            yield


class Jax(Family):
    module = "jax.numpy"
    mutable = False

    def place(self, context: Context) -> Place:
        return context.place

    def adopt(self, buffer: Buffer) -> Any:
        return self.xp.from_dlpack(buffer)

    def dense(self, array: Any, dtype: str) -> Any:
        return self.xp.asarray(array, dtype)


FAMILIES = {"numpy": Family, "cupy": CuPy, "torch": Torch, "jax": Jax}


@cache
def family_named(name: str) -> Family:
    return choose("arrays", name, FAMILIES)()


@cache
def family_of_type(kind: Any) -> Family:
    packages = {base.__module__.partition(".")[0].removesuffix("lib") for base in kind.__mro__}
    return family_named(min(packages & FAMILIES.keys(), default="numpy"))


def family_of(array: Any) -> Family:
    """What is of none of the others goes through NumPy."""
    kind: Any = type(array)
    return family_of_type(kind)
