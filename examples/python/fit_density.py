"""Fits the example's peptide into a map that lies 5 Å from it, and draws fit.png."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import ternmd
from ternmd.density import Calculator, Map, Model

PEPTIDE = Path(__file__).parents[1] / "peptide"
FILES = PEPTIDE / "topol.top", PEPTIDE / "conf.gro"
GUIDE = """
density-guided-simulation-active                     = yes
density-guided-simulation-group                      = Protein-H
density-guided-simulation-similarity-measure         = cross-correlation
density-guided-simulation-force-constant             = 2e5
density-guided-simulation-reference-density-filename = target.mrc
"""


def fit(steps: int, device: str = "auto") -> ternmd.Array:
    """Returns rows of the time, the correlation and the RMSD from the target in Å."""
    Path("fit.mdp").write_text((PEPTIDE / "md.mdp").read_text() + GUIDE)
    system = ternmd.load_gromacs(*FILES, "fit.mdp")
    names, in_water = system.labels["name"], np.isin(system.labels["residue"], ["SOL", "NA", "CL"])
    heavy = ~in_water & ~np.char.startswith(names, "H")
    elements = [{"C": 6, "N": 7, "O": 8, "S": 16}[name[0]] for name in names[heavy]]
    grid = Calculator((40, 40, 40), size=(40, 40, 40), radiation="electron")

    def map_at(x: ternmd.Array) -> ternmd.Array:
        return grid(Model(x, elements, b=np.full(len(x), 300.0)))

    target = 10 * system.positions[heavy] + [3, 4, 0]
    reference, rows = map_at(target), []
    Map(reference, grid.cell).write("target.mrc")

    def report(simulation: ternmd.Simulation) -> None:
        x = 10 * simulation.positions()[heavy]
        correlation = np.corrcoef(map_at(x).ravel(), reference.ravel())[0, 1]
        rows.append([simulation.time, correlation, np.sqrt(3 * np.mean((x - target) ** 2))])

    # Without friction the peptide overshoots the map, and may swing into a worse pose.
    run = ternmd.Simulation(system, integrator="langevin", tau_t=0.1, device=device)
    report(run)
    run.add_reporter(report, every=25)
    run.run(steps)
    return np.array(rows)


def plot(rows: ternmd.Array, path: Path) -> None:
    figure = Figure(figsize=(4.5, 3), layout="constrained")
    figure.add_subplot(xlabel="Time (ps)", ylabel="Correlation with the map").plot(*rows.T[:2])
    figure.savefig(path, dpi=150)


if __name__ == "__main__":
    course = fit(5000)
    plot(course, Path("fit.png"))
    for _, correlation, rmsd in course[[0, -1]]:
        print(f"Correlation {correlation:.3f}, RMSD {rmsd:.2f} Å")
