"""A small language whose programs can be both written out as C and run here, so that each checks the other.

Every decision takes one byte of the input, and is 0 once the input is used up.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

PRELUDE = """\
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
static unsigned char input[256];
static size_t length, position;
static jmp_buf *catcher;
static int *volatile nowhere;
static unsigned choose(unsigned ways) { return position < length ? input[position++] % ways : 0; }
"""


class Returned(Exception):
    pass


class Jumped(Exception):
    pass


class Exited(Exception):
    pass


class Crashed(Exception):
    pass


@dataclass
class Run:
    """`stack` and `trail` hold statements: the open calls, and all that have run."""

    choices: Iterator[int]
    catchers: int = 0
    stack: tuple[Statement, ...] = ()
    trail: list[Statement] = field(default_factory=list)
    crashed: bool = False

    def choose(self, ways: int) -> int:
        return next(self.choices, 0) % ways

    def block(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            self.trail.append(statement)
            statement.run(self)

    def call(self, site: Statement, callee: Function) -> None:
        outer = self.stack
        self.stack += (site,)
        try:
            self.block(callee.body)
        except Returned:
            pass
        self.stack = outer


class Statement(ABC):
    @abstractmethod
    def code(self) -> str:
        """C, with each call on a line of its own."""

    @abstractmethod
    def run(self, run: Run) -> None:
        pass


def braces(statements: Sequence[Statement]) -> str:
    return "{\n" + "".join(statement.code() + "\n" for statement in statements) + "}"


@dataclass(eq=False)
class Function:
    name: str
    attributes: str
    body: list[Statement] = field(default_factory=list)

    def head(self) -> str:
        return f"{self.attributes} void {self.name}(void)"


@dataclass(eq=False)
class Call(Statement):
    callee: Function

    def code(self) -> str:
        return f"{self.callee.name}();"

    def run(self, run: Run) -> None:
        run.call(self, self.callee)


@dataclass(eq=False)
class IndirectCall(Statement):
    callees: list[Function]

    def code(self) -> str:
        names = ", ".join(callee.name for callee in self.callees)
        return f"{{ static void (*table[])(void) = {{ {names} }};\ntable[choose({len(self.callees)})](); }}"

    def run(self, run: Run) -> None:
        run.call(self, self.callees[run.choose(len(self.callees))])


@dataclass(eq=False)
class Branch(Statement):
    taken: list[Statement]
    otherwise: list[Statement]

    def code(self) -> str:
        return f"if (choose(2)) {braces(self.taken)} else {braces(self.otherwise)}"

    def run(self, run: Run) -> None:
        run.block(self.taken if run.choose(2) else self.otherwise)


@dataclass(eq=False)
class Loop(Statement):
    body: list[Statement]

    def code(self) -> str:
        return f"while (choose(2)) {braces(self.body)}"

    def run(self, run: Run) -> None:
        while run.choose(2):
            run.block(self.body)


@dataclass(eq=False)
class Catch(Statement):
    """A call under setjmp."""

    call: Call
    handler: list[Statement]

    def code(self) -> str:
        return (
            "{ jmp_buf here, *volatile outer = catcher;\n"
            f"if (!setjmp(here)) {{ catcher = &here;\n{self.call.code()}\ncatcher = outer; }}\n"
            f"else {{ catcher = outer; {braces(self.handler)} }} }}"
        )

    def run(self, run: Run) -> None:
        stack, catchers = run.stack, run.catchers
        run.catchers += 1
        try:
            self.call.run(run)
            run.catchers = catchers
        except Jumped:
            run.stack, run.catchers = stack, catchers
            run.block(self.handler)


class Jump(Statement):
    def code(self) -> str:
        return "if (catcher) longjmp(*catcher, 1);"

    def run(self, run: Run) -> None:
        if run.catchers:
            raise Jumped


class Return(Statement):
    def code(self) -> str:
        return "return;"

    def run(self, run: Run) -> None:
        raise Returned


class Exit(Statement):
    def code(self) -> str:
        return "exit(0);"

    def run(self, run: Run) -> None:
        raise Exited


@dataclass(eq=False)
class Fault(Statement):
    """The compiler knows that abort ends the run, but not that the store does."""

    aborts: bool

    def code(self) -> str:
        return "abort();" if self.aborts else "*nowhere = 1;"

    def run(self, run: Run) -> None:
        run.stack += (self,)
        raise Crashed


@dataclass
class Program:
    functions: list[Function]

    def code(self) -> str:
        heads = "".join(f"{function.head()};\n" for function in self.functions)
        bodies = "".join(f"{function.head()} {braces(function.body)}\n" for function in self.functions)
        main = f"int main(void) {{\nlength = fread(input, 1, sizeof(input), stdin);\n{self.functions[0].name}();\n}}\n"
        return PRELUDE + heads + bodies + main

    def run(self, data: bytes) -> Run:
        run = Run(iter(data))
        try:
            run.block(self.functions[0].body)
        except (Returned, Exited):
            pass
        except Crashed:
            run.crashed = True
        return run
