"""What a `Recognizer` answers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gaborlab.gabor.wavelets import GaborBank


@dataclass(frozen=True)
class Decision:
    """Whether two faces are taken for one person. It is true in an `if` only when they are.

    Attributes
    ----------
    same
        Whether the score reaches the threshold, in two photos that show enough.
    score, threshold, far
        The pair's score, and its threshold for the false-accept rate `far`.
    reason
        Why the recogniser cannot tell, or None: "blurred", "covered", "overexposed", "too small",
        "no clear face" or "several faces".
    """

    same: bool
    score: float
    threshold: float
    far: float
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.same

    def __repr__(self) -> str:
        if self.reason:
            return f"cannot tell: {self.reason}"
        verdict = "same person" if self.same else "not shown to be the same person"
        return (
            f"{verdict}: score {self.score:.3f}, threshold {self.threshold:.3f} "
            f"for a false-accept rate of {100 * self.far:g}%"
        )


@dataclass(frozen=True)
class Match:
    """A probe's best match in a gallery. It is true in an `if` only when a person is named.

    Attributes
    ----------
    person, known
        `nearest` and True, or else "unknown" and False.
    nearest, index
        The person and the position of the gallery's best image.
    score, threshold, reason
        As in a `Decision`.
    """

    person: Any
    known: bool
    nearest: Any
    index: int
    score: float
    threshold: float
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.known


@dataclass(frozen=True, eq=False)
class Explanation:
    """Parts that add up to score - threshold: positive for one person, negative for two.

    Mirrored halves are averaged, so the left and the right of a face speak alike.

    Attributes
    ----------
    score, threshold
        As in a `Decision`.
    evidence : (nodes, wavelets) array
        The parts. `nodes` and `wavelets` give their sums.
    areas : (nodes,) array
        The share of the face that each node speaks for.
    faces, bank
        The two faces, and the wavelets, measured in pixels of the aligned frame.
    """

    score: float
    threshold: float
    evidence: np.ndarray = field(repr=False)
    areas: np.ndarray = field(repr=False)
    faces: tuple[Any, Any] = field(repr=False)
    bank: GaborBank = field(repr=False)

    @property
    def nodes(self) -> dict[str, float]:
        """Each node's part, from the most in favour to the most against."""
        parts = zip(self.faces[0].layout.names, self.evidence.sum(axis=1).tolist(), strict=True)
        return dict(sorted(parts, key=lambda part: -part[1]))

    @property
    def wavelets(self) -> np.ndarray:
        """Each wavelet's part, (levels, directions)."""
        return self.evidence.sum(axis=0).reshape(self.bank.levels, self.bank.directions)

    def _repr_png_(self) -> bytes:
        from gaborlab.plots.showing import to_png

        return to_png(self)
