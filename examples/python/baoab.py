"""Langevin dynamics of the example peptide by BAOAB with constraints, built from Tern's modules.

Leimkuhler and Matthews, Proc. R. Soc. A 472, 20160138 (2016). It runs on a GPU if there is CuPy.
"""

import math
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import ternmd


class Baoab:
    def __init__(self, system: ternmd.System, xp: Any, temperature: float, friction: float) -> None:
        self.dt = system.time_step
        self.potential = ternmd.Potential(system)
        self.constraints = ternmd.Constraints(system, time_step=self.dt / 2)
        self.x, self.v = xp.array(system.positions), xp.array(system.velocities)
        self.masses = xp.array(system.masses)[:, None]
        self.random = xp.random.default_rng(1)
        self.kept = math.exp(-friction * self.dt)
        self.noise = xp.sqrt((1 - self.kept**2) * ternmd.BOLTZMANN * temperature / self.masses)
        self.constraints.project(self.x, self.v)
        self.f = self.potential.forces(self.x)

    def kick(self) -> None:
        self.v += self.dt / 2 * self.f / self.masses
        self.constraints.project(self.x, self.v)

    def drift(self) -> None:
        before = self.x.copy()
        self.x += self.dt / 2 * self.v
        self.constraints.correct(self.x, self.v, before)
        self.constraints.project(self.x, self.v)

    def stir(self) -> None:
        self.v *= self.kept
        self.v += self.noise * self.random.standard_normal(self.v.shape, dtype="float32")
        self.constraints.project(self.x, self.v)

    def step(self) -> None:
        self.kick()
        self.drift()
        self.stir()
        self.drift()
        self.f = self.potential.forces(self.x)
        self.kick()

    def kinetic_energy(self) -> float:
        return 0.5 * float((self.masses * self.v**2).sum())


if __name__ == "__main__":
    arrays = import_module("cupy" if ternmd.has_gpu() and find_spec("cupy") else "numpy")
    peptide = ternmd.load(Path(__file__).parents[1] / "peptide/peptide.tpr")
    run = Baoab(peptide, arrays, temperature=300, friction=5)
    for step in range(1, 1001):
        run.step()
        if step % 200 == 0:
            potential = run.potential.evaluate(run.x).energy
            print(f"Step {step}: potential {potential:.0f}, kinetic {run.kinetic_energy():.0f}")
