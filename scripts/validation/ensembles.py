"""Thermostats and barostats, through the physical_validation package."""

import math

import numpy as np
import physical_validation as pv

from .estimates import LIMIT, Estimate, block_mean
from .report import COLOURS, Findings
from .runs import BATH, PISTON, PME, TERN, Array, Lab, Run, Settings, lasting

BOLTZMANN = 8.31446261815324e-3
BAR = 16.6053906717385  # per kJ/(mol nm^3)
CONTINUED: Settings = {"continuation": "yes", "nsttcouple": 10, "nstpcouple": 10}
THERMOSTATS: dict[str, Settings] = {
    "v-rescale": {"tau-t": 0.1},
    "Nose-Hoover": {"tcoupl": "Nose-Hoover", "tau-t": 0.5, "nsttcouple": 1},
    "sd": {"integrator": "sd", "tcoupl": "no", "tau-t": 0.5},
}
BAROSTATS: dict[str, Settings] = {
    "C-rescale": {"tau-p": 0.5, "nstpcouple": 2},
    "Parrinello-Rahman": {"pcoupl": "Parrinello-Rahman", "tau-p": 2},
}
# K and bar. Each of the others overlaps the first by about one standard deviation.
STATES = ((300, 1), (308, 1), (300, 301))


def described(run: Run, atoms: int, kelvin: float, bar: float | None) -> pv.data.SimulationData:
    columns = run.energies(skip=0.05)
    fixed = {"volume": 1.0} if bar is None else {"pressure": bar}
    return pv.data.SimulationData(
        units=pv.data.UnitData.units("GROMACS"),
        dt=0.002,
        system=pv.data.SystemData(atoms, atoms, ndof_reduction_tra=3, ndof_reduction_rot=0),
        ensemble=pv.data.EnsembleData(
            "NVT" if bar is None else "NPT", natoms=atoms, temperature=kelvin, **fixed
        ),
        observables=pv.data.ObservableData(
            kinetic_energy=columns["Kinetic En."],
            potential_energy=columns["Potential"],
            volume=columns.get("Volume"),
        ),
    )


def temperatures(run: Run, half: float) -> tuple[Estimate, Estimate]:
    """From the mean and from the width of the kinetic energy of 2 * half degrees of freedom."""
    energy = run.energies(skip=0.05)["Kinetic En."] / BOLTZMANN
    variance = block_mean((energy - energy.mean()) ** 2 / half)
    width = math.sqrt(variance.value)
    return block_mean(energy / half), Estimate(width, 0.5 * variance.error / width)


def kinetic(lab: Lab) -> Findings:
    """The kinetic energy of water at 300 K must have the gamma distribution. Its mean and its
    width each give a temperature. The deviations, in standard errors, are those of
    `physical_validation`'s `kinetic_energy.distribution`, which takes uncorrelated samples.
    Leap-frog reports the mean of two half steps, which takes 2.3 K off the width. From seed to
    seed, 1 ns of `sd` gives widths that scatter by as much again, in GROMACS too. v-rescale acts
    every 10 steps, and the others at every step. Nosé-Hoover at every 10 steps gives
    [too wide a distribution](mdrun.md#differences-from-gmx-mdrun) in both engines; the second table
    passes if they agree."""
    water, length = lab.water("tip3p"), lab.length(400, 1000)
    common = [PME, BATH, CONTINUED, lasting(length, 0.02)]
    runs = {
        name: Run(lab.prepare(f"kinetic-{name}", water, *common, settings), TERN)
        for name, settings in THERMOSTATS.items()
    }
    lab.carry_out(runs.values())
    half = (2 * water.atom_count - 3) / 2  # of the degrees of freedom
    found = Findings()
    found.table("Thermostat", "ps", "Mean (K)", "Width (K)", "Expected", "Deviations")
    panels = found.plots(*[(f"{name}: kinetic energy / kT", "Probability") for name in runs])
    for panel, (name, run) in zip(panels, runs.items(), strict=True):
        data = described(run, water.atom_count, 300, None)
        offsets = pv.kinetic_energy.distribution(data, verbosity=0, bootstrap_seed=1)
        energy = data.observables.kinetic_energy / BOLTZMANN
        cells = [f"{length:g}", *temperatures(run, half), 300]
        found.row(max(offsets) < LIMIT, name, *cells, ", ".join(f"{d:.1f}" for d in offsets))
        _, edges, _ = panel.hist(energy / 300, 30, density=True, color=COLOURS[TERN], label=TERN)
        gamma = np.exp((half - 1) * np.log(edges) - edges - math.lgamma(half))
        panel.plot(edges, gamma, color="black", label="Exact")
    seldom = lab.prepare("kinetic-seldom", water, *common, THERMOSTATS["Nose-Hoover"], CONTINUED)
    ours, theirs = (temperatures(run, half) for run in lab.both(seldom, small=True))
    found.table("Nosé-Hoover every 10 steps", "Tern", "GROMACS")
    for name, a, b in zip(("Mean (K)", "Width (K)"), ours, theirs, strict=True):
        found.row(a.deviation(b) < LIMIT, name, a, b)
    return found


def log_ratio(first: Array, second: Array) -> tuple[Array, Array]:
    """ln(P2 / P1) over the bins in which both have enough samples."""
    edges = np.histogram_bin_edges(np.concatenate([first, second]), 25)
    counts = np.array([np.histogram(samples, edges)[0] for samples in (first, second)])
    filled = counts.min(axis=0) >= 30
    centres = 0.5 * (edges[1:] + edges[:-1])
    return centres[filled], np.log(counts[1, filled] / counts[0, filled])


def isobaric(lab: Lab) -> Findings:
    """Two runs of water at different temperatures or pressures have distributions of enthalpy or
    volume whose ratio is an exponential with a known slope. The deviation from it, in standard
    errors, is that of `physical_validation`'s `ensemble.check`. The thermostat is v-rescale, and
    the first state of each pair is 300 K and 1 bar. Parrinello-Rahman acts every 10 steps, and
    C-rescale every 2, since longer intervals [widen its volume's
    distribution](mdrun.md#differences-from-gmx-mdrun) in both engines."""
    water, length = lab.water("tip3p"), lab.length(400, 2000)
    common = [PME, BATH, THERMOSTATS["v-rescale"], PISTON, CONTINUED, lasting(length, 0.1)]
    runs = {}
    for name, settings in BAROSTATS.items():
        for seed, (kelvin, bar) in enumerate(STATES):
            state = {"ref-t": kelvin, "ref-p": bar, "ld-seed": seed + 1}
            tpr = lab.prepare(f"{name}-{kelvin}-{bar}", water, *common, settings, state)
            runs[name, kelvin, bar] = Run(tpr, TERN)
    lab.carry_out(runs.values())
    found = Findings()
    found.table("Barostat", "ps", "Second state", "Expected slope", "Deviation")
    panels = found.plots(("Enthalpy (kJ/mol)", "ln P₂/P₁"), ("Volume (nm³)", "ln P₂/P₁"))
    for name, marker in zip(BAROSTATS, "o+", strict=True):
        base, *others = (described(runs[name, *s], water.atom_count, *s) for s in STATES)
        for panel, other, (kelvin, bar) in zip(panels, others, STATES[1:], strict=True):
            (deviation,) = pv.ensemble.check(base, other, verbosity=0)
            seen = [data.observables for data in (base, other)]
            if bar == 1:
                expected, unit = (1 / 300 - 1 / kelvin) / BOLTZMANN, "mol/kJ"
                x, y = log_ratio(*[o.potential_energy + o.volume / BAR for o in seen])
            else:
                expected, unit = (1 - bar) / BAR / (BOLTZMANN * 300), "/nm³"
                x, y = log_ratio(*[o.volume for o in seen])
            cells = [f"{length:g}", f"{kelvin} K, {bar} bar", f"{expected:.4g} {unit}"]
            found.row(abs(deviation) < LIMIT, name, *cells, f"{abs(deviation):.1f}")
            panel.plot(x, y, marker, label=name)
            if marker == "o":
                panel.plot(x, y.mean() + expected * (x - x.mean()), color="black", label="Exact")
                panel.locator_params(axis="x", nbins=4)
    return found
