"""The gate and `ebfuzz verify`, judged by Debian's fixes: reversed, as they are, and made too narrow."""

import difflib
import subprocess
import zlib
from dataclasses import replace
from pathlib import Path

from .build import build
from .catalog import BIN, BenchError, Case
from .comparison import markdown_table
from .fetch import fetch, patch_files
from .fuzzers import ebfuzz_json
from .process import AS_ROOT

# A change to each fix, after which it stops the case's witness and little else.
NARROWED = {
    "catdoc-sector-size": ("if (sectorSize < 4)", "if (sectorSize == 1)"),
    "cjson-parse-object": ("_index(input_buffer, 1))", "_index(input_buffer, 1) && input_buffer->length == 7)"),
    "fig2dev-arcbox": ("l->radius == 0)", "l->radius == 0 && l->depth == 50)"),
    "giflib-gcb": ("ByteCount < 4", "ByteCount < 2"),
    "libcue-negative-index": ("i < 0 ||", "i == -18 ||"),
}


def with_patch(case: Case, name: str, text: str, earlier: tuple[str, ...] = ()) -> Case:
    """The case with a patch of the benchmark's own, built."""
    patched = replace(case, patches=(*earlier, name))
    patch_files(patched)[-1].parent.mkdir(exist_ok=True)
    patch_files(patched)[-1].write_text(text, encoding="latin-1")
    build([patched], ["ebfuzz"])
    return patched


def narrowed(case: Case) -> Case:
    text = patch_files(case.fixed())[-1].read_text(encoding="latin-1")
    change = text[text.index("\n+++ "):]
    narrow = text.replace(change, change.replace(*NARROWED[case.name], 1))
    if narrow == text:
        raise BenchError(f"the fix of {case.name} does not hold '{NARROWED[case.name][0]}'")
    return with_patch(case, f"narrow-{zlib.crc32(narrow.encode()):08x}.patch", narrow, case.fix[:-1])


def diff_of(name: str, old: str, new: str) -> str:
    return "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{name}", f"b/{name}"))


def change_between(old: Path, new: Path) -> str:
    names = [path.relative_to(new) for path in sorted(new.rglob("*.[ch]"))]
    return "".join(diff_of(str(name), (old / name).read_text("latin-1"), (new / name).read_text("latin-1"))
                   for name in names if (old / name).exists())


def fresh_output(case: Case, seconds: int) -> list[str]:
    subprocess.run([*AS_ROOT, "rm", "-rf", case.home / "judged"], check=True)
    return [f"--set=campaign.output={case.home / 'judged'}", f"--set=campaign.time={seconds}s"]


def gate(changed: Case, base: Case, seconds: int) -> str:
    change = changed.home / "change.diff"
    change.write_text(change_between(base.tree("ebfuzz"), changed.tree("ebfuzz")), "latin-1")
    done = subprocess.run([*AS_ROOT, BIN / "ebfuzz", "run", "--check", changed.home / "config.ini",
                           *fresh_output(changed, seconds), "--set=targets.report=", f"--set=targets.diff={change}",
                           f"--set=program.base={base.argv('ebfuzz')[0]}"], capture_output=True)
    return {0: "passes", 1: "fails"}.get(done.returncode, "error")


def verify(case: Case, seconds: int) -> str:
    verdict = ebfuzz_json("verify", case.home / "config.ini", case.folder / "witness", *fresh_output(case, seconds))
    return "fixed" if verdict["fixed"] else f"not fixed, by {verdict['crashes'][0]['found_by']}"


def print_changes(cases: list[Case], seconds: int) -> None:
    headings = ["Case", "Gate, fix reversed", "Gate, fix", "verify, fix", "verify, narrow fix"]
    print("\n".join(markdown_table(headings, [])))
    for case in cases:
        fixed = case.fixed()
        fetch([fixed])
        build([case, fixed], ["ebfuzz"])
        cells = [gate(case, fixed, seconds), gate(fixed, case, seconds), verify(fixed, seconds),
                 verify(narrowed(case), seconds) if case.name in NARROWED else ""]
        print(f"| {' | '.join([case.name, *cells])} |", flush=True)
