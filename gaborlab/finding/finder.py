"""The finder: a photo goes in, a face comes out."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gaborlab.checks import require_fitted
from gaborlab.finding.alignment import Pose, Pyramid
from gaborlab.finding.detection import GaussianDetector
from gaborlab.finding.ebgm import BunchDetector, BunchLandmarker
from gaborlab.finding.face import Face
from gaborlab.finding.landmarks import GaussianLandmarker
from gaborlab.finding.search import Detector, Landmarker, Search
from gaborlab.gabor.graph import DEFAULT_BANK
from gaborlab.gabor.layout import Layout, layout_for
from gaborlab.gabor.wavelets import GaborBank
from gaborlab.storage import MODELS, Storable


class FaceFinder(Storable):
    """A detector and a landmarker. The faces' graphs use the wavelets of `bank`."""

    def __init__(
        self,
        detector: Detector | None = None,
        landmarker: Landmarker | None = None,
        bank: GaborBank = DEFAULT_BANK,
    ) -> None:
        self.detector = detector or GaussianDetector()
        self.landmarker = landmarker or GaussianLandmarker()
        self.bank = bank

    @classmethod
    def pretrained(cls, published: bool = False) -> Self:
        """The finder that comes with the package: our best, or GW's with `published=True`."""
        return cls.load(MODELS / "finder_published.npz")

    @classmethod
    def published(cls) -> Self:
        """GW's method, still to be fitted."""
        return cls(GaussianDetector(), GaussianLandmarker())

    @classmethod
    def ebgm(cls) -> Self:
        """Elastic bunch graph matching, still to be fitted."""
        return cls(BunchDetector(), BunchLandmarker())

    def fit(self, images: Any, landmarks: Any, layout: Layout | None = None) -> Self:
        """Train both parts on photos and their landmarks, each (n, 2).

        Photos whose landmarks are all NaN, as in a partly labelled data set, are left out.
        """
        if landmarks is None:
            raise ValueError("These photos have no landmarks: a finder learns from labelled faces.")
        images, landmarks = (x if isinstance(x, Sequence) else list(x) for x in (images, landmarks))
        if len(images) != len(landmarks):
            raise ValueError(f"Got {len(images)} images and {len(landmarks)} sets of landmarks.")
        rows = [row for row, points in enumerate(landmarks) if not _unlabelled(points)]
        if len(rows) < 2:
            raise ValueError(
                f"A finder needs at least 2 labelled faces, and 20 or more to be good; got "
                f"{len(rows)}. Label more, or use FaceFinder.pretrained()."
            )
        labelled = [landmarks[row] for row in rows]
        layout = layout or layout_for(labelled[0])
        for part in (self.detector, self.landmarker):
            part.fit((images[row] for row in rows), labelled, layout)
        self.layout_ = layout
        return self

    def find(
        self,
        image: ArrayLike,
        best_guess: bool = False,
        max_angle: float = 45.0,
        scales: tuple[float, float] | None = None,
        start: Pose | None = None,
        warp: bool = True,
    ) -> Face | None:
        """The main face in a photo, or None."""
        photo, search = Pyramid(image), Search(max_angle, scales, start)
        return next(self._faces(photo, search, warp), None)

    def find_all(
        self,
        image: ArrayLike,
        max_angle: float = 45.0,
        scales: tuple[float, float] | None = None,
        warp: bool = True,
    ) -> list[Face]:
        """Every face in a photo."""
        return list(self._faces(Pyramid(image), Search(max_angle, scales), warp))

    def _faces(self, photo: Pyramid, search: Search, warp: bool) -> Iterator[Face]:
        require_fitted(self, "layout_")
        if np.ptp(photo.octave(0)) == 0:
            return
        for detection in self.detector.detect(photo, search):
            rounds, pose = self.landmarker.locate(photo, detection.pose)
            score = self.detector.confirm(photo, rounds[-1], detection)
            yield Face.cut(
                photo, rounds, self.layout_, pose, score, self.bank, self.landmarker.noise, warp
            )


def _unlabelled(points: Any) -> bool:
    return points is None or (np.asarray(points).dtype.kind == "f" and np.isnan(points).all())
