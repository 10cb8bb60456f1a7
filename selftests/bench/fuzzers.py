"""How each fuzzer is started, and where it leaves its inputs and its figures."""

import json
import re
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from . import peer
from .catalog import BIN, BenchError, Case, digest
from .process import AS_ROOT, guest, make_guest_folder, start_as_guest

# What AFL++ sets by default for speed. libFuzzer gets the same.
FAST_ASAN = ("abort_on_error=1:symbolize=0:malloc_context_size=0:"
             "detect_odr_violation=0:detect_stack_use_after_return=0")


def ebfuzz_json(*arguments: str | Path) -> Any:
    """What `ebfuzz COMMAND --json ...` prints."""
    argv: list[str | Path] = [*AS_ROOT, BIN / "ebfuzz", arguments[0], "--json", *arguments[1:]]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise BenchError(f"ebfuzz {' '.join(map(str, arguments))} failed:\n{done.stderr}")
    return json.loads(done.stdout)


def statistic(out: Path, name: str, job: str = "default") -> float:
    """From fuzzer_stats. A fuzzer that was stopped while it read the seeds has written none."""
    path = out / job / "fuzzer_stats"
    value = re.search(rf"^{name}\s*: ([\d.]+)", path.read_text() if path.exists() else "", re.MULTILINE)
    return float(value[1]) if value else 0


@dataclass
class Fuzzer(ABC):
    """One campaign. `out` does not exist at first."""

    case: Case
    out: Path
    scratch: Path
    config: Path  # its folder also holds seeds/
    settings: list[str]
    cold_cache: bool
    tools: Path  # the folder that holds ebfuzz

    kinds = tuple[str, ...]()  # the builds that it runs
    dies_with_program = False
    good_statuses = tuple[int, ...]([0])

    @abstractmethod
    def start(self, seconds: int, seed: int, log: IO[bytes]) -> subprocess.Popen[bytes]: ...

    @abstractmethod
    def figures(self, log: str, seconds: float) -> dict[str, float | str]:
        """At least `runs_per_second`, given all that it printed and how long it ran."""

    def crashes(self) -> list[Path]:
        return list(self.out.glob("default/crashes/id*"))

    def hangs(self) -> list[Path]:
        return list(self.out.glob("default/hangs/id*"))

    def saved_inputs(self) -> list[tuple[float, Path]]:
        """Its queue, crashes and hangs with the times at which they were found, earliest first."""
        paths = [path for path in self.out.glob("default/*/*")
                 if path.parent.name in ("queue", "crashes", "hangs") and path.is_file() and path.suffix != ".txt"]
        stamps = {path: path.stat().st_mtime for path in paths}
        # Trimming writes an entry again, with a new time stamp. Its name keeps the time by the fuzzer's own clock,
        # and the entries that were not trimmed tell when that clock started.
        ages = {path: int(age[1]) / 1000 for path in paths
                if (age := re.search(r",src:.*,time:(\d+)", path.name))}
        origin = min((stamps[path] - age for path, age in ages.items()), default=0)
        return sorted((origin + ages[path] if path in ages else stamps[path], path) for path in paths)

    def stops_itself(self) -> bool:
        """Whether it ends at a fault that it takes for the report's."""
        return False

    def claims_target(self) -> bool:
        """Whether it says that a run has had the report's whole stack."""
        return False

    def version(self) -> str:
        return ""

    def warm_up(self) -> None:
        """Work that is off the clock."""


class Ebfuzz(Fuzzer):
    kinds = ("ebfuzz",)
    good_statuses = (0, 1)

    def start(self, seconds: int, seed: int, log: IO[bytes]) -> subprocess.Popen[bytes]:
        settings = [f"campaign.output={self.out}", f"campaign.time={seconds}s", f"campaign.random_seed={seed}"]
        cache = ["env", f"XDG_CACHE_HOME={self.scratch}"] if self.cold_cache else []
        argv = [*AS_ROOT, *cache, str(self.tools / "ebfuzz"), "run", str(self.config),
                *(f"--set={setting}" for setting in settings + self.settings)]
        return subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def crashes(self) -> list[Path]:
        return super().crashes() + [path for path in self.out.glob("reproducers/*") if path.suffix != ".txt"]

    def stops_itself(self) -> bool:
        return True

    def claims_target(self) -> bool:
        path = self.out / "result.json"
        return path.exists() and json.loads(path.read_text())["targets"][0]["best_state_score"] >= 1

    def version(self) -> str:
        return digest((self.tools / "ebfuzz").read_bytes())

    def warm_up(self) -> None:
        """Planning leaves the program's graph in the cache."""
        if not self.cold_cache:
            argv = [*AS_ROOT, str(self.tools / "ebfuzz"), "plan", str(self.config),
                    *(f"--set={setting}" for setting in self.settings)]
            done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
            if done.returncode not in self.good_statuses:
                raise BenchError(f"ebfuzz plan failed: {done.stderr.strip()}")

    def figures(self, log: str, seconds: float) -> dict[str, float | str]:
        result = json.loads((self.out / "result.json").read_text())
        fuzzing = result["seconds"] - result["setup_seconds"]
        return {
            "runs_per_second": result["executions"] / fuzzing if fuzzing > 0 else 0,
            "setup_seconds": result["setup_seconds"],
            "ended_early": result["terminated_early"] / max(result["executions"], 1),
            "own_share": statistic(self.out, "own_cpu_time") / result["seconds"],
            "executor": result["executor"],
        }


class Afl(Fuzzer):
    """One binary has both ASan and CmpLog.

    Given a second binary with -c, AFL++ 5.02c runs that one in place of the first too, and so misses ASan's crashes.
    """

    kinds = ("cmplog",)
    cmplog_option = "0"

    def start(self, seconds: int, seed: int, log: IO[bytes]) -> subprocess.Popen[bytes]:
        environment = {
            "ASAN_OPTIONS": f"{self.case.asan_options}:{FAST_ASAN}", "AFL_TMPDIR": str(self.scratch), "AFL_NO_UI": "1",
            "AFL_NO_AFFINITY": "1", "AFL_SKIP_CPUFREQ": "1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
            "TMPDIR": str(self.scratch),
        }
        seeds = self.config.with_name("seeds")
        if not any(seeds.iterdir()):
            # AFL++ does not start without a seed.
            seeds = make_guest_folder(self.scratch / "seeds")
            (seeds / "newline").write_text("\n")
        argv = ["afl-fuzz", "-i", str(seeds), "-o", str(make_guest_folder(self.out)),
                "-V", str(seconds), "-s", str(seed), "-c", self.cmplog_option,
                "--", *self.case.fuzzing_argv(self.kinds[0])]
        return subprocess.Popen(peer.inside(argv, self.scratch, environment, guest().pw_uid, guest().pw_gid),
                                stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def version(self) -> str:
        return peer.version()

    def figures(self, log: str, seconds: float) -> dict[str, float | str]:
        return {"runs_per_second": statistic(self.out, "execs_per_sec")}


class AflWithoutCmplog(Afl):
    kinds = ("afl",)
    cmplog_option = "-"


class LibFuzzer(Fuzzer):
    kinds = ("libfuzzer",)
    dies_with_program = True

    def start(self, seconds: int, seed: int, log: IO[bytes]) -> subprocess.Popen[bytes]:
        queue, crashes = (make_guest_folder(self.out / "default" / name) for name in ("queue", "crashes"))
        argv = [*self.case.fuzzing_argv("libfuzzer"), f"-max_total_time={seconds}", f"-seed={seed}", "-timeout=1",
                "-print_final_stats=1", f"-artifact_prefix={crashes}/id-", str(queue),
                str(self.config.with_name("seeds"))]
        environment = {"ASAN_OPTIONS": f"{self.case.asan_options}:{FAST_ASAN}"}
        return start_as_guest(argv, self.scratch, environment, subprocess.DEVNULL, log)

    def crashes(self) -> list[Path]:
        return list(self.out.glob("default/crashes/id-crash-*"))

    def hangs(self) -> list[Path]:
        return list(self.out.glob("default/crashes/id-timeout-*"))

    def figures(self, log: str, seconds: float) -> dict[str, float | str]:
        runs = re.findall(r"stat::number_of_executed_units: (\d+)", log)
        return {"runs_per_second": sum(map(int, runs)) / seconds}


FUZZERS: dict[str, type[Fuzzer]] = {"ebfuzz": Ebfuzz, "afl": Afl, "afl:no-cmplog": AflWithoutCmplog,
                                    "libfuzzer": LibFuzzer}
