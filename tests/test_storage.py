"""Saving and loading: whole, atomic and without code."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

import gaborlab as gl
from gaborlab.storage import atomic_write, fingerprint

IMAGE = data.astronaut()[:256, 100:356]


@pytest.mark.parametrize("published", [False, True])
def test_a_finder_and_its_face_come_back_whole(tmp_path, published):
    finder = gl.FaceFinder.pretrained(published)
    face = finder.find(IMAGE)
    again = gl.FaceFinder.load(finder.save(tmp_path / "finder.npz"))
    assert fingerprint(again) == fingerprint(finder)
    assert np.array_equal(again.find(IMAGE).landmarks, face.landmarks)
    loaded, nothing = gl.load(gl.save([face, None], tmp_path / "faces.npz"))
    assert nothing is None
    assert np.array_equal(loaded.graph.jets, face.graph.jets)
    assert (loaded.layout, loaded.bank, loaded.pose) == (gl.LONDON, face.bank, face.pose)


plain = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(value=plain)
def test_plain_data_comes_back_equal(tmp_path_factory, value):
    assert gl.load(gl.save(value, tmp_path_factory.mktemp("plain") / "x.npz")) == value


def test_nothing_is_overwritten_unasked_or_left_half_written(tmp_path):
    path = gl.GaborBank(3).save(tmp_path / "bank.npz")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        gl.GaborBank(4).save(path)
    with pytest.raises(KeyboardInterrupt), atomic_write(path, overwrite=True) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [gl.load(file).levels for file in tmp_path.iterdir()] == [3]
    assert gl.load(gl.GaborBank(4).save(path, overwrite=True)).levels == 4


def test_code_is_neither_saved_nor_loaded(tmp_path):
    with pytest.raises(TypeError, match="never code"):
        gl.save([print], tmp_path / "function.npz")
    np.savez(tmp_path / "pickled.npz", format_version=1, contents=np.array([print], object))
    contents = np.bytes_(json.dumps({"class": "save", "fields": {}}))
    np.savez(tmp_path / "named.npz", format_version=1, contents=contents)
    for name in ("pickled.npz", "named.npz"):
        with pytest.raises(ValueError, match=name):
            gl.load(tmp_path / name)


def test_wrong_files_are_named(tmp_path):
    whole = gl.LONDON.save(tmp_path / "layout.npz").read_bytes()
    np.savez(tmp_path / "foreign.npz", x=np.eye(3))
    np.savez(tmp_path / "newer.npz", format_version=99)
    (tmp_path / "cut.npz").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "empty.npz").touch()
    causes = {"foreign": "not saved by", "newer": "upgrade", "cut": "damaged", "empty": "damaged"}
    for name, cause in (causes | {"layout": "not a FaceFinder"}).items():
        with pytest.raises(ValueError, match=f"{name}.npz.*{cause}"):
            gl.FaceFinder.load(tmp_path / f"{name}.npz")


def edited(model, path, change):
    """Save `model`, and change its fields in the file."""
    with np.load(model.save(path, overwrite=True)) as file:
        entries = dict(file)
    contents = json.loads(entries["contents"].item())
    change(contents["fields"])
    np.savez(path, **entries | {"contents": np.bytes_(json.dumps(contents))})
    return path


@pytest.mark.parametrize("name", ["shrinkage", "mean_"])
def test_a_missing_field_is_refused(tmp_path, name):
    model = gl.DiagonalGaussian().fit([[0], [2]])
    with pytest.raises(ValueError, match=f"model.npz.*DiagonalGaussian lacks {name}"):
        gl.load(edited(model, tmp_path / "model.npz", lambda fields: fields.pop(name)))


def test_fields_that_are_not_declared_are_neither_loaded_nor_dropped(tmp_path):
    model = gl.DiagonalGaussian().fit([[0], [2]])
    with pytest.raises(ValueError, match="has no save"):
        gl.load(edited(model, tmp_path / "model.npz", lambda fields: fields.update(save=1)))
    model.median_ = 1.0
    with pytest.raises(TypeError, match="median_"):
        model.save(tmp_path / "other.npz")


def test_a_detector_keeps_its_background(tmp_path):
    background = gl.Background().fit([IMAGE])
    loaded = gl.load(gl.DiscriminantDetector(background=background).save(tmp_path / "own.npz"))
    assert np.array_equal(loaded.background.covariances_, background.covariances_)


def test_equal_arrays_load_as_separate_ones(tmp_path):
    first, second = gl.load(gl.save([np.zeros(3), np.zeros(3)], tmp_path / "twins.npz"))
    first += 1
    assert second.tolist() == [0, 0, 0]
