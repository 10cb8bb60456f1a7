"""A campaign with thousands of targets, to see what scheduling them costs."""

import resource
import shutil

from .catalog import Case
from .fuzzers import ebfuzz_json, statistic

# One statement in so many gets a made-up warning; on libxml2 that is over 5,000 blocks.
STRIDE = 8


def write_warnings(case: Case) -> None:
    statements = [f"{path}:{number}:1: warning: made up [-Wanalyzer-null-dereference]\n"
                  for path in sorted(case.tree("ebfuzz").glob("*.c"))
                  for number, line in enumerate(path.read_text(errors="replace").splitlines(), 1)
                  if line[:1].isspace() and line.endswith(";")]
    (case.home / "crowd.txt").write_text("".join(statements[::STRIDE]))


def print_crowd(cases: list[Case], seconds: int) -> None:
    print("| Case | Target blocks | Reached | Runs a second | Scheduling and distances | Peak memory |")
    print("|---" * 6 + "|")
    for case in cases:
        out = case.home / "crowd-out"
        shutil.rmtree(out, ignore_errors=True)
        write_warnings(case)
        result = ebfuzz_json("run", case.home / "config.ini", "--set=targets.report=",
                             "--set=targets.findings=crowd.txt", f"--set=campaign.output={out}",
                             f"--set=campaign.time={seconds}s")
        verdicts = [target["verdict"] for target in result["targets"]]
        cells = [f"{len(verdicts) - verdicts.count('not-built'):,}", f"{verdicts.count('reached'):,}",
                 f"{result['executions'] / result['seconds']:,.0f}",
                 f"{statistic(out, 'scheduling_time') / result['seconds']:.1%}",
                 f"{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MB"]
        print(f"| {case.name} | {' | '.join(cells)} |", flush=True)
