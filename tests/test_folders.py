import os
import pickle
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

import gaborlab as gl
from gaborlab.datasets import FaceSet, folder

NODES = gl.LONDON.template / 10 + [9, 10]


def photo(path, value=0, kind=None):
    path = Path(os.fsdecode(str(path).encode()))  # a UTF-8 name, whatever the locale
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (24, 20), value).save(path, kind)
    return path


def test_subfolders_are_people_in_natural_order(tmp_path):
    for value, name in enumerate(["s2/2.PNG", "s2/10.bmp", "s2/more/1.png", "s10/1.png"]):
        photo(tmp_path / name, value)
    photo(tmp_path / unicodedata.normalize("NFD", "Zoë") / "subject01.happy", 4, "GIF")
    photo(tmp_path / "s2" / "2.landmarks.png")
    for name in [".DS_Store", "README", "s2/._2.PNG", "s2/Thumbs.db", "__MACOSX/s2/a.jpg"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"\0\5\26\7 not a photo")
    data = folder(tmp_path)
    assert data.people.tolist() == ["s2", "s2", "s2", "s10", "Zoë"]
    assert [round(image[0, 0] * 255) for image in data.images] == [0, 1, 2, 3, 4]
    assert data.landmarks is None


def test_a_flat_folder_and_an_unzipped_one(tmp_path):
    for name in ["flat/ann.png", "flat/bob.png", "zip/x/ann/1.png", "zip/x/bob/1.png"]:
        photo(tmp_path / name)
    assert folder(tmp_path / "flat").people.tolist() == ["ann", "bob"]
    assert folder(tmp_path / "zip").people.tolist() == ["ann", "bob"]
    photo(tmp_path / "zip/x/stray.png")
    with pytest.warns(UserWarning, match="stray.png"):
        assert len(folder(tmp_path / "zip")) == 2


def test_no_photos(tmp_path):
    with pytest.raises(FileNotFoundError, match="holds no photos"):
        folder(tmp_path)
    with pytest.raises(FileNotFoundError, match="no folder or manifest"):
        folder(tmp_path / "absent")


def test_landmarks_beside_photos(tmp_path):
    for name in "abcd":
        photo(tmp_path / name / "1.png")
    gl.write_landmarks(tmp_path / "a/1.PTS", NODES)
    gl.write_landmarks(tmp_path / "c/1.csv", NODES + 1)
    data = folder(tmp_path)
    assert data.layout == gl.LONDON and data.labelled.tolist() == [True, False, True, False]
    np.testing.assert_allclose(data.landmarks[::2], [NODES, NODES + 1], atol=1e-5)
    gl.write_landmarks(tmp_path / "d/1.pts", NODES[1:])
    with pytest.raises(ValueError, match="1.pts has 51 landmarks where the other files have 52"):
        folder(tmp_path)


CLEAN = "path,person,role,age,left_x\nJosé/a.png,007,gallery,31,1.5\nb/b.png,7,probe,,2\n"


@pytest.fixture
def manifest(tmp_path):
    photo(tmp_path / "José/a.png", 10)
    photo(tmp_path / "b/b.png", 20)

    def manifest(text, encoding="utf-8"):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return folder(tmp_path / "list.csv")

    return manifest


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("1.5", "1,5").replace("\n", "\r\n;;;;\r\n"),
        "My faces\n\n" + CLEAN.replace(",", "\t").replace("/", "\\"),
        CLEAN.replace("path,person", "Path, PERSON ").replace("probe", "Probe"),
        CLEAN.replace("b/b.png", "B/b.PNG").replace("left_x", "Left X").replace(",,", ",NA,"),
    ],
)
def test_manifests_as_spreadsheets_save_them(manifest, tmp_path, text, encoding):
    data = manifest(text, encoding)
    expected = {"person": ["007", "7"], "role": ["gallery", "probe"], "age": [31, None]}
    expected = pd.DataFrame(expected | {"left_x": [1.5, 2]})
    pd.testing.assert_frame_equal(data.table.drop(columns="path"), expected)
    assert [round(image[0, 0] * 255) for image in data.images] == [10, 20]
    assert folder(tmp_path).people.tolist() == ["007", "7"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("person", "who"), "columns path and person"),
        (CLEAN.replace("b/b.png", "b/c.png"), "line 3: there is no file 'b/c.png'"),
        (CLEAN.replace("007", ""), "line 2 needs both"),
        (CLEAN.replace("probe", "prob"), "line 3: the role 'prob'"),
        (CLEAN.replace("1.5", "1.5px"), "line 2: '1.5px'"),
        (CLEAN.replace("007", "Ann").replace(",7,", ",ann,"), "only in letter case"),
        ("path,person\n", "lists no photos"),
    ],
)
def test_a_faulty_manifest_names_the_cause(manifest, text, cause):
    with pytest.raises((ValueError, FileNotFoundError), match=f"list.csv.*{cause}"):
        manifest(text)


def test_doubtful_rows_are_pointed_out(manifest):
    with pytest.warns(UserWarning, match="b.png 2 times"):
        manifest(CLEAN + "b/b.png,7,probe,,2")
    with pytest.warns(UserWarning, match="line 3: 'Side' and 'side'"):
        manifest(CLEAN.replace("31", "side").replace(",,", ",Side,"))


@given(st.text("abcdeilmnorstéèüöäñçøßÉØ ", min_size=1, max_size=12).map(str.strip).filter(bool))
@example("Åsa Müller")
@example("李")
@example("€rm")
def test_accented_names_survive(tmp_path_factory, name):
    path = photo(tmp_path_factory.mktemp("names") / "a.png").with_name("list.csv")
    for encoding in ["utf-8", "utf-16", "cp1252"][: 2 if name == "李" else 3]:
        path.write_text(f"path,person\na.png,{name}\n", encoding=encoding)
        assert folder(path).people.tolist() == [name]


@pytest.fixture
def data():
    table = {"person": np.repeat(list("abcdef"), 2), "take": [1, 2] * 6}
    images = np.arange(12, dtype=np.float32)[:, None, None] * np.ones((20, 24), np.float32)
    return FaceSet(images, table, [NODES + row for row in range(12)], masks=images)


@pytest.mark.parametrize(
    "rows", [3, -1, slice(2, 9, 3), [5, 0], [], np.arange(12) > 8, pd.Series([4, 2], [7, 8])]
)
def test_everything_follows_a_selection(data, rows):
    expected, picked = np.atleast_1d(np.arange(12)[rows]), data[rows]
    assert [image[0, 0] for image in picked.images] == expected.tolist()
    assert [mask[0, 0] for mask in picked.masks] == expected.tolist()
    assert picked.people.tolist() == ["aabbccddeeff"[row] for row in expected]
    np.testing.assert_allclose(picked.landmarks[:, 0, 0] - NODES[0, 0], expected, atol=1e-9)


def test_filter(data):
    assert data.filter(take=2, person=["a", "c"]).people.tolist() == ["a", "c"]
    with pytest.raises(ValueError, match="No column 'pose'"):
        data.filter(pose=1)
    with pytest.raises(ValueError, match=r"its values include \[1, 2\]"):
        data.filter(take="2")


@pytest.mark.parametrize("train", [2, 1 / 3])
def test_a_split_shares_nobody(data, train):
    training, test = data.split(train)
    assert (len(training), len(test)) == (4, 8) and not set(training.people) & set(test.people)
    assert data.split(train)[0].people.tolist() == training.people.tolist()
    assert len({tuple(data.split(train, seed)[0].people) for seed in range(5)}) > 1
    with pytest.raises(ValueError, match="somebody on each side"):
        data.split(6)


def test_mirroring_swaps_left_and_right():
    nodes, image = NODES.round(), np.zeros((20, 24))
    x, y = nodes[gl.LONDON.index("left_pupil")].astype(int)
    image[y, x] = 1
    table = {"person": ["a", "b"], "left_x": 5, "left_y": 7, "right_x": 12, "right_y": 8}
    data = FaceSet([image, image], table, [nodes, None])
    mirrored = pickle.loads(pickle.dumps(data.mirrored()))
    x, y = mirrored.landmarks[0, gl.LONDON.index("right_pupil")].astype(int)
    assert mirrored.images[0][y, x] == 1 and not mirrored.labelled[1]
    assert mirrored.eyes[1].tolist() == [[11, 8], [18, 7]]
    assert mirrored.sources[0].fingerprint() != data.sources[0].fingerprint()
    np.testing.assert_array_equal(mirrored.mirrored().landmarks, data.landmarks)


def test_eyes_from_landmarks(data):
    np.testing.assert_allclose(data.eyes[0], NODES[:2])
    points = gl.IBUG68.template
    eyes = FaceSet(data.images[:1], ["a"], [points]).eyes[0]
    np.testing.assert_allclose(eyes, [points[36:42].mean(0), points[42:48].mean(0)])


def test_mistakes_say_what_to_do(data):
    with pytest.raises(TypeError, match="data.table"):
        data["person"]
    with pytest.raises(TypeError, match="data.images"):
        list(data)
    with pytest.raises(TypeError, match="datasets.folder"):
        FaceSet("photos", ["a"])
    with pytest.raises(ValueError, match="1 labels for 12"):
        FaceSet(data.images, ["a"])
