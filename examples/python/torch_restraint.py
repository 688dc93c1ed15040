"""Pulls the ends of the example peptide apart, with forces from PyTorch's autograd."""

from pathlib import Path

import numpy as np
import torch

import ternmd

TARGET, STIFFNESS = 2.0, 500.0
system = ternmd.load(Path(__file__).parents[1] / "peptide/peptide.tpr")
first, last = map(int, np.flatnonzero(system.labels["name"] == "CA")[[0, -1]])


def restraint(frame: ternmd.Frame) -> None:
    x = frame.positions.requires_grad_()
    energy = 0.5 * STIFFNESS * (torch.dist(x[first], x[last]) - TARGET) ** 2
    frame.forces = -torch.autograd.grad(energy, x)[0]
    frame.energy = energy


def restrained(device: str = "auto") -> ternmd.Simulation:
    simulation = ternmd.Simulation(system, device=device, arrays="torch")
    simulation.add_force(restraint, virial="forces")
    return simulation


def report(simulation: ternmd.Simulation) -> None:
    x = simulation.positions()
    print(f"{simulation.time:5.1f} ps: {torch.dist(x[first], x[last]):.3f} nm")


if __name__ == "__main__":
    run = restrained()
    run.add_reporter(report, every=250)
    run.run(1000)
