"""The kept results as Markdown."""

import json
import math
import os
import platform
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean, median

from .catalog import BenchError
from .trials import RESULTS, Record

# Seconds. Below this, differences are the noise of starting a process.
SHORTEST_TIME = 1.0
SUBJECT = "ebfuzz"

Cell = list[Record]  # the trials of one fuzzer on one case


def number(value: float) -> str:
    return "miss" if math.isinf(value) else f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def middle(cell: Cell, key: str) -> float:
    return float(median(record[key] for record in cell))


def times(cell: Cell) -> list[float]:
    return [math.inf if record["found"] is None else record["found"] for record in cell]


def counted_time(cell: Cell) -> float:
    return median(max(min(time, float(cell[0]["limit"])), SHORTEST_TIME) for time in times(cell))


def show_time(cell: Cell) -> str:
    found = times(cell)
    centre, least, most = map(number, (median(found), min(found), max(found)))
    spread = f" ({least} to {most})" if least != most else ""
    return f"{centre}{spread}, {sum(map(math.isfinite, found))}/{len(found)}"


def show_speed(cell: Cell) -> str:
    rates = [record["runs_per_second"] for record in cell]
    return number(median(rates)) + (f" ({number(min(rates))} to {number(max(rates))})" if len(rates) > 1 else "")


def show_findings(cell: Cell) -> str:
    return (f"{middle(cell, 'reached'):g} of {middle(cell, 'targets'):g}, {middle(cell, 'triggered'):g}, "
            f"{sum(map(math.isfinite, times(cell)))}/{len(cell)}")


class Grid:
    """The records of one experiment and time limit, by case and fuzzer."""

    def __init__(self, records: list[Record]) -> None:
        self.cells: dict[str, dict[str, Cell]] = defaultdict(dict)
        for record in records:
            row = " ".join([record["case"], *record.get("aim", [])])
            self.cells[row].setdefault(record["label"], []).append(record)
        self.labels = sorted({record["label"] for record in records}, key=lambda label: (label != SUBJECT, label))

    def table(self, show: Callable[[Cell], str], extras: dict[str, Callable[[Cell], str]]) -> Iterator[str]:
        """A column for each fuzzer, then the `extras`, which are about ebfuzz."""
        columns = [(label, label, show) for label in self.labels]
        columns += [(title, SUBJECT, extra) for title, extra in extras.items() if SUBJECT in self.labels]
        yield f"| Case | {' | '.join(title for title, _, _ in columns)} |"
        yield "|---" * (len(columns) + 1) + "|"
        for case, row in sorted(self.cells.items()):
            yield f"| {case} | {' | '.join(text(row[label]) if label in row else '' for _, label, text in columns)} |"
        yield ""

    def ratios(self, merit: Callable[[Cell], float], group: str, harness: bool | None = None) -> Iterator[str]:
        rows = [row for row in self.cells.values() if SUBJECT in row and harness in (None, row[SUBJECT][0]["harness"])]
        for label in self.labels[1:]:
            pairs = [(merit(row[SUBJECT]), merit(row[label])) for row in rows if label in row]
            ratios = [ours / theirs for ours, theirs in pairs if ours and theirs]
            if ratios:
                yield (f"- ebfuzz is {geometric_mean(ratios):.2f} times as fast as {label} "
                       f"(geometric mean over {len(ratios)} {group}).")


def time_section(grid: Grid, limit: int) -> Iterator[str]:
    yield f"## Seconds to reproduce\n\nMedian (range), and trials that matched within {limit} s. Set-up is included.\n"
    yield from grid.table(show_time, {"Set-up": lambda cell: number(middle(cell, "setup_seconds"))})
    yield f"In the means, a miss counts as {limit} s and anything under {SHORTEST_TIME:g} s as {SHORTEST_TIME:g} s.\n"
    for label in grid.labels:
        medians = [median(times(row[label])) for row in grid.cells.values() if label in row]
        yield f"- {label} reproduces {sum(map(math.isfinite, medians))} of {len(medians)} cases, by the median."
    yield from grid.ratios(lambda cell: 1 / counted_time(cell), "cases")


def foreign_section(grid: Grid, limit: int) -> Iterator[str]:
    yield f"## From other reports\n\nSeconds, and trials that matched the case's own report within {limit} s.\n"
    yield from grid.table(show_time, {})


def speed_section(grid: Grid, limit: int) -> Iterator[str]:
    yield f"## Runs a second\n\nMedian (range) over campaigns of {limit} s that go on after a crash.\n"
    yield from grid.table(show_speed, {"Executor": lambda cell: str(cell[0]["executor"]),
                                       "Runs ended early": lambda cell: f"{middle(cell, 'ended_early'):.0%}",
                                       "ebfuzz's own work": lambda cell: f"{middle(cell, 'own_share'):.0%}"})
    for group, harness in (("command-line cases", False), ("harnesses", True)):
        yield from grid.ratios(lambda cell: middle(cell, "runs_per_second"), group, harness)


def findings_section(grid: Grid, limit: int) -> Iterator[str]:
    yield (f"## From findings alone\n\nAfter {limit} s: the median of targets reached and of targets triggered, "
           "and trials that hit the case's known bug.\n")
    yield from grid.table(show_findings, {"Functions flagged": lambda cell: str(cell[0]["flagged"]),
                                          "Analysers": lambda cell: ", ".join(cell[0]["tools"])})


SECTIONS = {"run": time_section, "foreign": foreign_section, "speed": speed_section, "findings": findings_section}


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, Linux {platform.release()}"


def markdown(records: list[Record]) -> str:
    lines = [f"Machine: {machine()}. One core for each campaign."]
    for experiment, section in SECTIONS.items():
        for limit in sorted({record["limit"] for record in records if record["experiment"] == experiment}):
            chosen = [record for record in records if (record["experiment"], record["limit"]) == (experiment, limit)]
            lines += ["", *section(Grid(chosen), limit)]
            builds = {record["build"] for record in chosen if "build" in record}
            if len(builds) > 1:
                lines.append(f"- These trials mix {len(builds)} builds of ebfuzz.")
    return "\n".join(lines)


def print_table(case_names: list[str]) -> None:
    records = [json.loads(path.read_text()) for path in sorted(RESULTS.glob("*/*/*/trial.json"))]
    records = [record for record in records if record["case"] in case_names]
    if not records:
        raise BenchError(f"{RESULTS} has no result for these cases; the run step makes them")
    print(markdown(records))
