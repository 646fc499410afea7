"""Exercises that check a reader's answer, and say what went wrong. A check never raises."""

import html
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

LOOKS = {
    "right": ("✓ Right.", "#009E73"),
    "wrong": ("✗ Not yet.", "#D55E00"),
    "unsolved": ("Your turn.", "#8A8A8A"),
}


@dataclass(frozen=True, repr=False)
class Feedback:
    """What a check says. It shows itself as the last line of a cell."""

    status: Literal["right", "wrong", "unsolved"]
    message: str

    def __repr__(self) -> str:
        return f"{LOOKS[self.status][0]} {self.message}".strip()

    def _repr_html_(self) -> str:
        verdict, colour = LOOKS[self.status]
        style = f"border-left: 4px solid {colour}; padding: 4px 10px"
        return f'<div style="{style}"><b>{verdict}</b> {html.escape(self.message)}</div>'


UNSOLVED = Feedback("unsolved", "Replace the three dots, and run the cell again.")


@dataclass
class Exercise:
    """An exercise with one right answer: a value or, if there are `cases`, a function.

    `cases()` lists the arguments to try the reader's function on. `mistakes` maps what to say to
    the wrong answer that deserves it; any other wrong answer gets the `hint`, and the right one
    gets the `moral`. Numbers may differ by `tolerance` times the largest right one.

    >>> double = Exercise(lambda x: 2 * x, cases=lambda: [(3,)], hint="Add x to itself.",
    ...                   mistakes={"That is the square.": lambda x: x * x})
    >>> double.check(lambda x: x**2)
    ✗ Not yet. That is the square.
    """

    right: Any
    cases: Callable[[], Sequence[tuple]] | None = None
    mistakes: dict[str, Any] = field(default_factory=dict)
    hint: str = ""
    moral: str = ""
    tolerance: float = 1e-3

    def check(self, answer: Any) -> Feedback:
        """Judge an answer."""
        if _blank(answer):
            return UNSOLVED
        if self.cases and not callable(answer):
            return Feedback("wrong", "Pass the function itself, without calling it.")
        try:
            results = self._results(answer)
        except Exception as error:
            return _raised(error)
        if all(map(_blank, results)):
            return Feedback(
                "unsolved", "Make your function return the answer, and run the cell again."
            )
        fault = self._fault(results, self.right)
        if fault is None:
            return Feedback("right", self.moral)
        for message, mistake in self.mistakes.items():
            if self._fault(results, mistake) is None:
                return Feedback("wrong", message)
        return Feedback("wrong", f"{fault} {self.hint}".strip())

    @property
    def wrong_answers(self) -> list[Any]:
        """The mistakes that this exercise knows."""
        return list(self.mistakes.values())

    def _results(self, answer: Any) -> list[Any]:
        return [answer(*case) for case in self.cases()] if self.cases else [answer]

    def _fault(self, results: list[Any], model: Any) -> str | None:
        """How the results differ from those of the `model` answer, if they do."""
        for result, expected in zip(results, self._results(model), strict=True):
            if isinstance(expected, str):
                if str(result).strip().lower() != expected.lower():
                    return ""
                continue
            try:
                got, wanted = np.asarray(result, complex), np.asarray(expected, complex)
            except (TypeError, ValueError):
                return f"Expected numbers, but got a {type(result).__name__}."
            if got.shape != wanted.shape:
                shape = f"shape {wanted.shape}" if wanted.ndim else "one number"
                return f"Expected {shape}, but got shape {got.shape}."
            if not np.isfinite(got).all():
                return "The result holds NaN or infinity."
            error = np.abs(got - wanted)
            if error.max() > self.tolerance * (np.abs(wanted).max() or 1):
                if not self.cases:
                    return ""  # the number would give the answer away
                yours, ours = (np.real_if_close(x.flat[error.argmax()]) for x in (got, wanted))
                return f"In one test you have {yours:.3g} where {ours:.3g} is right."
        return None


@dataclass
class OpenExercise:
    """An exercise with many right answers. `judge(answer)` returns what is wrong, or None."""

    judge: Callable[[Any], str | None]
    wrong_answers: list[Any]  # examples, for the tests
    moral: str = ""

    def check(self, answer: Any) -> Feedback:
        """Judge an answer."""
        if _blank(answer):
            return UNSOLVED
        try:
            fault = self.judge(answer)
        except Exception as error:
            return _raised(error)
        return Feedback("right", self.moral) if fault is None else Feedback("wrong", fault)


def _blank(answer: Any) -> bool:
    return answer is None or answer is Ellipsis


def _raised(error: Exception) -> Feedback:
    frames = traceback.extract_tb(error.__traceback__)
    line = f" at `{frames[-1].line}`" if frames[-1].line else ""
    return Feedback("wrong", f"Trying your answer raised {type(error).__name__}{line}: {error}")
