"""Reports of a case's bug that do not come from the build or the source that ebfuzz is given."""

import re
import zlib

from .catalog import Case

MOVED = "report-moved.txt"


def move_lines(report: str) -> str:
    """As if each source file had gained 7 to 56 lines at its top."""
    def moved(place: re.Match[str]) -> str:
        return f"{place[1]}:{int(place[2]) + 7 + zlib.crc32(place[1].encode()) % 50}"

    return re.sub(r"(\S+\.(?:c|cc|cpp|h)):(\d+)", moved, report)


def foreign_reports(case: Case) -> dict[str, str]:
    """Their texts, by file name."""
    stored = {path.name: path.read_text() for path in sorted(case.folder.glob("report-*.txt"))}
    return stored | {MOVED: move_lines((case.folder / "report.txt").read_text())}
