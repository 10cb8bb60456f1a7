"""Compares ebfuzz with AFL++ and libFuzzer. BENCH_DIR is the work folder, and EBFUZZ_BIN holds the tools."""

import argparse
import os
import signal
import sys

from .agreement import print_agreement
from .build import TOOLCHAINS, build
from .catalog import BenchError, Case, progress, select_cases
from .crowd import print_crowd
from .experiments import EXPERIMENTS, print_plans, verify
from .fetch import fetch
from .fixed import check_fixed
from .foreign import foreign_reports
from .fuzzers import FUZZERS
from .soak import soak
from .table import print_table
from .trials import Trial, run_trials

STEPS = ["fetch", "build", "verify", "plan", *EXPERIMENTS, "agree", "crowd", "soak", "fixed", "table"]
DEFAULT_STEPS = ["fetch", "build", "verify", "run", "table"]
DEFAULT_SECONDS = {"run": 180, "foreign": 180, "speed": 10, "findings": 180, "crowd": 60, "soak": 1800, "fixed": 60}
# For the steps that are too slow for every case.
DEFAULT_CASES = {"soak": ["libxml2"]}


def words(text: str) -> list[str]:
    return text.split(",")


def parse_arguments() -> argparse.Namespace:
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))]
    parser = argparse.ArgumentParser(prog="python3 -m selftests.bench", description=__doc__)
    parser.add_argument("steps", nargs="*", default=DEFAULT_STEPS, metavar="STEP",
                        help=f"of {', '.join(STEPS)}; default: {' '.join(DEFAULT_STEPS)}")
    parser.add_argument("--cases", type=words, default=[], help="starts of names, as in jq,giflib; default: all")
    parser.add_argument("--fuzzers", type=words, default=list(FUZZERS), help=f"default: {','.join(FUZZERS)}")
    parser.add_argument("--kinds", type=words, help=f"to build, of {','.join(TOOLCHAINS)}; default: the fuzzers' own")
    parser.add_argument("--trials", type=int, default=3, help="default: 3")
    parser.add_argument("--seconds", type=int, help="for each trial; default: " +
                        ", ".join(f"{step} {seconds}" for step, seconds in DEFAULT_SECONDS.items()))
    parser.add_argument("--cores", type=words, default=cores, help="as in 0,2; default: all")
    parser.add_argument("--set", action="append", default=[], dest="settings", metavar="SECTION.KEY=VALUE",
                        help="passed to ebfuzz, whose results then get a column of their own")
    parser.add_argument("--fresh", action="store_true", help="repeat the trials that already have a result")
    arguments = parser.parse_intermixed_args()
    for given, known in ((arguments.steps, STEPS), (arguments.fuzzers, list(FUZZERS)),
                         (arguments.kinds or [], list(TOOLCHAINS)), (arguments.cores, cores)):
        for word in set(given) - set(known):
            parser.error(f"'{word}' is not one of {', '.join(known)}")
    return arguments


def rivals(step: str, case: Case, arguments: argparse.Namespace) -> list[tuple[str, tuple[str, ...]]]:
    """Each fuzzer's name and settings."""
    if step == "foreign":
        return [("ebfuzz", (*arguments.settings, f"targets.report={name}")) for name in foreign_reports(case)]
    chosen = [(name, tuple(arguments.settings if name == "ebfuzz" else ())) for name in arguments.fuzzers]
    if step == "findings" and "ebfuzz" in arguments.fuzzers:
        chosen.append(("ebfuzz", (*arguments.settings, "techniques.target_scheduling=off")))
    return chosen


def plan_trials(step: str, cases: list[Case], arguments: argparse.Namespace) -> list[Trial]:
    """Rivals come next to each other, so they run at the same time; every case gets one trial before any gets two."""
    aim = tuple(setting for setting in arguments.settings if step == "findings" and setting.startswith("targets."))
    return [Trial(step, case, name, tuple(setting for setting in settings if setting not in aim), number,
                  arguments.seconds or DEFAULT_SECONDS[step], aim)
            for number in range(1, arguments.trials + 1) for case in cases
            for name, settings in rivals(step, case, arguments)
            if all(case.harness or not TOOLCHAINS[kind].harnesses_only for kind in FUZZERS[name].kinds)]


def run_step(step: str, cases: list[Case], arguments: argparse.Namespace) -> None:
    if step == "fetch":
        fetch(cases)
    elif step == "build":
        fetch(cases)
        needed = [kind for name in arguments.fuzzers for kind in FUZZERS[name].kinds]
        build(cases, arguments.kinds or [*needed, "plain"])
    elif step == "verify":
        verify(cases)
    elif step == "plan":
        print_plans(cases)
    elif step == "agree":
        print_agreement(cases)
    elif step == "crowd":
        print_crowd(cases, arguments.seconds or DEFAULT_SECONDS[step])
    elif step == "soak":
        for case in cases:
            soak(case, arguments.seconds or DEFAULT_SECONDS[step], arguments.settings)
    elif step == "fixed":
        check_fixed(cases, arguments.seconds or DEFAULT_SECONDS[step])
    elif step == "table":
        print_table([case.name for case in cases])
    else:
        cores = [int(core) for core in arguments.cores]
        run_trials(plan_trials(step, cases, arguments), EXPERIMENTS[step], cores, arguments.fresh)


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        for step in arguments.steps:
            run_step(step, select_cases(arguments.cases or DEFAULT_CASES.get(step, [])), arguments)
    except BenchError as failure:
        progress(f"bench: error: {failure}")
        return 2
    except KeyboardInterrupt:
        progress("bench: stopped; the same command goes on from here")
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main())
