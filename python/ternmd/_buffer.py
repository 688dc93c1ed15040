"""The library's memory, as other array libraries take it."""

import math
from ctypes import byref, c_void_p
from functools import partial
from typing import Any

import numpy as np

from . import _api as api
from . import _bridge
from ._library import Context, Handle, Place

Shape = tuple[int, ...]
# DLPack's codes and widths.
TYPES = {"float32": (2, 32), "float64": (2, 64), "int32": (0, 32), "int64": (0, 64)}


def size_of(shape: Shape, dtype: str) -> int:
    return math.prod(shape) * TYPES[dtype][1] // 8


class Buffer:
    """A dense vector or matrix, which lives as long as any array made from it.

    It is handed out only when no work on it is pending, or with its context's stream current.
    """

    def __init__(self, address: int, place: Place, shape: Shape, dtype: str, owner: object) -> None:
        self.address, self.place, self.shape, self.dtype = address, place, shape, dtype
        self.owner = owner

    @classmethod
    def create(cls, context: Context, shape: Shape, dtype: str) -> "Buffer":
        """Freeing GPU memory waits for the whole device, so also for any reader of the buffer."""
        made = c_void_p()
        context.check(api.tern_buffer_create(context, size_of(shape, dtype), byref(made)))
        owner = Handle(made.value or 0, partial(api.tern_buffer_destroy, context))
        return cls(made.value or 0, context.place, shape, dtype, owner)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        typestr = np.dtype(self.dtype).str
        return {"shape": self.shape, "typestr": typestr, "data": (self.address, False)}

    def __dlpack_device__(self) -> Place:
        return self.place

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: Place | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or (dl_device is not None and tuple(dl_device) != self.place):
            raise BufferError("this memory can be shared only where it is")
        rows, columns = (*self.shape, 1)[:2]
        layout = TYPES[self.dtype], len(self.shape), rows, columns
        versioned = max_version is not None and max_version[0] >= 1
        return _bridge.export(self.address, self.place, *layout, self, versioned)
