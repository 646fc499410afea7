"""Our detector: a linear discriminant between faces and background.

GW's Gaussian asks "how like a face is this?", which bland background answers well. With a second
Gaussian for background and one covariance for both, the log-likelihood ratio is linear:
w · x, where w = Σ⁻¹ (μ_face - μ_background). That can say "no face", and is one matrix product.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, linalg

from gaborlab.checks import require_fitted
from gaborlab.compiling import compiled
from gaborlab.estimator import Estimator
from gaborlab.finding.alignment import Pose, Pyramid
from gaborlab.finding.improved.augment import copies, jittered
from gaborlab.finding.improved.cells import Background, Window
from gaborlab.finding.search import DOMINANT, Detection, Search, scales_between
from gaborlab.gabor.geometry import similarity_matrix
from gaborlab.gabor.layout import Layout

ANGLES = (0, 22.5, 45, 67.5)  # of the templates that are learned; the others are these, turned
SCALE_STEP = 2 ** (1 / 3)
BLOCK = 2048  # windows that are scored together, so that they stay in the cache


def discriminant(
    faces: np.ndarray,
    mean: np.ndarray,
    covariance: np.ndarray,
    face_share: float = 0.15,
    ridge: float = 0.3,
) -> tuple[np.ndarray, float]:
    """Fisher's linear discriminant: w ∝ (Σ + λI)⁻¹ (μ_face - μ_background).

    Parameters
    ----------
    faces
        The features of faces, (n, d).
    mean, covariance
        Those of the background, (d,) and (d, d).
    face_share
        The share of the faces' own covariance in the common one, Σ.
    ridge
        λ, in multiples of the mean variance.

    Returns
    -------
    w, b
        Scaled so that w · x + b is 0 at the background's mean and 1 at the faces'.
    """
    common = (1 - face_share) * covariance + face_share * np.cov(faces.T, ddof=0, dtype="f4")
    damping = ridge * common.diagonal().mean() * np.eye(len(common), dtype="f4")
    difference = faces.mean(axis=0) - mean
    weights = linalg.solve(common + damping, difference, assume_a="pos")
    weights /= weights @ difference
    return weights, -float(weights @ mean)


def off_grid(pose: Pose, random: np.random.Generator) -> Pose:
    """`pose`, missed by as much as the scan's grid of places, angles and scales may miss it."""
    return jittered(pose, 4, 6.5, 0.07, random)


class DiscriminantDetector(Estimator):
    """Scans an image pyramid with a template for each angle, and looks again after the landmarks.

    Parameters
    ----------
    threshold
        Above this score there is a face. Background scores 0, and the average training face 1.
    samples
        Training makes at least this many varied copies of the faces.
    background
        What pictures without a face are like; by default, the statistics of the package.
    """

    layout_: Layout
    scan_: Window
    templates_: np.ndarray  # (angles, channels, cells)
    offsets_: np.ndarray
    close_: Window
    close_template_: np.ndarray
    close_offset_: float
    close_axes_: np.ndarray  # (k, features) directions in which faces vary; `fit` learns none
    close_centres_: np.ndarray  # (k,) the average face along each
    close_costs_: np.ndarray  # (k,) of straying from it
    close_share_: float  # of the second look in the final score
    lead_margin_: float  # a scan this far above the threshold is worth a second look
    sure_: float  # after a scan this high, the search for the main face skips far smaller scales

    smallest_scale = 0.38

    def __init__(
        self, threshold: float = 0.39, samples: int = 1000, background: Background | None = None
    ) -> None:
        if not -1 <= threshold <= 2:
            raise ValueError(
                f"threshold is a score: 0 for background, 1 for a typical face; got {threshold}."
            )
        if not isinstance(background, Background | None):
            raise TypeError("background is a Background, such as gl.Background().fit(images).")
        self.threshold, self.samples, self.background = threshold, samples, background

    def fit(
        self, images: Iterable[ArrayLike], landmarks: Iterable[ArrayLike], layout: Layout
    ) -> Self:
        """Learn a linear discriminant between faces and the background, for each angle.

        The training faces are moved at random, by as much as the scan's grid may miss a face.

        Parameters
        ----------
        images, landmarks
            The photos, and the (L, 2) landmarks of each.
        layout
            The layout that the landmarks follow.

        Returns
        -------
        self
        """
        background = self.background or Background.pretrained()
        require_fitted(background, "mean_")
        self.layout_, self.scan_, self.close_ = layout, background.scan, background.close
        self.close_share_, self.lead_margin_, self.sure_ = 0.75, 0.06, 0.75
        random, turned, close = np.random.default_rng(0), [], []
        for canvas, nodes in copies(images, landmarks, layout, self.samples, random):
            photo = Pyramid(canvas)
            close.append(self.close_features(photo, nodes))
            pose = Pose.from_inner_nodes(nodes, layout)
            turned.append([self.scan_features(photo, off_grid(pose, random), a) for a in ANGLES])
        moments = background.moments(self.scan_.mask)
        self._set_templates([discriminant(faces, *moments) for faces in np.swapaxes(turned, 0, 1)])
        mean, covariance = background.moments(self.close_.mask)
        rival = mean if background.lookalike_ is None else background.lookalike_
        self.close_template_, self.close_offset_ = discriminant(np.array(close), rival, covariance)
        self.close_axes_ = np.empty((0, len(rival)), np.float32)
        self.close_centres_ = self.close_costs_ = np.empty(0)
        return self

    def _set_templates(self, discriminants: list[tuple[np.ndarray, float]]) -> None:
        """Take (w, b) for each of `ANGLES`, and turn them to fill the rest of the circle."""
        templates = [w.reshape(-1, self.scan_.mask.sum()) for w, _ in discriminants]
        for earlier in range(3 * len(ANGLES)):
            templates.append(self.scan_.quarter_turned(templates[earlier]))
        self.templates_ = np.array(templates, np.float32)
        self.offsets_ = np.tile([b for _, b in discriminants], 4)

    def template(self, angle: float = 0.0) -> np.ndarray:
        """The scan's weights w for this angle, (channels, 9, 9); NaN outside the window."""
        require_fitted(self, "templates_")
        planes = np.full((self.templates_.shape[1], *self.scan_.mask.shape), np.nan)
        planes[:, self.scan_.mask] = self.templates_[self._turns(angle)]
        return planes

    def score_map(self, image: ArrayLike, scale: float = 1.0, angle: float = 0.0) -> np.ndarray:
        """The scan's score at every place of a photo.

        Parameters
        ----------
        image
            The photo.
        scale, angle
            The face that is sought: at scale 1 its pupils are 56 px apart. Degrees, anticlockwise.

        Returns
        -------
        ndarray
            (rows, columns) scores, on a grid 16 × `scale` pixels apart.
        """
        photo = Pyramid(image)
        self._scale_range(photo, Search(scales=(scale, scale)))  # refuses what cannot be searched
        return self._scan(photo, scale, np.array([angle]))[0]

    def detect(
        self, image: ArrayLike | Pyramid, search: Search, main_only: bool = False
    ) -> list[Detection]:
        """Scan a photo for leads: places that may be faces, which `confirm` then decides on.

        Parameters
        ----------
        image
            The photo.
        search
            The angles, scales and places to try.
        main_only
            Stop at faces that are far smaller than one that is sure.

        Returns
        -------
        list of (Pose, float)
            The pose and the score of each peak that may pass the threshold, or else of the highest
            three.
        """
        require_fitted(self, "templates_")
        photo, found = Pyramid(image), []
        if search.start is not None:
            features = self.scan_features(photo, search.start)
            score = features @ self.templates_[0].ravel() + self.offsets_[0]
            return [Detection(search.start, score)]
        angles = search.angles(360 / len(self.templates_))
        floor = self.threshold + self.lead_margin_
        record, stop = self.sure_, 0.0
        for scale in reversed(scales_between(*self._scale_range(photo, search), SCALE_STEP)):
            if main_only and scale < stop:
                break
            scores = self._scan(photo, scale, angles)
            best, step = scores.max(axis=0), self.scan_.cell * scale / self.scan_.zoom
            if search.central:
                places = (np.indices(best.shape) + 0.5) * step - 0.5
                best[~search.reaches(photo, places[1], places[0], scale)] = -9
            if (top := float(best.max())) > record:
                record, stop = top, scale / DOMINANT
            rows, columns = np.nonzero(best >= min(floor, top))
            turns = scores[:, rows, columns].argmax(axis=0)
            for row, column, turn in zip(rows.tolist(), columns.tolist(), turns, strict=True):
                x, y = (column + 0.5) * step - 0.5, (row + 0.5) * step - 0.5
                found.append((x, y, angles[turn], math.log(scale), best[row, column]))
        peaks = _peaks(np.reshape(found, (-1, 5))).tolist()
        leads = [peak for peak in peaks if peak[-1] >= floor] or peaks[:3]
        return [
            Detection(self._face_under(Pose(x, y, angle, math.exp(size))), score)
            for x, y, angle, size, score in leads
        ]

    def confirm(self, photo: Pyramid, landmarks: np.ndarray, lead: Detection) -> float:
        """The final score of a lead: a weighted mean of the scan's and the second look's.

        The second look is w · x + b - Σ cost |axis · x - centre|. The last term is GW's idea: a
        face is not far from the average face. It turns down clutter that overdoes w · x.

        Parameters
        ----------
        photo
            The photo.
        landmarks : (L, 2) array
            The nodes that a landmarker has placed on the lead, in the photo's pixels.
        lead
            One of the results of `detect`.
        """
        x = self.close_features(photo, landmarks)
        strayed = self.close_costs_ @ np.abs(self.close_axes_ @ x - self.close_centres_)
        second = self.close_template_ @ x + self.close_offset_ - strayed
        return float(self.close_share_ * second + (1 - self.close_share_) * lead.score)

    def scan_features(self, photo: Pyramid, pose: Pose, angle: float = 0.0) -> np.ndarray:
        """What the scan sees of the face at `pose`, when that is turned to `angle`."""
        drop = np.array([0, self.scan_.drop])
        matrix = similarity_matrix(pose.angle - angle, pose.scale, drop, pose.place(drop))
        return self.scan_.features(photo, matrix)

    def close_features(self, photo: Pyramid, landmarks: np.ndarray) -> np.ndarray:
        """What the second look sees: the photo stretched so that `landmarks` fit the template."""
        inner = self.layout_.inner
        places = np.column_stack([self.layout_.template[inner], np.ones(len(inner))])
        return self.close_.features(photo, np.linalg.lstsq(places, landmarks[inner])[0].T)

    def _scale_range(self, photo: Pyramid, search: Search) -> tuple[float, float]:
        return search.scale_range(photo.shape, self.smallest_scale, budget=4_000_000)

    def _turns(self, angles: ArrayLike) -> np.ndarray:
        """The number of the nearest template to each angle."""
        count = len(self.templates_)
        return np.rint(np.multiply(angles, count / 360)).astype(int) % count

    def _face_under(self, window: Pose) -> Pose:
        """The pose of the face over which the scan's window has this pose."""
        x, y = window.place(np.array([0, -self.scan_.drop])).tolist()
        return replace(window, x=x, y=y)

    def _scan(self, photo: Pyramid, scale: float, angles: np.ndarray) -> np.ndarray:
        """(angles, rows, columns) scores; window (r, c) is centred on cell (r, c) of the photo."""
        require_fitted(self, "templates_")
        window, turns = self.scan_, self._turns(angles)
        step, margin = scale / window.zoom, window.size // 2
        rows, columns = (math.ceil(size / step / window.cell) for size in photo.shape)
        width, height = (
            window.cell * fft.next_fast_len(n + 2 * margin + 1, real=True) for n in (columns, rows)
        )
        matrix = similarity_matrix(0, step, [window.cell * margin] * 2, (-0.5, -0.5))
        planes = window.cells(photo.warp(matrix, shape=(height, width)))
        scores = _correlate(planes, self.templates_[turns], np.argwhere(window.mask), rows)
        return scores[..., :columns] + self.offsets_[turns, None, None].astype("f4")


@compiled(nogil=True, fastmath=True)
def _correlate(
    planes: np.ndarray, templates: np.ndarray, places: np.ndarray, rows: int
) -> np.ndarray:
    """w · x for each template w and the window x at each cell, (templates, rows, width).

    With the rows laid end to end, a place in the window is one shift of a whole plane. The last
    columns are of no use, as their windows run into the next row.
    """
    channels, _, width = planes.shape
    flat = planes.reshape(channels, -1)
    scores = np.zeros((len(templates), rows * width), np.float32)
    count = rows * width - places[:, 1].max()
    for first in range(0, count, BLOCK):
        for turn, place in np.ndindex(len(templates), len(places)):
            total = scores[turn, first : min(first + BLOCK, count)]
            shift = first + places[place, 0] * width + places[place, 1]
            for channel in range(0, channels, 3):  # three at a time is twice as quick
                u, v, w = templates[turn, channel : channel + 3, place]
                x, y = flat[channel, shift:], flat[channel + 1, shift:]
                z = flat[channel + 2, shift:]
                for i in range(len(total)):
                    total[i] += u * x[i] + v * y[i] + w * z[i]
    return scores.reshape(len(templates), rows, width)


@compiled(nogil=True)
def _peaks(found: np.ndarray) -> np.ndarray:
    """Non-maximum suppression of rows of (x, y, angle, log scale, score), best first.

    A peak's pose is the mean of its neighbours, weighted by score: finer than the scan's grid.
    """
    free, peaks, count = np.ones(len(found), np.bool_), np.empty_like(found), 0
    for best in np.argsort(-found[:, 4], kind="mergesort"):
        if not free[best]:
            continue
        reach, shift, total = 30 * math.exp(found[best, 3]), np.zeros(5), 0.0
        for other in range(len(found)):
            dx, dy = found[other, 0] - found[best, 0], found[other, 1] - found[best, 1]
            if dx * dx + dy * dy < reach * reach:
                _, _, turn, growth, gain = found[other] - found[best]
                turn = (turn + 180) % 360 - 180
                if abs(turn) < 46 and abs(growth) < 0.4:
                    weight = math.exp(-abs(gain) / 0.15)
                    shift += weight * np.array([dx, dy, turn, growth, 0])
                    total += weight
                    free[other] = False
        peaks[count] = found[best] + shift / total
        count += 1
    return peaks[:count]
