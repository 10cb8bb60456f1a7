"""What the processes below this one hold and have used, read from /proc. Needs root."""

import ctypes
import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from .catalog import BIN

PR_SET_CHILD_SUBREAPER = 36
TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Process:
    """Equal to itself at another time, and not to a later process with its pid."""

    pid: int
    started: int
    name: str = field(compare=False)
    is_zombie: bool = field(compare=False)
    own_ticks: int = field(compare=False)
    reaped_ticks: int = field(compare=False)


@dataclass
class Holdings:
    own_megabytes: float = 0
    program_megabytes: float = 0
    descriptors: int = 0
    bpf_objects: set[tuple[str, int]] = field(default_factory=set)  # bpftool's word for the kind, and the id


def adopt_orphans() -> None:
    """A process that outlives its parent then stays below this one."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "cannot become a subreaper")


def descendants() -> list[Process]:
    children = defaultdict(list)
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            head, _, tail = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(") ")
        except OSError:
            continue
        state, *rest = tail.split()
        stat = dict(enumerate(map(int, rest), 4))  # numbered as in proc(5)
        children[stat[4]].append(Process(int(pid), stat[22], head.partition("(")[2], state == "Z",
                                         stat[14] + stat[15], stat[16] + stat[17]))
    found = list(children[os.getpid()])
    for process in found:
        found += children[process.pid]
    return found


def processor_seconds(before: list[Process], after: list[Process]) -> float:
    """The time used between two looks. A process that ended may or may not have been added to its parent's."""
    earlier, ended = {process: process for process in before}, set(before) - set(after)
    own = sum(now.own_ticks - (earlier[now].own_ticks if now in earlier else 0) for now in after)
    reaped = sum(now.reaped_ticks - (earlier[now].reaped_ticks if now in earlier else 0) for now in after)
    counted = sum(process.own_ticks + process.reaped_ticks for process in ended)
    return (own + max(0, reaped - counted)) / TICKS_PER_SECOND


def add_holdings(total: Holdings, folder: Path) -> None:
    # The proportional size counts a page once, however many forks share it.
    size = re.search(r"^Pss: +(\d+) kB", (folder / "smaps_rollup").read_text(), re.MULTILINE)
    megabytes = int(size[1]) / 1024 if size else 0
    if (folder / "exe").samefile(BIN / "ebfuzz"):
        total.own_megabytes += megabytes
    else:
        total.program_megabytes += megabytes
    descriptors = list((folder / "fdinfo").iterdir())
    total.descriptors += len(descriptors)
    for descriptor in descriptors:
        ids = re.findall(r"^(prog|link|map)_id:\s+(\d+)", descriptor.read_text(), re.MULTILINE)
        total.bpf_objects |= {(kind, int(number)) for kind, number in ids}


def holdings(processes: list[Process]) -> Holdings:
    total = Holdings()
    for process in processes:
        try:
            add_holdings(total, Path(f"/proc/{process.pid}"))
        except (FileNotFoundError, ProcessLookupError):
            pass  # It has ended, or closed that descriptor.
    return total
