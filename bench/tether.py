"""The Triton kernel that python.py times."""

import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def tether(
    atoms: tl.tensor, anchors: tl.tensor, x: tl.tensor, f: tl.tensor, count: int, stiffness: float
) -> None:
    k = 256 * tl.program_id(0) + tl.arange(0, 256)
    at = 3 * tl.load(atoms + k // 3, k < count) + k % 3
    stretch = tl.load(x + at, k < count) - tl.load(anchors + k, k < count)
    tl.store(f + at, -stiffness * stretch, k < count)
