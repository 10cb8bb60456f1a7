"""What each stage costs and finds, and what its switch does on the cases where it finds the most."""

import json
import re
from collections.abc import Callable
from statistics import fmean

from .catalog import Case
from .comparison import markdown_table, pairs_of, show_ratio, speedups
from .contenders import Contender, read_contender
from .trials import Record, Trial

SUITED_CASES = 5
# Without these a campaign has nothing to fall back on, or the benchmark has no program that uses them.
NOT_SWITCHED = ("havoc", "custom")

Run = Callable[[list[Case], Contender], list[Trial]]


def record_of(trial: Trial) -> Record:
    record: Record = json.loads((trial.folder / "trial.json").read_text())
    return record


def stages_of(trial: Trial) -> dict[str, Record]:
    return {stage["name"]: stage for stage in json.loads((trial.folder / "out/result.json").read_text())["stages"]}


def share_of(stages: dict[str, Record], name: str, key: str) -> float:
    return float(stages[name][key] / (sum(stage[key] for stage in stages.values()) or 1))


def suited_cases(trials: list[Trial], name: str) -> list[Case]:
    """A switch can show its effect only on a case that is reproduced with it on."""
    reproduced = [trial for trial in trials if record_of(trial)["found"] is not None]
    reproduced.sort(key=lambda trial: [-share_of(stages_of(trial), name, key) for key in ("finds", "seconds")])
    return list(dict.fromkeys(trial.case for trial in reproduced))[:SUITED_CASES]


def switch_cells(with_stage: list[Trial], without: list[Trial]) -> list[str]:
    records = [record_of(trial) for trial in with_stage + without]
    pairs = pairs_of(records, with_stage[0].contender.label, without[0].contender.label)
    programs = dict.fromkeys(re.sub(r"-.*", "", trial.name) for trial in without)
    return [f"{sum(theirs['found'] is not None for _, theirs in pairs)} of {len(pairs)}",
            show_ratio(list(speedups(pairs).values())), ", ".join(programs)]


def print_stages(cases: list[Case], run: Run) -> None:
    trials = run(cases, read_contender("ebfuzz", None))
    counts = [stages_of(trial) for trial in trials]
    rows = []
    for name in counts[0]:
        row = [f"`{name}`", f"{fmean(share_of(stages, name, 'seconds') for stages in counts):.1%}",
               f"{sum(stages[name]['finds'] for stages in counts):,}"]
        suited = [] if name in NOT_SWITCHED else suited_cases(trials, name)
        without = run(suited, read_contender(f"ebfuzz:no-{name}", None)) if suited else []
        rows.append(row + (switch_cells(trials, without) if without else ["", "", ""]))
    titles = ["Stage", "Share of time", "Finds", "Reproduced without it", "Times as fast with it", "Programs"]
    print("\n".join(markdown_table(titles, rows)))
