import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import requests
import websocket
from PIL import Image
from requests.adapters import HTTPAdapter, Retry

import gaborlab as gl
from gaborlab import handout
from gaborlab.cli import main


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def portrait():
    return Image.open(gl.datasets.samples().sources[1].path).convert("L").reduce(2)


def printed_points(output):
    rows = [line.split() for line in output.splitlines() if line.startswith("  ")]
    return [row[0] for row in rows], np.array([row[1:] for row in rows], float)


def test_find_prints_landmarks_and_draws_them_in_place(portrait, capsys):
    portrait.save("a.png")
    assert main(["find", "a.png"]) == 0
    face = gl.FaceFinder.pretrained().find(gl.read_image("a.png"))
    names, points = printed_points(capsys.readouterr().out)
    assert names == list(face.layout.names)
    np.testing.assert_allclose(points, face.landmarks, atol=0.051)
    overlay = gl.read_image("a.landmarks.png", colour=True)
    x, y = ((points + 0.5) * len(overlay) / portrait.height).astype(int).T
    assert np.mean(overlay[y, x, 0] - overlay[y, x, 2] > 0.3) > 0.9  # orange dots on a grey photo


def test_each_format_gives_the_same_landmarks(portrait, capsys):
    names = ["a.png", "a.pgm", "a.tif", "a.bmp", "a.gif", "a.jpg", "a.webp", "a.heic"]
    for name in names:
        portrait.save(name, **{"quality": 98} if name in names[5:] else {})
    assert main(["find", "--no-overlay", *names]) == 0
    points = printed_points(capsys.readouterr().out)[1].reshape(8, 52, 2)
    assert (points[:5] == points[0]).all()
    assert np.median(np.abs(points[5:] - points[0]), axis=(1, 2)).max() < 0.5  # these are lossy


def test_find_overwrites_only_when_asked(portrait):
    for folder in ("ann", "bob"):
        Path(folder).mkdir()
        portrait.save(f"{folder}/1.png")
    Path("1.landmarks.png").write_bytes(b"mine")
    main(["find", "ann/1.png"])
    assert Path("1.landmarks.png").read_bytes() == b"mine"
    Path("1-2.landmarks.png").unlink()
    main(["find", "ann", "bob", "--overwrite"])
    assert gl.read_image("1.landmarks.png").shape == gl.read_image("1-2.landmarks.png").shape


def test_a_bad_photo_does_not_lose_the_rest(portrait, capsys):
    portrait.save("good.jpg")
    Path("cut.jpg").write_bytes(Path("good.jpg").read_bytes()[:3000])
    Image.new("L", (99, 99)).save("blank.png")
    assert main(["find", "cut.jpg", "absent.jpg", "blank.png", "good.jpg", "--out", "o"]) == 1
    out, err = capsys.readouterr()
    assert "cut.jpg is cut off" in err and "absent.jpg" in err and "blank.png: no face" in out
    assert [path.name for path in Path("o").iterdir()] == ["good.landmarks.png"]


def test_find_all(portrait, capsys):
    Image.fromarray(np.hstack([portrait, portrait])).save("two.png")
    assert main(["find", "--all", "--no-overlay", "two.png"]) == 0
    assert "face 2 of 2" in capsys.readouterr().out


@pytest.mark.parametrize("options", [[], ["--best-guess"]])
def test_find_does_not_guess_between_two_faces_of_one_size(portrait, capsys, options):
    Image.fromarray(np.hstack([portrait, portrait])).save("two.png")
    assert main(["find", "two.png", *options]) == 0
    assert capsys.readouterr().out.startswith("two.png: not used, as none of its 2 faces")
    assert not Path("two.landmarks.png").exists()


def test_find_counts_a_smaller_face_beside_the_main_one(capsys):
    photo, truth = gl.datasets.group_photo((0.6, 1.2))
    Image.fromarray(np.uint8(255 * photo)).save("group.png")
    main(["find", "--no-overlay", "group.png"])
    output = capsys.readouterr().out
    assert "face 1 of 2" in output
    assert np.abs(printed_points(output)[1] - truth[1]).mean() < 3


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_find_sees_a_sideways_photo_unless_the_angle_is_limited(portrait, capsys, turn):
    portrait.rotate(turn, expand=True).save("a.png")
    main(["find", "--no-overlay", "a.png"])
    angle = float(capsys.readouterr().out.split("angle ")[1].split(",")[0])
    assert abs((angle - turn + 180) % 360 - 180) < 10
    main(["find", "--no-overlay", "--max-angle", "20", "a.png"])
    assert "no face" in capsys.readouterr().out


def test_a_tilde_is_the_home_folder(portrait, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    portrait.save("a.png")
    for _ in range(2):
        assert main(["find", "a.png", "--out=~/o"]) == 0
    assert len(list(Path("home/o").iterdir())) == 2


def test_find_in_an_ascii_locale(portrait):
    name = os.fsdecode("Zoë.png".encode())
    portrait.save(name)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "gaborlab", "find", "--no-overlay", name]
    done = subprocess.run(command, env=os.environ | ascii_only, capture_output=True, check=True)
    assert b"face 1 of 1" in done.stdout


def notebook(*sources):
    cells = [
        {"source": s, "metadata": {"tags": ["solution"]} if s == "42" else {}} for s in sources
    ]
    return json.dumps({"cells": cells}).encode()


def cells(path):
    return [cell["source"] for cell in json.loads(Path(path).read_bytes())["cells"]]


@pytest.fixture
def originals(monkeypatch):
    folder = Path("originals")
    (folder / ".ipynb_checkpoints").mkdir(parents=True)
    for name in (handout.TOUR, "01.ipynb", ".ipynb_checkpoints/01.ipynb"):
        (folder / name).write_bytes(notebook("π?", "42"))
    monkeypatch.setattr(gl.locations, "notebooks_folder", lambda: folder)
    return folder


def test_lab_keeps_changed_notebooks_and_updates_the_others(originals, capsys):
    main(["lab", "mine", "--copy-only"])
    Path("mine/01.ipynb").write_bytes(notebook("my notes"))
    for name in (handout.TOUR, "01.ipynb"):
        (originals / name).write_bytes(notebook("a new edition"))
    for _ in range(2):
        main(["lab", "mine", "--copy-only"])
        assert cells("mine/01.ipynb") == ["my notes"] and "01.ipynb" in capsys.readouterr().out
    assert cells(f"mine/{handout.TOUR}") == ["a new edition"]
    assert not Path("mine/.ipynb_checkpoints").exists()


def test_a_handout_stays_without_solutions(originals):
    for options, expected in [
        ([], ["π?", "42"]),
        (["--no-solutions"], ["π?"]),
        ([], ["π?"]),
        (["--solutions"], ["π?", "42"]),
    ]:
        main(["lab", "class", "--copy-only", *options])
        assert cells("class/01.ipynb") == expected
    assert main(["lab", str(originals), "--copy-only", "--no-solutions"]) == 1
    assert cells(originals / "01.ipynb") == ["π?", "42"]


def test_lab_serves_the_tour_on_loopback_behind_a_token(tmp_path):
    folders = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    settings = os.environ | {name: str(tmp_path / "jupyter") for name in folders}
    command = [sys.executable, "-m", "gaborlab", "lab", "my course", "--no-browser", "--port=0"]
    with subprocess.Popen(command, env=settings, stderr=subprocess.PIPE) as server:
        try:
            assert any(b"To access the server" in line for line in server.stderr)
            [about] = (tmp_path / "jupyter").glob("jpserver-*.json")
            about = json.loads(about.read_bytes())
            assert about["url"].startswith("http://127.0.0.1:")
            session, token = requests.Session(), {"token": about["token"]}
            session.trust_env = False
            retries = Retry(8, backoff_factor=0.1)  # it prints its address just before it listens
            session.mount("http://", HTTPAdapter(max_retries=retries))
            tour = f"{about['url']}api/contents/{handout.TOUR}"
            assert session.get(tour, timeout=60).status_code == 403
            assert session.get(tour, params=token, timeout=60).json()["type"] == "notebook"
            assert handout.TOUR in session.get(about["url"], params=token, timeout=60).url

            kernels = f"{about['url']}api/kernels"
            kernel = session.post(kernels, params=token, timeout=60).json()["id"]
            channels = f"{kernels.replace('http', 'ws')}/{kernel}/channels?token={about['token']}"
            assert_takes_a_large_message(channels)
        finally:
            server.terminate()
            server.communicate()


def assert_takes_a_large_message(address):
    """As large as an uploaded photo. Past its limit, the server hangs up instead of replying."""
    header = {"msg_id": "1", "session": "1", "msg_type": "kernel_info_request", "version": "5.3"}
    message = {"header": header, "parent_header": {}, "content": {}, "channel": "shell"}
    socket = websocket.create_connection(address, 60, http_no_proxy=["127.0.0.1"])
    socket.send(json.dumps(message | {"metadata": {"photo": "x" * 15_000_000}}))
    while (reply := json.loads(socket.recv()))["msg_type"] != "kernel_info_reply":
        pass
    socket.close()
    assert reply["parent_header"]["msg_id"] == "1"


def test_reproduce_passes_its_arguments_on(monkeypatch):
    calls = []
    monkeypatch.setattr(gl.experiments, "reproduce", lambda *arguments: calls.append(arguments))
    assert main(["reproduce", "a", "b", "--data", "photos", "--out", "tables", "--quick"]) == 0
    assert calls == [(["a", "b"], Path("photos"), Path("tables"), True)]


@pytest.mark.parametrize("writable", [True, False])
def test_lab_leaves_the_home_only_if_it_cannot_be_written(writable, monkeypatch):
    from jupyter_core.paths import jupyter_runtime_dir

    used = []
    monkeypatch.setattr(handout.os, "environ", {})
    monkeypatch.setattr(handout.os, "access", lambda path, mode: writable)
    launch = "jupyterlab.labapp.LabApp.launch_instance"
    monkeypatch.setattr(launch, lambda options: used.append(jupyter_runtime_dir()))
    handout.open_lab(Path())
    assert ("gaborlab-" not in used[0]) == writable
