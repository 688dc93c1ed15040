"""Liquid argon whose pair potential is a Triton kernel over Tern's neighbour list. Needs a GPU."""

import numpy as np
import torch
import triton
import triton.language as tl

import ternmd

SIGMA, EPSILON, CUTOFF = 0.34, 0.996, 1.0


@triton.jit  # type: ignore[untyped-decorator]
def lennard_jones(
    x: tl.tensor,
    box: tl.tensor,
    offsets: tl.tensor,
    pairs: tl.tensor,
    shifts: tl.tensor,
    forces: tl.tensor,
    energies: tl.tensor,
    sigma2: float,
    epsilon: float,
    cutoff2: float,
    BLOCK: tl.constexpr,
) -> None:
    """One program per atom. The list is full, so no two programs write to the same place."""
    i = tl.program_id(0)
    axis = tl.arange(0, 4)[None, :]
    real = axis < 3
    own = tl.load(x + 3 * i + axis, real, other=0.0)
    force = tl.zeros((BLOCK, 4), tl.float32)
    energy = tl.zeros((BLOCK,), tl.float32)
    at_cutoff = sigma2 * sigma2 * sigma2 / (cutoff2 * cutoff2 * cutoff2)
    first, end = tl.load(offsets + i), tl.load(offsets + i + 1)
    while first < end:
        p = first + tl.arange(0, BLOCK)
        j = tl.load(pairs + 2 * p + 1, p < end, other=0)
        d = tl.load(x + 3 * j[:, None] + axis, real, other=0.0) - own
        for row in tl.static_range(3):
            shift = tl.load(shifts + 3 * p + row, p < end, other=0).to(tl.float32)
            d += shift[:, None] * tl.load(box + 3 * row + axis, real, other=0.0)
        r2 = tl.sum(d * d, axis=1)
        within = (p < end) & (r2 < cutoff2)  # the list reaches further, by its skin
        inverse = tl.where(within, 1.0 / tl.where(within, r2, 1.0), 0.0)
        s6 = sigma2 * sigma2 * sigma2 * inverse * inverse * inverse
        force -= (24 * epsilon * s6 * (2 * s6 - 1) * inverse)[:, None] * d
        energy += tl.where(within, s6 * (s6 - 1) - at_cutoff * (at_cutoff - 1), 0.0)
        first += BLOCK
    tl.store(forces + 3 * i + axis, tl.sum(force, axis=0)[None, :], real)
    tl.store(energies + i, 2 * epsilon * tl.sum(energy, axis=0))


def argon(side: int, epsilon: float) -> ternmd.System:
    sites = 0.37 * np.indices((side, side, side)).reshape(3, -1).T
    system = ternmd.System(sites, [0.37 * side] * 3, 39.95, sigma=SIGMA, epsilon=epsilon)
    return system.with_random_velocities(100).with_settings(cutoff=CUTOFF, time_step=0.005)


def with_kernel(side: int, device: str) -> ternmd.Simulation:
    simulation = ternmd.Simulation(argon(side, epsilon=0), device=device, arrays="torch")
    neighbours = ternmd.NeighbourList(CUTOFF, full=True, skin=0.1)
    box = simulation.box()

    def pair_forces(frame: ternmd.Frame) -> None:
        x = frame.positions
        found, energies = neighbours(x, box), torch.empty(len(x), device=x.device)
        listed = found.offsets, found.pairs, found.shifts
        model = SIGMA**2, EPSILON, CUTOFF**2
        lennard_jones[(len(x),)](x, frame.box, *listed, frame.forces, energies, *model, BLOCK=128)
        if frame.needs_energy:
            frame.energy = energies.sum(dtype=torch.float64)

    simulation.add_force(pair_forces)
    return simulation


if __name__ == "__main__":
    for name, run in (
        ("Triton", with_kernel(20, "cuda")),
        ("Built in", ternmd.Simulation(argon(20, EPSILON), device="cuda")),
    ):
        run.run(200)
        print(f"{name}: {run.observe().potential:.1f} kJ/mol after {run.step} steps")
