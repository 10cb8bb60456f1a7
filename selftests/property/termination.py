"""No run that would have matched is ended early. Usage: python3 -m selftests.property.termination FIRST_SEED COUNT

Needs root, and ebfuzz on PATH. Each seed's files stay in a folder of that name under the current one.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from .generate import Generator
from .program import Program, Run

SETTINGS = ["campaign.executor=fork", "campaign.executor=rewind", "campaign.tracker=process"]
COMPARED_FRAMES = 3
INPUTS_TRIED = 600
# Of inputs that take different paths. Few others crash, since each crash is symbolised.
KEPT = {"matching": 12, "crashing": 4, "harmless": 12}
# Of the runs that do not match. A tracker that never ended a run would satisfy the property.
MIN_SHARE_ENDED = 0.3


@dataclass
class Case:
    program: Program
    inputs: dict[str, bytes]  # by file name, which starts with a key of KEPT


def kind_of(run: Run, reported: Run) -> str:
    if not run.crashed:
        return "harmless"
    return "matching" if run.stack[-COMPARED_FRAMES:] == reported.stack[-COMPARED_FRAMES:] else "crashing"


def make_case(random: Random) -> Case:
    while True:
        program = Generator(random).program()
        tried = [random.randbytes(random.randint(1, 40)) for _ in range(INPUTS_TRIED)]
        runs = list({tuple(run.trail): (data, run) for data in tried for run in [program.run(data)]}.values())
        crashes = [run for _, run in runs if run.crashed and len(run.stack) >= COMPARED_FRAMES]
        if crashes:
            break
    reported = random.choice(crashes)
    runs.sort(key=lambda pair: pair[1] is not reported)
    inputs: dict[str, bytes] = {}
    for kind, count in KEPT.items():
        chosen = [data for data, run in runs if kind_of(run, reported) == kind][:count]
        inputs.update({f"{kind}-{i}": data for i, data in enumerate(chosen)})
    return Case(program, inputs)


def prepare(case: Case, folder: Path, level: int) -> None:
    folder.mkdir()
    for name, data in case.inputs.items():
        (folder / name).write_bytes(data)
    (folder / "program.c").write_text(case.program.code())
    (folder / "config.ini").write_text("[program]\ncommand = ./program\n[targets]\nreport = report.txt\n")
    subprocess.run(["ebfuzz-cc", "-w", f"-O{level}", "-fsanitize=address", "program.c", "-o", "program"],
                   cwd=folder, check=True)
    crash = subprocess.run(["./program"], cwd=folder, input=case.inputs["matching-0"], capture_output=True,
                           env={**os.environ, "ASAN_OPTIONS": "handle_abort=1"})
    (folder / "report.txt").write_bytes(crash.stderr)


def replay(folder: Path, names: list[str], setting: str) -> Any:
    command = ["ebfuzz", "replay", "--json", "--set", setting, "config.ini", *names]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def check(seed: int) -> Counter[str]:
    """Returns the number of runs that matched, were ended early, and were neither."""
    case, folder, setting = make_case(Random(seed)), Path(str(seed)), SETTINGS[seed // 3 % len(SETTINGS)]
    prepare(case, folder, seed % 3)
    result = replay(folder, list(case.inputs), setting)
    outcomes = {name: run["outcome"] for name, run in zip(case.inputs, result["runs"], strict=True)}
    for name, outcome in outcomes.items():
        natural = "finished" if name.startswith("harmless") else "crashed"
        may_end = not name.startswith("matching")
        assert outcome == natural or (may_end and outcome == "terminated-early"), f"{name} was {outcome}"
    assert result["targets"][0]["verdict"] == "reproduced", "no matching input was accepted"

    # The verdict may accept more than equal frames, as it collapses recursion.
    ended = [name for name, outcome in outcomes.items() if outcome == "terminated-early"]
    if doubtful := [name for name in ended if name.startswith("crashing")]:
        accepted = replay(folder, doubtful, setting)["targets"][0]["input"]
        assert not accepted, f"{accepted} was ended early, though the verdict accepts it"
    return Counter("matched" if name.startswith("matching") else "ended" if name in ended else "spared"
                   for name in outcomes)


def main(first: int, count: int) -> bool:
    totals: Counter[str] = Counter()
    for seed in range(first, first + count):
        try:
            totals += check(seed)
        except AssertionError as failure:
            print(f"seed {seed}: {failure}", flush=True)
            totals["failed seeds"] += 1
    print(dict(totals))
    return not totals["failed seeds"] and totals["ended"] >= MIN_SHARE_ENDED * (totals["ended"] + totals["spared"])


if __name__ == "__main__":
    sys.exit(not main(int(sys.argv[1]), int(sys.argv[2])))
