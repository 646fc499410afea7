"""A face in a photo: its landmarks, its pose, and the Gabor graph made from them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gaborlab.finding.alignment import FRAME, Pose, Pyramid, examples
from gaborlab.gabor.graph import DEFAULT_BANK, Graph, node_jets
from gaborlab.gabor.layout import Layout, layout_for
from gaborlab.gabor.wavelets import GaborBank
from gaborlab.storage import Storable

MAX_SIDE = 2048  # of an aligned face, in pixels


@dataclass(frozen=True, eq=False, repr=False)
class Face(Storable):
    """What a finder returns. `face["nose_tip"]` is one landmark, in the photo's own pixels.

    A face keeps a cut-out of the photo, so a saved face holds a picture; `face.graph` does not.
    `dataclasses.replace(face, landmarks=...)` gives a corrected face with a new graph.

    Attributes
    ----------
    landmarks : (n, 2) array
        (x, y) in the photo, in the order of `layout`.
    pose
        The face's centre, angle and scale, which define the aligned frame.
    score
        The detector's: higher is more like a face. It is NaN for a face made from landmarks.
    rounds : (r, n, 2) array
        The landmarks at the start of the search and after each of its rounds.
    cutout, origin
        The photo around the face; its left and top in the photo, and the size of its pixels.
    bank
        The wavelets of `graph`.
    noise
        Whether noise, as in GW, or the edge fills the frame past the photo.
    warped
        Whether `graph` lies in the aligned frame, or else in the photo.
    photo
        The photo's `gl.recognition.digest`, or 0 if that is unknown.
    """

    landmarks: np.ndarray
    layout: Layout
    pose: Pose
    score: float
    rounds: np.ndarray
    cutout: np.ndarray
    origin: tuple[int, int, int]
    bank: GaborBank = DEFAULT_BANK
    noise: bool = False
    warped: bool = True
    photo: int = 0

    @classmethod
    def cut(
        cls,
        photo: Pyramid,
        rounds: np.ndarray,
        layout: Layout,
        pose: Pose,
        score: float = math.nan,
        bank: GaborBank = DEFAULT_BANK,
        noise: bool = False,
        warped: bool = True,
    ) -> Face:
        """Cut the face at `pose` out of a photo. Its landmarks are the last of `rounds`.

        The other parameters become the attributes of the same names. A large face is cut from a
        reduced copy of the photo, so a face's size in memory does not depend on the camera.
        """
        octave = max(0, math.floor(math.log2(pose.scale / 1.2))) if warped else 0
        image, step = photo.octave(octave), 2**octave
        corners = pose.place(0.6 * np.array(FRAME) * [[1, 1], [1, -1], [-1, 1], [-1, -1]]) / step
        margin = 2 if warped else 4 * bank.widths[-1]
        last = np.array(image.shape[::-1]) - 1
        left, top = np.clip(corners.min(axis=0) - margin, 0, last).astype(int).tolist()
        right, bottom = np.clip(corners.max(axis=0) + margin, 0, last).astype(int) + 1
        cutout, origin = image[top:bottom, left:right].copy(), (left * step, top * step, step)
        return cls(
            landmarks=rounds[-1],
            layout=layout,
            pose=pose,
            score=score,
            rounds=rounds,
            cutout=cutout,
            origin=origin,
            bank=bank,
            noise=noise,
            warped=warped,
            photo=photo.digest,
        )

    @classmethod
    def from_landmarks(
        cls,
        image: ArrayLike,
        landmarks: ArrayLike,
        layout: Layout | None = None,
        bank: GaborBank = DEFAULT_BANK,
        warp: bool = True,
        noise: bool = False,
    ) -> Face:
        """The face at known landmarks: GW's ground truth, aligned as in §4.1.

        Parameters
        ----------
        image : (H, W) or (H, W, channels) array
            The photo.
        landmarks : (n, 2) array
            (x, y) in the photo.
        layout
            By default, the built-in one with this many landmarks.
        bank
            The wavelets of `face.graph`.
        warp
            False keeps the graph in the photo as it is, not in the aligned frame.
        noise
            Whether noise, as in GW, fills the frame past the photo. Otherwise the edge repeats.

        Returns
        -------
        Face
        """
        layout = layout or layout_for(landmarks)
        photo, nodes, pose = next(examples([image], [landmarks], layout))
        return cls.cut(photo, nodes[None], layout, pose, bank=bank, noise=noise, warped=warp)

    @property
    def angle(self) -> float:
        """Degrees, anticlockwise on the screen."""
        return self.pose.angle

    @property
    def scale(self) -> float:
        """Photo pixels for each pixel of the frame: 1 when the pupils are about 56 px apart."""
        return self.pose.scale

    @property
    def aligned(self) -> np.ndarray:
        """The face upright in the frame, (224, 168)."""
        return self.aligned_at(FRAME)

    @property
    def aligned_landmarks(self) -> np.ndarray:
        """The landmarks in the pixels of `aligned`, (n, 2)."""
        return self.pose.to_frame(self.landmarks)

    def aligned_at(self, size: tuple[int, int]) -> np.ndarray:
        """The aligned face at another resolution.

        Parameters
        ----------
        size
            (width, height), each from 8 to 2048 pixels. The frame is (168, 224).

        Returns
        -------
        (height, width) array
        """
        if np.shape(size) != (2,) or not all(8 <= side <= MAX_SIDE for side in size):
            raise ValueError(f"size is (width, height), each 8 to {MAX_SIDE} pixels; got {size!r}.")
        size = (int(size[0]), int(size[1]))
        *corner, step = self.origin
        matrix = self.pose.matrix(size) / step
        matrix[:, 2] += (0.5 - np.array(corner)) / step - 0.5
        return Pyramid(self.cutout, rescale=False).warp(matrix, shape=size[::-1], noise=self.noise)

    @cached_property
    def graph(self) -> Graph:
        """The Gabor graph, in the aligned frame unless the face was found with `warp=False`."""
        return self.graph_with()

    def graph_with(
        self, bank: GaborBank | None = None, size: tuple[int, int] | None = None
    ) -> Graph:
        """The graph with other wavelets or at another resolution, without finding again.

        Parameters
        ----------
        bank
            The wavelets. By default they are the face's own.
        size
            The (width, height) of the aligned face in which to take the jets. By default they are
            taken where those of `face.graph` are.

        Returns
        -------
        Graph
            It can be compared only with graphs of the same bank and size.
        """
        bank = bank or self.bank
        if not isinstance(bank, GaborBank):
            raise TypeError(f"Got {bank!r}, not a GaborBank. For a size, write size=(120, 160).")
        if not self.warped and size is None:
            jets = node_jets(self.cutout, self.landmarks - self.origin[:2], bank)
            return Graph(self.landmarks, jets, self.layout, bank, "photo", self.photo)
        aligned = self.aligned_at(FRAME if size is None else size)
        height, width = aligned.shape
        if width > height:
            raise ValueError(
                f"A frame {width} wide and {height} high cuts off brow and chin. size is "
                f"(width, height): write size=({height}, {width})."
            )
        nodes = self.pose.to_frame(self.landmarks, (width, height))
        nodes = self.layout.face_nodes(nodes, aligned.shape)  # they may have been replaced
        jets = node_jets(aligned, nodes, bank)
        return Graph(nodes, jets, self.layout, bank, (width, height), self.photo)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.landmarks[self.layout.index(name)]

    __iter__ = None  # one face is not a list of anything

    def __repr__(self) -> str:
        return (
            f"Face(at ({self.pose.x:.0f}, {self.pose.y:.0f}), angle={self.angle:.1f}, "
            f"scale={self.scale:.2f}, score={self.score:.2f})"
        )

    def _repr_png_(self) -> bytes:
        from gaborlab.plots.showing import to_png

        return to_png(self)
