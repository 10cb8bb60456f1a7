"""How each fuzzer is started, and where it leaves its inputs and its figures."""

import json
import re
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from .catalog import BIN, BenchError, Case
from .process import AS_ROOT, make_guest_folder, start_as_guest

# What AFL++ sets by default for speed. libFuzzer gets the same.
FAST_ASAN = "abort_on_error=1:symbolize=0:malloc_context_size=0"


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
    config: str
    settings: list[str]
    cold_cache: bool

    kinds = tuple[str, ...]()  # the builds that it runs
    stops_itself = False  # at the time limit, and at a crash that it takes for the report's
    dies_with_program = False
    good_statuses = tuple[int, ...]([0])

    @abstractmethod
    def start(self, seconds: int, seed: int, log: IO[bytes]) -> subprocess.Popen[bytes]: ...

    @abstractmethod
    def figures(self, log: str, seconds: float) -> dict[str, float | str]:
        """At least `runs_per_second`, given all that it printed and how long it ran."""

    def crashes(self) -> list[Path]:
        return list(self.out.glob("default/crashes/id*"))


class Ebfuzz(Fuzzer):
    kinds = ("ebfuzz",)
    stops_itself = True
    good_statuses = (0, 1)

    def start(self, seconds: int, seed: int, log: IO[bytes]) -> subprocess.Popen[bytes]:
        settings = [f"campaign.output={self.out}", f"campaign.time={seconds}s", f"campaign.random_seed={seed}"]
        cache = ["env", f"XDG_CACHE_HOME={self.scratch}"] if self.cold_cache else []
        argv = [*AS_ROOT, *cache, str(BIN / "ebfuzz"), "run", str(self.case.home / self.config),
                *(f"--set={setting}" for setting in settings + self.settings)]
        return subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def crashes(self) -> list[Path]:
        return super().crashes() + [path for path in self.out.glob("reproducers/*") if path.suffix != ".txt"]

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
    kinds = ("afl", "cmplog")

    def start(self, seconds: int, seed: int, log: IO[bytes]) -> subprocess.Popen[bytes]:
        environment = {
            "ASAN_OPTIONS": f"{self.case.asan_options}:{FAST_ASAN}", "AFL_TMPDIR": str(self.scratch), "AFL_NO_UI": "1",
            "AFL_NO_AFFINITY": "1", "AFL_SKIP_CPUFREQ": "1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
        }
        argv = ["afl-fuzz", "-i", str(self.case.home / "seeds"), "-o", str(make_guest_folder(self.out)),
                "-V", str(seconds), "-s", str(seed), "-c", self.case.argv("cmplog")[0],
                "--", *self.case.fuzzing_argv("afl")]
        return start_as_guest(argv, self.scratch, environment, subprocess.DEVNULL, log, log)

    def figures(self, log: str, seconds: float) -> dict[str, float | str]:
        return {"runs_per_second": statistic(self.out, "execs_per_sec")}


class LibFuzzer(Fuzzer):
    kinds = ("libfuzzer",)
    dies_with_program = True

    def start(self, seconds: int, seed: int, log: IO[bytes]) -> subprocess.Popen[bytes]:
        queue, crashes = (make_guest_folder(self.out / "default" / name) for name in ("queue", "crashes"))
        argv = [*self.case.fuzzing_argv("libfuzzer"), f"-max_total_time={seconds}", f"-seed={seed}", "-timeout=1",
                "-print_final_stats=1", f"-artifact_prefix={crashes}/id-", str(queue), str(self.case.home / "seeds")]
        environment = {"ASAN_OPTIONS": f"{self.case.asan_options}:{FAST_ASAN}"}
        return start_as_guest(argv, self.scratch, environment, subprocess.DEVNULL, log)

    def crashes(self) -> list[Path]:
        return list(self.out.glob("default/crashes/id-crash-*"))

    def figures(self, log: str, seconds: float) -> dict[str, float | str]:
        runs = re.findall(r"stat::number_of_executed_units: (\d+)", log)
        return {"runs_per_second": sum(map(int, runs)) / seconds}


FUZZERS: dict[str, type[Fuzzer]] = {"ebfuzz": Ebfuzz, "afl": Afl, "libfuzzer": LibFuzzer}
