#!/usr/bin/env python3
"""Draws the ratios in the first table of docs/performance.md into docs/performance.svg."""

from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parents[1] / "docs"


def gpu_ratios() -> dict[str, float]:
    lines = (DOCS / "performance.md").read_text().splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return {row[0]: float(row[4]) for row in rows if len(row) == 5 and row[1] == "gpu"}


def main() -> None:
    ratios = gpu_ratios()
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tern"})
    figure, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    bars = axes.barh(list(ratios), list(ratios.values()), color="#2a6f97")
    axes.bar_label(bars, fmt="%.1f", padding=3)
    axes.axvline(1, color="#d1495b", label="GROMACS on 16 cores")
    axes.invert_yaxis()
    axes.set_xlabel("Tern's speed on one core over GROMACS's, on the same GPU")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    figure.savefig(DOCS / "performance.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
