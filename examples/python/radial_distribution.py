"""g(r) of the oxygens of the example's water, from a reporter. It is drawn into rdf.png."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import ternmd


class RadialDistribution:
    def __init__(self, atoms: ternmd.Array, reach: float = 1.0, bins: int = 100) -> None:
        self.atoms, self.neighbours = atoms, ternmd.NeighbourList(reach)
        self.edges = np.linspace(0, reach, bins + 1)
        self.counts, self.pair_density = np.zeros(bins), 0.0

    def __call__(self, simulation: ternmd.Simulation) -> None:
        x, box = simulation.positions()[self.atoms], simulation.box()
        found = self.neighbours(x, box, distances=True)
        self.counts += np.histogram(found.distances, self.edges)[0]
        self.pair_density += len(x) ** 2 / 2 / float(np.linalg.det(box))

    def values(self) -> ternmd.Array:
        return self.counts / (self.pair_density * 4 / 3 * np.pi * np.diff(self.edges**3))

    def plot(self, path: Path) -> None:
        figure = Figure(figsize=(4.5, 3), layout="constrained")
        figure.add_subplot(xlabel="r (nm)", ylabel="g(r)").stairs(self.values(), self.edges)
        figure.savefig(path, dpi=150)


if __name__ == "__main__":
    run = ternmd.Simulation(Path(__file__).parents[1] / "peptide/peptide.tpr")
    g = RadialDistribution(run.system.labels["name"] == "OW")
    run.add_reporter(g, every=50)
    run.run(2500)
    g.plot(Path("rdf.png"))
    print(f"The first peak is {g.values().max():.2f} high; see rdf.png")
