"""Gets upstream tarballs from Debian's source packages, and leaves the system's apt state alone."""

import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

from .catalog import WORK, BenchError, Case, progress

SOURCES = WORK / "sources"
RELEASE = "bookworm"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def is_fetched(case: Case) -> bool:
    path = SOURCES / case.tarball
    return path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() == case.sha256


def mirror() -> str:
    """The Debian mirror that this machine uses."""
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    known = subprocess.run(query, capture_output=True, text=True).stdout.split()
    return known[0] if known else "http://deb.debian.org/debian"


def apt_get(scratch: Path, *arguments: str) -> None:
    places = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "empty", "State::Lists": "lists", "Cache": "cache"}
    options = []
    for option, name in places.items():
        options += ["-o", f"Dir::{option}={scratch / name}"]
    done = subprocess.run(["apt-get", *options, *arguments], cwd=scratch, capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchError(f"apt-get {' '.join(arguments)} failed:\n{done.stderr}")


def fetch(cases: list[Case]) -> None:
    missing = {case.tarball: case for case in cases if not is_fetched(case)}
    if not missing:
        return
    SOURCES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for folder in ("empty", "lists/partial", "cache"):
            (scratch / folder).mkdir(parents=True)
        (scratch / "sources.list").write_text(f"deb-src [signed-by={KEYRING}] {mirror()} {RELEASE} main\n")
        apt_get(scratch, "update")
        for case in missing.values():
            progress(f"fetching {case.tarball}")
            # The mirror's revision may be newer than the case's. Only the upstream tarball matters.
            apt_get(scratch, "source", "--download-only", "--only-source", case.package)
            if (scratch / case.tarball).exists():
                shutil.move(scratch / case.tarball, SOURCES / case.tarball)
            if not is_fetched(case):
                raise BenchError(f"Debian's {case.package} has no {case.tarball} with SHA-256 {case.sha256}; "
                                 f"get it from snapshot.debian.org and put it in {SOURCES}")
