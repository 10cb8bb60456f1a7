"""Gets upstream tarballs and patches from Debian's source packages, and leaves the system's apt state alone."""

import hashlib
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from .catalog import WORK, BenchError, Case, progress

SOURCES = WORK / "sources"
RELEASE = "bookworm"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def patch_files(case: Case) -> list[Path]:
    return [SOURCES / f"{case.package}-patches" / name for name in case.patches]


def has_tarball(case: Case) -> bool:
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


def keep_sources(case: Case, downloads: Path) -> None:
    if (downloads / case.tarball).exists():
        shutil.copy(downloads / case.tarball, SOURCES)
    if not has_tarball(case):
        raise BenchError(f"Debian's {case.package} has no {case.tarball} with SHA-256 {case.sha256}; "
                         f"get it from snapshot.debian.org and put it in {SOURCES}")
    for path in patch_files(case):
        with tarfile.open(next(downloads.glob(f"{case.package}_*.debian.tar.*"))) as packaging:
            members = [member for member in packaging if Path(member.name).name == path.name]
            patch = packaging.extractfile(members[0]) if members else None
            if not patch:
                raise BenchError(f"Debian's {case.package} no longer has {path.name}; "
                                 f"get it from snapshot.debian.org and put it in {path.parent}")
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(patch.read())


def fetch(cases: list[Case]) -> None:
    missing = [case for case in cases if not has_tarball(case) or not all(map(Path.exists, patch_files(case)))]
    if not missing:
        return
    SOURCES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for folder in ("empty", "lists/partial", "cache"):
            (scratch / folder).mkdir(parents=True)
        (scratch / "sources.list").write_text(f"deb-src [signed-by={KEYRING}] {mirror()} {RELEASE} main\n")
        apt_get(scratch, "update")
        for package in dict.fromkeys(case.package for case in missing):
            progress(f"fetching {package}")
            # The mirror's revision may be newer than the case's. Only the upstream tarball and the patches matter.
            apt_get(scratch, "source", "--download-only", "--only-source", package)
        for case in missing:
            keep_sources(case, scratch)
