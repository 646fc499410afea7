"""The album in a real JupyterLab: add, name, correct, remove, restart. `make browser-test`."""

import shutil

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image
from playwright.sync_api import expect

import gaborlab as gl
from scripts import notebooks
from scripts.lab_browser import CHROMIUM, command, explorers, lab, wait_until_idle

pytestmark = [pytest.mark.browser, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]
ODD = "50% $x_1$ <b>"


def settle(explorer):
    expect(explorer).not_to_have_class("gaborlab-explorer busy", timeout=60_000)
    expect(explorer.get_by_role("alert", include_hidden=True)).to_be_empty()


def drag(page, explorer, start, stop):
    box = explorer.locator("img").bounding_box()
    for (x, y), act in ((start, page.mouse.down), (stop, page.mouse.up)):
        page.mouse.move(box["x"] + box["width"] * x, box["y"] + box["height"] * y, steps=3)
        act()
    settle(explorer)


def test_uploads_and_corrections_survive_a_restart(tmp_path):
    group, truth = gl.datasets.group_photo((0.7, 0.75, 0.7))
    images = {
        "Zoë $1.png": gl.datasets.samples().images[1],
        "group.png": group,
        "cup.png": gl.datasets.no_faces()["coffee"],
    }
    for name, image in images.items():
        Image.fromarray(np.uint8(255 * image)).save(tmp_path / name)

    path = shutil.copy(notebooks.FOLDER / "07_your_own_faces.ipynb", tmp_path / "own.ipynb")
    with lab(path, height=9000) as page:
        command(page, "notebook:run-all-cells")
        adding, correcting = explorers(page).nth(0), explorers(page).nth(1)
        adding.get_by_label("Name").fill(ODD)
        with page.expect_file_chooser() as chooser:
            adding.get_by_role("button", name="Add photos").click()
        chooser.value.set_files([tmp_path / name for name in images])
        expect(adding.locator("code")).to_contain_text("003_cup.png", timeout=60_000)
        settle(adding)

        correcting.get_by_role("button", name="Next unused photo").click()
        expect(correcting.locator("code")).to_contain_text("002_group.png", timeout=60_000)
        drag(page, correcting, (0.47, 0.52), (0.47, 0.52))  # the face on the right
        drag(page, correcting, (0.79, 0.55), (0.83, 0.6))  # a node of its nose

        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        command(page, "notebook:run-all-cells")
        for text in ("3 photos", "003_cup.png (no face found)", "too few to train on", "results_2"):
            output = page.locator(".jp-OutputArea-output", has_text=text)
            expect(output.first).to_be_attached(timeout=60_000)
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
        for explorer in explorers(page).all():
            assert explorer.bounding_box()["height"] < 560  # what JupyterLab leaves of 720 pixels

    (_, chosen), people = gl.datasets.Album(tmp_path / "my_album").faces()
    assert people == [ODD, ODD]
    assert np.abs(chosen.landmarks - truth[2]).mean() < 4
    assert (chosen.rounds[0] != chosen.landmarks).any(axis=1).sum() == 1


def test_a_busy_sitting_with_slips_snapshots_a_removal_and_a_restart(tmp_path):
    people = gl.datasets.synthetic(people=5, images=1, seed=71, shape=(240, 320))
    paths = [tmp_path / f"{number}.png" for number in range(4)]
    for path, image in zip(paths, people.images, strict=False):
        Image.fromarray(np.uint8(255 * image)).save(path)
    (tmp_path / "notes.jpg").write_bytes(b"no photo")
    cells = [
        "import gaborlab as gl\nalbum = gl.datasets.Album('album')\ngl.widgets.add_photos(album)",
        "gl.widgets.correct_faces(album)",
    ]
    path = tmp_path / "own.ipynb"
    nbformat.write(notebooks.tidy(new_notebook(cells=list(map(new_code_cell, cells)))), path)

    def names():
        album = gl.datasets.Album(tmp_path / "album")
        return [album.person(entry) for entry in album.entries]

    with lab(path, height=1600, camera=people.images[4][None]) as page:
        command(page, "notebook:run-all-cells")
        adding, correcting = explorers(page).nth(0), explorers(page).nth(1)

        def press(name):
            adding.get_by_role("button", name=name).click()

        def upload(files):
            with page.expect_file_chooser() as chooser:
                press("Add photos")
            chooser.value.set_files(files)

        def shows(text):
            expect(adding.locator("code").first).to_contain_text(text, timeout=60_000)

        adding.get_by_label("Name").fill("Ann")
        upload([*paths[:2], tmp_path / "notes.jpg", *paths[2:]])
        adding.get_by_label("Name").fill("Ben")  # while the files are still on their way
        shows("004_3.png")
        alert = adding.get_by_role("alert")
        expect(alert).to_contain_text("notes.jpg")
        assert "Error" not in alert.inner_text() and "()" not in alert.inner_text()

        page.context.grant_permissions(["camera"])
        press("Start")
        press("Take a snapshot")
        shows("005_snapshot")
        press("Stop")
        assert names() == ["Ann"] * 4 + ["Ben"]

        drag(page, correcting, (0.3, 0.5), (0.312, 0.5))  # a click on Ann that slips by 10 pixels
        notes = [note.read_bytes() for note in (tmp_path / "album" / "notes").iterdir()]
        assert not any(b"landmarks" in note for note in notes)

        drag(page, adding, (0.07, 0.25), (0.07, 0.25))  # frames Ann's first photo
        press("Remove this person")
        expect(adding).to_contain_text("Remove Ann, with 4 of the photos?")
        assert len(names()) == 5
        hers = correcting.locator("img").get_attribute("src")
        press("Yes")
        shows("Removed: ")
        assert names() == ["Ben"]
        expect(correcting.locator("img")).not_to_have_attribute("src", hers)

        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        expect(alert).to_contain_text("Run the cells again", timeout=60_000)
        wait_until_idle(page)
        command(page, "notebook:run-all-cells")
        adding.get_by_label("Name").fill("Cy")
        upload(paths[:1])
        shows("006_0.png")
        assert names() == ["Ben", "Cy"]
