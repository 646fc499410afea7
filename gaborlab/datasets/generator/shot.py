"""The settings of one generated photo."""

from dataclasses import dataclass
from numbers import Integral, Real

CHOICES = {
    "expression": ("neutral", "smile", "surprise", "closed"),
    "glasses": (False, True),
    "background": ("white", "natural", "artificial"),
}
LIMITS = {
    "yaw": (-30, 30),
    "pitch": (-30, 30),
    "angle": (-360, 360),
    "scale": (0.2, 8),
    "x": (-2048, 2048),
    "y": (-2048, 2048),
    "expression_strength": (0, 1),
    "jaw": (0, 1),
    "gaze": (-1, 1),
    "light_angle": (-90, 90),
    "light_height": (-45, 70),
    "light_strength": (0, 1),
    "exposure": (0.1, 2),
    "blur": (0, 20),
    "noise": (0, 1),
}
MAX_SIDE = 2048


@dataclass(frozen=True)
class Shot:
    """How a person is photographed. Angles are degrees; left and right are the viewer's."""

    yaw: float = 0  # the nose turns to the right
    pitch: float = 0  # the nose turns up
    angle: float = 0  # the picture turns anticlockwise
    scale: float = 1  # 1 puts the mean face's pupils 56 px apart
    x: float = 0  # the face's offset from the picture's centre, in pixels
    y: float = 0
    expression: str = "neutral"
    expression_strength: float = 1
    jaw: float = 0  # opens the mouth further, as in talking or laughing
    gaze: float = 0  # the eyes look left (-1) or right (1)
    glasses: bool = False
    light_angle: float = 0  # the lamp stands to the right
    light_height: float = 20  # the lamp stands above
    light_strength: float = 0.3  # the lamp's share of the light; the rest is even
    exposure: float = 1  # the factor on all brightness
    background: str = "white"
    blur: float = 0  # a Gaussian's standard deviation, in pixels
    noise: float = 0  # the standard deviation of the pixel noise
    shape: tuple[int, int] = (224, 168)  # (H, W)
    seed: int = 0  # of the background and the noise

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            value = getattr(self, name)
            if not (isinstance(value, Real) and low <= float(value) <= high):
                raise ValueError(f"`{name}` is a number from {low} to {high}; got {value!r}.")
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"`{name}` is one of {choices}; got {getattr(self, name)!r}.")
        sides = self.shape if isinstance(self.shape, tuple) else ()
        if len(sides) != 2 or not all(isinstance(n, Integral) and 0 < n <= MAX_SIDE for n in sides):
            raise ValueError(
                f"`shape` is (height, width), in whole pixels up to {MAX_SIDE}; got {self.shape!r}."
            )
