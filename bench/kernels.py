#!/usr/bin/env python3
"""Prints the median time of each of mdrun's GPU kernels, run alone under Nsight Compute."""

import argparse
import csv
import os
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

MDRUN = os.environ.get("MDRUN", str(Path(__file__).resolve().parents[1] / "build/bin/mdrun"))
STEPS = "11"  # enough for a pruning, and too few for a graph


def kernel_times(run_input: Path) -> dict[str, list[float]]:
    """Returns the times of each kernel's launches, in microseconds."""
    times: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "times.csv")
        profiler = ["ncu", "--clock-control", "none", "--cache-control", "none", "--csv"]
        profiler += ["--metrics", "gpu__time_duration.sum", "--print-units", "base"]
        run = [MDRUN, "-s", str(run_input), "-nb", "gpu", "-nsteps", STEPS, "-noconfout"]
        command = [*profiler, "--log-file", str(table), *run, "-deffnm", f"{folder}/run"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(done.stdout + done.stderr)
        lines = [line for line in table.read_text().splitlines() if line.startswith('"')]
    for row in csv.DictReader(lines):
        name = re.sub(r"^void |<?unnamed>::|_kernel|\(.*", "", row["Kernel Name"])
        name = name if len(name) < 40 else name.split("<")[0].split("::")[-1]
        times[name].append(float(row["Metric Value"].replace(",", "")) / 1000)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path, metavar="FILE.tpr")
    for run_input in parser.parse_args().inputs:
        print(f"\n| Kernel of {run_input.stem} | Launches | µs |\n|---|---|---|")
        for name, times in kernel_times(run_input).items():
            print(f"| `{name}` | {len(times)} | {statistics.median(times):.1f} |")


if __name__ == "__main__":
    main()
