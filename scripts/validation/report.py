"""docs/validation.md: a section for each check, with its method and a part for each device."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .runs import GROMACS, TERN, Lab

COLOURS = {TERN: "#2a6f97", GROMACS: "#d1495b"}
DEVICES = ("gpu", "cpu")
INTRODUCTION = """# Validation

`scripts/validate` runs these checks and writes this page; its `--help` has the options. Tern has
its default options unless a check says otherwise, and GROMACS 2026 gets the same `.tpr` file. It
gets the same device too, except that its averages for water always come from the CPU. Errors are
standard errors from ten blocks, and two figures agree if they are within 3.5 of them. Water is a
box of 300 rigid molecules, with PME, a cut-off of 0.9 nm and steps of 2 fs.
"""


@dataclass
class Findings:
    lines: list[str] = field(default_factory=list)
    passed: bool = True
    figure: Figure | None = None

    def table(self, *headings: str) -> None:
        self.lines += ["", "| " + " | ".join([*headings, "Result"]) + " |"]
        self.lines.append("|---" * (len(headings) + 1) + "|")

    def row(self, holds: bool, *cells: object) -> None:
        self.passed &= bool(holds)
        self.lines.append(f"| {' | '.join(map(str, cells))} | {'Pass' if holds else '**Fail**'} |")

    def plots(self, *labels: tuple[str, str]) -> list[Axes]:
        """Panels side by side, from the labels of their axes."""
        self.figure = Figure(figsize=(3.2 * len(labels), 2.8), layout="constrained")
        panels = [self.figure.add_subplot(1, len(labels), k + 1) for k in range(len(labels))]
        for panel, (x, y) in zip(panels, labels, strict=True):
            panel.set(xlabel=x, ylabel=y)
            panel.spines[["top", "right"]].set_visible(False)
        return panels


@dataclass(frozen=True)
class Check:
    """The method is the docstring of `run`."""

    name: str
    title: str
    run: Callable[[Lab], Findings]
    devices: tuple[str, ...] = DEVICES


def heading(device: str) -> str:
    return f"### On the {device.upper()}"


def read_parts(page: Path) -> dict[tuple[str, str], str]:
    parts = {}
    for section in re.split(r"(?m)^## ", page.read_text() if page.exists() else "")[1:]:
        for part in re.split(r"(?m)^(?=### )", section)[1:]:
            first, _, body = part.partition("\n")
            parts[section.partition("\n")[0], first] = body.strip()
    return parts


def save_figure(figure: Figure, path: Path) -> None:
    for panel in figure.axes:
        if panel.get_legend_handles_labels()[0]:
            panel.legend(frameon=False, fontsize="small")
    path.parent.mkdir(exist_ok=True)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tern"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def record(
    page: Path, checks: Sequence[Check], check: Check, device: str, hardware: str, found: Findings
) -> None:
    """Replaces one part of the page, and keeps the others."""
    lines = [f"{hardware}.", *found.lines]
    if found.figure:
        picture = f"validation/{check.name}-{device}.svg"
        save_figure(found.figure, page.parent / picture)
        lines += ["", f"![{check.title}]({picture})"]
    parts = read_parts(page) | {(check.title, heading(device)): "\n".join(lines)}
    text = INTRODUCTION
    for each in checks:
        method = re.sub(r"(?m)^ +", "", each.run.__doc__ or "").strip()
        text += f"\n## {each.title}\n\n{method}\n"
        for title in map(heading, each.devices):
            text += f"\n{title}\n\n{parts.get((each.title, title), '**Not run yet.**')}\n"
    page.write_text(text)
