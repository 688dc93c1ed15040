"""Properties of water, of a membrane and of a solvated protein, beside GROMACS's."""

import re

import numpy as np

from .estimates import BLOCKS, LIMIT, Estimate, block_mean, mean_of
from .report import COLOURS, Findings
from .runs import (
    BATH,
    ENGINES,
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
LIGAND = "workflow/amber-hsp90-gaff-hmr"
ADVISED_LINCS: Settings = {"lincs-order": 8, "lincs-iter": 2}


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
    settings = [PME, BATH, PISTON, output, lasting(length, 0.1)]
    tprs = {m: lab.prepare(f"liquid-{m}", lab.water(m), *settings) for m in ("tip3p", "opc")}
    runs = lab.both(*tprs.values(), small=True)
    for panel, (model, tpr) in zip(panels, tprs.items(), strict=True):
        properties: list[dict[str, Estimate]] = []
        for run in (run for run in runs if run.tpr == tpr):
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


def run_published(
    lab: Lab, name: str, case: str, length: float, starts: list[Settings]
) -> tuple[System, list[Run]]:
    """A conformance case with its own settings, but for the length, the output and the start."""
    call(["tar", "xf", existing(lab.shared / "conformance/cases.tar.xz"), case], lab.work)
    folder = lab.work / case
    system = System(folder / "conf.gro", folder / "topol.top")
    given = read_mdp(folder / "grompp.mdp")
    quiet: Settings = {f"nst{kind}": 0 for kind in ("xout", "vout", "fout", "xout-compressed")}
    common = [given, quiet, lasting(length, max(length / 500, 0.2), float(str(given["dt"])))]
    tprs = [lab.prepare(f"{name}-{k}", system, *common, s) for k, s in enumerate(starts)]
    return system, lab.both(*tprs)


def membrane(lab: Lab) -> Findings:
    """membrane-50k: a protein in POPC with CHARMM36, under Nosé-Hoover and semi-isotropic
    Parrinello-Rahman. The area is the box's, with the protein, over the lipids of a leaflet. It
    wanders over nanoseconds, so the errors come from five runs with different velocities, of which
    the second halves count. Short runs show that the two engines leave the same start alike, and
    not the area at equilibrium."""
    length = lab.length(4, 400)
    fresh = {"continuation": "no", "gen-vel": "yes", "gen-temp": 303.15}
    system, runs = run_published(
        lab, "membrane", MEMBRANE, length, [{**fresh, "gen-seed": k} for k in range(5)]
    )
    lipids = sum(map(int, re.findall(r"(?m)^POPC\s+(\d+)", system.topology.read_text())))
    found = Findings()
    (panel,) = found.plots(("Time (ps)", "Area per lipid (nm²)"))
    means: dict[str, list[float]] = {engine: [] for engine in ENGINES}
    for run in runs:
        columns = run.energies()
        area = columns["Box-X"] * columns["Box-Y"] / (lipids / 2)
        label = None if means[run.engine] else run.engine
        panel.plot(columns["Time"], area, color=COLOURS[run.engine], label=label, lw=0.7)
        means[run.engine].append(float(area[len(area) // 2 :].mean()))
    ours, theirs = map(mean_of, means.values())
    found.table("Property", "ps a run", "Tern", "GROMACS")
    found.row(ours.deviation(theirs) < LIMIT, "Area per lipid (nm²)", f"{length:g}", ours, theirs)
    return found


def ligand(lab: Lab) -> Findings:
    """ligand-47k: Hsp90 and a ligand in water, with `sd`, Parrinello-Rahman, heavy hydrogens, all
    bonds constrained and steps of 4 fs. LINCS has order 8 and two iterations, as the input's
    [biases the pressure](#langevin-dynamics-and-lincs). The first fifth of the run is left out."""
    length = lab.length(40, 1000)
    _, runs = run_published(lab, "ligand", LIGAND, length, [{"ld-seed": 1, **ADVISED_LINCS}])
    ours, theirs = (run.energies(skip=0.2) for run in runs)
    found = Findings()
    found.table("Property", "ps", "Tern", "GROMACS")
    for column, unit in (("Temperature", "K"), ("Density", "kg/m³"), ("Potential", "kJ/mol")):
        a, b = block_mean(ours[column]), block_mean(theirs[column])
        found.row(a.deviation(b) < LIMIT, f"{column} ({unit})", f"{length:g}", a, b)
    return found


def langevin(lab: Lab) -> Findings:
    """With `ref-t = 0`, `sd` has no noise, so both engines follow one trajectory of ligand-47k. The
    figures are mean pressures over 80 steps at constant volume. Converged, with LINCS of order 12
    and four iterations, they must agree to 5 bar; the input's PME accounts for 2. With less, each
    engine is [biased](mdrun.md#differences-from-gmx-mdrun), and Tern must be no more so."""
    still: Settings = {"ref-t": 0, "pcoupl": "no", "verlet-buffer-tolerance": -1, "rlist": 1.2}
    dt = 0.004
    length = 80 * dt
    common = {**still, **lasting(length, dt, dt)}
    solvers: list[Settings] = [
        {"lincs-order": 12, "lincs-iter": 4},
        ADVISED_LINCS,
        {"lincs-order": 6, "lincs-iter": 1},
    ]
    _, runs = run_published(lab, "langevin", LIGAND, length, [{**common, **s} for s in solvers])
    converged, *others = np.reshape([run.energies()["Pressure"].mean() for run in runs], (-1, 2))
    found = Findings()
    found.table("Order, iterations", "Figure", "Tern", "GROMACS")
    cells = [f"{pressure:.1f}" for pressure in converged]
    found.row(np.ptp(converged) < 5, "12, 4", "Pressure (bar)", *cells)
    for solver, (ours, theirs) in zip(solvers[1:], others - converged, strict=True):
        name = ", ".join(map(str, solver.values()))
        found.row(abs(ours) <= abs(theirs), name, "Bias (bar)", f"{ours:.1f}", f"{theirs:.1f}")
    return found
