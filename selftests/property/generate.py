"""Random programs: call graphs with loops, recursion, function pointers, shared helpers, early returns and longjmp."""

from collections.abc import Callable
from random import Random

from .program import Branch, Call, Catch, Exit, Fault, Function, IndirectCall, Jump, Loop, Program, Return, Statement

ATTRIBUTES = ["", "static", "static", "__attribute__((noinline))", "static inline __attribute__((always_inline))"]
MAX_NESTING = 2


class Generator:
    """Only a decision leads to an earlier function, so every run ends soon after its input does."""

    def __init__(self, random: Random, is_plain: bool) -> None:
        """A plain program has no longjmp, recursion or pointers, and so its functions can take uretprobes."""
        self.random = random
        self.is_plain = is_plain
        self.functions = [Function(f"f{i}", random.choice(ATTRIBUTES)) for i in range(random.randint(5, 10))]

    def block(self, index: int, nesting: int) -> list[Statement]:
        return [self.statement(index, nesting) for _ in range(self.random.randint(1, 2 if nesting else 3))]

    def statement(self, index: int, nesting: int) -> Statement:
        random, later = self.random, self.functions[index + 1:]
        jumps: list[Statement] = [] if self.is_plain else [Jump(), Jump()]
        makers: list[tuple[float, Callable[[], Statement]]] = [
            (1, lambda: Branch([random.choice([Return(), Return(), *jumps, Exit()])], [])),
            (0 if self.is_plain else 0.3, lambda: Branch([Call(random.choice(self.functions[:index + 1]))], [])),
        ]
        if later:
            makers += [
                (4, lambda: Call(random.choice(later))),
                (0 if self.is_plain else 1, lambda: IndirectCall(random.choices(later, k=3))),
            ]
        if later and nesting < MAX_NESTING:
            makers += [
                (3, lambda: Branch(self.block(index, nesting + 1), self.block(index, nesting + 1))),
                (0.7, lambda: Loop(self.block(index, nesting + 1))),
                (0.6, lambda: Catch(Call(random.choice(later)), self.block(index, nesting + 1))),
            ]
        return random.choices([maker for _, maker in makers], [weight for weight, _ in makers])[0]()

    def program(self) -> Program:
        for index, function in enumerate(self.functions):
            function.body = self.block(index, 0)
        for function in self.random.sample(self.functions[2:], 2):
            fault = Branch([Branch([Fault(aborts=self.random.random() < 0.5)], [])], [])
            function.body.insert(self.random.randint(0, len(function.body)), fault)
        return Program(self.functions)
