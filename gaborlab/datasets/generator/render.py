"""Photograph a person: pose the layers, light them, and add the camera's faults."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from . import atlas, expressions, geometry
from .atlas import MESH, SEAM, ramp
from .backgrounds import background
from .geometry import lamp, rotation, shading, to_pixels, turned
from .model import Person
from .outfit import BODY_X, BODY_Y, Picture, outfit
from .raster import Layer, flatten
from .shot import Shot


class Photo(NamedTuple):
    """A generated picture with its ground truth."""

    image: np.ndarray  # (H, W) float32 in 0..1
    landmarks: np.ndarray  # (52, 2), in the layout LONDON
    mask: np.ndarray  # (H, W) bool: the head with its hair and ears


def draw(person: Person, shot: Shot) -> Photo:
    """One photo of a person. The same arguments always give the same pixels.

    >>> from gaborlab.datasets.generator import FaceModel
    >>> photo = draw(FaceModel.pretrained().person(1), Shot(yaw=20, expression="smile"))
    >>> photo.image.shape, photo.landmarks.shape
    ((224, 168), (52, 2))
    """
    pictures = outfit(person)
    layers = [
        *_face(person, pictures.head, shot),
        _body(pictures.body, shot),
        _back(pictures.back, shot),
    ]
    samples = max(2, int(np.ceil(0.9 * atlas.TEXELS / (geometry.PUPILS * shot.scale))))
    figure, cover, head = flatten(layers, shot.shape, samples)
    rng = np.random.default_rng(shot.seed)
    image = shot.exposure * (figure + (1 - cover) * background(shot.background, shot.shape, rng))
    if shot.blur:
        image = ndimage.gaussian_filter(image, shot.blur, truncate=3)
    if shot.noise:
        image += shot.noise * rng.standard_normal(shot.shape, np.float32)
    image = np.clip(image, 0, 1).astype(np.float32)
    return Photo(image, geometry.landmarks(person, shot), head > 0.5)


def _face(person: Person, picture: Picture, shot: Shot) -> list[Layer]:
    """The front of the head, and the inside of the mouth if it is open."""
    pulled = geometry.muscles(person, shot)
    vertices = geometry.surface(person, pulled)
    points = to_pixels(turned(vertices, shot), shot)
    light = shading(vertices, rotation(shot.yaw, shot.pitch) @ lamp(shot), shot)
    light[SEAM : SEAM + 2] = light[SEAM : SEAM + 2].mean(0)
    texture = expressions.express(picture.texture, pulled, shot.gaze)
    # On a turned relief, nothing hides what is nearer to the side that came forward.
    order = np.s_[:: -1 if shot.pitch > 0 else 1, :: -1 if shot.yaw < 0 else 1]
    gap = len(MESH) - 2 - SEAM if shot.pitch > 0 else SEAM
    skin = Layer(
        points[order], atlas.texel(MESH)[order], light[order], texture, picture.opacity, gap=gap
    )
    if not (pulled.lips or pulled.jaw):
        return [skin]
    lips = np.s_[SEAM : SEAM + 2, abs(MESH[0, :, 0]) < atlas.MOUTH_X + 0.01]
    edges = vertices[lips][..., :2] - person.mesh[SEAM, MESH.shape[1] // 2]
    edges += 0.06 * rotation(shot.yaw, shot.pitch)[2, :2] * [1, 0.4]  # the teeth lie deeper
    inside = expressions.mouth(texture, edges, pulled.jaw, person.rng("teeth"))
    texels = _grid(np.linspace(0, inside.shape[1] - 1, edges.shape[1]), [0, len(inside) - 1])
    return [skin, Layer(points[lips], texels, light[lips], inside, np.ones_like(inside))]


def _body(picture: Picture, shot: Shot) -> Layer:
    """The neck and shoulders. They hang from the skull, and follow only a part of its turn."""
    texels = _grid(np.arange(0, BODY_X.size, 5), np.arange(0, BODY_Y.size, 8))
    x, y = np.moveaxis(_grid(BODY_X[0, ::5], BODY_Y[::8, 0]), -1, 0)
    width = 0.95 + 2.6 * ramp(y, 1.9, 3.4)
    slope = np.clip(x / width, -0.95, 0.95)
    facing = lamp(shot)[0] * slope + lamp(shot)[2] * np.sqrt(1 - slope**2)
    light = geometry.brightness(np.maximum(facing, 0) * (0.6 + 0.4 * ramp(y, 1.9, 2.8)), shot)
    y[-1] = 2 * max(shot.shape) / (geometry.PUPILS * shot.scale) + 9  # out of the picture
    root = np.array([0, 1.1, -1.1])
    shift = (turned(root, shot) - root)[:2]
    return Layer(to_pixels(np.dstack([x, y]) + shift, shot), texels, light, *picture, is_head=False)


def _back(picture: Picture, shot: Shot) -> Layer:
    """The back of the head: round, so that its outline moves but hardly changes."""
    places = _grid([atlas.LEFT, 0, atlas.RIGHT], [atlas.TOP, 0.6, atlas.BOTTOM])
    light = geometry.brightness(np.maximum(0.5 + 0.3 * places[..., 0] * lamp(shot)[0], 0), shot)
    middle = np.array([0, -0.25, -1.25])
    points = places + (turned(middle, shot) - middle)[:2]
    points[-1, :, 1] += 0.9  # long hair falls behind the shoulders
    return Layer(to_pixels(points, shot), atlas.texel(places), light, *picture)


def _grid(x: np.ndarray | list, y: np.ndarray | list) -> np.ndarray:
    return np.dstack(np.meshgrid(x, y)).astype(float)
