"""Builds each case, by its unchanged recipe, once for each tool."""

import fcntl
import os
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from .catalog import BIN, BenchError, Case, digest, progress
from .fetch import SOURCES, patch_files
from .foreign import foreign_reports

BASE_FLAGS = "-g -O1 -fno-omit-frame-pointer"
ASAN_FLAGS = f"{BASE_FLAGS} -fsanitize=address"


@dataclass(frozen=True)
class Toolchain:
    cc: str
    cxx: str
    flags: str = ASAN_FLAGS
    environment: dict[str, str] = field(default_factory=dict)
    harnesses_only: bool = False


TOOLCHAINS = {
    "ebfuzz": Toolchain(str(BIN / "ebfuzz-cc"), str(BIN / "ebfuzz-c++")),
    # The compiler that made the reports, so that the judge can compare lines.
    "plain": Toolchain("clang-14", "clang++-14"),
    "afl": Toolchain("afl-clang-fast", "afl-clang-fast++"),
    # It only logs operands, so a sanitizer would slow AFL++ for nothing.
    "cmplog": Toolchain("afl-clang-fast", "afl-clang-fast++", BASE_FLAGS, {"AFL_LLVM_CMPLOG": "1"}),
    "libfuzzer": Toolchain("clang-19", "clang++-19", f"{ASAN_FLAGS} -fsanitize=fuzzer-no-link", harnesses_only=True),
}


def fingerprint(kind: str) -> str:
    """Changes when a build of this kind would."""
    toolchain = TOOLCHAINS[kind]
    compiler = shutil.which(toolchain.cc)
    if not compiler:
        raise BenchError(f"{toolchain.cc} is missing; 'make bench' builds or installs it")
    parts = [Path(compiler), *(sorted((BIN.parent / "lib/ebfuzz").glob("*")) if kind == "ebfuzz" else [])]
    return digest(toolchain.flags.encode(), *(part.read_bytes() for part in parts if part.is_file()))


def stamp(case: Case, kind: str) -> Path:
    return case.tree(kind) / ".built"


def is_current(case: Case, kind: str) -> bool:
    return stamp(case, kind).exists() and stamp(case, kind).read_text() == fingerprint(kind)


def require_build(case: Case, kind: str) -> None:
    if not stamp(case, kind).exists():
        raise BenchError(f"{case.name} has no {kind} build; run the build step first")
    if not is_current(case, kind):
        progress(f"warning: the {kind} build of {case.name} comes from another compiler; the build step renews it")


def run_recipe(case: Case, kind: str) -> None:
    tree, toolchain = case.tree(kind), TOOLCHAINS[kind]
    shutil.rmtree(tree, ignore_errors=True)
    tree.mkdir()
    subprocess.run(["tar", "xf", SOURCES / case.tarball, "--strip-components=1", "--no-same-owner"],
                   cwd=tree, check=True)
    for patch in patch_files(case):
        applied = subprocess.run(["patch", "-p1", "--force", "-i", patch], cwd=tree, capture_output=True, text=True)
        if applied.returncode != 0:
            raise BenchError(f"{patch} does not apply to {case.name}:\n{applied.stdout}{applied.stderr}")
    if case.harness:
        shutil.copy(case.harness, tree)

    # Nothing else is inherited: MAKEFLAGS, for one, would carry our own variables into the recipe's make.
    environment = {
        "PATH": os.environ["PATH"], "HOME": str(Path.home()), "ASAN_OPTIONS": "detect_leaks=0",
        "CC": toolchain.cc, "CXX": toolchain.cxx, "CFLAGS": toolchain.flags, "CXXFLAGS": toolchain.flags,
    } | toolchain.environment
    with open(tree / "build.log", "w") as log:
        done = subprocess.run(["sh", "-ec", case.recipe], cwd=tree, env=environment, stdin=subprocess.DEVNULL,
                              stdout=log, stderr=log)
    if done.returncode != 0:
        raise BenchError(f"the {kind} build of {case.name} failed; see {log.name}")


def build_once(case: Case, kind: str) -> None:
    tree = case.tree(kind)
    tree.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{tree}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_current(case, kind):
            return
        started, compiler = time.monotonic(), fingerprint(kind)
        run_recipe(case, kind)
        stamp(case, kind).write_text(compiler)
        progress(f"built {case.package} for {kind} in {time.monotonic() - started:.0f} s")


def write_configs(case: Case) -> None:
    shutil.copytree(case.seeds, case.home / "seeds", dirs_exist_ok=True)
    shutil.copy(case.folder / "report.txt", case.home)
    for name, text in foreign_reports(case).items():
        (case.home / name).write_text(text)
    for name, target in (("config.ini", "report = report.txt"), ("scan.ini", "scan = auto")):
        (case.home / name).write_text(
            f"[program]\ncommand = {shlex.join(case.fuzzing_argv('ebfuzz'))}\nsource = {case.tree('ebfuzz')}\n"
            f"env = ASAN_OPTIONS={case.asan_options}\n\n"
            f"[targets]\n{target}\n\n"
            "[campaign]\nseeds = seeds/\ntime = 180s\n")


def build(cases: list[Case], kinds: list[str]) -> None:
    """One failure does not keep the other cases from being built."""
    failures = []
    for case in cases:
        write_configs(case)
    for kind in kinds:
        for case in {case.tree(kind): case for case in cases}.values():
            try:
                if case.harness or not TOOLCHAINS[kind].harnesses_only:
                    build_once(case, kind)
            except BenchError as failure:
                failures.append(str(failure))
    if failures:
        raise BenchError("\n".join(dict.fromkeys(failures)))
