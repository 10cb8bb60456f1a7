"""With Debian's fix built in, the old report must not be called reproduced."""

import shutil

from .build import build
from .catalog import BenchError, Case
from .experiments import TRIGGERED
from .fetch import fetch
from .fuzzers import ebfuzz_json
from .trials import Record

# A command, a harness, and the case that has another bug of the same kind in the same three functions.
FUZZED = ("giflib-gcb", "cjson-parse-object", "tinyexr-piz-tile")


def fuzz(case: Case, seconds: int) -> Record:
    shutil.rmtree(case.home / "out", ignore_errors=True)
    result: Record = ebfuzz_json("run", case.home / "config.ini", f"--set=campaign.time={seconds}s")
    return result


def check_fixed(cases: list[Case], seconds: int) -> None:
    cases = [case.fixed() for case in cases]
    fetch(cases)
    build(cases, ["ebfuzz"])
    triggered = []
    print(f"| Case | The witness | Fuzzed for {seconds} s | Runs | Runs at the site | Other crashes |")
    print("|---" * 6 + "|")
    for case in cases:
        results = [ebfuzz_json("replay", case.home / "config.ini", case.folder / "witness")]
        counts = [""] * 4
        if case.name in FUZZED:
            results.append(result := fuzz(case, seconds))
            counts = [f"{count:,}" for count in
                      (result["executions"], result["targets"][0]["hits"], result["other_crashes"])]
        verdicts = [result["targets"][0]["verdict"] for result in results]
        print(f"| {' | '.join([case.name, *verdicts, *counts])} |", flush=True)
        if set(verdicts) & set(TRIGGERED):
            triggered.append(str(case.home))
    if triggered:
        raise BenchError(f"a verdict is wrong, or there is a way around the fix; see {', '.join(triggered)}")
