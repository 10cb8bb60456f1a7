"""One fixed corpus through ebfuzz's executor, through AFL++'s, and for a harness through a bare loop."""

import shutil
import statistics
import subprocess
from pathlib import Path

from . import peer
from .agreement import corpus_of
from .build import require_build
from .catalog import BIN, TOP, WORK, BenchError, Case
from .comparison import markdown_table
from .fuzzers import FAST_ASAN, statistic
from .process import AS_ROOT, guest, scratch_folder, start_as_guest

LOOP = WORK / "corpus_loop.so"
RATE_TOOL = BIN.parent / "selftests/bench/corpus_rate"
MOST_INPUTS = 200
# What ebfuzz sets, so that the bare loop's heap is no slower than its own.
SMALL_HEAP = "quarantine_size_mb=1:thread_local_quarantine_size_kb=64:allocator_release_to_os_interval_ms=-1"


def ebfuzz_rate(case: Case, corpus: Path, seconds: int) -> float:
    done = subprocess.run([*AS_ROOT, RATE_TOOL, case.home / "config.ini", str(seconds), f"campaign.seeds={corpus}",
                           f"campaign.output={corpus.with_name('ebfuzz')}", "campaign.keep_going=on"],
                          capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchError(f"{RATE_TOOL} failed on {case.name}:\n{done.stderr}")
    return float(done.stdout)


def afl_rate(case: Case, corpus: Path, seconds: int) -> float:
    """AFL++ starts from the smallest file alone, so that calibrating the others is off the clock."""
    scratch = corpus.parent
    (scratch / "seed").mkdir()
    shutil.copy(min(corpus.iterdir(), key=lambda path: path.stat().st_size), scratch / "seed")
    environment = {"ASAN_OPTIONS": f"{case.asan_options}:{FAST_ASAN}", "AFL_TMPDIR": str(scratch), "AFL_NO_UI": "1",
                   "AFL_NO_AFFINITY": "1", "AFL_SKIP_CPUFREQ": "1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
                   "AFL_CUSTOM_MUTATOR_LIBRARY": str(LOOP), "AFL_CUSTOM_MUTATOR_ONLY": "1", "AFL_DISABLE_TRIM": "1",
                   "AFL_FAST_CAL": "1", "CORPUS": str(corpus), "TMPDIR": str(scratch)}
    argv = ["afl-fuzz", "-i", "seed", "-o", "afl", "-V", str(seconds), "-t", "1000", "-z", "-c", "-", "--",
            *case.fuzzing_argv("afl")]
    subprocess.run(peer.inside(argv, scratch, environment, guest().pw_uid, guest().pw_gid), capture_output=True)
    return statistic(scratch / "afl", "execs_per_sec")


def bare_rate(case: Case, corpus: Path, seconds: int) -> float:
    environment = {"ASAN_OPTIONS": f"{case.asan_options}:{FAST_ASAN}:{SMALL_HEAP}:verify_asan_link_order=0",
                   "LD_PRELOAD": str(LOOP), "CORPUS": str(corpus), "SECONDS_TO_RUN": str(seconds)}
    start_as_guest(case.fuzzing_argv("ebfuzz"), corpus.parent, environment, subprocess.DEVNULL,
                   subprocess.DEVNULL).wait()
    return float(corpus.with_name("rate").read_text())


def rates_of(case: Case, seconds: int) -> list[float]:
    require_build(case, "ebfuzz")
    require_build(case, "afl")
    inputs = sorted(path for path in corpus_of(case).iterdir() if path.stat().st_size)
    with scratch_folder() as scratch:
        corpus = scratch / "corpus"
        corpus.mkdir()
        for number, path in enumerate(inputs[::len(inputs) // MOST_INPUTS + 1]):
            shutil.copyfile(path, corpus / f"{number:03}")
        return [rate(case, corpus, seconds) for rate in (ebfuzz_rate, afl_rate, bare_rate)[:3 if case.harness else 2]]


def print_corpus_rates(cases: list[Case], seconds: int) -> None:
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", f"-I{TOP / 'include'}", Path(__file__).with_name("corpus_loop.c"),
                    "-o", LOOP], check=True)
    print("\n".join(markdown_table(["Case", "ebfuzz", "AFL++", "Bare loop"], [])).rstrip())
    measured = []
    for case in cases:
        measured.append(rates_of(case, seconds))
        cells = [case.name, *(f"{rate:,.0f}" for rate in measured[-1]), ""]
        print(f"| {' | '.join(cells[:4])} |", flush=True)
    for name, length, column in (("AFL++ on commands", 2, 1), ("AFL++ on harnesses", 3, 1), ("the bare loop", 3, 2)):
        if ratios := [rates[0] / rates[column] for rates in measured if len(rates) == length and rates[column]]:
            print(f"\nOver {name}: {statistics.geometric_mean(ratios):.2f}, and at least {min(ratios):.2f}.")
