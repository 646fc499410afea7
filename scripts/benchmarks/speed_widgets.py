"""Every notebook, and every explorer that it shows. Given numbers such as 01, only those.

With Chromium, the time from a drag to the picture is measured too, beside `ipywidgets.interact`
drawing the very same figure. `--python` leaves that out. Notebook 07 brings the album's rows.
"""

import copy
import io
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from unittest import mock

import ipywidgets
import nbformat
import numpy as np
from IPython.display import display
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image
from playwright.sync_api import Locator, Page
from playwright.sync_api import TimeoutError as PageTimeout

import gaborlab as gl
from gaborlab import widgets
from gaborlab.widgets.explorer.view import OPEN_VIEWS, View
from scripts import notebooks
from scripts.benchmarks.harness import Row, once
from scripts.lab_browser import CHROMIUM, command, explorers, lab, wait_until_idle

PATHS = sorted(notebooks.FOLDER.glob("*.ipynb"))
STOPS = [0.85, 0.15, 0.95, 0.3, 0.7]  # shares of a slider's length, or of a panel's width
FIRST_CELL = """
import os as _os, time as _time
_os.environ["GABORLAB_CACHE"], _start = {!r}, _time.perf_counter()
"""
LAST_CELL = """
_cold = _time.perf_counter() - _start
from scripts.benchmarks.speed_widgets import report as _report
_report(_cold, peers={})
"""
# Milliseconds from an input event until a new picture has loaded and a frame has been painted.
STOPWATCH = """element => {
    const first = (kind, act) => element.addEventListener(kind, act, {capture: true, once: true});
    window.lap = null;
    first("pointermove", ({timeStamp}) => first("load", () =>
        requestAnimationFrame(() => window.lap = performance.now() - timeStamp)));
}"""
SECONDS_A_FRAME = """picture => new Promise(done => {
    const times = [];
    picture.onload = () => times.push(Date.now()) > 40 && done((times[40] - times[10]) / 30000);
})"""
CLOSE = """async () => {
    const panel = jupyterapp.shell.currentWidget;
    await panel.sessionContext.shutdown();
    panel.dispose();
}"""


def report(cold: float, peers: bool) -> None:
    """In a notebook's kernel: print each explorer's slowest control, and show its peer."""
    timed = [slowest_control(view) for view in OPEN_VIEWS]
    print(json.dumps([cold, timed]))
    for view, times in zip(OPEN_VIEWS, timed, strict=True):
        if peers and times["dragged"]:
            show_peer(copy.copy(view.explorer), times["dragged"])


def moves(explorer: widgets.Explorer, name: str) -> list[dict]:
    """Values of one control. Sliders and points get new ones, which no cache holds yet."""
    match control := explorer.controls[name]:
        case widgets.Slider(low=low, high=high, step=step):
            return [{name: min(high, low + step * round(at * (high - low) / step))} for at in STOPS]
        case widgets.Point():
            return [{name: explorer.point_at(control.panel, at, 0.5)} for at in STOPS]
    return [move for move in notebooks.extreme_moves(explorer) if name in move] or [{}]


def slowest_control(view: View) -> dict:
    """The processor time of the slowest control's median move, and the slowest one to drag."""
    explorer, times = view.explorer, {}
    start = explorer.values
    for name in explorer.controls:
        laps = []
        for move in moves(explorer, name):
            explorer.set(**start)
            begin = time.process_time()
            view.answer({"do": "move", "values": move})
            laps.append(time.process_time() - begin)
        times[name] = statistics.median(laps)
    explorer.set(**start)
    kinds = widgets.Slider | widgets.Point | widgets.Drag
    draggable = [name for name in times if isinstance(explorer.controls[name], kinds)]
    dragged = max(draggable, key=times.__getitem__, default=None)
    return {
        "name": explorer.draw.__qualname__.partition(".")[0],
        "control": max(times, key=times.__getitem__, default=""),
        "seconds": max(times.values(), default=0),
        "dragged": dragged,
        "box": view.frame["boxes"].get(dragged),
    }


def show_peer(explorer: widgets.Explorer, name: str) -> None:
    """An `interact` whose slider moves that control, and which draws a new figure each time."""
    states = moves(explorer, name)

    def draw(share: float) -> None:
        nearest = np.abs(np.array(STOPS) - share).argmin()
        display(explorer.set(**states[nearest % len(states)]).figure)

    ipywidgets.interact(draw, share=ipywidgets.FloatSlider(0, min=0, max=1, step=0.01))


def timed_notebook(path: Path, cache: Path, peers: bool) -> nbformat.NotebookNode:
    code = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    first = f"{notebooks.FIND_SCRIPTS}\n{FIRST_CELL.format(str(cache))}"
    cells = map(new_code_cell, [first, *code, LAST_CELL.format(peers)])
    return new_notebook(cells=list(cells), metadata=notebooks.METADATA)


def python_rows(path: Path, cold: float, timed: list[dict]) -> Iterator[Row]:
    yield Row(f"Notebook {path.stem}, empty cache", cold)
    for one in timed:
        job = f"Python for a move, {path.name[:2]} {one['name']} ({one['control']})"
        yield Row(job, one["seconds"])


def median_lap(page: Page, widget: Locator, target: Locator, box: list[float] | None) -> float:
    """Drag along `target`, or along a `box` of it, and time each new picture in `widget`."""
    for _ in range(3):  # cells change height as they come into view
        target.evaluate("element => element.scrollIntoView({block: 'center'})")
        page.wait_for_timeout(100)
    area, (left, top, right, bottom), laps = target.bounding_box(), box or (0, 0, 1, 1), []
    assert area
    y = area["y"] + area["height"] * (top + bottom) / 2
    for number, share in enumerate([0.01, *STOPS]):
        place = area["x"] + area["width"] * (left + share * (right - left)), y
        widget.evaluate(STOPWATCH)
        page.mouse.move(*place)
        if number == 0:
            page.mouse.down()
            page.wait_for_timeout(900)  # for the picture, and for its sharper copy
            continue
        with suppress(PageTimeout):  # this stop changed no value
            laps.append(page.wait_for_function("window.lap", timeout=3000).json_value() / 1000)
        page.wait_for_timeout(80)
    page.mouse.up()
    return statistics.median(laps) if laps else np.nan


def browser_rows(page: Page, path: Path) -> Iterator[Row]:
    """Run the notebook that the page shows, and drag in each of its explorers."""
    command(page, "notebook:run-all-cells")
    printed = page.locator(".jp-Cell").last.locator(".jp-OutputArea-output").first
    cold, timed = json.loads(printed.text_content() or "")
    yield from python_rows(path, cold, timed)
    peers = (page.locator(".widget-interact").nth(number) for number in range(len(timed)))
    for number, one in enumerate(timed):
        explorer, name = explorers(page).nth(number), f"{path.name[:2]} {one['name']}"
        picture = explorer.locator("img")
        if one["dragged"]:
            slider, peer = explorer.locator(f"[data-name={one['dragged']}] input"), next(peers)
            ours = median_lap(page, explorer, picture if one["box"] else slider, one["box"])
            theirs = median_lap(page, peer, peer.locator(".noUi-target"), None)
            yield Row(f"Slider to picture, {name}", ours, "interact", theirs)
        if one["name"] == "live_graph":
            explorer.get_by_role("button", name="Start").click()
            yield Row("A frame of the camera", picture.evaluate(SECONDS_A_FRAME))
            explorer.get_by_role("button", name="Stop").click()


def phone_photos(count: int) -> list[bytes]:
    """Invented faces as grainy colour JPEGs of 12 megapixels."""
    grain, files = np.random.default_rng(0).integers(0, 8, (3000, 4000), np.uint8), []
    for image in gl.datasets.synthetic("wild", people=count, images=1, shape=(300, 400)).images:
        large = np.asarray(Image.fromarray(np.uint8(245 * image)).resize((4000, 3000))) + grain
        Image.fromarray(large).convert("RGB").save(file := io.BytesIO(), "jpeg", quality=92)
        files.append(file.getvalue())
    return files


def album_rows(folder: Path) -> Iterator[Row]:
    """Python's time for each step in an album of a phone's photos, from an empty cache."""

    def step(job: str, view: View, chunk: bytes = b"", **request: object) -> Row:
        row = once(f"Album of 20 photos of 12 MP: {job}", lambda: view.answer(request, chunk))
        assert not view.frame["error"], view.frame["error"]
        return row

    *files, last = phone_photos(20)
    album = gl.datasets.Album(folder)
    for number, data in enumerate(files):
        album.add("photo.jpg", data, f"Person {number // 4}")
    adding = View(widgets.add_photos(album))
    upload = {"do": "upload", "name": "upload", "file": "photo.jpg", "start": 0, "last": True}
    yield step("add one", adding, last, **upload)
    yield once("Album of 20 photos of 12 MP: find all faces", album.faces)
    yield step("the next photo", View(widgets.correct_faces(album)), do="press", name="forward")
    yield once("Album of 20 photos of 12 MP: show a page", lambda: View(widgets.add_photos(album)))
    adding.explorer.set(photo=album.entries[0].label)
    remove = {"do": "press", "name": "remove_person"}
    adding.answer(dict(remove))
    yield step("remove a person", adding, **remove, agreed=adding.frame["question"])


def rows(paths: list[Path] = PATHS, browser: bool = bool(CHROMIUM)) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if any(path.name.startswith("07") for path in paths):
            with mock.patch.dict(os.environ, GABORLAB_CACHE=str(folder / "cache")):
                yield from list(album_rows(folder / "album"))
        timed = {path: timed_notebook(path, folder / path.stem, browser) for path in paths}
        if not browser:
            for path, notebook in timed.items():
                printed = notebooks.execute(notebook).cells[-1].outputs[0]
                yield from python_rows(path, *json.loads(printed.text))
            return
        for path, notebook in timed.items():
            nbformat.write(notebook, folder / path.name)
        astronaut = np.pad(gl.datasets.samples().images[0], 128, "edge")
        film = np.array([astronaut[60:540, left : left + 640] for left in range(0, 100, 5)])
        with lab(folder / paths[0].name, camera=film) as page:
            page.context.grant_permissions(["camera"])
            for path in paths:
                command(page, "docmanager:open", path=path.name)
                wait_until_idle(page)
                yield from browser_rows(page, path)
                page.evaluate(CLOSE)


if __name__ == "__main__":
    numbers = tuple(word for word in sys.argv[1:] if word != "--python") or ""
    chosen = [path for path in PATHS if path.name.startswith(numbers)]
    for row in rows(chosen, bool(CHROMIUM) and "--python" not in sys.argv):
        peer = f"{row.peer_name} {1000 * row.peer:.0f} ms" if row.peer else ""
        print(f"{row.job:62} {1000 * row.ours:7.0f} ms  {peer}", flush=True)
