"""Replays real corpora in two ways that must give the same answers."""

import subprocess
from pathlib import Path

from .catalog import WORK, BenchError, Case
from .fuzzers import ebfuzz_json
from .trials import RESULTS, Record

STILL_CLOCK = WORK / "still_clock.so"


def corpus_of(case: Case) -> Path:
    queues = sorted(RESULTS.glob(f"speed-*/ebfuzz/{case.name}-*/out/default/queue"))
    if not queues:
        raise BenchError(f"{case.name} has no corpus; the speed step makes one")
    return queues[0]


def replay(case: Case, setting: str) -> list[Record]:
    """Every run goes to its end, so that all of its path is compared."""
    runs: list[Record] = ebfuzz_json("replay", case.home / "config.ini", corpus_of(case), f"--set={setting}",
                                     "--set=techniques.early_termination=off",
                                     f"--set=program.env=LD_PRELOAD={STILL_CLOCK}")["runs"]
    return runs


def differences(ones: list[Record], others: list[Record], *keys: str) -> int:
    return sum(any(one[key] != other[key] for key in keys) for one, other in zip(ones, others, strict=True))


def print_agreement(cases: list[Case]) -> None:
    subprocess.run(["cc", "-shared", "-fPIC", Path(__file__).with_name("still_clock.c"), "-o", STILL_CLOCK], check=True)
    print("| Case | Inputs | Rewound | Differ from a fork in coverage or outcome | Differ between trackers in score |")
    print("|---" * 5 + "|")
    for case in cases:
        forked, rewound, hosted = (replay(case, f"campaign.{setting}")
                                   for setting in ("executor=fork", "executor=rewind", "tracker=process"))
        cells = [len(forked), sum(run["rewound"] for run in rewound),
                 differences(forked, rewound, "coverage", "outcome"), differences(forked, hosted, "score")]
        print(f"| {case.name} | {' | '.join(map(str, cells))} |", flush=True)
