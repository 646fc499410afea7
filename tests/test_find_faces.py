import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import gaborlab as gl
from gaborlab.datasets import batch, cache

QUICK = {"start": gl.Pose(84, 112), "best_guess": True}


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GABORLAB_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def faces():
    return gl.datasets.synthetic(people=4, images=1)


@pytest.fixture
def photos(tmp_path, faces):
    paths = [tmp_path / f"{row}.png" for row in range(len(faces))]
    for path, image in zip(paths, faces.images, strict=True):
        Image.fromarray((image * 255).astype(np.uint8)).save(path)
    return paths


@pytest.fixture
def searches(monkeypatch):
    """One entry for each time that a finder really runs."""
    calls, search = [], batch._face_in

    def counted(image, finder, options):
        calls.extend([] if "landmarks" in options else [options])
        return search(image, finder, options)

    monkeypatch.setattr(batch, "_face_in", counted)
    return calls


def jets(found):
    return np.array([getattr(item, "graph", item).jets for item in found])


@pytest.mark.parametrize("keep", ["faces", "graphs"])
def test_a_second_run_comes_from_the_cache(faces, searches, keep):
    first, second = (gl.find_faces(faces, keep=keep, **QUICK) for _ in range(2))
    assert len(searches) == 4
    direct = [gl.FaceFinder.pretrained().find(image, **QUICK) for image in faces.images]
    np.testing.assert_array_equal(jets(first), jets(direct))
    np.testing.assert_array_equal(jets(second), jets(direct))
    if keep == "graphs":
        assert isinstance(second[0], gl.Graph) and second[0].layout is second[3].layout
    else:
        np.testing.assert_array_equal(second[1].aligned, direct[1].aligned)


def test_a_cached_face_brings_its_graph(faces, monkeypatch):
    first = gl.find_faces(faces)
    monkeypatch.delattr(gl.Face, "graph_with")
    again = gl.find_faces(faces)
    np.testing.assert_array_equal(again[-1].graph.jets, first[-1].graph.jets)
    assert again[-1].graph.layout is again[0].graph.layout


def test_no_face_is_cached_too(searches):
    for _ in range(2):
        with pytest.warns(UserWarning, match="row 0: no face found"):
            assert gl.find_faces([np.zeros((90, 90))]) == [None]
    assert len(searches) == 1


def test_a_changed_photo_is_never_stale_and_a_moved_one_is_known(photos, searches):
    before = gl.find_faces(photos[:1], **QUICK)
    gl.find_faces([photos[0].rename(photos[0].with_name("moved.png"))], **QUICK)
    assert len(searches) == 1
    shutil.copy(photos[1], photos[0])
    assert not np.allclose(jets(gl.find_faces(photos[:1], **QUICK)), jets(before))


def test_another_model_setting_or_code_is_never_stale(faces, searches, monkeypatch):
    finder = gl.FaceFinder.pretrained()
    gl.find_faces(faces[0], finder, **QUICK)
    gl.find_faces(faces[0], finder, warp=False, **QUICK)
    gl.find_faces(faces[0], finder, **QUICK | {"start": gl.Pose(85, 112)})
    finder.bank = gl.GaborBank(levels=3)
    assert jets(gl.find_faces(faces[0], finder, **QUICK)).shape == (1, 52, 24)
    monkeypatch.setattr(cache, "code_version", lambda *files: "later")
    gl.find_faces(faces[0], finder, **QUICK)
    assert len(searches) == 5


def test_a_finder_of_ones_own_is_not_cached(faces, searches):
    class Mine(gl.FaceFinder):
        pass

    finder = Mine()
    vars(finder).update(vars(gl.FaceFinder.pretrained()))
    for _ in range(2):
        gl.find_faces(faces[0], finder, **QUICK)
    assert len(searches) == 2


def test_a_bad_photo_is_reported_and_the_rest_are_kept(photos):
    photos[1].write_bytes(photos[1].read_bytes()[:500])
    photos[2].unlink()
    with pytest.warns(UserWarning, match=r"(?s)4 photos, 2 not used.*1\.png.*2\.png"):
        found = gl.find_faces(photos, **QUICK)
    assert [face is None for face in found] == [False, True, True, False]


def test_an_interrupted_run_resumes(faces, searches, monkeypatch):
    search = batch._face_in

    def interrupted(*arguments):
        if len(searches) == 3:
            raise KeyboardInterrupt
        return search(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(batch, "_face_in", interrupted)
        gl.find_faces(faces, **QUICK)
    assert None not in gl.find_faces(faces, **QUICK) and len(searches) == 4


def test_a_damaged_entry_or_a_blocked_cache_only_costs_time(faces, tmp_path, monkeypatch):
    expected = jets(gl.find_faces(faces[0], **QUICK))
    [entry] = cache.folder().iterdir()
    entry.write_bytes(entry.read_bytes()[:1000])
    np.testing.assert_array_equal(jets(gl.find_faces(faces[0], **QUICK)), expected)
    monkeypatch.setenv("GABORLAB_CACHE", str(entry))  # a file, so nothing can be made in it
    np.testing.assert_array_equal(jets(gl.find_faces(faces[0], **QUICK)), expected)


def test_the_limit_drops_what_was_unused_for_longest(faces, searches, monkeypatch):
    gl.find_faces(faces[:3], keep="graphs", **QUICK)
    for entry in cache.folder().iterdir():
        os.utime(entry, (1e9, 1e9))
    gl.find_faces(faces[0], keep="graphs", **QUICK)
    limit = 2.5 * entry.stat().st_size
    monkeypatch.setattr(cache, "limit_bytes", lambda: limit)
    gl.find_faces(faces[3], keep="graphs", **QUICK)
    assert len(list(cache.folder().iterdir())) == 2
    monkeypatch.setattr(cache, "limit_bytes", lambda: 10**9)
    gl.find_faces(faces[[0, 3]], keep="graphs", **QUICK)
    assert len(searches) == 4


def test_clearing_deletes_only_entries(faces):
    assert gl.clear_cache() == 0
    gl.find_faces(faces[0], **QUICK)
    (cache.folder() / "mine.npz").touch()
    assert gl.clear_cache() > 0
    assert [path.name for path in cache.folder().iterdir()] == ["mine.npz"]


def test_starting_from_the_eyes(faces, searches):
    found = gl.find_faces(faces[:2], start="eyes", best_guess=True)
    assert [call["start"] for call in searches] == [gl.Pose.from_eyes(*e) for e in faces.eyes[:2]]
    assert np.abs(found[0].landmarks[:2] - faces.eyes[0]).max() < 8


def test_swapped_eyes_in_one_row_are_named(photos):
    table = {"person": list("abcd"), "left_x": [57, 57, 106, 57], "right_x": [106, 106, 57, 106]}
    data = gl.datasets.FaceSet(photos, table | {"left_y": 99, "right_y": 97})
    with pytest.raises(ValueError, match=r"row 2, .*2\.png.*swap the columns"):
        gl.find_faces(data, start="eyes")


def test_only_a_function_of_each_face_is_kept(faces, searches):
    direct = [face.pose.x for face in gl.find_faces(faces[:2], cache=False, **QUICK)]
    assert gl.find_faces(faces[:2], keep=lambda face: face.pose.x, **QUICK) == direct
    assert gl.find_faces(faces[:2], keep=lambda face: -face.pose.x, **QUICK) != direct
    assert not cache.folder().exists()


def test_a_method_of_a_model_is_cached_by_the_model(faces, searches, monkeypatch):
    def times_levels(self, face):
        return face.landmarks * self.levels

    monkeypatch.setattr(gl.GaborBank, "times_levels", times_levels, raising=False)
    methods = [gl.GaborBank(levels=levels).times_levels for levels in (2, 2, 4)]
    [two], [again], [four] = (gl.find_faces(faces[0], keep=keep, **QUICK) for keep in methods)
    np.testing.assert_array_equal([2 * two, 2 * again], [four, four])
    assert len(searches) == 2


def test_known_landmarks_are_used_and_the_rest_is_found(faces, searches):
    data = gl.datasets.FaceSet(faces.images[:2], ["a", "b"], [faces.landmarks[0], None])
    known, found = gl.find_faces(data, use_landmarks=True, **QUICK)
    np.testing.assert_array_equal(known.landmarks, faces.landmarks[0])
    assert len(searches) == 1 and np.abs(found.landmarks - faces.landmarks[1]).mean() < 5


@pytest.mark.parametrize("best_guess", [False, True])
def test_two_faces_of_similar_size_give_no_guess(best_guess):
    (even, _), (uneven, truth) = map(gl.datasets.group_photo, [(0.7, 0.75), (0.5, 1.0)])
    with pytest.warns(UserWarning, match="1 not used:\n  row 0: several faces"):
        nobody, large = gl.find_faces([even, uneven], best_guess=best_guess)
    assert nobody is None and np.abs(large.landmarks - truth[1]).mean() < 5


def test_a_centred_set_gives_the_face_in_the_middle():
    photo, truth = gl.datasets.group_photo((0.9, 0.6, 0.9))
    [face] = gl.find_faces(gl.datasets.FaceSet([photo], ["a"], centred=True))
    assert np.abs(face.landmarks - truth[1]).mean() < 5


def test_a_best_guess_is_named():
    with pytest.warns(UserWarning, match="row 0: no clear face"):
        [face] = gl.find_faces([gl.datasets.no_faces(120)["grass"]], best_guess=True)
    assert face is not None


def test_mistakes_raise(faces, photos):
    assert gl.find_faces([]) == []
    with pytest.raises(ValueError, match="max_angle"):
        gl.find_faces(faces, max_angle=-1)
    with pytest.raises(TypeError, match="bestguess"):
        gl.find_faces(faces, bestguess=True)
    with pytest.raises(ValueError, match="not fitted"):
        gl.find_faces(faces, gl.FaceFinder())
    with pytest.raises(ValueError, match="left_x"):
        gl.find_faces(photos, start="eyes")
    with pytest.raises(TypeError, match="datasets.folder"):
        gl.find_faces("photos")


SCRIPT = """
import multiprocessing
import gaborlab as gl

multiprocessing.set_start_method("spawn", force=True)
data = gl.datasets.synthetic(people=4, images=1)
gl.find_faces(data, workers=2, start=gl.Pose(84, 112), best_guess=True)
"""


def test_spawned_workers_of_a_plain_script_give_the_same(faces, searches, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT, encoding="ascii")
    subprocess.run([sys.executable, tmp_path / "script.py"], check=True)
    found = gl.find_faces(faces, **QUICK)
    assert not searches
    direct = gl.find_faces(faces, cache=False, **QUICK)
    np.testing.assert_allclose(jets(found), jets(direct), atol=1e-3 * np.abs(jets(direct)).max())
