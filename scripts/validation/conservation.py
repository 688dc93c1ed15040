"""Runs without coupling."""

import math

import numpy as np

from .estimates import slope
from .report import COLOURS, Findings
from .runs import GROMACS, PME, TERN, Lab, Run, Settings, System, existing, lasting

ISOLATED: Settings = {"continuation": "yes", "constraints": "h-bonds", "comm-mode": "none"}
TOLERANCE = 0.005  # grompp's default, in kJ/(mol ps) per atom
AS_WITH_A_THERMOSTAT: Settings = {"verlet-buffer-tolerance": 50 * TOLERANCE}


def drift(lab: Lab) -> Findings:
    """Runs without coupling, at the default `verlet-buffer-tolerance`, of TIP3P water and of
    dihydrofolate reductase in water (amber-24k). Drift is in 10⁻⁶ kJ/(mol ps) per atom. Tern's must
    not be larger than GROMACS's by over twice their combined error. Tern widens its pair list where
    there is no thermostat, so the second table has the drift with the list that a thermostat would
    get, which must be within the tolerance."""
    folder = existing(lab.shared / "bench/dhfr-amber")
    protein = System(folder / "conf.gro", folder / "topol.top")
    cases = [
        ("Water", lab.water("tip3p"), lab.length(400, 1000), 0.9),
        ("Protein", protein, lab.length(20, 500), 1.0),
    ]
    found = Findings()
    found.table("System", "ps", "Tern", "GROMACS")
    panels = found.plots(*[(f"{case[0]}: time (ps)", "Energy (J/mol per atom)") for case in cases])
    narrow_drifts = {}
    for panel, (name, system, length, cutoff) in zip(panels, cases, strict=True):
        reach = {"rcoulomb": cutoff, "rvdw": cutoff}
        settings = [PME, ISOLATED, reach, lasting(length, length / 270)]
        tpr = lab.prepare(f"nve-{name}", system, *settings)
        narrow = lab.prepare(f"narrow-{name}", system, *settings, AS_WITH_A_THERMOSTAT)
        runs = [Run(tpr, GROMACS), Run(tpr, TERN), Run(narrow, TERN)]
        lab.carry_out(runs)
        drifts = []
        for run in runs:
            columns = run.energies(skip=0.02)
            time, energy = columns["Time"], columns["Total Energy"] / system.atom_count
            drifts.append(slope(time, 1e6 * energy))
            if run.tpr == tpr:
                change = 1e3 * (energy - energy[:10].mean())
                panel.plot(time, change, color=COLOURS[run.engine], label=run.engine, lw=1)
        theirs, ours, narrow_drifts[name] = drifts
        allowed = abs(theirs.value) + 2 * math.hypot(ours.error, theirs.error)
        found.row(abs(ours.value) <= allowed, name, f"{length:g}", ours, theirs)
    found.table("With a thermostat's list", "Tern", "Tolerance")
    for name, ours in narrow_drifts.items():
        found.row(abs(ours.value) < 1e6 * TOLERANCE, name, ours, f"{1e6 * TOLERANCE:g}")
    return found


def time_step(lab: Lab) -> Findings:
    """The total energy of water fluctuates as the square of the time step. Each run lasts 2 ps, and
    a straight line is taken off. Halving the step must divide the fluctuation by 3.4 to 4.7."""
    steps = (0.004, 0.002, 0.001, 0.0005)
    water = lab.water("tip3p")
    runs = [
        Run(lab.prepare(f"dt-{1e6 * dt:.0f}", water, PME, ISOLATED, lasting(2, 0, dt)), TERN)
        for dt in steps
    ]
    lab.carry_out(runs)
    spreads = []
    for run in runs:
        columns = run.energies(skip=0.05)
        time, energy = columns["Time"], columns["Total Energy"]
        spreads.append(float(np.std(energy - np.polyval(np.polyfit(time, energy, 1), time))))
    found = Findings()
    found.table("Steps (fs)", "Fluctuations (kJ/mol)", "Ratio", "Expected")
    for k in range(len(steps) - 1):
        ratio = spreads[k] / spreads[k + 1]
        pair = f"{1e3 * steps[k]:g}, {1e3 * steps[k + 1]:g}"
        sizes = f"{spreads[k]:.3g}, {spreads[k + 1]:.3g}"
        found.row(3.4 < ratio < 4.7, pair, sizes, f"{ratio:.2f}", 4)
    (panel,) = found.plots(("Time step (fs)", "Fluctuation (kJ/mol)"))
    fs = 1e3 * np.array(steps)
    panel.loglog(fs, spreads[1] * (fs / fs[1]) ** 2, color="grey", label="dt²")
    panel.loglog(fs, spreads, "o", color=COLOURS[TERN], label=TERN)
    panel.set_xticks(fs, [f"{value:g}" for value in fs])
    panel.set_xticks([], minor=True)
    return found
