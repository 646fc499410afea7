"""What a finder asks of its two parts, so that published, rival and improved ones swap freely."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from gaborlab.finding.alignment import Pose, Pyramid
from gaborlab.gabor.layout import Layout

TIGHTEST_CROP = 100  # frame pixels: a photo's shorter side must show at least this much of a face
UPRIGHT = 45.0  # degrees: how far a face may be turned, unless a search says otherwise
CENTRAL = 45  # frame pixels from a face's centre: it covers what lies within, such as its mouth
DOMINANT = 1.5  # a face this many times as wide as all others is taken for a photo's subject
MAX_EFFORT = 16  # the most that `scales` may ask for, in multiples of a detector's usual search


class Detection(NamedTuple):
    """A place where a face may be, and the detector's score there."""

    pose: Pose
    score: float


class Candidate(NamedTuple):
    """A detection with its landmarks: the nodes after each round, (r, n, 2), and the final pose."""

    rounds: np.ndarray
    pose: Pose
    score: float


@dataclass(frozen=True)
class Search:
    """Where a detector looks for faces.

    Parameters
    ----------
    max_angle, scales, start, central
        As in `FaceFinder.find`.
    """

    max_angle: float | None = None
    scales: tuple[float, float] | None = None
    start: Pose | None = None
    central: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.max_angle, bool) or not 0 <= self._limit <= 180:
            raise ValueError(f"max_angle is in degrees, from 0 to 180; got {self.max_angle}.")
        scales = self.scales
        if scales is not None and not (np.shape(scales) == (2,) and 0.1 <= scales[0] <= scales[1]):
            raise ValueError(
                f"scales is (low, high), from 0.1 up, where 1 means pupils 56 px apart; "
                f"got {scales}."
            )
        if not isinstance(self.start, Pose | None):
            raise TypeError("start is a Pose, such as face.pose or gl.Pose.from_eyes(left, right).")
        if self.start and self.central:
            raise ValueError("start and central each say where the face is: give only one.")

    @property
    def _limit(self) -> float:
        return UPRIGHT if self.max_angle is None else self.max_angle

    def angles(self, step: float) -> np.ndarray:
        """Multiples of `step` that come within half a step of every allowed angle."""
        count = math.ceil(self._limit / step - 0.5)
        angles = step * np.arange(-count, count + 1)
        return angles[angles > -180 + 1e-6]

    def allows(self, angle: float) -> bool:
        """Whether a local search may try this angle, counted from `start` if there is one."""
        turn = angle - (self.start.angle if self.start else 0)
        return abs((turn + 180) % 360 - 180) <= self._limit + 1e-6

    def reaches(self, photo: Pyramid, x: ArrayLike, y: ArrayLike, scale: float) -> np.ndarray:
        """Whether a face of this scale at (x, y) is sought: anywhere, or only in the middle."""
        height, width = photo.shape
        distance = np.hypot(np.subtract(x, width / 2), np.subtract(y, height / 2))
        return distance < (CENTRAL * scale if self.central else math.inf)

    def from_the_middle(self, photo: Pyramid) -> list[Search]:
        """Local searches for a central face of each size, for detectors that name one place."""
        y, x = (np.array(photo.shape) - 1) / 2
        scales = scales_between(*self.scale_range(photo.shape, 0.5, 1_000_000), step=1.2)
        return [Search(self.max_angle, start=Pose(x, y, scale=scale)) for scale in scales]

    def scale_range(
        self, shape: tuple[int, ...], smallest: float, budget: int
    ) -> tuple[float, float]:
        """The scales to try in a photo of `shape`; none if low > high.

        Unless `scales` says otherwise, they start at the detector's `smallest` scale, in the photo
        halved until it has at most `budget` pixels.
        """
        largest = min(shape) / TIGHTEST_CROP
        if self.start is not None and self.scales is None:
            return self.start.scale / 1.2, self.start.scale * 1.2
        if self.scales is not None:
            least = smallest * math.sqrt(math.prod(shape) / (MAX_EFFORT * budget))
            if self.scales[0] < least:
                raise ValueError(
                    f"Faces of scale {self.scales[0]} in a photo of {shape[1]} × {shape[0]} pixels "
                    f"need too much memory: start `scales` at {least + 0.005:.2f}, "
                    "or crop the photo."
                )
            if self.scales[0] > 4 * largest and self.scales[0] >= 10:
                raise ValueError(
                    f"No face of scale {self.scales[0]} fits a photo of {shape[1]} × {shape[0]} "
                    "pixels. Scales are not pixels: divide the pupils' distance by 56."
                )
            return self.scales[0], min(self.scales[1], largest)
        halvings = max(0, math.ceil(math.log(math.prod(shape) / budget, 4)))
        return smallest * 2**halvings, largest


def scales_between(low: float, high: float, step: float) -> list[float]:
    """The fewest scales that come within half a `step` (a factor) of all from `low` to `high`."""
    if low > high:
        return []
    count = math.ceil(math.log(high / low, step) + 1e-9)
    return np.geomspace(low, high, 2 * count + 1)[1::2].tolist()


class Detector(Protocol):
    """Finds where faces are."""

    layout_: Layout
    threshold: float  # a score above this is a face

    def fit(
        self, images: Iterable[ArrayLike], landmarks: Iterable[ArrayLike], layout: Layout
    ) -> Self:
        """Learn from photos and their landmarks."""

    def detect(self, photo: Pyramid, search: Search) -> list[Detection]:
        """The places where a face may be, best first."""


class Landmarker(Protocol):
    """Moves the nodes of a detected face to their landmarks."""

    layout_: Layout
    noise: bool  # whether its faces are padded with noise

    def fit(
        self, images: Iterable[ArrayLike], landmarks: Iterable[ArrayLike], layout: Layout
    ) -> Self:
        """Learn from photos and their landmarks."""

    def locate(self, photo: Pyramid, pose: Pose) -> tuple[np.ndarray, Pose]:
        """The nodes in the photo at the start and after each round, (r, n, 2); the final pose."""
