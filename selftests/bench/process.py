"""Runs programs on untrusted input: never as root, and in a folder that is thrown away."""

import os
import pwd
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from .catalog import BenchError

AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]


def guest() -> pwd.struct_passwd:
    """The user that ebfuzz would choose, so that every fuzzer's program has the same rights."""
    uid = os.geteuid() or int(os.environ.get("SUDO_UID", 0))
    return pwd.getpwuid(uid) if uid else pwd.getpwnam("nobody")


def make_guest_folder(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    os.chown(path, guest().pw_uid, -1)
    return path


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """In memory, so that no fuzzer waits for a disk."""
    with tempfile.TemporaryDirectory(dir="/dev/shm", prefix="ebfuzz-bench-") as name:
        yield make_guest_folder(Path(name))


def start_as_guest(argv: list[str], cwd: Path, environment: dict[str, str], stdin: IO[bytes] | int,
                   stderr: IO[bytes] | int, stdout: IO[bytes] | int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
    user, is_root = guest(), os.geteuid() == 0
    try:
        return subprocess.Popen(argv, cwd=cwd, env={"PATH": os.environ["PATH"], "TMPDIR": str(cwd)} | environment,
                                stdin=stdin, stdout=stdout, stderr=stderr, user=user.pw_uid if is_root else None,
                                group=user.pw_gid if is_root else None, extra_groups=[] if is_root else None)
    except PermissionError as refusal:
        raise BenchError(f"{user.pw_name} may not run {argv[0]}; set BENCH_DIR to a folder that all can read") \
            from refusal
