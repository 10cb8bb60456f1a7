"""The judge's rule and the tables' arithmetic, on which every published figure rests."""

import unittest

from .census import TICKS_PER_SECOND, Process, processor_seconds
from .judge import signature
from .soak import interpolate, keeps_growing
from .table import markdown
from .trials import Record

SOURCES = {"a.c"}


def report(kind: str, *frames: str, freed_by: str = "") -> str:
    def stack(entries: tuple[str, ...]) -> str:
        return "".join(f"    #{depth} 0x55aa in {entry}\n" for depth, entry in enumerate(entries))

    freeing = f"\nfreed by thread T0 here:\n{stack((freed_by,))}" if freed_by else ""
    return f"==1==ERROR: AddressSanitizer: {kind} on address 0x10\n{stack(frames)}{freeing}"


def trial(label: str, found: float | None) -> Record:
    return {"experiment": "run", "case": "a", "label": label, "limit": 180, "harness": False, "found": found,
            "setup_seconds": 0.1}


class JudgeRule(unittest.TestCase):
    def agree(self, first: str, second: str) -> bool:
        return signature(first, SOURCES) == signature(second, SOURCES)

    def test_an_overflow_may_show_as_a_segv_in_another_folder(self) -> None:
        self.assertTrue(self.agree(report("heap-buffer-overflow", "memcpy (/x/p+0x10)", "f(int) /x/a.c:3:1"),
                                   report("SEGV", "copy libc/copy.S:9", "f(int) /y/a.c:3:1")))

    def test_another_line_is_another_bug(self) -> None:
        self.assertFalse(self.agree(report("SEGV", "f /x/a.c:3:1"), report("SEGV", "f /x/a.c:4:1")))

    def test_another_freeing_function_is_another_bug(self) -> None:
        self.assertFalse(self.agree(report("heap-use-after-free", "f /x/a.c:3", freed_by="g /x/a.c:7"),
                                    report("heap-use-after-free", "f /x/a.c:3", freed_by="h /x/a.c:9")))

    def test_recursion_is_told_by_the_recurring_function(self) -> None:
        deep = report("stack-overflow", *["f /x/a.c:3"] * 5)
        self.assertTrue(self.agree(deep, report("stack-overflow", "g /x/a.c:7", *["f /x/a.c:3"] * 4)))
        self.assertFalse(self.agree(deep, report("stack-overflow", "f /x/a.c:3", *["g /x/a.c:7"] * 4)))


class Table(unittest.TestCase):
    def test_a_miss_is_shown_as_one_and_counted_as_the_limit(self) -> None:
        text = markdown([trial("ebfuzz", time) for time in (0.2, 0.5, 4)] +
                        [trial("afl", time) for time in (30, None, None)])
        self.assertIn("| a | 0.5 (0.2 to 4.0), 3/3 | miss (30.0 to miss), 1/3 |", text)
        self.assertIn("afl reproduces 0 of 1 cases", text)
        self.assertIn("180.00 times as fast as afl", text)


class Soak(unittest.TestCase):
    def test_a_steady_rise_is_a_leak_and_a_warm_up_or_one_step_is_not(self) -> None:
        self.assertTrue(keeps_growing([100, 110, 120, 130, 140]))
        self.assertFalse(keeps_growing([50, 90, 100, 101, 102]))
        self.assertFalse(keeps_growing([100, 100, 100, 100, 150]))

    def test_runs_between_two_counts_are_spread_evenly(self) -> None:
        self.assertEqual([interpolate([(10, 0), (20, 100)], moment) for moment in (5, 15, 25)], [0, 50, 100])

    def test_an_ended_process_is_counted_once_whether_or_not_its_parent_waited(self) -> None:
        def process(pid: int, own: int, reaped: int) -> Process:
            return Process(pid, 0, "", False, own * TICKS_PER_SECOND, reaped * TICKS_PER_SECOND)

        before = [process(1, 5, 0), process(2, 10, 0)]
        self.assertEqual(processor_seconds(before, [process(1, 6, 12)]), 3)
        self.assertEqual(processor_seconds(before, [process(1, 6, 0), process(3, 1, 0)]), 2)
