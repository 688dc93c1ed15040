"""Runs the long checks of Tern's physics and robustness, and writes docs/validation.md."""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from . import (
    conservation,
    ensembles,
    faults,
    interruptions,
    liquids,
    metadynamics,
    references,
    replicas,
)
from .report import Check, record
from .runs import ROOT, Lab, Unavailable, call

CHECKS = (
    Check("drift", "Energy drift", conservation.drift),
    Check("time-step", "Order of the integrator", conservation.time_step),
    Check("kinetic", "Thermostats", ensembles.kinetic),
    Check("isobaric", "Barostats", ensembles.isobaric),
    Check("nist", "NIST's configurations", references.nist),
    Check("madelung", "The Madelung constant", references.madelung),
    Check("water", "Water", liquids.water),
    Check("membrane", "A membrane", liquids.membrane),
    Check("ligand", "A protein with a ligand", liquids.ligand),
    Check("langevin", "Langevin dynamics and LINCS", liquids.langevin),
    Check("metadynamics", "Metadynamics", metadynamics.dipeptide),
    Check("hydration", "A hydration free energy", replicas.hydration),
    Check("exchange", "Replica exchange", replicas.exchange),
    Check("intervals", "Output intervals", interruptions.intervals),
    Check("kills", "Kills", interruptions.kills),
    Check("unstable", "Unstable inputs", faults.unstable),
    Check("tests", "Derivatives, pair lists and faults", faults.tests),
    Check("fuzz", "Fuzzing", faults.fuzz, ("cpu",)),
)


def parse() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    names = [check.name for check in CHECKS]
    parser = argparse.ArgumentParser("scripts/validate", description=__doc__)
    option = parser.add_argument
    option("checks", nargs="*", metavar="CHECK", help=f"of {', '.join(names)}; by default all")
    option("--device", choices=("cpu", "gpu"), help="by default a GPU, if there is one")
    option("--scale", type=float, default=1.0, help="a factor on the lengths of the runs")
    option("--jobs", type=int, help="runs at once; by default one per core, or one on a GPU")
    option("--mdrun", type=path, default=ROOT / "build/bin/mdrun", help="with the tests beside it")
    option("--work", type=path, help="keeps runs and fuzzers' logs, which are not repeated")
    option("--page", type=path, default=ROOT / "docs/validation.md", help="where to write")
    option("--shared", type=path, default=ROOT / "../shared", help="the folder of larger systems")
    option("--nist", type=path, default=ROOT / "../nist", help="NIST's *_sample_config_*.txt files")
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - set(names):
        parser.error(f"there is no check called {', '.join(sorted(unknown))}")
    if not arguments.scale > 0 or (arguments.jobs is not None and arguments.jobs < 1):
        parser.error("--scale and --jobs must be positive")
    return arguments


def run_checks(arguments: argparse.Namespace, work: Path) -> bool:
    gpu = call([arguments.mdrun, "-version"], ROOT).partition("GPU: ")[2].strip()
    device = arguments.device or ("cpu" if gpu.startswith("none") else "gpu")
    processors = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    hardware = gpu if device == "gpu" else f"{(processors or ['A CPU'])[0]}, one thread a run"
    jobs = arguments.jobs or (len(os.sched_getaffinity(0)) if device == "cpu" else 1)
    (work / device).mkdir(parents=True, exist_ok=True)
    places = (work / device, arguments.mdrun, arguments.shared.resolve(), arguments.nist.resolve())
    lab = Lab(device, *places, arguments.scale, jobs)
    passed = True
    for check in CHECKS:
        if device not in check.devices or (arguments.checks and check.name not in arguments.checks):
            continue
        try:
            found = check.run(lab)
        except Unavailable as lack:
            print(f"{check.title}: not run, as {lack}", flush=True)
            continue
        print(f"{check.title}:", *found.lines, "", sep="\n", flush=True)
        record(arguments.page, CHECKS, check, device, hardware, found)
        passed &= found.passed
    return passed


def main() -> int:
    arguments = parse()
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if run_checks(arguments, arguments.work or Path(scratch)) else 1


if __name__ == "__main__":
    sys.exit(main())
