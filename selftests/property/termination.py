"""No run that would have matched is ended early.

Usage: python3 -m selftests.property.termination rebuilt|unmodified FIRST_SEED COUNT

Needs root, and ebfuzz on PATH. Each seed's files stay in a folder of that name under the current one.
"""

import itertools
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

COMPARED_FRAMES = 3
INPUTS_TRIED = 600
# Of inputs that take different paths. Few others crash, since each crash is symbolised.
KEPT = {"matching": 12, "crashing": 4, "harmless": 12}
# Of the runs that do not match. A tracker that never ended a run would satisfy the property.
MIN_SHARE_ENDED = 0.3


@dataclass(frozen=True)
class Build:
    compiler: tuple[str, ...]
    settings: tuple[str, ...]
    keeps_frames: bool  # it makes no tail calls, and its reports show what was inlined
    is_plain: bool = False  # see Generator


def rebuilt() -> list[Build]:
    return [Build(("ebfuzz-cc", f"-O{level}"), (setting,), True)
            for setting in ("campaign.executor=fork", "campaign.executor=rewind", "campaign.tracker=process")
            for level in range(3)]


def unmodified() -> list[Build]:
    """Any twelve in a row have every compiler, level and kind of symbols."""
    libraries = subprocess.run(["clang-19", "-print-file-name=libclang_rt.asan-x86_64.so"], capture_output=True,
                               text=True, check=True).stdout.strip()
    # gcc refuses to inline a function that calls setjmp.
    compilers = [("gcc", "-Dalways_inline=unused"),
                 ("clang-19", "-shared-libasan", f"-Wl,-rpath,{Path(libraries).parent}")]
    forms = list(itertools.product(compilers, range(3), ("-g", "-s")))
    return [Build((*compiler, f"-O{level}", symbols),
                  ("program.coverage=probes", f"program.uretprobes={('on', 'off')[(index // 2 + turn) % 2]}",
                   f"campaign.executor={('rewind', 'fork')[(index // 4 + turn // 2) % 2]}"),
                  False, is_plain=turn < 2 and (index // 2 + turn) % 2 == 0)
            for turn in range(4) for index, (compiler, level, symbols) in enumerate(forms)]


@dataclass
class Case:
    program: Program
    inputs: dict[str, bytes]  # by file name, which starts with a key of KEPT


def kind_of(run: Run, reported: Run) -> str:
    if not run.crashed:
        return "harmless"
    return "matching" if run.stack[-COMPARED_FRAMES:] == reported.stack[-COMPARED_FRAMES:] else "crashing"


def make_case(random: Random, is_plain: bool) -> Case:
    while True:
        program = Generator(random, is_plain).program()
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


def prepare(case: Case, folder: Path, build: Build) -> None:
    folder.mkdir()
    for name, data in case.inputs.items():
        (folder / name).write_bytes(data)
    (folder / "program.c").write_text(case.program.code())
    (folder / "config.ini").write_text("[program]\ncommand = ./program\n[targets]\nreport = report.txt\n")
    subprocess.run([*build.compiler, "-w", "-fsanitize=address", "program.c", "-o", "program"],
                   cwd=folder, check=True)
    crash = subprocess.run(["./program"], cwd=folder, input=case.inputs["matching-0"], capture_output=True,
                           env={**os.environ, "ASAN_OPTIONS": "handle_abort=1"})
    (folder / "report.txt").write_bytes(crash.stderr)


def replay(folder: Path, names: list[str], build: Build) -> Any:
    command = ["ebfuzz", "replay", "--json", *(f"--set={each}" for each in build.settings), "config.ini", *names]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def check(seed: int, build: Build) -> Counter[str]:
    """Returns the number of runs that matched, were ended early, and were neither; and of uretprobes."""
    case, folder = make_case(Random(seed), build.is_plain), Path(str(seed))
    prepare(case, folder, build)
    result = replay(folder, list(case.inputs), build)
    outcomes = {name: run["outcome"] for name, run in zip(case.inputs, result["runs"], strict=True)}
    for name, outcome in outcomes.items():
        natural = "finished" if name.startswith("harmless") else "crashed"
        may_end = not name.startswith("matching" if build.keeps_frames else "matching-0")
        assert outcome == natural or (may_end and outcome == "terminated-early"), f"{name} was {outcome}"
    assert result["targets"][0]["verdict"] == "reproduced", "no matching input was accepted"

    # The verdict may accept more than equal frames, as it collapses recursion.
    ended = [name for name, outcome in outcomes.items() if outcome == "terminated-early"]
    if doubtful := [name for name in ended if not name.startswith("harmless")]:
        accepted = replay(folder, doubtful, build)["targets"][0]["input"]
        assert not accepted, f"{accepted} was ended early, though the verdict accepts it"
    return Counter("matched" if name.startswith("matching") else "ended" if name in ended else "spared"
                   for name in outcomes) + Counter(uretprobes=result["probes"]["uretprobes"])


def main(builds: list[Build], first: int, count: int) -> bool:
    totals: Counter[str] = Counter()
    for seed in range(first, first + count):
        try:
            totals += check(seed, builds[seed % len(builds)])
        except AssertionError as failure:
            print(f"seed {seed}: {failure}", flush=True)
            totals["failed seeds"] += 1
    print(dict(totals))
    return not totals["failed seeds"] and totals["ended"] >= MIN_SHARE_ENDED * (totals["ended"] + totals["spared"])


if __name__ == "__main__":
    sys.exit(not main({"rebuilt": rebuilt, "unmodified": unmodified}[sys.argv[1]](), *map(int, sys.argv[2:])))
