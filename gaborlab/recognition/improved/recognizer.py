"""Our recogniser: Gabor features, Joint Bayesian, and a threshold for each pair of photos."""

from __future__ import annotations

import itertools
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import stats

import gaborlab
from gaborlab.checks import as_labels
from gaborlab.recognition.improved import fitting, quality
from gaborlab.recognition.improved.calibration import Thresholds, scores_and_rises
from gaborlab.recognition.improved.decisions import Decision, Explanation, Match
from gaborlab.recognition.improved.descriptor import Descriptor
from gaborlab.recognition.improved.space import Embedding, FaceSpace
from gaborlab.recognition.improved.texture import textures
from gaborlab.recognition.scorer import (
    Scorer,
    as_items,
    describe_each,
    for_both,
    is_single,
    require_pixels,
    training_labels,
)
from gaborlab.storage import MODELS

HIGHEST_THRESHOLD = 0.97  # so that two copies of a usable photo always pass
LEAST_COHORT = 8  # other people in a gallery, for their scores to say what a stranger's are


class _Examined(NamedTuple):
    embedding: Embedding
    rises: np.ndarray  # of the threshold, for each face's texture
    reasons: np.ndarray  # why a face or photo allows no verdict, or ""


class Recognizer(Scorer):
    """Compares faces, or the main faces of photos. `docs/recognition.md` gives the method.

    Parameters
    ----------
    descriptor
        What is taken of each face. One of your own needs `prior=False`.
    prior
        Whether `fit` starts from the pretrained model, so that a few people are enough. It then
        tests on your people how far to trust what it adds. False learns from your faces alone.

    Attributes
    ----------
    space_
        The maps from features to scores.
    thresholds_
        The scores that strangers reach. None after a fit on fewer than ten people.

    Examples
    --------
    >>> from skimage.data import astronaut
    >>> photo = astronaut()
    >>> bool(Recognizer.pretrained().compare(photo, photo[:, ::-1]))
    True
    """

    space_: FaceSpace
    thresholds_: Thresholds | None

    def __init__(self, descriptor: Descriptor | None = None, prior: bool = True) -> None:
        if not isinstance(descriptor, Descriptor | None) or prior not in (True, False):
            raise TypeError(
                f"Give a gl.Descriptor, and True or False; got {descriptor!r:.60} and {prior!r}."
            )
        self.descriptor, self.prior = descriptor, prior

    @classmethod
    def pretrained(cls) -> Self:
        """The recogniser that comes with the package: see `docs/model_card.md`."""
        return cls.load(MODELS / "recognizer.npz")

    @property
    def prior_seen(self) -> np.ndarray:
        """The digests of the photos that the prior learned from, for `evaluate`."""
        return np.empty(0, np.int64) if hasattr(self, "seen_") or not self.prior else _prior().seen_

    def describe(self, faces: Any) -> list[np.ndarray]:
        """A row of features for each face or photo. All but `explain` take these in their place."""
        return describe_each(faces, lambda item: self._row(_only_face(item)))

    def fit(self, faces: Any, people: Any) -> Self:
        """Learn how your people differ and how their photos vary, and the thresholds.

        Parameters
        ----------
        faces
            Faces, photos or rows, two or more of some people. Thresholds take ten people.
        people
            One label for each.

        Returns
        -------
        Recognizer
            This recogniser, which has forgotten any earlier fit.
        """
        prior = _prior() if self.prior else None
        if prior and self._descriptor != prior._descriptor:
            raise ValueError("The prior fits only the default Descriptor: pass prior=False.")
        faces = as_items(faces)
        rows = self.describe(faces)
        codes, _ = training_labels(people, len(rows))
        learn = partial(fitting.adapt, prior.space_, prior._thresholds) if prior else fitting.learn
        self.space_, self.thresholds_ = learn(self._features(rows), codes)
        given = (face for face in faces if getattr(face, "ndim", 0) != 1)  # rows count just once
        self._record_training(itertools.chain(given, rows))
        self.seen_ = np.union1d(self.seen_, prior.seen_) if prior else self.seen_
        return self

    def scores(self, probes: Any, gallery: Any) -> np.ndarray:
        """(probes, gallery) float32: 1 for identical faces, and about 0 for strangers."""
        self._require_current_fit()
        return self.space_.scores(*for_both(self._embed, probes, gallery))

    def threshold(self, far: float = 0.001, comparisons: int = 1) -> float:
        """One threshold for all pairs of undamaged photos. `thresholds` serves each pair better.

        Parameters
        ----------
        far
            The probability with which a stranger may reach it.
        comparisons
            How many gallery images the stranger is compared with.
        """
        return self._thresholds.common(far, comparisons)

    def thresholds(self, probes: Any, gallery: Any, far: float = 0.001) -> np.ndarray:
        """The threshold that `compare` uses for each pair, (probes, gallery).

        It is higher for photos that were taken alike or are unlike the training photos, and
        infinite where one shows too little. Strangers pass it with the probability `far`.
        """
        _, thresholds, *reasons = self._judge(probes, gallery, far)
        return np.where((reasons[0] != "")[:, None] | (reasons[1] != ""), np.inf, thresholds)

    def compare(self, face: Any, other: Any, far: float = 0.001) -> Decision:
        """Whether two faces or photos show one person.

        Parameters
        ----------
        face, other
            Each a face, a photo or a row.
        far
            The probability with which two strangers may pass.

        Returns
        -------
        Decision
            True only for "same person". For "cannot tell" it has a `reason`.
        """
        scores, thresholds, first, second = self._judge([face], [other], far)
        score, threshold, reason = scores.item(), thresholds.item(), str(first[0] or second[0])
        return Decision(score >= threshold and not reason, score, threshold, far, reason or None)

    def identify(self, probes: Any, gallery: Any, people: Any, far: float = 0.01) -> Any:
        """Who each probe is, among the people of a gallery.

        The best score must pass its pair's threshold, and stand out from the probe's scores with
        the gallery's other people, who serve as a cohort.

        Parameters
        ----------
        probes, gallery
            Faces, photos or rows.
        people
            The name for each image of the gallery.
        far
            The probability with which a stranger may be named, whatever the gallery's size.

        Returns
        -------
        Match or list of Match
            True only where a person is named.
        """
        codes, distinct = as_labels(people, len(gallery := as_items(gallery)))
        scores, thresholds, of_probes, of_gallery = self._judge(probes, gallery, far, len(codes))
        names, usable, matches = np.array(list(people), object), of_gallery == "", []
        cohort = len(distinct) - 1
        deviations = stats.t.isf(far / len(codes), 4 * cohort)  # that a stranger may stand out by
        for row, limits, own in zip(scores, thresholds, of_probes, strict=True):
            best = int(np.where(usable, row, row - 1e3).argmax())  # usable ones first
            threshold, others = float(limits[best]), row[codes != codes[best]]
            if cohort >= LEAST_COHORT:
                threshold = max(threshold, float(others.mean() + deviations * others.std()))
            name = names[best].item() if isinstance(names[best], np.generic) else names[best]
            score, reason = float(row[best]), str(own or of_gallery[best]) or None
            known = score >= threshold and not reason
            person = name if known else "unknown"
            matches.append(Match(person, known, name, best, score, threshold, reason))
        return matches[0] if is_single(probes) else matches

    def explain(self, face: Any, other: Any, far: float | None = None) -> Explanation:
        """Which nodes and wavelets lifted the score over the threshold, and which held it down.

        Parameters
        ----------
        face, other
            Each a face or a photo.
        far
            0.001 by default, or as near as the model resolves. A model without thresholds
            measures the score against 0.

        Returns
        -------
        Explanation
            It draws itself in a notebook.
        """
        self._require_current_fit()
        require_pixels(face, 0)
        require_pixels(other, 1)
        faces = _only_face(face), _only_face(other)
        rows, descriptor = self.describe(faces), self._descriptor
        if self.thresholds_ is None:
            score, threshold = self.scores(*rows).item(), 0.0
        else:
            decision = self.compare(rows[0], rows[1], far or max(0.001, self.thresholds_.rates[0]))
            score, threshold = decision.score, decision.threshold
        parts = self.space_.evidence(self._features(rows))
        even = np.full(parts.shape, 1 / parts.size)
        parts = parts + (score - threshold - parts.sum()) * even  # what belongs to no one place
        evidence, areas = (descriptor.by_node(x, faces[0].layout) for x in (parts, even))
        return Explanation(
            score, threshold, evidence, areas.sum(axis=1), faces, descriptor.frame_bank
        )

    @property
    def _descriptor(self) -> Descriptor:
        return self.descriptor or Descriptor()

    @property
    def _thresholds(self) -> Thresholds:
        self._require_current_fit()
        if self.thresholds_ is None:
            raise ValueError(
                f"A threshold takes {fitting.FEWEST_PEOPLE} or more training people, several "
                "with two or more photos. Add people, or let Recognizer.pretrained() decide."
            )
        return self.thresholds_

    def _row(self, face: Any) -> np.ndarray:
        """A face's features, and then the measures of its quality. Long rows have 16-bit floats."""
        precision = np.float16 if self._descriptor.narrow else np.float32
        parts = self._descriptor(face), quality.measure(face)
        return np.concatenate(parts, axis=None, dtype=precision)

    def _features(self, rows: list[np.ndarray]) -> list[np.ndarray]:
        """Each row's (sites, features), without a copy."""
        sites, features = self._descriptor.shape
        if any(len(row) != sites * features + quality.MEASURES for row in rows):
            raise ValueError("Expected faces, photos, or rows from this Recognizer's describe().")
        if not all(np.isfinite(row).all() for row in rows):
            raise ValueError("Some rows hold NaN or infinite values: describe those faces again.")
        return [row[: -quality.MEASURES].reshape(sites, features) for row in rows]

    def _embed(self, faces: Any) -> Embedding:
        return self.space_.embed(self._features(self.describe(faces)))

    def _judge(self, probes: Any, gallery: Any, far: float, comparisons: int = 1) -> tuple:
        """Each pair's score and threshold, and the `reasons` of the probes and the gallery."""
        base = self._thresholds.base(far, comparisons)
        a, b = for_both(self._examine, probes, gallery)
        scores, rises = scores_and_rises(self.space_, a.embedding, b.embedding, a.rises, b.rises)
        thresholds = np.minimum(base + rises, max(base, HIGHEST_THRESHOLD))
        return scores, thresholds, a.reasons, b.reasons

    def _examine(self, items: Any) -> _Examined:
        rows, doubts = [], []
        for item in as_items(items):
            face, doubt = _best_guess(item)
            rows.append(self._row(face) if hasattr(face, "pose") else face)
            doubts.append(doubt)
        features, texture = self._features(self.describe(rows)), self._thresholds.texture
        embedding = self.space_.embed(features)
        rises = texture.rises(textures(features)) if texture else np.zeros(len(rows))
        measures = np.array([row[-quality.MEASURES :] for row in rows])
        reasons = quality.reasons(measures, embedding.distances, self._descriptor.sites)
        return _Examined(embedding, rises, np.where(reasons == "", doubts, reasons))


@cache
def _prior() -> Recognizer:
    return Recognizer.pretrained()


@cache
def _finder() -> Any:
    return gaborlab.FaceFinder.pretrained()


def _only_face(item: Any) -> Any:
    """A face as it is, or the main face of a photo. Where `_best_guess` doubts, this raises."""
    if hasattr(item, "pose"):
        return item
    face = gaborlab.main_face(_finder().find_all(item))
    if face is None:
        raise ValueError(
            "No face was found in a photo. If there is one, pass the result of "
            "gl.FaceFinder.pretrained().find(photo, best_guess=True) in its place."
        )
    return face


def _best_guess(item: Any) -> tuple[Any, str]:
    """A photo's face, with a reason if it is only a guess. Anything else stays as it is."""
    if item is None or hasattr(item, "layout") or np.ndim(item) == 1:
        return item, ""
    faces = _finder().find_all(item)
    if not faces:
        return _finder().find(item, best_guess=True), "no clear face"
    try:
        return gaborlab.main_face(faces), ""
    except gaborlab.SeveralFacesError:
        return faces[0], "several faces"
