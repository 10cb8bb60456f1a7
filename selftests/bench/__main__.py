"""Compares ebfuzz with its rivals. BENCH_DIR is the work folder, and EBFUZZ_BIN holds the tools."""

import argparse
import json
import os
import signal
import sys
from collections import deque

from .agreement import print_agreement
from .build import TOOLCHAINS, build
from .catalog import BenchError, Case, progress, select_cases
from .changes import print_changes
from .contenders import Contender, baseline_tools, read_contender
from .corpus import print_corpus_rates
from .crowd import print_crowd
from .draw import TRIAL_SECONDS, Target, draw_targets
from .elsewhere import check_elsewhere
from .experiments import EXPERIMENTS, print_plans, verify
from .fetch import fetch
from .fixed import check_fixed
from .foreign import foreign_reports
from .fuzzers import FUZZERS
from .gates import suite
from .planted import print_planted
from .soak import soak
from .stages import print_stages
from .table import markdown, print_table
from .trials import Trial, run_trials
from .unmodified import print_unmodified

STEPS = ["fetch", "build", "verify", "plan", "draw", *EXPERIMENTS, "agree", "crowd", "soak", "closed", "fixed",
         "stages", "changes", "planted", "unmodified", "corpus", "elsewhere", "table", "quick"]
DEFAULT_STEPS = ["fetch", "build", "verify", "run", "table"]
DEFAULT_SECONDS = {"run": 180, "reach": TRIAL_SECONDS, "foreign": 180, "speed": 10, "findings": 180, "crowd": 60,
                   "soak": 1800, "gates": suite.TRIAL_SECONDS, "fixed": 60, "stages": 30, "changes": 30,
                   "planted": 300, "unmodified": 180, "corpus": 5}
# For the steps that are too slow for every case.
DEFAULT_CASES = {"soak": ["libxml2"]}
DEFAULT_PEERS: dict[str, list[str]] = {"reach": ["ebfuzz:undirected"], "gates": ["afl"], "unmodified": []}
TARGETS_PER_PROGRAM = 4
# What the quick step stands for. Options that are given with it win.
QUICK = ("build reach --fuzzers ebfuzz,ebfuzz:undirected --kinds ebfuzz --targets 26",
         "build run table --fuzzers ebfuzz,ebfuzz:undirected --cases easy --trials 1 --seconds 30")


def words(text: str) -> list[str]:
    return text.split(",")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))]
    parser = argparse.ArgumentParser(prog="python3 -m selftests.bench", description=__doc__)
    parser.add_argument("steps", nargs="*", default=DEFAULT_STEPS, metavar="STEP",
                        help=f"of {', '.join(STEPS)}; default: {' '.join(DEFAULT_STEPS)}")
    parser.add_argument("--cases", type=words, default=[], help="easy, hard, unseen, or starts of names; default: all")
    parser.add_argument("--fuzzers", type=words, default=[], metavar="CONTENDERS",
                        help="each is ebfuzz, baseline, afl, afl:no-cmplog or libfuzzer. The first two may be followed "
                        "by :undirected or :no-TECHNIQUE+TECHNIQUE, and any by @TAG, which keeps its results apart. "
                        "The first is compared with the others. Default: ebfuzz,afl,libfuzzer, or for reach "
                        "ebfuzz,ebfuzz:undirected; --baseline adds baseline")
    parser.add_argument("--baseline", metavar="COMMIT_OR_BIN_DIR", help="the ebfuzz that 'baseline' stands for")
    parser.add_argument("--draw", type=int, default=1, metavar="SEED",
                        help="of the reach suite or the generated programs; default: 1")
    parser.add_argument("--targets", type=positive, help=f"to draw; default: {TARGETS_PER_PROGRAM} for each program, "
                        f"or {suite.PROGRAMS} generated programs")
    parser.add_argument("--kinds", type=words, help=f"to build, of {','.join(TOOLCHAINS)}; default: the fuzzers' own")
    parser.add_argument("--trials", type=positive, help="default: 3, and 1 for reach and gates")
    parser.add_argument("--seconds", type=positive, help="for each trial; default: " +
                        ", ".join(f"{step} {seconds}" for step, seconds in DEFAULT_SECONDS.items()))
    parser.add_argument("--cores", type=words, default=cores, help="as in 0,2; default: all")
    parser.add_argument("--set", action="append", default=[], dest="settings", metavar="SECTION.KEY=VALUE",
                        help="passed to ebfuzz, whose results then get a column of their own")
    parser.add_argument("--fresh", action="store_true", help="repeat the trials that already have a result")
    parser.add_argument("--redo", type=words, default=[], metavar="CONTENDERS", help="as --fresh, for these alone")
    arguments = parser.parse_intermixed_args(argv)
    for given, known in ((arguments.steps, STEPS), (arguments.kinds or [], list(TOOLCHAINS)),
                         (arguments.cores, cores)):
        for word in set(given) - set(known):
            parser.error(f"'{word}' is not one of {', '.join(known)}")
    return arguments


def contenders(step: str, arguments: argparse.Namespace) -> list[Contender]:
    peers = DEFAULT_PEERS.get(step, ["afl", "libfuzzer"])
    names = arguments.fuzzers or ["ebfuzz", *(["baseline"] if arguments.baseline else []), *peers]
    for name in set(arguments.redo) - set(names):
        raise BenchError(f"--redo names '{name}', which is not one of {', '.join(names)}")
    baseline = baseline_tools(arguments.baseline) if arguments.baseline else None
    settings = [setting for setting in arguments.settings if setting not in aim_of(step, arguments)]
    return [contender.with_settings(*settings) if name.startswith("ebfuzz") else contender
            for name in dict.fromkeys(names) for contender in [read_contender(name, baseline)]]


def aim_of(step: str, arguments: argparse.Namespace) -> tuple[str, ...]:
    return tuple(setting for setting in arguments.settings if step == "findings" and setting.startswith("targets."))


def rivals(step: str, case: Case, chosen: list[Contender]) -> list[Contender]:
    own = [contender for contender in chosen if contender.fuzzer == "ebfuzz"]
    if step == "foreign":
        return [contender.with_settings(f"targets.report={name}")
                for contender in own for name in foreign_reports(case)]
    if step == "findings":
        chosen = chosen + [contender.with_settings("techniques.target_scheduling=off") for contender in own[:1]]
    return [contender for contender in chosen
            if case.harness or not any(TOOLCHAINS[kind].harnesses_only for kind in FUZZERS[contender.fuzzer].kinds)]


def drawn(cases: list[Case], arguments: argparse.Namespace) -> list[Target]:
    programs = [case for case in cases if case.samples]
    if not programs:
        raise BenchError("none of these cases has samples for the reach suite; name a package, as in --cases jq")
    return draw_targets(programs, arguments.draw, arguments.targets or TARGETS_PER_PROGRAM * len(programs))


def plan_trials(step: str, cases: list[Case], chosen: list[Contender], arguments: argparse.Namespace) -> list[Trial]:
    """Rivals come next to each other, so they run at the same time; every goal gets one trial before any gets two."""
    goals: list[tuple[Case, Target | None]] = [(case, None) for case in cases]
    if step == "reach":
        goals = [(target.case, target) for target in drawn(cases, arguments)]
    trials = []
    for number in range(1, (arguments.trials or (1 if step in ("reach", "gates") else 3)) + 1):
        for index, (case, target) in enumerate(goals):
            # The order turns, so that no contender always starts first or gets the core that is free first.
            order = deque(rivals(step, case, chosen))
            order.rotate(index + number - 1)
            trials += [Trial(step, case, contender, number, arguments.seconds or DEFAULT_SECONDS[step],
                             aim_of(step, arguments), target) for contender in order]
    return trials


def run_experiment(step: str, cases: list[Case], arguments: argparse.Namespace) -> None:
    chosen = contenders(step, arguments)
    if step == "gates":
        kinds = [kind for contender in chosen for kind in FUZZERS[contender.fuzzer].kinds]
        cases = suite.open_cases(arguments.draw, arguments.targets or suite.PROGRAMS, list(dict.fromkeys(kinds)))
    trials = plan_trials(step, cases, chosen, arguments)
    labels = [trial.contender.label for trial in trials]
    redone = [label for label in labels if arguments.fresh or label.split()[0] in arguments.redo]
    run_trials(trials, EXPERIMENTS[step], [int(core) for core in arguments.cores], redone)
    records = [json.loads((trial.folder / "trial.json").read_text()) for trial in trials]
    if step == "reach":
        print(markdown(records, [contender.label for contender in chosen]), flush=True)
    if step == "gates":
        suite.print_reproduced(records)


def run_alone(cases: list[Case], contender: Contender, arguments: argparse.Namespace) -> list[Trial]:
    seconds = arguments.seconds or DEFAULT_SECONDS["stages"]
    trials = [Trial("run", case, contender, number + 1, seconds) for number in range(arguments.trials or 1)
              for case in cases]
    run_trials(trials, EXPERIMENTS["run"], [int(core) for core in arguments.cores], [])
    return trials


def run_step(step: str, cases: list[Case], arguments: argparse.Namespace) -> None:
    if step == "fetch":
        fetch(cases)
    elif step == "build":
        fetch(cases)
        needed = [kind for contender in contenders(step, arguments) for kind in FUZZERS[contender.fuzzer].kinds]
        build(cases, arguments.kinds or list(dict.fromkeys([*needed, "plain"])))
    elif step == "verify":
        verify(cases)
    elif step == "plan":
        print_plans(cases)
    elif step == "draw":
        for target in drawn(cases, arguments):
            print(target.home / "config.ini")
    elif step == "agree":
        print_agreement(cases)
    elif step == "corpus":
        print_corpus_rates(cases, arguments.seconds or DEFAULT_SECONDS[step])
    elif step == "crowd":
        print_crowd(cases, arguments.seconds or DEFAULT_SECONDS[step])
    elif step == "soak":
        for case in cases:
            soak(case, arguments.seconds or DEFAULT_SECONDS[step], arguments.settings)
    elif step == "closed":
        suite.print_explained(arguments.draw, arguments.targets or suite.PROGRAMS, len(arguments.cores))
    elif step == "fixed":
        check_fixed(cases, arguments.seconds or DEFAULT_SECONDS[step])
    elif step == "stages":
        print_stages(cases, lambda chosen, contender: run_alone(chosen, contender, arguments))
    elif step == "changes":
        print_changes(cases, arguments.seconds or DEFAULT_SECONDS[step])
    elif step == "planted":
        print_planted(arguments.draw, arguments.seconds or DEFAULT_SECONDS[step])
    elif step == "unmodified":
        print_unmodified(cases, contenders(step, arguments), [int(core) for core in arguments.cores],
                         arguments.seconds or DEFAULT_SECONDS[step])
    elif step == "elsewhere":
        check_elsewhere(cases)
    elif step == "table":
        print_table([case.name for case in cases],
                    [contender.label for contender in contenders(step, arguments)] if arguments.fuzzers else [])
    else:
        run_experiment(step, cases, arguments)


def run_steps(argv: list[str]) -> None:
    arguments = parse_arguments(argv)
    if "quick" in arguments.steps:
        if len(arguments.steps) > 1:
            raise BenchError("quick stands for several steps; give it alone")
        for part in QUICK:
            run_steps([*part.split(), *(word for word in argv if word != "quick")])
        return
    for step in arguments.steps:
        run_step(step, select_cases(arguments.cases or DEFAULT_CASES.get(step, [])), arguments)


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run_steps(sys.argv[1:])
    except BenchError as failure:
        progress(f"bench: error: {failure}")
        return 2
    except KeyboardInterrupt:
        progress("bench: stopped; the same command goes on from here")
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main())
