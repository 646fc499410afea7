"""The Gabor-jet model, and faces in a scikit-learn pipeline."""

import tracemalloc
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.distance import pdist, squareform
from skimage import data
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

import gaborlab as gl
from gaborlab.cli import main

REFERENCE = Path(gl.__file__).parents[2] / "shared" / "reference" / "gabor_jet"
PHOTO = data.camera()[60:316, 130:386]
PICTURES = [PHOTO, PHOTO.T, PHOTO[::-1], PHOTO // 2, PHOTO]
MODEL = gl.GaborJetModel()


def direct(image, pixels):
    """The model from its definition, with y pointing up: (points, 40) complex responses."""
    omega = 2 * np.pi * np.fft.fftfreq(len(image))
    omega, spectrum, responses = omega - 1j * omega[:, None], np.fft.fft2(image), []
    for level, direction in np.ndindex(5, 8):
        k = np.pi / 2 / 2 ** (level / 2) * np.exp(1j * np.pi * direction / 8)
        bell = np.exp(
            -2 * np.pi**2 * abs(np.array([omega - k, np.hypot(abs(omega), abs(k))]) / k) ** 2
        )
        response = np.fft.ifft2(2 * np.pi * (bell[0] - bell[1]) * spectrum)
        responses.append(response[np.ix_(pixels, pixels)].ravel())
    return np.transpose(responses)


def assert_close(values, expected):
    assert np.abs(values - expected.ravel()).max() < 1e-4 * np.abs(expected).max()


@pytest.mark.parametrize(
    ("size", "grid", "pixels"),
    [
        (256, 10, range(39, 220, 20)),
        (256, 12, range(19, 240, 20)),
        (128, 10, range(19, 110, 10)),
        (128, 12, range(9, 120, 10)),
    ],
)
def test_the_model_follows_its_definition(size, grid, pixels):
    image = PHOTO[:size, :size]
    jets = direct(image, pixels)
    assert_close(gl.GaborJetModel(size, grid).transform([image])[0], np.abs(jets))
    simple = gl.GaborJetModel(size, grid, "simple").fit_transform([image])[0]
    assert_close(simple, np.hstack([jets.real, jets.imag]))


@pytest.mark.skipif(not REFERENCE.exists(), reason="The lab's output is not part of the project.")
def test_the_model_gives_the_labs_values():
    expected = np.loadtxt(REFERENCE / "magnitudes.csv", delimiter=",")
    assert_close(MODEL.transform([REFERENCE / "cat.png"])[0], expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation"])
def test_dissimilarities_are_scipys(metric):
    matrix = MODEL.dissimilarities(PICTURES, metric)
    expected = pdist(MODEL.transform(PICTURES).astype(float), metric)
    assert squareform(matrix) == pytest.approx(expected, 1e-6, abs=1e-9)  # it checks the symmetry
    assert matrix.loc[0, 4] == 0


def test_one_picture_in_any_form_gives_one_row(tmp_path):
    Image.fromarray(PHOTO).save(tmp_path / "a.png")
    forms = [
        tmp_path / "a.png",
        PHOTO / 255,
        1.0 * PHOTO,
        np.dstack([PHOTO] * 3),
        PHOTO / 255 - 0.5,
    ]
    for row in MODEL.transform(forms):
        assert_close(row, MODEL.transform([PHOTO]))


def test_files_are_labelled_by_their_paths(tmp_path):
    names = ["a/2.png", "a/10.png", "b/2.png"]
    for name, picture in zip(names, PICTURES, strict=False):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(picture).save(tmp_path / name)
    for images in tmp_path, [tmp_path / name for name in names]:
        matrix = MODEL.dissimilarities(images)
        assert matrix.index.tolist() == matrix.columns.tolist() == names
        assert np.allclose(matrix, MODEL.dissimilarities(PICTURES[:3]))


def test_an_oblong_picture_is_padded_or_stretched():
    picture = np.full((100, 400), 0.25)
    picture[25:75, 175:225] = 1
    for resize, sides in ("pad", [32, 32]), ("stretch", [128, 32]):
        seen = gl.GaborJetModel(resize=resize).prepared(picture)
        assert [(seen > 0.625).sum(axis).max() for axis in (0, 1)] == sides
        assert seen[0, 0] == pytest.approx(0.25)
    stripes = np.resize([0.0, 1, 1], (1020, 1020))  # too fine to be seen, and so they vanish
    assert MODEL.prepared(stripes)[8:-8, 8:-8].std() < 0.01


def test_pictures_are_not_held_together():
    MODEL.transform([PHOTO])
    tracemalloc.start()
    MODEL.transform([lambda: np.ones((256, 256), np.float32)] * 60)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * 256 * 256 * 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MODEL.dissimilarities({"a": PHOTO, "b": 0 * PHOTO + 9}, "cosine"), "b is blank"),
        (lambda: MODEL.dissimilarities(PICTURES, "city"), "euclidean"),
        (lambda: MODEL.dissimilarities([PHOTO] * 20_001), "at most"),
        (lambda: MODEL.transform([PHOTO, PHOTO * 9.0]), "Picture 1.*white is unknown"),
        (lambda: MODEL.transform([]), "no pictures"),
        (lambda: MODEL.transform(PHOTO), "several images"),
        (lambda: gl.GaborJetModel(grid=1), "grid"),
        (lambda: clone(MODEL).set_params(cells="V1"), "simple"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_the_transformers_can_be_saved(tmp_path):
    models = [gl.GaborJetModel(128, cells="simple"), gl.GraphFeatures(gl.GaborBank(spacing=2))]
    loaded = gl.load(gl.save(models, tmp_path / "models.npz"))
    assert [model.get_params() for model in loaded] == [model.get_params() for model in models]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, picture in zip(["=1+1 'a',.png", "b $x^$.png", "ç.png"], PICTURES, strict=False):
        Image.fromarray(picture).save(tmp_path / name)
    yield tmp_path
    plt.close("all")


def test_the_command_writes_a_table_and_figures_and_keeps_older_ones(folder, capsys):
    table = folder / "gaborlab-similarity" / "dissimilarities.csv"
    assert main(["similarity", "."]) == 0 and len(list(table.parent.glob("*.png"))) == 3
    assert main(["similarity", ".", "--metric", "cosine"]) == 1
    assert "--overwrite" in capsys.readouterr().err
    matrix = pd.read_csv(table, index_col=0)
    assert list(matrix.index) == list(matrix) == ["'=1+1 'a',.png", "b $x^$.png", "ç.png"]
    assert np.allclose(squareform(matrix), pdist(MODEL.transform(PICTURES[:3])))
    assert MODEL.dissimilarities(".").shape == (3, 3)  # its own figures are no stimuli
    assert main(["similarity", ".", "--overwrite", "--pair", "ç.png", "none.png"]) == 1
    assert "none.png" in capsys.readouterr().err


def test_the_map_recovers_points_in_a_plane(folder):
    points = np.random.default_rng(0).random((5, 2))
    ax = gl.plots.similarity_map(squareform(pdist(points)), PICTURES)
    assert pdist(ax.lines[0].get_xydata()) == pytest.approx(pdist(points), 1e-3)
    assert "r = 1.00" in ax.get_title()
    assert len(gl.plots.similarity_map(np.zeros((5, 5)), PICTURES).images) == 1


@pytest.mark.parametrize("cells", ["complex", "simple"])
def test_a_difference_is_shown_where_it_lies(folder, cells):
    (y, x), j = np.indices((256, 256)), 2 * 8 + 1
    k_x, k_y = MODEL.bank.wave_vectors[j]
    patch = np.cos(k_x * x + k_y * y) * np.exp(-((x - 59) ** 2 + (y - 159) ** 2) / 200)
    axes = gl.plots.jet_differences(0 * patch, patch, model=gl.GaborJetModel(cells=cells))
    dots = axes[2].collections[0]
    assert dots.get_offsets()[dots.get_sizes().argmax()].tolist() == [59, 159]
    assert axes[3].images[0].get_array().argmax() == j


def test_photos_and_faces_give_the_magnitudes_of_their_graphs():
    data, bank = gl.datasets.synthetic(people=2, images=1), gl.GaborBank(2, 4)
    faces = gl.find_faces(data)
    expected = [face.graph_with(bank).magnitudes[:10].ravel() for face in faces]
    lists = data.images, np.array(data.images), faces, pd.Series(faces, [5, 3])
    for photos in data, *lists, iter(data.images), iter(faces):
        assert np.allclose(gl.GraphFeatures(bank, "eyes").fit_transform(photos), expected)
    with pytest.raises(ValueError, match="Item 1 is None"), pytest.warns(match="no face"):
        gl.GraphFeatures().transform([data.images[0], np.zeros((99, 99))])
    with pytest.raises(TypeError, match="find_faces"):
        gl.GraphFeatures().transform([data[0], data[1]])


def test_a_search_finds_the_bank_that_sees_the_difference():
    rng, labels = np.random.default_rng(0), np.arange(24) % 2
    y, x = np.indices((224, 168))
    noises = rng.normal(0.5, 0.1, (24, 224, 168))
    images = noises + 0.05 * labels[:, None, None] * np.cos(np.pi / 8 * (x + y) / 2**0.5)
    faces = [gl.Face.from_landmarks(image, gl.LONDON.template + (84, 112)) for image in images]
    fine, coarse = (gl.GaborBank(1, 4, k_max=k) for k in (np.pi / 2, np.pi / 8))
    steps = make_pipeline(gl.GraphFeatures(), SelectKBest(gl.f_values), NearestCentroid())
    choices = {"graphfeatures__bank": [fine, coarse], "selectkbest__k": [20]}
    search = GridSearchCV(steps, choices, cv=GroupKFold(2), error_score="raise")
    scores = search.fit(faces, labels, groups=np.arange(24) // 2).cv_results_["mean_test_score"]
    assert scores[0] < 0.8 and scores[1] == 1


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
def test_a_dark_sixteen_bit_picture_is_scaled_as_its_set(tmp_path, suffix):
    pictures = [PHOTO * np.uint16(257), PHOTO.astype(np.uint16)]
    paths = [tmp_path / f"{name}{suffix}" for name in ("bright", "dark")]
    for pixels, path in zip(pictures, paths, strict=True):
        Image.fromarray(pixels).save(path)
    for stimuli in pictures, paths, gl.datasets.FaceSet(paths, ["a", "b"]).mirrored():
        bright, dark = MODEL.transform(stimuli)
        np.testing.assert_allclose(257 * dark, bright, atol=1e-3 * bright.max())
    with pytest.raises(ValueError, match="white is unknown"):
        MODEL.transform([pictures[0].astype(np.int32)])
