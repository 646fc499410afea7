"""The Explorer, without a browser."""

import base64
import builtins
import gc
import inspect
import re
import symtable
import sys
import weakref
from urllib.request import urlopen

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image
from threadpoolctl import threadpool_info, threadpool_limits

import gaborlab as gl
from gaborlab import plots, widgets
from gaborlab.gabor.jets import rebuild
from gaborlab.plots.saving import figure_bytes
from gaborlab.plots.style import styled
from gaborlab.widgets import Button, Camera, Drag, Explorer, Point, Slider, Upload
from gaborlab.widgets.explorer.listing import Origin
from gaborlab.widgets.explorer.view import OPEN_VIEWS, View

NOISE = np.random.default_rng(0).random((12, 16))


def with_colour_bar(ax, n):
    ax.figure.colorbar(ax.imshow(n * NOISE))


def with_title(ax, n):
    ax.figure.suptitle(f"n = {n}")
    ax.plot([0, 1])


DRAWINGS = {
    "autoscaled": lambda ax, n: ax.plot(np.arange(n + 1) ** 2),
    "bars and legend": lambda ax, n: (ax.bar(range(n), 1, label=f"{n}"), ax.legend()),
    "named bars": lambda ax, n: ax.bar(list("abcdefg")[7 - n :], 1),
    "histogram": lambda ax, n: ax.hist(NOISE.ravel(), n),
    "labels": lambda ax, n: ax.set(xlabel=f"{n}", title="odd" * (n % 2)),
    "image": lambda ax, n: plots.heatmap(NOISE[: n + 4], ax, f"{n}", label="value"),
    "image or curve": lambda ax, n: plots.image(NOISE, ax) if n > 3 else ax.plot([0, n]),
    "scatter and fill": lambda ax, n: (ax.scatter([n], [1]), ax.fill_between([0, n], 1)),
    "log or not": lambda ax, n: (ax.semilogy if n > 3 else ax.plot)([1, 10 * n]),
    "contours": lambda ax, n: ax.contour(NOISE, n),
    "twin axes": lambda ax, n: ax.twinx().plot([0, n]),
    "colour bar": with_colour_bar,
    "figure title": with_title,
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_a_picture_is_what_a_new_figure_would_show(name):
    explorer = Explorer(DRAWINGS[name], size=(3, 2), n=Slider(1, 7, 2))
    for n in (2, 7, 4, 1, 3):
        picture = explorer.set(n=n).picture()
    figure = explorer.figure
    figure.set_layout_engine("none")
    for new, old in zip(figure.axes, explorer._blitter.figure.axes, strict=True):
        new.set_position(old.get_position(original=True))  # its layout stays as it first was
    canvas = FigureCanvasAgg(figure)
    with styled():
        canvas.draw()
    expected = np.asarray(canvas.buffer_rgba())[..., :3].astype(int)
    if name == "figure title":  # the layout places it, and `expected` had none
        assert explorer._blitter.figure.get_suptitle() == "n = 3"
        expected, picture = expected[30:], np.asarray(picture)[30:]
    assert (np.abs(expected - picture).max(axis=2) > 60).mean() < 0.002


def test_a_backdrop_is_drawn_once_and_keeps_its_place_in_the_stack():
    calls = []

    def backdrop(ax):
        calls.append(ax.axhline(5, color="red", lw=9))

    explorer = Explorer(lambda ax, n: plots.image(n * NOISE, ax), backdrop=backdrop, n=(0.0, 1.0))
    pictures = [np.asarray(explorer.set(n=n).picture()) for n in (0, 1)]
    assert len(calls) == 1
    assert all((picture == (255, 0, 0)).all(axis=2).sum() > 1000 for picture in pictures)


def test_moves_leave_nothing_behind():
    explorer = Explorer(DRAWINGS["bars and legend"], size=(2, 2), n=(1, 30))
    explorer.picture()
    figure = weakref.ref(explorer._blitter.figure)
    artists = len(figure().findobj())
    view = View(explorer)
    for n in range(30, 0, -1):
        view.answer({"do": "move", "values": {"n": n}})
    assert len(figure().findobj()) <= artists + 60  # spare ticks
    assert len(figure().axes[0].patches) == 1
    view.close()
    gc.collect()
    assert figure() is None


def test_shorthand_and_defaults():
    def draw(ax, a=3, b=0.5, c="y", d=False): ...

    explorer = Explorer(draw, a=(0, 9), b=(0.0, 1.0), c=["x", "y"], d=True)
    assert explorer.values == {"a": 3, "b": 0.5, "c": "y", "d": True}
    assert explorer.set(a=4.0, c="x").arguments() == "a=4, b=0.5, c='x', d=True"
    assert explorer.reset().values["a"] == 3


def test_an_error_shows_in_place_and_the_next_move_clears_it():
    view = View(Explorer(lambda ax, n: ax.plot([1 / n]), n=Slider(0, 3, 1)))
    view.answer({"do": "move", "values": {"n": 0}})
    assert "ZeroDivisionError" in view.frame["error"] and "1 / n" in view.frame["error"]
    view.answer({"do": "move", "values": {"n": 2}})
    assert view.frame["error"] == ""
    assert Image.open(urlopen(view.frame["picture"])).size == (840, 340)


def test_a_sharper_picture_does_not_disturb_the_next_move():
    view = View(Explorer(DRAWINGS["image"], size=(3, 2), n=Slider(1, 7)))
    before = view.explorer.picture()
    view.answer({"do": "rest", "ratio": 2})
    assert Image.open(urlopen(view.frame["picture"])).size == (600, 400)
    assert view.explorer.picture() == before


def test_the_line_of_code_redraws_the_state():
    def make():
        return widgets.jet_at(np.kron(NOISE, np.ones((4, 4))))

    view = View(make())
    pointer = {"name": "point", "start": (0, 0), "now": (0.25, 0.5), "up": False}
    view.answer({"do": "move", "values": {}, "pointer": pointer})
    assert view.explorer.values["point"] == (15.5, 23.5)  # 64 × 48 pixels, centres from 0
    again = eval(view.frame["code"], {"explorer": make()})
    assert figure_bytes(again, "svg") == figure_bytes(view.explorer, "svg")


def test_drops_buttons_and_uploads_reach_their_functions():
    seen = []
    explorer = Explorer(
        lambda ax, drag, photo, n: ax.set(xlim=(0, 10), ylim=(0, 10)),
        drag=Drag(on_drop=lambda values: seen.append(values["drag"]) or {"drag": None}),
        photo=Upload(on_photo=lambda photo, values: seen.append(photo)),
        n=(0, 5),
        more=Button(lambda values: {"n": values["n"] + 1}),
    )
    view, file = View(explorer), b"P5 2 1 255 \x00\xff"
    pointer = {"name": "drag", "start": (0.1, 0.1), "now": (0.5, 0.7), "up": True}
    view.answer({"do": "move", "values": {}, "pointer": pointer})
    view.answer({"do": "press", "name": "more"})
    for start, last in ((0, False), (8, True)):
        request = {"do": "upload", "name": "photo", "file": "a.pgm", "start": start, "last": last}
        view.answer(request, file[start : start + 8])
    assert seen[0] == ((1, 9), (5, 3))
    assert (seen[1].data, seen[1].image.tolist()) == (file, [[0, 1]])
    assert view.frame["values"] == {"drag": None, "photo": "a.pgm", "n": 1}


def upload(view, data, name="photo", file="a.pgm"):
    view.answer({"do": "upload", "name": name, "file": file, "start": 0, "last": True}, data)
    return view.frame["error"]


def photo_explorer(**options):
    return Explorer(lambda ax, photo: 0, size=(1, 1), photo=Upload(**options))


def test_the_line_of_code_finds_its_photo_again(tmp_path):
    views = [View(photo_explorer()) for _ in range(2)]
    for grey, view in zip(b"\x00\xff", views, strict=True):
        upload(view, b"P5 1 1 255 " + bytes([grey]))  # two photos of one name
    Image.new("L", (1, 1), 51).save(tmp_path / "a.pgm")
    views += [View(photo_explorer().set(photo=x)) for x in (tmp_path / "a.pgm", np.eye(2) / 2)]
    lines = [view.frame["code"] for view in views]
    greys = [eval(x, {"explorer": photo_explorer()}).values["photo"].image[0, 0] for x in lines]
    assert greys == pytest.approx([0, 1, 0.2, 0.5])

    views[0].answer({"do": "reset"})
    with pytest.raises(ValueError, match="upload it again"):
        eval(lines[0], {"explorer": photo_explorer()})


def test_a_refused_upload_gets_only_the_reason_and_changes_nothing():
    view = View(photo_explorer(on_photo=lambda photo, _: gl.read_image(photo.data[:4])))
    for data in (b"no photo", b"P5 1 1 255 \x00"):
        message = upload(view, data)
        assert message and "next(self.gen)" not in message
        assert view.explorer.values == {"photo": None}
    assert upload(view, b"no photo").startswith("a.pgm")
    view.answer({"do": "upload", "name": "photo", "file": "b", "start": 99, "last": True}, b"end")
    assert "lost" in view.frame["error"]


def test_a_yes_counts_only_for_the_question_that_was_asked():
    removed = []
    button = Button(lambda values: removed.append(values["n"]), confirm=lambda v: f"{v['n']}?")
    view = View(Explorer(lambda ax, n: 0, size=(1, 1), n=(0, 5), remove=button))
    view.answer({"do": "press", "name": "remove"})
    view.explorer.set(n=3)
    view.answer({"do": "press", "name": "remove", "agreed": view.frame["question"]})
    assert (removed, view.frame["question"]) == ([], "3?")
    view.answer({"do": "press", "name": "remove", "agreed": "3?"})
    assert (removed, view.frame["question"]) == ([3], "")


@pytest.fixture
def shell(monkeypatch, tmp_path):
    """IPython, as a notebook's kernel has it."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    yield InteractiveShell.instance()
    for view in list(OPEN_VIEWS):
        view.close()
    InteractiveShell.clear_instance()


def test_no_frame_of_the_camera_is_kept(shell, monkeypatch):
    view = View(Explorer(lambda ax, camera: 0, size=(1, 1), camera=Camera()))
    frame = "data:image/pgm;base64," + base64.b64encode(b"P5 1 1 255 \xff").decode()
    with capture_output() as captured:
        view.answer({"do": "move", "values": {"camera": frame}})
        seen = weakref.ref(view.explorer.values["camera"])
        view.answer({"do": "rest", "ratio": 1})
        view.show()
    assert seen().image.tolist() == [[1]] and "base64" not in str(
        [o.data for o in captured.outputs]
    )
    monkeypatch.setattr("gaborlab.widgets.explorer.view.FRAME_LIFE", 0.01)
    view.answer({"do": "rest", "ratio": 1})
    view._expiry.join()  # the browser has gone without a word
    assert seen() is None and not view.frame["filming"]


LESSON = '''
from __future__ import annotations

from functools import lru_cache as cached
from typing import TYPE_CHECKING

import numpy as np

from gaborlab.widgets.explorer import Explorer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LOW, HIGH = 1, 9  # of the slider
UNUSED = 0


@cached(1)
def wave(n: int, *, σ: float = HIGH) -> np.ndarray:
    return σ * np.sin(np.arange(n))


def waves(height: float, low: int = LOW) -> Explorer:
    """A wave.

    More about it.
    """

    def draw(ax: Axes, n: int) -> None:
        np = wave(n)  # a local name that hides a global one
        ax.plot(height * np, label=f"σ is {HIGH}")
        ax.legend()

    return Explorer(draw, size=(2, 2), n=(low, HIGH))
'''


def test_shown_code_draws_the_same_and_spoils_no_variable(shell, tmp_path, monkeypatch):
    (tmp_path / "some_lesson.py").write_text(LESSON, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    shell.run_cell("import some_lesson\nwave, HIGH, np, waves = 2, 'mine', None, 5").raise_error()
    shell.run_cell("first = (some_lesson\n  .waves(wave, low=3)\n  .set(n=7))").raise_error()
    first = shell.user_ns["first"]
    code = first.code()
    assert "# of the slider" in code
    assert not any(word in code for word in ["UNUSED", "More about", "Axes", "->"])

    with capture_output():
        again = shell.run_cell(code).result.picture()
        changed = shell.run_cell(code.replace("sin", "cos")).result.picture()
    assert again == first.picture() != changed
    assert [shell.user_ns[name] for name in ["wave", "HIGH", "np", "waves"]] == [2, "mine", None, 5]


@pytest.mark.parametrize("name", [name for name in widgets.__all__ if name.islower()])
def test_each_explorers_code_defines_all_that_it_needs(name):
    """The notebooks' tests also compare the pictures."""
    taken = dict.fromkeys(vars(inspect.getmodule(getattr(widgets, name))))  # so all is renamed
    listing = Origin(f"w.{name}()", taken | {"w": widgets}).listing()
    names = {}
    exec(listing.rpartition("\n")[0], names)
    tables = [symtable.symtable(listing, name, "exec")]
    for table in tables:
        tables += table.get_children()
    needed = {one.get_name() for table in tables for one in table.get_symbols() if one.is_global()}
    assert needed <= {*names, *dir(builtins)}


def test_the_tour_finds_a_sideways_upload_and_does_not_choose_among_equals():
    portrait = gl.datasets.samples().images[1]
    explorer = widgets.turn_photo(portrait).set(angle=0)
    upright, sideways, pair = (
        explorer.set(photo=photo).figure.axes[1].get_title()
        for photo in (portrait, np.rot90(portrait), np.hstack([portrait, portrait]))
    )
    (angle, scale), (turned, same_scale) = (
        map(float, re.fullmatch(r"Found at (.*)°, scale (.*)", title).groups())
        for title in (upright, sideways)
    )
    assert turned - angle == pytest.approx(90, abs=4) and same_scale == pytest.approx(scale, 0.1)
    assert pair == "No face is the main one"


def test_explorers_share_no_controls():
    slider = Slider(0, 5)
    first, second = Explorer(lambda ax, a: 0, a=slider), Explorer(lambda ax, b: 0, b=slider)
    first.set(a=4)
    assert (second.values, second.controls["b"].label) == ({"b": 0}, "B")


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda: Explorer(lambda n: 0, n=(0, 1)), r"draw\(ax, n\)"),
        (lambda: Explorer(lambda ax, n: 0, n=5), r"\(low, high\)"),
        (lambda: Explorer(lambda ax, n: 0, n=(0, 1)).set(n=2), "from 0 to 1"),
        (lambda: Explorer(lambda ax, n: 0, n=(0, 1)).set(m=1), r"\['n'\]"),
        (lambda: Explorer(lambda ax, p: 0, p=Point((1, 2, 3))), r"\(x, y\)"),
        (lambda: Explorer(lambda ax, size=3: 0, size=(1, 9)), "rename"),
        (lambda: Explorer(lambda ax, on: 0, on=True).set(on="no"), "True or False"),
        (lambda: widgets.jet_at(NOISE, (3, 15)), "outside the image"),
        (lambda: widgets.compare_faces([1, 2, 3], ["a"], None), "one name a face"),
        (lambda: Slider(0, 1, log=True), "low > 0"),
        (lambda: widgets.jet_at(np.eye(900)), "face.aligned"),
    ],
)
def test_mistakes_get_a_remedy(call, remedy):
    with pytest.raises((TypeError, ValueError), match=remedy):
        call()


def test_rebuilding_gives_back_stripes_and_honours_the_jets():
    bank, (y, x) = gl.GaborBank(), np.indices((64, 64))
    stripes = np.cos(2 * np.pi * (5 * x + 7 * y) / 64)
    whole = rebuild(bank.transform(0.5 + stripes, "wrap"), bank.spectra((64, 64)))
    assert np.abs(whole - stripes).max() < 0.08
    points = [(10, 20), (40, 33)]
    jets = bank.jets(stripes, points, "wrap")
    sparse = gl.gabor.rebuild_from_jets(jets, points, bank, (64, 64))
    assert np.abs(bank.jets(sparse, points, "wrap") - jets).max() < 0.01 * np.abs(jets).max()


def test_a_move_uses_one_blas_thread_and_gives_the_others_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen = {}
    view = View(Explorer(lambda ax, n: seen.update({n: threads()}), n=Slider(1, 7, 2)))
    with threadpool_limits(2, "blas"):
        if not threads():
            pytest.skip("numpy's BLAS has no threads that can be set")
        view.answer({"do": "move", "values": {"n": 3}})
        assert (seen[3], threads()) == ({1}, {2})
    view.close()
