"""Train the shipped finders and the background statistics. Run by `make models`.

Faces come from London (DeBruine & Jones 2017, CC BY 4.0) and from the generator, which learned
from London. Background comes from every second picture of `scenes/no_faces` (Caltech 101).
"""

import numpy as np

import gaborlab as gl
from gaborlab.datasets.generator import draw, london_sitters
from gaborlab.finding import Pose, Pyramid, Search
from gaborlab.finding.augment import CANVAS
from gaborlab.locations import data_folder
from gaborlab.storage import MODELS

SHOTS = 4  # generated photos that share an invented person, or a sitter's invented hair


def background_pictures(half=0):
    """The training half (0) or the test half (1) of the pictures without a face."""
    paths = sorted((data_folder() / "scenes" / "no_faces").glob("*.jpg"))
    if not paths:
        raise SystemExit(f"{data_folder()} has no scenes/no_faces: see data/README.md.")
    return [gl.read_image(path) for path in paths[half::2]]


def generated_faces(people, model, count):
    """Invented people, and real sitters redrawn, in all poses, expressions and lights."""
    upright = {"angle": 0, "scale": 1, "x": 0, "y": 0, "shape": CANVAS[::-1]}
    data = gl.datasets.synthetic(
        "wild", people=count // SHOTS, images=SHOTS, model=model, **upright
    )
    photos, points = london_sitters(people)
    for row, source in enumerate(data.sources):
        number = row // SHOTS
        if number % 3 == 0:
            image, nodes = data.images[row], data.landmarks[row]
        else:
            if row % SHOTS == 0:
                sitter = (number - number // 3) % len(people)
                person = model.sitter(photos[sitter], points[sitter], seed=number)
            image, nodes, _ = draw(person, source.shot)
        yield _bytes(image), nodes


def training_faces(london, model, count):
    """`count` generated faces, and half as many copies of London's own photos.

    London's smiling photos have no landmarks, so they are model-labelled: by a first cascade,
    which starts from the same person's neutral landmarks.
    """
    neutral, smiling = (london.filter(expression=name) for name in ("neutral", "smiling"))
    faces = list(generated_faces(list(neutral.people), model, count))
    real = [_on_canvas(*face) for face in zip(neutral.images, neutral.landmarks, strict=True)]
    first = gl.CascadeLandmarker().fit(*zip(*faces[:3000], *real * 3, strict=True), gl.LONDON)
    for image, start in zip(smiling.images, neutral.landmarks, strict=True):
        real.append(_on_canvas(image, first.search(image, first.search(image, start)[-1])[-1]))
    faces += real * round(count / 2 / len(real))
    order = np.random.default_rng(0).permutation(len(faces))
    return [faces[row][0] for row in order], [faces[row][1] for row in order]


def train(london, model, count=8000):
    """Our finder, and the background with the mean of what fools the scan."""
    images, landmarks = training_faces(london, model, count)
    landmarker = gl.CascadeLandmarker(samples=2 * len(images)).fit(images, landmarks, gl.LONDON)
    pictures = background_pictures()
    background = gl.Background().fit(pictures)
    some = images[:3000], landmarks[:3000], gl.LONDON
    detector = gl.DiscriminantDetector(0.35, background=background).fit(
        *(x[:1000] for x in some[:2]), gl.LONDON
    )
    lookalikes = [
        detector.close_look(photo, landmarker.locate(photo, lead.pose)[0][-1])
        for photo in map(Pyramid, pictures)
        for lead in detector.detect(photo, Search(180, scales=(0.3, 9)))[:12]
    ]
    background.lookalike_ = np.mean(lookalikes, axis=0)
    detector = gl.DiscriminantDetector(background=background).fit(*some)
    return gl.FaceFinder(detector, landmarker), background


def _on_canvas(image, nodes):
    pose = Pose.from_inner_nodes(nodes, gl.LONDON)
    return _bytes(Pyramid(image).view(pose, CANVAS, zoom=1)), pose.to_frame(nodes, CANVAS, zoom=1)


def _bytes(image):
    return np.rint(255 * image.clip(0, 1)).astype(np.uint8)


def _rounded(weights):
    """Weights on a grid of a sixteenth of their spread, so that the file compresses well."""
    step = weights.std() / 16
    return np.rint(weights / step) * step


def main():
    london = gl.datasets.london()
    published = gl.FaceFinder.published().fit(london.images, london.landmarks)
    detector = published.detector
    detector.means_, detector.variances_ = np.float16([detector.means_, detector.variances_])
    finder, background = train(london, gl.FaceModel.pretrained())
    cascade = finder.landmarker
    cascade.weights_ = [_rounded(weights) for weights in cascade.weights_]
    models = {"finder_published": published, "finder": finder, "background": background}
    for name, model in models.items():
        gl.save(model, MODELS / f"{name}.npz", overwrite=True, compress=True)


if __name__ == "__main__":
    main()
