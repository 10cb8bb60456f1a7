"""Runs campaigns side by side, one to a core, and keeps each result so that a stopped benchmark can go on."""

import json
import math
import os
import queue
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .build import require_build
from .catalog import BIN, WORK, BenchError, Case, digest, progress
from .fuzzers import FUZZERS, Fuzzer
from .judge import Judge
from .process import scratch_folder

RESULTS = WORK / "results"
# Seconds between looks for new crashes. Times come from the files, so this only decides how soon a trial ends.
POLL = 0.25
# Seconds past its limit, for saving its state, after which a fuzzer is taken to hang.
GRACE = 60

Record = dict[str, Any]
interrupted = threading.Event()


@dataclass(frozen=True)
class Trial:
    experiment: str
    case: Case
    fuzzer: str
    settings: tuple[str, ...]  # ebfuzz's --set
    number: int
    seconds: int
    aim: tuple[str, ...] = ()  # the --set that chooses the targets, for every fuzzer and so no part of the label

    @property
    def label(self) -> str:
        return " ".join([self.fuzzer, *self.settings])

    @property
    def folder(self) -> Path:
        label = " ".join([self.label, *self.aim]).replace(" ", ",").replace("/", "_")
        return RESULTS / f"{self.experiment}-{self.seconds}s" / label / f"{self.case.name}-{self.number}"


@dataclass(frozen=True)
class Experiment:
    config: str = "config.ini"
    settings: tuple[str, ...] = ()
    stops_at_match: bool = False
    cold_cache: bool = True  # so that every trial pays for its own set-up
    prepare: Callable[[Case, tuple[str, ...]], Record] = lambda case, aim: {}  # once for each, before any trial
    assess: Callable[[Fuzzer, tuple[str, ...]], Record] = lambda fuzzer, aim: {}  # after each trial


class Watch:
    """Finds the time of a campaign's first matching crash, counted from the start of the fuzzer's process."""

    def __init__(self, fuzzer: Fuzzer, limit: int) -> None:
        self.fuzzer, self.limit, self.judge = fuzzer, limit, Judge(fuzzer.case)
        self.seen: set[tuple[float, Path]] = set()
        self.found: float | None = None
        self.started = time.time()

    def elapsed(self) -> float:
        return time.time() - self.started

    def look(self) -> bool:
        # A file that was still being written comes up again, with a later time.
        crashes = {(path.stat().st_mtime - self.started, path) for path in self.fuzzer.crashes()}
        for seconds, path in sorted(crashes - self.seen):
            if self.found is None and seconds <= self.limit and self.judge.matches(path):
                self.found = seconds
        self.seen = crashes
        return self.found is not None


def supervise(process: subprocess.Popen[bytes], watch: Watch, stops_at_match: bool) -> bool:
    """Waits for a fuzzer to end. Returns whether it had to be stopped."""
    try:
        while not interrupted.is_set() and not (stops_at_match and watch.look()):
            try:
                process.wait(POLL)
                return False
            except subprocess.TimeoutExpired:
                if watch.elapsed() > watch.limit + GRACE:
                    raise BenchError(f"the fuzzer ran {GRACE} s past its limit") from None
        return True
    finally:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(GRACE)
        except subprocess.TimeoutExpired:
            process.kill()


def campaign(trial: Trial, fuzzer: Fuzzer, stops_at_match: bool) -> Record:
    watch, starts = Watch(fuzzer, trial.seconds), 0
    with open(trial.folder / "log", "wb") as log:
        while (left := math.ceil(trial.seconds - watch.elapsed())) > 0:
            process = fuzzer.start(left, trial.number + 1000 * starts, log)
            stopped = supervise(process, watch, stops_at_match and not fuzzer.stops_itself)
            starts += 1
            if stopped or process.returncode in fuzzer.good_statuses:
                break
            if not fuzzer.dies_with_program or not any(fuzzer.out.glob("default/crashes/*")):
                raise BenchError(f"the fuzzer ended with status {process.returncode}")
            if stops_at_match and watch.look():
                break
    elapsed = watch.elapsed()
    watch.look()
    text = (trial.folder / "log").read_text(errors="replace")
    return {"found": watch.found, "elapsed": elapsed} | fuzzer.figures(text, elapsed)


def run_trial(trial: Trial, experiment: Experiment, prepared: Record) -> None:
    shutil.rmtree(trial.folder, ignore_errors=True)
    trial.folder.mkdir(parents=True)
    record = prepared | {"experiment": trial.experiment, "case": trial.case.name, "label": trial.label,
                         "limit": trial.seconds, "harness": trial.case.harness is not None, "aim": trial.aim}
    if trial.fuzzer == "ebfuzz":
        record["build"] = digest((BIN / "ebfuzz").read_bytes())
    with scratch_folder() as scratch:
        fuzzer = FUZZERS[trial.fuzzer](trial.case, trial.folder / "out", scratch, experiment.config,
                                       [*experiment.settings, *trial.aim, *trial.settings], experiment.cold_cache)
        record |= campaign(trial, fuzzer, experiment.stops_at_match)
    if interrupted.is_set():
        return
    record |= experiment.assess(fuzzer, trial.aim)
    (trial.folder / "trial.tmp").write_text(json.dumps(record))
    (trial.folder / "trial.tmp").replace(trial.folder / "trial.json")
    outcome = "no match" if record["found"] is None else f"matched at {record['found']:.1f} s"
    progress(f"{trial.case.name} #{trial.number}, {trial.label}: {outcome}, {record['runs_per_second']:.0f} runs/s")


def run_trials(trials: list[Trial], experiment: Experiment, cores: list[int], fresh: bool) -> None:
    """A trial that fails leaves no result, and is tried again the next time."""
    for case, kind in dict.fromkeys((t.case, kind) for t in trials for kind in ("plain", *FUZZERS[t.fuzzer].kinds)):
        require_build(case, kind)
    pending = [trial for trial in trials if fresh or not (trial.folder / "trial.json").exists()]
    prepared = {key: experiment.prepare(*key) for key in dict.fromkeys((trial.case, trial.aim) for trial in pending)}
    progress(f"{len(pending)} of {len(trials)} trials to run, on cores {cores}")
    free_cores: queue.SimpleQueue[int] = queue.SimpleQueue()
    for core in cores:
        free_cores.put(core)

    def attempt(trial: Trial) -> bool:
        try:
            if not interrupted.is_set():
                run_trial(trial, experiment, prepared[trial.case, trial.aim])
        except (BenchError, OSError) as failure:
            progress(f"{trial.case.name} #{trial.number}, {trial.label}: {failure}; see {trial.folder}/log")
            return False
        return True

    # Affinity belongs to a thread, and the processes that it starts inherit it.
    with ThreadPoolExecutor(len(cores), initializer=lambda: os.sched_setaffinity(0, {free_cores.get()})) as pool:
        try:
            failures = list(pool.map(attempt, pending)).count(False)
        except KeyboardInterrupt:
            interrupted.set()
            raise
    if failures:
        raise BenchError(f"{failures} trials failed")
