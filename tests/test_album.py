"""The album of notebook 7: nothing that a reader adds or corrects is lost or overwritten."""

import gc
import io
import json
import shutil
import weakref
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell
from PIL import Image

import gaborlab as gl
from gaborlab import plots, widgets
from gaborlab.course import lesson07
from gaborlab.datasets import Album, cache
from gaborlab.datasets.faceset import ImageFile
from gaborlab.widgets.album import CLOSE, WHOLE, ZOOM
from gaborlab.widgets.explorer.view import View
from scripts import notebooks

ODD = ["50% $x_1$ <b>", "=1+1", "Zoë / 李", "_x"]
PEOPLE = gl.datasets.synthetic(people=3, images=2, seed=70, shape=(260, 220))


def encoded(image):
    file = io.BytesIO()
    Image.fromarray(np.uint8(255 * image)).save(file, "png")
    return file.getvalue()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def everything(folder):
    """All names and contents of a folder's files."""
    return b" ".join(path.name.encode() + data for path, data in contents(folder).items())


def cached_photos():
    return {face.photo for path in cache.folder().glob("*.npz") for face in flat(gl.load(path))}


def flat(stored):
    return [item for item in stored if hasattr(item, "photo")]


def ask(view, chunk=b"", **request):
    view.answer(request, chunk)
    assert not view.frame["error"], view.frame["error"]


def drop(view, name, start, end, size):
    """A drag between two pixels of a panel that shows `size` pixels."""
    start, end = ((np.array(point) + 0.5) / size for point in (start, end))
    ask(view, do="move", values={}, pointer={"name": name, "start": start, "now": end, "up": True})


@pytest.fixture(scope="module")
def files():
    return [encoded(image) for image in PEOPLE.images]


@pytest.fixture(scope="module")
def group():
    """A file with three faces of similar size, and their landmarks."""
    photo, truth = gl.datasets.group_photo((0.7, 0.75, 0.7))
    return encoded(photo), truth


@pytest.fixture
def album(tmp_path):
    return Album(tmp_path / "album")


@pytest.fixture
def photos(tmp_path, files):
    """A folder of three people, a picture without a face and a damaged file."""
    folder = tmp_path / "photos"
    for number, data in enumerate(files):
        path = folder / ["Ann", "Zoë $x_1$", "007"][number // 2] / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    (folder / "Ann" / "cup.png").write_bytes(encoded(gl.datasets.no_faces()["coffee"]))
    (folder / "Ann" / "cut.png").write_bytes(files[0][:500])
    return folder


def test_uploads_with_one_name_or_odd_names_are_all_kept(album, files):
    names = ["a.png", "a.png", "../up.png", ".hidden", "CON", "é" * 300 + ".png"]
    for name, data in zip(names, files, strict=True):
        album.add(name, data)
    again = Album(album.folder)
    assert [entry.source.path.read_bytes() for entry in again.entries] == files
    assert {entry.source.path.parent for entry in again.entries} == {album.folder / "uploads"}


def test_an_upload_comes_last_after_a_removal_too(album, files):
    first, second = (album.add("a.png", data) for data in files[:2])
    album.remove(first)
    third = album.add("a.png", files[2])
    assert album.entries == [second, third]


def test_photos_are_not_read_again_for_a_correction_or_a_removal(album, files, monkeypatch):
    entries = [album.add("a.png", data, "Ann") for data in files]
    for entry in entries:
        album.correct(entry, "chin", (100, 200))
    view, faces = View(widgets.add_photos(album)), album.faces()[0]
    monkeypatch.setattr(ImageFile, "__call__", None)
    monkeypatch.setattr("gaborlab.widgets.album.read_image", None)
    album.remove(entries[0])
    ask(view, do="move", values={})
    assert album.faces()[0] == faces[1:]


def test_a_second_upload_of_a_photo_corrects_its_name_and_keeps_its_landmarks(album, files):
    entry = album.add("a.png", files[0], "Ann")
    album.correct(entry, "nose_tip", (100, 120))
    album.add("copy.png", files[0], "Ben")
    album.add("copy.png", files[0])
    assert album.entries == [entry] and album.person(entry) == "Ben"
    assert album.face(entry)["nose_tip"].tolist() == [100, 120]
    assert b"Ann" not in everything(album.folder)


def test_renaming_respells_a_person_and_joining_one_takes_their_spelling(album, files):
    first, _, third = (
        album.add("a.png", *photo) for photo in zip(files, ["carl", "carl", "Bo"], strict=False)
    )
    album.rename(first, "Carl")
    album.rename(third, "CARL")
    assert album.faces()[1] == ["Carl"] * 3


def test_what_is_no_photo_is_refused(album):
    Image.fromarray(np.uint8(255 * PEOPLE.images[0])).save(whole := io.BytesIO(), "jpeg")
    with pytest.raises(ValueError, match="half.jpg is cut off"):
        album.add("half.jpg", whole.getvalue()[: whole.tell() // 2])
    with pytest.raises(ValueError, match="notes.jpg"):
        album.add("notes.jpg", b"no photo")
    assert not album.folder.exists()


def test_names_stay_as_typed_but_for_case_and_spaces(album, files):
    for person, data in zip([*ODD, "Ann Lee", " ann  lee "], files, strict=True):
        album.add("a.png", data, person)
    assert Album(album.folder).faces()[1] == [*ODD, "Ann Lee", "Ann Lee"]


def test_a_correction_moves_one_node_changes_the_graph_and_can_be_undone(album, files):
    entry = album.add("a.png", files[0], "Ann")
    before = album.face(entry)
    album.correct(entry, "chin", before["chin"] + [6, -4])
    after = Album(album.folder).face(entry)
    moved = np.flatnonzero((after.landmarks != before.landmarks).any(axis=1))
    assert moved.tolist() == [gl.LONDON.index("chin")]
    change = np.abs(after.graph.magnitudes - before.graph.magnitudes).sum(axis=1)
    assert change.argmax() == moved[0]
    album.rename(entry, "Ben")
    album.undo(entry)
    assert np.array_equal(album.face(entry).landmarks, before.landmarks)
    assert album.person(entry) == "Ben"


def test_two_open_albums_keep_each_others_work(album, files):
    entry = album.add("a.png", files[0])
    other = Album(album.folder)
    album.correct(entry, "chin", (1, 2))
    other.correct(entry, "nose_tip", (3, 4))
    album.add("b.png", files[1])
    other.add("b.png", files[2])
    again = Album(album.folder)
    assert len(again.entries) == 3
    assert [again.face(entry)[node].tolist() for node in ("chin", "nose_tip")] == [[1, 2], [3, 4]]


def test_damaged_notes_are_reported_and_left_alone(album, files):
    entry = album.add("a.png", files[0], "Ann")
    (path,) = (album.folder / "notes").iterdir()
    path.write_bytes(path.read_bytes()[:-3])
    before = contents(album.folder)
    with pytest.raises(ValueError, match="001_a.png"):
        album.rename(entry, "Ben")
    assert contents(album.folder) == before


def test_a_folder_is_only_read_and_corrections_follow_a_moved_photo(tmp_path, photos):
    before = contents(photos)
    album = Album(tmp_path / "album", gl.datasets.folder(photos))
    problems = {entry.label: album.problem(entry) for entry in album.entries}
    assert {label: why for label, why in problems.items() if why} == {
        "Ann/cup.png": "no face found",
        "Ann/cut.png": "cannot be read",
    }
    album.correct(album.entries[0], "chin", (90, 200))
    album.leave_out(album.entries[1])
    assert contents(photos) == before

    moved = shutil.move(photos, tmp_path / "elsewhere")
    (moved / "007" / "4.png").rename(moved / "007" / "renamed.png")
    data = Album(album.folder, gl.datasets.folder(moved)).dataset()
    assert len(data) == 5 and data.table["photo"][0] == "007/renamed.png"
    assert data.landmarks[0, gl.LONDON.index("chin")].tolist() == [90, 200]


def test_stand_ins_leave_the_album_and_its_explorers_for_the_first_photo(tmp_path, files):
    album = Album(tmp_path / "album", stand_ins=PEOPLE[:2])
    explorer = widgets.correct_faces(album)
    entry = album.add("a.png", files[3])
    assert album.entries == [entry] and explorer.values["photo"] == entry.label


def test_a_numbered_file_names_nobody(tmp_path, files):
    for name, data in zip(["ann_01.png", "ann_02.png", "bo.png"], files, strict=False):
        (tmp_path / name).write_bytes(data)
    album = Album(tmp_path / "album", gl.datasets.folder(tmp_path))
    assert [album.person(entry) for entry in album.entries] == ["", "", "bo"]


def choose(album, person, truth):
    (entry,) = album.photos_of(person)
    album.choose_by_eyes(entry, *truth[:2])


def whose(album, truth):
    """For each name, which of the group's faces it has."""
    errors = {
        name: np.abs(face.landmarks - truth).mean(axis=(1, 2))
        for face, name in zip(*album.faces(), strict=True)
    }
    assert all(error.min() < 4 for error in errors.values())
    return {name: error.argmin() for name, error in errors.items()}


def test_a_group_photo_serves_each_person_that_it_is_added_for(album, group):
    data, truth = group
    ann, ben, again = (album.add("g.png", data, name) for name in ("Ann", "Ben", "ben"))
    assert album.entries == [ann, ben] and again == ben and ann.label != ben.label
    assert album.problem(ann) == "given for 2 people: choose the face"
    choose(album, "Ann", truth[0])
    choose(album, "Ben", truth[0])
    assert album.problem(ben) == "the same face as Ann" and album.faces() == ([], [])
    choose(album, "Ben", truth[2])
    assert whose(Album(album.folder), truth) == {"Ann": 0, "ben": 2}

    assert album.remove(ann).shared == [ben.label]
    assert whose(Album(album.folder), truth) == {"ben": 2} and b"Ann" not in everything(
        album.folder / "notes"
    )
    album.remove(ben)
    assert [path.name for path in contents(album.folder)] == [".gitignore"]


def test_a_group_photo_in_several_folders_keeps_each_face_with_its_name(tmp_path, group):
    data, truth = group

    def file(person):
        (tmp_path / "photos" / person).mkdir(parents=True)
        (tmp_path / "photos" / person / "g.png").write_bytes(data)

    file("Ben")
    album = Album(tmp_path / "album", partial(gl.datasets.folder, tmp_path / "photos"))
    choose(album, "Ben", truth[1])
    file("Ann")  # comes first in the folder
    assert whose(album, truth) == {"Ben": 1}
    choose(album, "Ann", truth[2])
    assert whose(album, truth) == {"Ann": 2, "Ben": 1}
    shutil.rmtree(tmp_path / "photos" / "Ben")
    assert whose(album, truth) == {"Ann": 2}


def test_removing_a_person_leaves_no_trace_but_the_results_that_it_names(album, files):
    album.add("b.png", files[2], "Ben")
    (album.new_folder() / "before.pdf").touch()
    entries = [album.add("a.png", data, "Ann Lee") for data in files[:2]]
    album.correct(entries[0], "chin", (90.125, 200))
    gl.find_faces(
        [entry.source.path for entry in entries], keep="graphs"
    )  # as another lesson would
    faces, people = album.faces()
    (album.new_folder(people) / "after.pdf").touch()
    ben, *hers = (face.photo for face in faces)
    memory = [weakref.ref(item) for item in (faces[2], album.pyramid(entries[1]))]
    assert set(hers) <= cached_photos()

    removal = album.remove_person("ann lee")
    assert removal.results == [album.folder / "results_2"] and "results_2" in repr(removal)
    assert album.faces()[1] == Album(album.folder).faces()[1] == ["Ben"]
    for trace in (b"Ann", b"90.125", files[0], files[1], entries[0].digest.encode()):
        assert trace not in everything(album.folder)
    assert ben in cached_photos() and not set(hers) & cached_photos()
    del faces
    gc.collect()
    assert [reference() for reference in memory] == [None, None]
    with pytest.raises(ValueError, match="removed or renamed"):
        album.new_folder(people)
    with pytest.raises(ValueError, match="not in the album"):
        album.rename(entries[0], "Ann")
    with pytest.raises(ValueError, match="Nobody"):
        album.remove_person("Ann Lee")


@pytest.mark.parametrize("by_name", [True, False])
def test_removing_a_person_whose_files_were_deleted_by_hand(album, files, by_name):
    entry = album.add("a.png", files[0], "Ann")
    photo = album.face(entry).photo
    entry.source.path.unlink()
    assert album.faces() == ([], [])
    album.remove_person("Ann") if by_name else album.remove(entry)
    assert b"Ann" not in everything(album.folder) and photo not in cached_photos()


def test_an_upload_that_was_deleted_by_hand_can_be_added_again(album, files):
    album.add("a.png", files[0]).source.path.unlink()
    assert album.add("a.png", files[0]).source.path.read_bytes() == files[0]


def test_a_photo_removed_from_a_folder_stays_there_and_stays_out(tmp_path, photos, files):
    before, album = contents(photos), Album(tmp_path / "album", gl.datasets.folder(photos))
    removal = album.remove_person("007")
    assert removal.originals == [photos / "007" / "4.png", photos / "007" / "5.png"]
    assert contents(photos) == before
    (photos / "007").rename(photos / "James")
    again = Album(album.folder, gl.datasets.folder(photos))
    assert not again.photos_of("James") and len(again.entries) == 6
    again.add("back.png", files[4])
    assert [entry.label for entry in again.photos_of("James")] == ["James/4.png"]


def test_files_that_leave_or_join_a_folder_take_effect(tmp_path, photos, files):
    album = lesson07.open_album(tmp_path / "album", photos)
    shutil.rmtree(photos / "007")
    (photos / "Ann" / "0.png").write_bytes(files[4])
    (photos / "Ann" / "new.png").write_bytes(files[5])
    faces, people = album.faces()
    assert people == ["Ann"] * 3 + ["Zoë $x_1$"] * 2
    assert faces[0].photo == gl.recognition.digest(gl.read_image(photos / "Ann" / "0.png"))


@pytest.mark.parametrize("turns", [0, 1, 2])
def test_eyes_in_either_order_give_the_face_as_it_lies(album, turns):
    image, eyes = PEOPLE.images[0], PEOPLE.landmarks[0, :2]
    for _ in range(turns):
        image, eyes = (
            np.rot90(image),
            np.column_stack([eyes[:, 1], image.shape[1] - 1 - eyes[:, 0]]),
        )
    entry = album.add("a.png", encoded(image))
    for pair in (eyes, eyes[::-1]):
        album.choose_by_eyes(entry, *pair)
        assert np.abs(album.face(entry).landmarks[:2] - eyes).max() < 4
    with pytest.raises(ValueError, match="10 pixels apart"):
        album.choose_by_eyes(entry, eyes[0], eyes[0] + [10, 0])


@pytest.mark.parametrize("place", [(240, 170), (240, 20)], ids=["on the face", "beside it"])
@pytest.mark.parametrize("enlarged", [1, 5])
def test_a_click_that_slips_makes_no_face(album, place, enlarged):
    entry = album.add("a.png", encoded(np.kron(PEOPLE.images[0], np.ones((enlarged, enlarged)))))
    view = View(widgets.correct_faces(album))
    for slip in (3, 10, 18):
        drop(view, "pick", place, np.add(place, [slip, 0]), WHOLE)
        assert album.changes(entry) == [] and view.explorer.values["missed"] == (place[1] < 50)


def test_removing_in_the_explorer_asks_first(album, files):
    for data, person in zip(files, ["Ann", "Ann", "Ben", "Cy"], strict=False):
        album.add("a.png", data, person)
    view, other = View(widgets.add_photos(album)), View(widgets.correct_faces(album))
    hers = other.frame["picture"]
    ask(view, do="press", name="remove_person")
    assert len(album.entries) == 4 and "Ann, with 2 of the photos" in view.frame["question"]
    ask(view, do="press", name="remove_person", agreed=view.frame["question"])
    other.catch_up()
    assert album.faces()[1] == ["Ben", "Cy"] and other.frame["picture"] != hers
    ask(view, do="press", name="remove_photo")
    ask(view, do="press", name="remove_photo", agreed=view.frame["question"])
    assert album.faces()[1] == ["Cy"] and "003_a.png" in view.explorer.values["notice"]


def test_errors_by_person_counts_both_kinds_and_puts_the_worst_first():
    people = ["Ann", "Ann", "Bo", "Bo", "Bo", "Cy", ""]
    margins = np.where(np.equal.outer(people, people), 0.2, -0.2)
    for pair, margin in {(2, 3): -0.1, (2, 4): -np.inf, (0, 5): 0, (0, 6): 0.3}.items():
        margins[pair] = margins[pair[::-1]] = margin
    ax = plots.errors_by_person(margins, people)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["Bo", "Cy", "Ann"]
    texts = [text.get_text() for text in ax.texts]
    assert texts[1:4] + texts[5:] == ["2 of 3", "no pairs", "0 of 1", "0 of 9", "1 of 5", "1 of 8"]


@given(st.lists(st.integers(2, 20), min_size=10, max_size=14), st.integers(0, 6))
@example([19] + [2] * 9, 0)
@settings(max_examples=8)
def test_the_notebooks_rate_can_be_measured_in_any_album(counts, singles):
    people = np.repeat(np.arange(len(counts) + singles), counts + [1] * singles)
    rows = np.eye(people.max() + 1)[people] + np.random.default_rng(0).normal(
        0, 0.1, (len(people), 1)
    )
    options = {
        "gallery": "all",
        "splits": 5,
        "far": lesson07.measurable_far(people),
        "resamples": 20,
    }
    result = gl.evaluate(lambda a, b: np.array(a) @ np.array(b).T, rows, people, **options)
    assert result.table["rate"].notna().all()


def test_an_album_of_the_first_release_opens_whole(tmp_path):
    """Version 0.1.0 wrote it, from synthetic faces. `answers.json` has what it then gave."""
    folder = shutil.copytree(Path(__file__).parent / "files" / "album_1", tmp_path / "album")
    answers, before = json.loads((folder / "answers.json").read_bytes()), contents(folder)
    album = Album(folder)
    assert [entry.label for entry in album.entries] == list(answers)
    for entry, answer in zip(album.entries, answers.values(), strict=True):
        assert [album.person(entry), album.problem(entry)] == answer["person and problem"]
        assert len(album.changes(entry)) == answer["changes"]
        if "landmarks" in answer:
            face = album.face(entry)
            np.testing.assert_allclose(face.landmarks, answer["landmarks"], atol=1e-3)
            np.testing.assert_allclose([face.angle, face.scale], answer["pose"], atol=1e-3)
    assert album.faces(named=True)[1] == ["Zoë", "007"] and contents(folder) == before
    album.undo(album.entries[0])
    assert album.face(album.entries[0])["chin"].tolist() != [60, 130]
    (folder / "results_1").mkdir()  # that release kept no record of whom results came from
    (folder / "results_1" / "scores.pdf").touch()
    assert album.remove_person("Zoë").results == [folder / "results_1"]


def test_results_get_a_new_folder_each_time(album):
    assert album.new_folder() != album.new_folder()


def test_uploading_and_naming_in_the_explorer(album, files):
    view = View(widgets.add_photos(album))
    for person, data in zip([ODD[0], ""], files, strict=False):
        ask(view, do="move", values={"name": person})
        ask(view, data, do="upload", name="upload", file="$a_$.png", start=0, last=True)
    assert "Without a name: 002_" in repr(album)
    ask(view, do="move", values={"name": ODD[1]})
    drop(view, "click", (50, 50), (50, 50), (832, 330))
    ask(view, do="press", name="rename")
    ask(view, do="reset")
    assert [album.person(entry) for entry in album.entries] == [ODD[1], ""]


def test_choosing_a_face_in_a_group_and_correcting_it(album):
    photo, truth = gl.datasets.group_photo((0.7, 0.75, 0.7))
    entry, view = album.add("group.png", encoded(photo)), View(widgets.correct_faces(album))
    assert album.problem(entry) == "3 faces: choose one" and album.faces() == ([], [])
    size = np.array(photo.shape[::-1])
    whole = gl.Pose(*(size - 1) / 2, scale=(size / WHOLE).max())

    def click(person):
        nose = whole.to_frame(truth[person, 18], WHOLE, 1)
        drop(view, "pick", nose, nose, WHOLE)
        assert np.abs(album.face(entry).landmarks - truth[person]).mean() < 4
        return album.face(entry)

    face = click(2)
    close = gl.Pose.fit(gl.LONDON.template, face.landmarks)
    wanted = face["chin"] + [3, -4]
    drop(view, "move", *close.to_frame([face["chin"], wanted], CLOSE, ZOOM), CLOSE)
    for person in (2, 0, 2):  # neither a second click nor a detour loses the correction
        face = click(person)
    assert np.allclose(face["chin"], wanted, atol=0.2)

    drop(view, "pick", *whole.to_frame(truth[1, :2], WHOLE, 1), WHOLE)  # from eye to eye
    assert np.abs(album.face(entry).landmarks - truth[1]).mean() < 4
    ask(view, do="press", name="undo")
    assert np.allclose(Album(album.folder).face(entry)["chin"], wanted, atol=0.2)


@pytest.mark.parametrize("source", ["two uploads", "folder"])
def test_the_notebook_falls_back_on_the_pretrained_model(source, tmp_path, files, photos):
    notebook = nbformat.read(notebooks.FOLDER / "07_your_own_faces.ipynb", 4)
    if source == "folder":
        for cell in notebook.cells:
            cell.source = cell.source.replace('DATA = "synthetic"', f"DATA = {str(photos)!r}")
    else:
        album = Album(tmp_path / "my_album")
        album.add("a.png", files[0], ODD[0])
        album.add("b.png", files[1])
    notebook.cells.insert(0, new_code_cell(f"import os; os.chdir({str(tmp_path)!r})"))
    outputs = [out for cell in notebooks.execute(notebook).cells for out in cell.get("outputs", [])]
    text = "".join(out.get("text", "") for out in outputs)
    assert "too few to train on" in text and "Warning" not in text
    saved = {path.name for path in (tmp_path / "my_album" / "results_1").iterdir()}
    assert saved == {"recognizer.npz", *["scores.pdf"] * (source == "folder")}
