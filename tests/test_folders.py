import os
import pickle
import re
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


def tree(root, names):
    for name in names.split():
        photo(root / name.replace("+", " "), kind="PNG")
    return root


@pytest.mark.parametrize(
    "copy", ["ann - Copy", "ann - Copy (2)", "ann copy 2", "Copy of ann", "ann (copy)", "ann (1)"]
)
def test_a_copied_folder_is_pointed_out(tmp_path, copy):
    for person in ("ann", copy, "ann 2", "bo copy"):
        photo(tmp_path / person / "1.png")
    with pytest.warns(UserWarning, match=re.escape(f"rate: {copy!r} of 'ann'. Move")):
        assert len(set(folder(tmp_path).people)) == 4


@pytest.mark.parametrize(
    ("names", "people"),
    [
        ("train/p1/1.png test/p6/1.png test/p6/2.png", "p6 p6 p1"),
        ("zip/Training/images/p1/1.png zip/val/images/p1/1.png", "p1 p1"),
        ("session1/ann/1.png session1/bo/1.png Session+2/ann/1.png", "ann bo ann"),
        ("ann/day1/1.png ann/day2/1.png bo/2021-03/1.png bo/2022/1.png", "ann ann bo bo"),
        ("ann/train/1.png ann/test/1.png bo/train/1.png", "ann ann bo"),
        ("2001/day1/1.png 2002/day1/1.png", "2001 2002"),
        ("Dev/1.png Val/1.png", "Dev Val"),
        ("a/b/c/ann/1.png a/b/c/bo/1.png", "ann bo"),
        ("ann/1.png ann/2.png", "ann ann"),
        ("ann/day1/1.png ann/day2/1.png", "ann ann"),
        ("ann/1.png ann+/2.png bo/1.png", "ann ann bo"),
        ("ann/beach/1.png ann/party/2.png ben/beach/1.png ben/work/1.png", "ann ann ben ben"),
        ("ann/1.png ann/beach/1.png ann/party/1.png ben/zoo/1.png", "ann ann ann ben"),
        ("ann/1.png ben/beach/1.png ben/work/1.png", "ann ben ben"),
        ("ann/beach/1.png ben/work/1.png", "ann ben"),
        ("ann/beach/ann_1.png ann/party/Ann2.png ben/work/1.png", "ann ann ben"),
        ("a/s1/1.png a/s2/1.png b/s1/1.png c/s2/1.png", "a a b c"),
        ("train/ann/1.png test/ann/1.png extra/bo/1.png", "ann ann bo"),
        ("faces-train/ann/1.png faces-train/bo/1.png test_images/ann/2.png", "ann ann bo"),
        ("2024-03-01/ann/1.png 2024-03-08+lab/ann/1.png", "ann ann"),
        ("ann/trip/rome/1.png ann/trip/oslo/1.png ben/work/1.png", "ann ann ben"),
        ("a/u/1.png a/v/1.png b/w/1.png c/x/1.png d/y/1.png", "a a b c d"),
    ],
)
def test_who_is_who_in_a_tree(tmp_path, names, people):
    data = folder(tree(tmp_path, names))
    assert sorted(data.people) == sorted(people.split()) and not data.names_guessed


def test_split_folders_become_a_column(tmp_path):
    table = folder(tree(tmp_path, "Train/p1/1.png val/p1/1.png val/p2/1.png")).table
    assert table["person"].tolist() == ["p1", "p1", "p2"]
    assert table["split"].tolist() == ["train", "val", "val"]


@pytest.mark.parametrize(
    "names",
    [
        "a_1.png a_2.png",
        "wrap/photos/1.png wrap/photos/2.png",
        "7b/ann.png 7b/bo.png",
        "train/1.png test/2.png",
        "train/1.png test/2.png unlabelled/2.png",
        "male/1.png female/2.png",
        "7a/ann.png 7b/bo.png",
        "DCIM/100APPLE/1.png DCIM/101APPLE/2.png",
        "neutral_front/1_03.png smiling_front/1_08.png",
    ],
)
def test_photos_without_folders_of_people_have_guessed_names(tmp_path, names):
    data = folder(tree(tmp_path, names))
    assert len(set(data.people)) == 2 and data.names_guessed and data[:1].mirrored().names_guessed


@pytest.mark.parametrize(
    ("names", "pattern", "people"),
    [
        ("Ann_Lee_01.png Ann_Lee_02.png more/bo_1.png", "{person}_*", "Ann_Lee Ann_Lee bo"),
        ("s01.happy s01.sad.gif s02.sad", "{person}.{mood}", "s01 s01 s02"),
        ("ann_1.png bo_1.JPG", "{person}_*.*", "ann bo"),
        ("1-(a).png 2-(b).PNG", "*-({person}).png", "a b"),
        ("x/ann/1.png x/bo/old/1.png y/cy/1.png", "{group}/{person}/*", "ann bo cy"),
        ("x/ann/1.png x/bo/1.png y/cy/1.png", "{person}/", "x x y"),
    ],
)
def test_a_pattern_finds_the_name(tmp_path, names, pattern, people):
    data = folder(tree(tmp_path, names), pattern=pattern)
    assert data.people.tolist() == people.split() and not data.names_guessed
    assert "{mood}" not in pattern or data.table["mood"].tolist() == ["happy", "sad", "sad"]


@pytest.mark.parametrize(
    ("names", "pattern", "cause"),
    [
        ("w/x/ann/1.png w/x/bo/1.png w/y/cy/1.png", None, r"'x' holds.*'\*/\{group\}/\{person\}/"),
        ("ann/1.png bo/1.png others/cy/1.png others/di/1.png", None, "'others' holds"),
        ("7a/ann/1.png 7a/bo/1.png 7b/ann/1.png 7b/cy/1.png", None, "'7a' holds"),
        ("Class1/ann/1.png Class2/bo/1.png", None, "'Class1' holds"),
        ("red/s1/1.png red/s2/1.png blue/s1/1.png blue/s2/1.png", None, "'blue' holds"),
        ("2019/ann/1.png 2019/bo/1.png 2020/ann/1.png 2020/bo/1.png", None, "'2019' holds"),
        ("photos/ann/1.png small/ann/1.png", None, "'photos' holds"),
        (" ".join(f"{top}/{name}/1.png" for top in "xy" for name in "abcde"), None, "'x' holds"),
        ("x/all.png y/z/1.png " + " ".join(f"x/{n}/1.png" for n in "abcde"), None, "'x' holds"),
        ("Ann/1.png ann+/1.png", None, "'Ann' and 'ann' differ only"),
        ("Ann_Lee/1.png Ann+Lee/1.png", None, "differ only"),
        ("ann/1.png bo/1.NEF", None, "'bo' has only a camera's RAW"),
        ("a.png b.png c.png old/1.png more/1.png", None, "Most photos.*a.png"),
        ("ann-1.png", "{person}_*", "do not match the pattern"),
        ("ann_1.png", r"(.*)_\d+", "A pattern has"),
    ],
)
def test_an_unclear_tree_names_the_cause(tmp_path, names, pattern, cause):
    with pytest.raises(ValueError, match=cause):
        folder(tree(tmp_path, names), pattern=pattern)


def test_a_raw_file_yields_to_its_export_or_is_named(tmp_path):
    tree(tmp_path, "ann/1.png ann/1.dng ann/2.png ann/raw/2.CR2 ann/3.arw bo/1.png")
    with pytest.warns(UserWarning, match="Left out 1 photos.*3.arw.*export"):
        assert folder(tmp_path).table["path"].tolist() == ["ann/1.png", "ann/2.png", "bo/1.png"]


def test_a_link_to_a_folder_is_no_second_person(tmp_path):
    root = tree(tmp_path, "set/zoe/1.png elsewhere/bo/1.png") / "set"
    links = {"a": "set/zoe", "bo": "elsewhere/bo", "c": "elsewhere/bo", "up": "", "zoe/in": "set"}
    for name, target in links.items():
        (root / name).symlink_to(tmp_path / target)
    assert folder(root).people.tolist() == ["bo", "zoe"]


@pytest.mark.parametrize(
    ("image", "labels", "root"),
    [
        ("1.png", "pts/1.pts", ""),
        ("images/1.png", "Landmarks/1.csv", ""),
        ("images/1.png", "pts/1.pts", "images"),
        ("images/ann/1.png", "labels/ann/1.pts", ""),
        ("ann/1.png", "ann/pts/1.pts", ""),
    ],
)
def test_landmarks_in_a_folder_of_their_own(tmp_path, image, labels, root):
    photo(tmp_path / image)
    gl.write_landmarks(tmp_path / labels, NODES)
    np.testing.assert_allclose(folder(tmp_path / root).landmarks, [NODES], atol=1e-5)


def test_a_landmark_file_serves_one_photo(tmp_path):
    gl.write_landmarks(tree(tmp_path, "ann/1.png bo/1.png") / "pts/1.pts", NODES)
    with pytest.raises(ValueError, match="1.pts may belong to"):
        folder(tmp_path)


@pytest.mark.parametrize("layout", [gl.LONDON, gl.IBUG68])
def test_points_in_another_order_are_refused_or_skipped(tmp_path, layout):
    points = layout.template[sorted(range(len(layout)), key=str)] + 100
    gl.write_landmarks(tree(tmp_path, "ann/1.png") / "ann/1.pts", points)
    with pytest.raises(ValueError, match="1.pts.*do not fit.*landmarks=False"):
        folder(tmp_path)
    with pytest.raises(ValueError, match="do not fit"):
        gl.Face.from_landmarks(np.eye(200), points)
    assert folder(tmp_path, landmarks=False).landmarks is None
    own = gl.Layout.from_points(points, (points[:, 0].argmin(), points[:, 0].argmax()))
    assert folder(tmp_path, own).labelled.all()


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


def test_a_repeated_row_counts_once_and_a_condition_has_one_spelling(manifest):
    assert len(manifest(CLEAN + "B/b.png,7,probe,,2")) == 2
    data = manifest(CLEAN.replace("31", "side").replace(",,", ",Side,").replace("probe", "Test"))
    assert data.table["age"].tolist() == ["side", "side"] and data.table["role"][1] == "test"


@given(st.text("abcdeilmnorstéèüöäñçøßÉØ ", min_size=1, max_size=12).map(str.strip).filter(bool))
@example("Åsa Müller")
@example("李")
@example("€rm")
def test_accented_names_survive(tmp_path_factory, name):
    path = photo(tmp_path_factory.mktemp("names") / "a.png").with_name("list.csv")
    for encoding in ["utf-8", "utf-16", "cp1252"][: 2 if name == "李" else 3]:
        path.write_text(f"path,person\na.png,{name}\n", encoding=encoding)
        assert folder(path).people.tolist() == [name]


def test_other_work_beside_the_folder_gives_no_landmarks(tmp_path):
    photo(tmp_path / "photos" / "a.png")
    (tmp_path / "tax csv 2020").mkdir()
    (tmp_path / "tax csv 2020" / "a.csv").write_text("income,tax\n1,2\n")
    assert len(folder(tmp_path / "photos")) == 1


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
    with pytest.raises(TypeError, match="astype"):
        data[np.arange(12) % 2]
    with pytest.raises(ValueError, match="position 1 is missing"):
        FaceSet(data.images[:3], ["a", "", "b"]).split(1)
    with pytest.raises(ValueError, match="number and by text"):
        FaceSet(data.images[:2], [7, "7"])
    with pytest.raises(TypeError, match="data.images"):
        list(data)
    with pytest.raises(TypeError, match="datasets.folder"):
        FaceSet("photos", ["a"])
    with pytest.raises(ValueError, match="1 labels for 12"):
        FaceSet(data.images, ["a"])
