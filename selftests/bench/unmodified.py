"""Commands as plain gcc builds them, with `coverage = probes`."""

import json
import shlex
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from .build import build
from .catalog import BenchError, Case
from .comparison import markdown_table
from .contenders import Contender
from .fuzzers import ebfuzz_json
from .process import AS_ROOT, scratch_folder
from .trials import Record

SPEED_SECONDS = 20


def probed_settings(case: Case) -> list[str]:
    return ["--set=program.coverage=probes", f"--set=program.command={shlex.join(case.fuzzing_argv('gcc'))}"]


def campaign(case: Case, settings: list[str], contender: Contender, core: int) -> Record:
    with scratch_folder() as folder:
        argv = [*AS_ROOT, "taskset", "-c", str(core), str(contender.tools / "ebfuzz"), "run",
                str(case.home / "config.ini"), *probed_settings(case), *settings,
                *(f"--set={setting}" for setting in contender.settings), f"--set=campaign.output={folder / 'out'}"]
        done = subprocess.run(argv, capture_output=True, text=True)
        if done.returncode not in (0, 1):
            raise BenchError(f"{contender.label} failed on {case.name}:\n{done.stderr}")
        result: Record = json.loads((folder / "out/result.json").read_text())
        return result


def print_unmodified(cases: list[Case], rivals: list[Contender], cores: list[int], seconds: int) -> None:
    """The first contender is timed to the crash. Then all run side by side, and go on after crashes."""
    commands = [case for case in cases if not case.harness]
    build(commands, ["gcc"])
    rows, ratios = [], []
    for case in commands:
        witness = ebfuzz_json("replay", case.home / "config.ini", case.folder / "witness", *probed_settings(case))
        target = campaign(case, [f"--set=campaign.time={seconds}s"], rivals[0], cores[0])["targets"][0]
        going_on = [f"--set=campaign.time={SPEED_SECONDS}s", "--set=campaign.keep_going=on"]
        with ThreadPoolExecutor(len(cores)) as pool:
            results = list(pool.map(partial(campaign, case, going_on), rivals, cores * len(rivals)))
        rates = [result["executions"] / result["seconds"] for result in results]
        ratios.append(rates[0] / rates[-1])
        rows.append([case.name, "ENDED EARLY" if witness["terminated_early"] else witness["targets"][0]["verdict"],
                     f"{target['seconds']:.1f}" if target["verdict"] == "reproduced" else "miss",
                     f"{results[0]['terminated_early'] / results[0]['executions']:.0%}",
                     *(f"{rate:,.0f}" for rate in rates)])
    print("\n".join(markdown_table(["Case", "Witness", "Seconds", "Ended early",
                                    *(f"{rival.label}, runs a second" for rival in rivals)], rows)))
    print(f"\nThe geometric mean of the first rate over the last is {statistics.geometric_mean(ratios):.2f}.")
