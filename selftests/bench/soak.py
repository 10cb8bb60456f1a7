"""A long campaign on findings with two jobs: does it stay the same size and speed, and leave nothing behind?"""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import median

from .catalog import BIN, WORK, BenchError, Case, progress
from .census import Holdings, Process, adopt_orphans, descendants, holdings, processor_seconds
from .experiments import scan
from .fuzzers import statistic
from .trials import GRACE

JOBS = 2
PARTS = 5
# Looks at the processes in a whole run, and the least seconds between two.
SAMPLES, SHORTEST_GAP = 600, 0.5
# The factor by which a measure may rise from the middle fifth to the last. The corpus grows, and probes change.
SLACK = 1.1
# Seconds for the kernel to free what the campaign held.
SETTLING = 10


@dataclass(frozen=True)
class Sample:
    time: float
    processor_seconds: float  # since the sample before
    processes: int
    held: Holdings


@dataclass
class Log:
    samples: list[Sample] = field(default_factory=list)
    # For each job, its runs so far by the time at which it wrote them down.
    runs: dict[str, dict[float, float]] = field(default_factory=lambda: defaultdict(dict))

    def runs_until(self, moment: float) -> float:
        return sum(interpolate(sorted(counts.items()), moment) for counts in self.runs.values())


def interpolate(points: list[tuple[float, float]], moment: float) -> float:
    for (start, low), (end, high) in pairwise(points):
        if moment <= end:
            return low + (high - low) * max(0, moment - start) / (end - start)
    return points[-1][1]


def keeps_growing(values: list[float]) -> bool:
    """One step up, as from a change of executor, is no leak."""
    middle, later, last = values[-3:]
    return middle < later < last and last > middle * SLACK


def watch(campaign: subprocess.Popen[bytes], out: Path, seconds: int) -> Log:
    """Samples from when every job has begun to fuzz."""
    log, deadline = Log(), time.time() + seconds + GRACE
    before: list[Process] = []
    while campaign.poll() is None:
        if time.time() > deadline:
            raise BenchError(f"the campaign ran {GRACE} s past its limit")
        for path in out.glob("*/fuzzer_stats"):
            log.runs[path.parent.name][path.stat().st_mtime] = statistic(out, "execs_done", path.parent.name)
        now = descendants()
        if len(log.runs) == JOBS:
            log.samples.append(Sample(time.time(), processor_seconds(before, now), len(now), holdings(now)))
        before = now
        time.sleep(max(SHORTEST_GAP, seconds / SAMPLES))
    return log


def run_campaign(case: Case, folder: Path, temporary: Path, seconds: int, settings: list[str]) -> Log:
    own = [f"campaign.output={folder / 'out'}", f"campaign.time={seconds}s", f"campaign.jobs={JOBS}",
           "campaign.keep_going=on"]
    argv = [str(BIN / "ebfuzz"), "run", str(case.home / "scan.ini"), *(f"--set={word}" for word in own + settings)]
    with open(folder / "log", "wb") as output, subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
            env=os.environ | {"TMPDIR": str(temporary)}) as campaign:
        try:
            log = watch(campaign, folder / "out", seconds)
        finally:
            campaign.send_signal(signal.SIGKILL)
    if campaign.returncode not in (0, 1):
        raise BenchError(f"the campaign ended with status {campaign.returncode}; see {output.name}")
    return log


def print_fifths(log: Log) -> list[str]:
    """Returns what keeps growing."""
    # Past a job's last count, its runs are not known.
    end = min((max(counts) for counts in log.runs.values()), default=0)
    samples = [sample for sample in log.samples if sample.time <= end]
    if len(samples) <= 2 * PARTS:
        raise BenchError("the campaign was too short to measure; give more --seconds")
    own, program, descriptors = [], [], []
    print("| Fifth | ebfuzz, MB | Program, MB | Descriptors | Processes | Runs a second | Runs a processor second |")
    print("|---" * 7 + "|")
    for number, (low, high) in enumerate(pairwise((len(samples) - 1) * i // PARTS for i in range(PARTS + 1)), 1):
        first, part = samples[low], samples[low + 1:high + 1]
        runs = log.runs_until(part[-1].time) - log.runs_until(first.time)
        own.append(median(sample.held.own_megabytes for sample in part))
        program.append(median(sample.held.program_megabytes for sample in part))
        descriptors.append(median(sample.held.descriptors for sample in part))
        cells = [number, own[-1], program[-1], descriptors[-1], median(sample.processes for sample in part),
                 runs / (part[-1].time - first.time), runs / (sum(sample.processor_seconds for sample in part) or 1)]
        print(f"| {' | '.join(f'{cell:,.0f}' for cell in cells)} |", flush=True)
    measures = {"ebfuzz's memory": own, "the program's memory": program, "the number of descriptors": descriptors}
    return [f"{name} keeps growing" for name, values in measures.items() if keeps_growing(values)]


def mounts() -> set[str]:
    return {line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines()}


def is_loaded(kind: str, number: int) -> bool:
    done = subprocess.run(["bpftool", kind, "show", "id", str(number)], capture_output=True, text=True)
    if done.returncode != 0 and "No such file" not in done.stderr:
        raise BenchError(f"bpftool cannot look for {kind} {number}: {done.stderr}")
    return done.returncode == 0


def leftovers(bpf_objects: set[tuple[str, int]], old_mounts: set[str], temporary: Path, out: Path) -> list[str]:
    files = [*temporary.iterdir(), *out.rglob(".partial*")]
    return [*(f"process {process.pid} ({process.name})" for process in descendants() if not process.is_zombie),
            *(f"the mount {path}" for path in mounts() - old_mounts),
            *(f"BPF {kind} {number}" for kind, number in sorted(bpf_objects) if is_loaded(kind, number)),
            *(f"the file {path}" for path in files)]


def soak(case: Case, seconds: int, settings: list[str]) -> None:
    if os.geteuid() != 0 or not shutil.which("bpftool"):
        raise BenchError("soak looks into root's processes and BPF programs; run it as root, with bpftool on PATH")
    scan(case, settings)
    folder = WORK / "soak" / case.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    adopt_orphans()
    progress(f"soaking {case.name} for {seconds} s; its log is {folder / 'log'}")
    with tempfile.TemporaryDirectory(prefix="ebfuzz-soak-") as temporary:
        os.chmod(temporary, 0o1777)
        old_mounts = mounts()
        log = run_campaign(case, folder, Path(temporary), seconds, settings)
        bpf_objects = {item for sample in log.samples for item in sample.held.bpf_objects}
        deadline = time.time() + SETTLING
        while (left := leftovers(bpf_objects, old_mounts, Path(temporary), folder / "out")) and time.time() < deadline:
            time.sleep(SHORTEST_GAP)
    faults = print_fifths(log) + [f"{thing} is left" for thing in left]
    if faults:
        raise BenchError("; ".join(faults))
    print(f"\nNo process, mount or temporary file is left, nor any of {len(bpf_objects)} BPF programs, maps and links.")
