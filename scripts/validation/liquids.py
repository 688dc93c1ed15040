"""Properties of water and of a membrane, beside GROMACS's."""

import re

import numpy as np

from .estimates import BLOCKS, LIMIT, Estimate, block_mean, mean_of
from .report import COLOURS, Findings
from .runs import (
    BATH,
    PISTON,
    PME,
    Array,
    Lab,
    Run,
    Settings,
    System,
    call,
    existing,
    gmx,
    lasting,
    read_mdp,
)

MEMBRANE = "workflow/charmm36-membrane-protein"


def by_block(run: Run, length: float, tool: str, *options: object) -> list[Array]:
    """What a tool of gmx writes for each block of the oxygens' trajectory."""
    tables, table = [], run.output(f"-{tool}.xvg")
    files = ["-f", run.output(".xtc"), "-s", run.tpr, "-o", table, "-xvg", "none"]
    edges = np.linspace(0.05 * length, length, BLOCKS + 1).round()
    for begin, end in zip(edges, edges[1:], strict=False):
        gmx(run.tpr.parent, tool, *files, "-sel", "name OW", "-b", begin, "-e", end, *options)
        tables.append(np.loadtxt(table).T)
    return tables


def diffusion(table: Array) -> float:
    """In 10^-9 m^2/s, from a mean squared displacement."""
    late = table[:, table[0] >= 1]
    return 1e3 * float(np.polyfit(late[0], late[1], 1)[0]) / 6


def water(lab: Lab) -> Findings:
    """TIP3P and OPC at 300 K and 1 bar, under v-rescale and C-rescale. Diffusion is fitted between
    1 and 5 ps, and not corrected for the small box. g(r) is between oxygens, in bins of 0.01 nm, at
    the first peak and in the dip after it."""
    length = lab.length(300, 2000)
    output = {"continuation": "yes", "nstxout-compressed": 100, "nstpcouple": 10}
    found = Findings()
    found.table("Model", "ps", "Property", "Tern", "GROMACS")
    panels = found.plots(("TIP3P: r (nm)", "g(r)"), ("OPC: r (nm)", "g(r)"))
    for panel, model in zip(panels, ("tip3p", "opc"), strict=True):
        settings = [PME, BATH, PISTON, output, lasting(length, 0.1)]
        properties: list[dict[str, Estimate]] = []
        for run in lab.both(lab.prepare(f"liquid-{model}", lab.water(model), *settings)):
            columns = run.energies(skip=0.05)
            spreading = by_block(run, length, "msd", "-maxtau", 5, "-trestart", 0.2)
            shells = by_block(run, length, "rdf", "-ref", "name OW", "-bin", 0.01, "-rmax", 0.9)
            r, g = np.mean(shells, axis=0)
            panel.plot(r, g, color=COLOURS[run.engine], label=run.engine, lw=2 - len(properties))
            properties.append(
                {
                    "Density (kg/m³)": block_mean(columns["Density"]),
                    "Potential (kJ/mol per molecule)": block_mean(columns["Potential"] / 300),
                    "Diffusion (10⁻⁹ m²/s)": mean_of(map(diffusion, spreading)),
                    "g(0.28 nm)": mean_of(shell[1, 28] for shell in shells),
                    "g(0.34 nm)": mean_of(shell[1, 34] for shell in shells),
                }
            )
        for name, ours in properties[0].items():
            theirs = properties[1][name]
            cells = [model.upper(), f"{length:g}", name, ours, theirs]
            found.row(ours.deviation(theirs) < LIMIT, *cells)
    return found


def membrane(lab: Lab) -> Findings:
    """membrane-50k: a protein in POPC with CHARMM36, under Nosé-Hoover and semi-isotropic
    Parrinello-Rahman. The area is the box's, with the protein, over the lipids of a leaflet. It
    relaxes over nanoseconds, so a shorter run shows only that the two engines leave the same start
    alike, and its errors are too small."""
    archive = existing(lab.shared / "conformance/cases.tar.xz")
    call(["tar", "xf", archive, MEMBRANE], lab.work)
    folder, length = lab.work / MEMBRANE, lab.length(10, 2000)
    system = System(folder / "conf.gro", folder / "topol.top")
    lipids = sum(map(int, re.findall(r"(?m)^POPC\s+(\d+)", system.topology.read_text())))
    quiet = {"nstxout": 0, "nstvout": 0, "nstfout": 0}
    settings: list[Settings] = [
        read_mdp(folder / "grompp.mdp"),
        quiet,
        lasting(length, max(length / 500, 0.2)),
    ]
    found = Findings()
    (panel,) = found.plots(("Time (ps)", "Area per lipid (nm²)"))
    areas = []
    for run in lab.both(lab.prepare("membrane", system, *settings)):
        columns = run.energies()
        area = columns["Box-X"] * columns["Box-Y"] / (lipids / 2)
        areas.append(block_mean(area))
        panel.plot(columns["Time"], area, color=COLOURS[run.engine], label=run.engine, lw=1)
    found.table("Property", "ps", "Tern", "GROMACS")
    found.row(areas[0].deviation(areas[1]) < LIMIT, "Area per lipid (nm²)", f"{length:g}", *areas)
    return found
