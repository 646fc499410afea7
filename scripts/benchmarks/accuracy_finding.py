"""What each step of the finder gains, beside dlib. Writes data/results/finding_*.csv.

    python -m scripts.benchmarks.accuracy_finding [photos] [lfw] [studio]

`studio` refits the generator and the cascade on half of London's people and measures on the other
half, and then the reverse. Each part takes a few minutes.

A face is found when both pupils are within a quarter of their distance. The corner error is the
mean error of the four eye corners and two mouth corners, in percent of the distance between the
eyes' centres; a face not found counts as infinite. Settings were chosen on generated faces, on
LFW's training people, and on the first halves of `wild`, `scenes/faces` and `scenes/no_faces`.
"""

import sys
from importlib.resources import files

import numpy as np
import pandas as pd
from tqdm import tqdm

import gaborlab as gl
from gaborlab.datasets.generator import london_sitters
from gaborlab.finding import Search
from gaborlab.gabor import move, turn_image
from gaborlab.locations import data_folder, results_folder
from scripts.benchmarks.peers import dlib_faces
from scripts.training.finder import lfw_photos, studio_faces, train_landmarker

CORNERS = {52: [2, 4, 5, 3, 22, 23], 68: [36, 39, 42, 45, 48, 54]}
WITH_PERSON = ("astronaut", "camera")
PUBLISHED, OURS, DLIB = "GW, as published", "ours (default)", "dlib"


def eyes(points):
    return points[:2] if len(points) < 68 else points[36:48].reshape(2, 6, 2).mean(axis=1)


def span(points):
    return np.linalg.norm(np.diff(eyes(points), axis=0))


def is_on(points, truth):
    return np.linalg.norm(eyes(points) - eyes(truth), axis=1).max() < span(truth) / 4


def corner_error(faces, truth):
    """The error of the face that is nearest to the labelled one."""
    errors = [face[CORNERS[len(face)]] - truth[CORNERS[len(truth)]] for face in faces]
    least = min((np.linalg.norm(error, axis=1).mean() for error in errors), default=np.inf)
    return 100 * least / span(truth)


def main_face(finder):
    def find(image, max_angle=None):
        return [face.landmarks for face in [finder.find(image, max_angle=max_angle)] if face]

    return find


def all_faces(finder):
    return lambda image: [face.landmarks for face in finder.find_all(image)]


def dlib(most):
    def find(image, max_angle=0):
        angles = range(0, 360, 30) if max_angle == 180 else (0,)
        return dlib_faces(np.uint8(255 * image.clip(0, 1)), angles, most=most)

    return find


def scan_only(finder):
    def find(image, max_angle=None):
        leads = finder.detector.detect(image, Search(max_angle))[:1]
        clear = [pose for pose, score in leads if score > finder.detector.threshold]
        return [pose.place(gl.LONDON.template) for pose in clear]

    return find


def scenes():
    table = pd.read_csv(data_folder() / "scenes" / "pupils.csv")
    images = [gl.read_image(data_folder() / "scenes" / "faces" / name) for name in table["image"]]
    return list(zip(images, table.iloc[:, 1:].to_numpy().reshape(-1, 2, 2), strict=True))


def turned(faces, random, scales=(1, 1)):
    for image, points in faces:
        scale = np.exp(random.uniform(*np.log(scales)))
        image, matrix = turn_image(image, random.uniform(-180, 180), scale)
        yield image, move(points, matrix)


def groups(faces, random):
    """Five scenes on one canvas, resized so that the pupils are 28 to 70 px apart."""
    for rows in random.permutation(len(faces)).reshape(-1, 5):
        canvas, truths = np.full((900, 1950), 0.5, np.float32), []
        for slot, (image, points) in enumerate(faces[row] for row in rows):
            scale = min(random.uniform(28, 70) / span(points), 450 / len(image), 650 / len(image.T))
            image, matrix = turn_image(image, 0, scale)
            top, left = 450 * (slot // 3), 650 * (slot % 3)
            canvas[top:, left:][: len(image), : len(image.T)] = image[:450, :650]
            truths.append(move(points, matrix) + [left, top])
        yield canvas, truths


def halves(job, name, method, measure, values, summary=lambda values: 100 * np.mean(values)):
    """A row for all pictures, and one for the second half, on which nothing was chosen."""
    for label, part in ((name, values), (f"{name}, second half", values[len(values) // 2 :])):
        yield job, label, method, measure, summary(part), len(part)


def hit(faces, truth):
    return any(is_on(face, truth) for face in faces)


def under_ten(errors):
    return 100 * np.mean(np.array(errors) < 10)


def photo_rows():
    ours, published = gl.FaceFinder.pretrained(), gl.FaceFinder.pretrained(published=True)
    faces, random = scenes(), np.random.default_rng(0)
    any_angle, crowds = list(turned(faces, random)), list(groups(faces, random))
    bundled = (files("skimage") / "data").iterdir()
    things = [p for p in bundled if p.suffix in (".png", ".jpg") and p.stem not in WITH_PERSON]
    no_faces = sorted((data_folder() / "scenes" / "no_faces").glob("*.jpg"))
    empty = {
        "scenes/no_faces, test half": [gl.read_image(path) for path in no_faces[1::2]],
        "scikit-image's pictures without a person": [gl.read_image(path) for path in things],
    }
    detectors = {
        PUBLISHED: main_face(published),
        "discriminant scan alone": scan_only(ours),
        OURS: main_face(ours),
        DLIB: dlib(most=1),
    }
    for method, find in tqdm(detectors.items(), "Detecting"):
        job = "Finding a face in clutter"
        hits = [hit(find(image), truth) for image, truth in faces]
        yield from halves(job, "scenes/faces", method, "found, %", hits)
        hits = [hit(find(image, 180), truth) for image, truth in any_angle]
        yield from halves(job, "scenes/faces", method, "found at any angle, %", hits)
        for name, images in empty.items():
            for measure, angle in (("false alarms", None), ("at any angle", 180)):
                alarms = sum(len(find(image, angle)) for image in images)
                yield 'Saying "no face"', name, method, measure, alarms, len(images)
    for method, find in {OURS: all_faces(ours), DLIB: dlib(most=None)}.items():
        found = [(find(image), truths) for image, truths in crowds]
        times = np.array([sum(is_on(f, t) for f in fs) for fs, truths in found for t in truths])
        job, name = "Finding all faces", "scenes/faces in groups of five"
        yield job, name, method, "found exactly once, %", 100 * np.mean(times == 1), len(times)
        others = sum(len(fs) for fs, _ in found) - times.sum()
        yield job, name, method, "other detections", others, len(times)
    for pupils in (16, 20, 24, 28):
        small = [(turn_image(image, 0, pupils / span(truth)), truth) for image, truth in faces]
        for method in (OURS, DLIB):
            hits = [hit(detectors[method](image), move(truth, m)) for (image, m), truth in small]
            measure = f"found with pupils {pupils} px apart, %"
            yield "Small faces", "scenes/faces", method, measure, 100 * np.mean(hits), len(hits)
    wild = gl.datasets.folder(data_folder() / "wild")
    landmarkers = {
        PUBLISHED: main_face(published),
        "discriminant, GW's landmarks": main_face(
            gl.FaceFinder(ours.detector, published.landmarker)
        ),
        OURS: main_face(ours),
        "ours, nearest of all faces": all_faces(ours),
        "dlib, nearest of all faces": dlib(most=None),
    }
    for method, find in tqdm(landmarkers.items(), "Landmarks"):
        errors = [
            corner_error(find(i), t) for i, t in zip(wild.images, wild.landmarks, strict=True)
        ]
        job = "Landmarks in the wild"
        yield from halves(job, "wild", method, "median corner error", errors, np.median)
        yield from halves(job, "wild", method, "under 10, %", errors, under_ten)
    yield from relabelled_rows(ours, wild)


def relabelled_rows(finder, wild):
    """Our error if each corner is moved by its usual offset to iBUG's, taken on the first half."""
    offsets = np.full((len(wild), 6, 2), np.inf)
    for row, (image, truth) in enumerate(zip(wild.images, wild.landmarks, strict=True)):
        if face := finder.find(image):
            ours, theirs = (face.pose.to_frame(p[CORNERS[len(p)]]) for p in (face.landmarks, truth))
            offsets[row] = 100 * (theirs - ours) * face.scale / span(truth)
    usual = np.median(offsets[: len(wild) // 2], axis=0)
    errors = np.linalg.norm(offsets - usual, axis=2).mean(axis=1)
    method, measure = "ours, less the labels' constant offset", "median corner error"
    return halves("Landmarks in the wild", "wild", method, measure, errors, np.median)


def central(faces, middle=(124.5, 124.5)):
    """Whether one of these faces is in the middle of a photo of LFW, and of the usual size."""
    return any(
        np.linalg.norm(face[CORNERS[len(face)]].mean(axis=0) - middle) < 30 and 20 < span(face) < 75
        for face in faces
    )


def lfw_rows():
    """The central faces of View 1's test people; and every tenth photo on its side or head."""
    lfw, finder = gl.datasets.lfw(), gl.FaceFinder.pretrained()
    photos = lfw[lfw.table["view1_test"].to_numpy()].images
    methods = {
        "ours, central face only": lambda image: [
            face.landmarks for face in [finder.find(image, central=True)] if face
        ],
        "ours, all faces": all_faces(finder),
        "dlib, all faces": dlib(most=None),
    }
    hits = [[central(find(image)) for find in methods.values()] for image in tqdm(photos, "LFW")]
    job, name = "Everyday photos", "LFW, View 1's test people"
    for method, share in zip(methods, np.mean(hits, axis=0), strict=True):
        yield job, name, method, "central face found, %", 100 * share, len(hits)
    spun = [np.rot90(photos[row], 1 + row % 3) for row in range(0, len(photos), 10)]
    for method in list(methods)[:2]:
        share = np.mean([central(methods[method](image)) for image in spun])
        yield job, "The same, turned", method, "central face found, %", 100 * share, len(spun)


def inner_error(faces, truth):
    return 100 * np.linalg.norm(faces[0] - truth, axis=1)[:30].mean() / span(truth)


def few_people_rows(neutral):
    """Both finders trained on 34 people's photos alone."""
    some, others = neutral.split(train=34)
    faces = list(zip(others.images, others.landmarks, strict=True))
    for method, finder in {PUBLISHED: gl.FaceFinder.published(), OURS: gl.FaceFinder()}.items():
        find = main_face(finder.fit(some.images, some.landmarks))
        upright = [(find(image), truth) for image, truth in faces]
        spun = turned(faces, np.random.default_rng(0), scales=(0.5, 2))
        measures = {
            "found, %": 100 * np.mean([hit(*pair) for pair in upright]),
            "found at any angle and 0.5-2 times the size, %": 100
            * np.mean([hit(find(image, 180), truth) for image, truth in spun]),
            "mean inner error": np.mean([inner_error(*pair) for pair in upright if pair[0]]),
        }
        for measure, value in measures.items():
            yield "Trained on 34 people", "London, the others", method, measure, value, len(faces)


def studio_errors(london):
    """Each person's corner error by each method, from landmarkers that have not seen them."""
    tables, detector, photos = [], gl.FaceFinder.pretrained().detector, lfw_photos(1800)
    for seen, unseen in (folds := london.split(train=0.5), folds[::-1]):
        unseen = unseen.filter(expression="neutral")
        model = gl.FaceModel().fit(*london_sitters(list(dict.fromkeys(seen.people))))
        landmarker, _ = train_landmarker(studio_faces(seen, model, count=1000), photos)
        ours = gl.FaceFinder(detector, landmarker)
        published = gl.FaceFinder.published().fit(seen.images, seen.landmarks)
        methods = {PUBLISHED: main_face(published), OURS: main_face(ours), DLIB: dlib(most=1)}
        faces = list(zip(unseen.images, unseen.landmarks, strict=True))
        errors = {m: [corner_error(find(i), t) for i, t in faces] for m, find in methods.items()}
        tables.append(unseen.table.assign(**errors))
    return pd.concat(tables)


def studio_rows():
    london = gl.datasets.london()
    yield from few_people_rows(london.filter(expression="neutral"))
    table, job = studio_errors(london), "Landmarks in the studio"
    for method in (PUBLISHED, OURS, DLIB):
        for summary in ("median", "mean"):
            value, measure = table[method].agg(summary), f"{summary} corner error"
            yield job, "London, people not trained on", method, measure, value, len(table)
    table["age"] = pd.cut(table["age"], [0, 24, 30, 99], labels=["18-24", "25-30", "31 and over"])
    columns = table.astype({"age": object}).melt(
        OURS, ["age", "gender", "ethnicity"], "column", "group"
    )
    by_group = columns.fillna({"group": "not given"}).groupby(["column", "group"])[OURS]
    summary = by_group.agg(
        people="size", not_found=lambda e: np.isinf(e).sum(), corner_error="median"
    )
    summary.round(2).to_csv(results_folder() / "finding_groups.csv", lineterminator="\n")


NOTES = {
    'Saying "no face"': "Our threshold was chosen on the other half of `scenes/no_faces` and on "
    "scikit-image's pictures, so those are not an untouched test. GW's detector has no threshold, "
    "so it names a place in every picture.",
    "Finding a face in clutter": "The pupils are model-labelled by dlib, which favours dlib. "
    "Our settings were chosen on the first half. One picture of the second half also shaped the "
    "search, so that half is not quite untouched.",
    "Landmarks in the wild": "Our settings were chosen on the first half. dlib learned from "
    "300-W, which includes this set. Its labels put the corners about 2% of the pupil distance "
    "from where London's labels, and so ours, put them.",
    "Landmarks in the studio": "Two folds. In each, the generator and our cascade are refitted, "
    "the cascade on about a quarter as many faces as the shipped one; our detector is the shipped "
    "one, which has seen these people. Measured against London's labels, which dlib did not "
    "learn from.",
    "Everyday photos": "LFW has no landmarks, so a face counts as found if its eyes and mouth lie "
    "within 30 px of the middle, with pupils 20 to 75 px apart. No model learned from these "
    "people. Turned photos lie on their side or head, and the finder is not told so.",
}


def main(parts):
    path, makers = (
        results_folder() / "finding_steps.csv",
        {"photos": photo_rows, "lfw": lfw_rows, "studio": studio_rows},
    )
    rows = [row for part in parts or makers for row in makers[part]()]
    table = pd.DataFrame(rows, columns=["job", "data", "method", "measure", "value", "count"])
    if path.exists():
        table = pd.concat([table, pd.read_csv(path).query("job not in @table.job")])
    table = table.assign(note=table["job"].map(NOTES)).round(2)
    table.to_csv(path, index=False, lineterminator="\n")
    print(table.drop(columns="note").to_string(index=False))


if __name__ == "__main__":
    main(sys.argv[1:])
