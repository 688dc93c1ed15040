"""Unstable inputs, the fuzzers, and the tests that belong on the page."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from .report import Findings
from .runs import ROOT, Lab, call, existing

READERS = ["tpr", "cpt", "xtc", "trr", "gro", "edr", "dat", "ndx", "hills"]
READERS += ["top", "mdp", "pdb", "g96", "system", "state", "integrator", "mrc"]
# What is checked, the program, and its tests. Those that end in / run on the device.
SUITES = (
    ("Bonded terms and restraints: finite differences", "bonded", "Bonded.*/"),
    ("Pair forces and dispersion correction: finite differences", "nbnxm", "PairForces.*/ Disp*/"),
    ("PME, LJ-PME and slab correction: finite differences", "ewald", "*Derivatives*/"),
    ("Virtual sites: finite differences", "mdlib", "Vsites.*FiniteDifferences/"),
    ("Collective variables and biases: finite differences", "colvar", "*/"),
    ("Pair lists in random cells: brute force", "nbnxm", "PairList.*/ RandomLists.*/"),
    ("Explosions: step, term, atoms and finite output", "mdrun", "Instability.*/"),
    ("Damaged and foreign checkpoints, changed files, rival runs", "mdrun", "Resume.*/"),
    ("Unwritable folders, and falling back to the CPU", "mdrun", "Program.*"),
    ("A kill or a full disk at each change to a file", "faults", "Disk.*/"),
    ("Each allocation failing in turn", "faults", "Allocation.*/"),
    ("Missing and old drivers, unsupported and full cards (mocked)", "faults", "Device.*"),
)


def tests(lab: Lab) -> Findings:
    """These are quick enough to run whole in `scripts/test`. Forces are compared with finite
    differences of each term's energy in the positions, and virials with those in the box."""
    backend = "cpu" if lab.device == "cpu" else "cuda"

    def outcome(suite: tuple[str, str, str]) -> tuple[bool, str, str]:
        what, program, patterns = suite
        chosen = ":".join(p + backend * p.endswith("/") for p in patterns.split())
        path = existing(lab.mdrun.with_name(f"{program}_tests"))
        command = [str(path), f"--gtest_filter={chosen}"]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        run, passed = done.stdout.count("[ RUN "), done.stdout.count("  OK ]")
        return done.returncode == 0 and passed == run > 0, what, f"{passed} of {run}"

    found = Findings()
    found.table("What", "Tests")
    with ThreadPoolExecutor(lab.jobs) as pool:
        for row in pool.map(outcome, SUITES):
            found.row(*row)
    return found


def unstable(lab: Lab) -> Findings:
    """Two published inputs on which `gmx mdrun` dies of a segmentation fault: Hsp90 with a ligand,
    and a metal-organic framework. Tern must run 500 steps, or name the step and atoms and save the
    last good state."""
    call(["tar", "xf", existing(lab.shared / "inputs/run-inputs.tar.xz"), "unstable"], lab.work)
    folder = lab.work / "unstable"
    found = Findings()
    found.table("Input", "What Tern says")
    for tpr in sorted(folder.glob("*.tpr")):
        saved = folder / f"{tpr.stem}_last_good.gro"
        saved.unlink(missing_ok=True)
        options = ["-deffnm", tpr.stem, "-nb", lab.device, "-nsteps", "500", "-nobackup"]
        done = subprocess.run([lab.mdrun, *options], cwd=folder, capture_output=True, text=True)
        said = done.stderr.splitlines()[-1].removeprefix("mdrun: ")
        explained = done.returncode == 1 and bool(re.search(r"at step \d.* atoms? \d", said))
        found.row(done.returncode == 0 or (explained and saved.exists()), tpr.stem, said)
    return found


def fuzz(lab: Lab) -> Findings:
    """libFuzzer runs each file reader under the address and undefined-behaviour sanitizers, from
    the tests' fixtures. An input of up to 16 kB may take 5 s, and ask for 64 MB at once and 1 GB in
    all. What a reader accepts must keep the promises of its header. `.dat` is a PLUMED input, and
    `.hills` its list of hills. `.system`, `.state` and `.integrator` are OpenMM's XML files."""
    build, seconds = ROOT / "build/fuzz", round(600 * lab.scale)
    compilers = ["-DCMAKE_C_COMPILER=clang-14", "-DCMAKE_CXX_COMPILER=clang++-14"]
    levels = [f"-DCMAKE_{language}_FLAGS_RELEASE=-O1" for language in ("C", "CXX")]
    call(["cmake", "-B", build, "-DTERN_FUZZ=ON", "-DTERN_CUDA=OFF", *compilers, *levels], ROOT)
    call(["cmake", "--build", build, "--parallel", lab.jobs, "--target", "fuzzers"], ROOT)

    def outcome(kind: str) -> re.Match[str] | None:
        corpus, log = lab.work / f"fuzz-{kind}", lab.work / f"fuzz-{kind}.log"
        ended = re.compile(r"DONE +cov: (\d+).*Done (\d+) runs in (\d+) second", re.DOTALL)
        if not log.exists() or not ended.search(log.read_text(errors="replace")):
            corpus.mkdir(exist_ok=True)
            limits = ["-max_len=16384", "-timeout=5", "-malloc_limit_mb=64", "-rss_limit_mb=1024"]
            options = [f"-max_total_time={seconds}", f"-artifact_prefix={corpus}-", *limits]
            with log.open("w") as file:
                command = [str(build / f"bin/fuzz_{kind}"), *options, str(corpus)]
                subprocess.run(command, cwd=ROOT, stderr=file)
        return ended.search(log.read_text(errors="replace"))

    found = Findings()
    found.table("Reader", "Seconds", "Inputs", "Edges covered", "Findings")
    with ThreadPoolExecutor(lab.jobs) as pool:
        for kind, match in zip(READERS, pool.map(outcome, READERS), strict=True):
            cells = [match[3], f"{int(match[2]):,}", match[1], 0] if match else ["", "", "", 1]
            found.row(match is not None, f"`.{kind}`", *cells)
    return found
