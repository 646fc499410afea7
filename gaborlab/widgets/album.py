"""The explorers of notebook 7: add and name photos, correct their faces, and compare them."""

import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from PIL import Image, ImageOps

from gaborlab import plots
from gaborlab.datasets.album import LEFT_OUT, SAME_PLACE, UNREADABLE, Album, distance
from gaborlab.datasets.album_folder import Entry
from gaborlab.datasets.faceset import ImageFile
from gaborlab.finding.alignment import Pose
from gaborlab.finding.face import Face
from gaborlab.io import read_image
from gaborlab.plots.faces import EVIDENCE
from gaborlab.plots.images import outline
from gaborlab.plots.style import WIDTH, shortened
from gaborlab.widgets.explorer import Explorer
from gaborlab.widgets.explorer.controls import (
    Button,
    Camera,
    Drag,
    Memory,
    Photo,
    Point,
    Slider,
    Text,
    Upload,
)

COLUMNS, ROWS, TILE, CAPTION = 8, 2, 100, 32  # of a page of photos; sizes in pixels
WHOLE, CLOSE = (480, 370), (320, 370)  # width and height of the two views of a photo
ZOOM = 1.85  # pixels of the close view for each pixel of the aligned frame
REACH = 25  # pixels of the close view: a node further from the pointer is not picked up
SLIP = 20  # pixels of the whole view: a hand may move this far in a click
PAGE = COLUMNS * ROWS
CORNERS = np.array([(n % COLUMNS, n // COLUMNS) for n in range(PAGE)]) * [TILE + 4, TILE + CAPTION]
NOTICE = 66  # pixels under a page of photos, for four lines of text
MISSED = "No face there. Drag from eye to eye, or crop the photo."
EMPTY = "The album is empty: add photos first."

Values = dict[str, Any]


def add_photos(album: Album) -> Explorer:
    """Upload or take photos, say who is in each, and remove them.

    Parameters
    ----------
    album
        The album that keeps them.

    Returns
    -------
    Explorer
        It shows itself as the last line of a cell.
    """
    album.refresh()
    tile = album.remembering(_tile, 1000)

    def draw(ax: Axes, photo: str, click: Any, notice: str, **_: Any) -> None:
        _draw_page(album, _clicked(album, photo, click[1]) if click else photo, tile, ax)
        lines = plots.plain(textwrap.fill(notice, 115, max_lines=4))
        ax.text(2, ROWS * (TILE + CAPTION), lines, size=9, va="top", in_layout=False)

    def show(photo: str, notice: object = "", step: int = 0) -> Values:
        return {"photo": _step(album, photo, step), "notice": str(notice)}

    def on_photo(upload: Photo, values: Values) -> Values:
        return show(*_add(album, upload, values["name"])) | {"upload": None}

    def on_click(values: Values) -> Values:
        return show(_clicked(album, values["photo"], values["click"][1])) | {"click": None}

    def rename(values: Values) -> Values:
        if not values["name"].strip():
            return show(values["photo"], "Type a name first.")
        if entry := _selected(album, values["photo"]):
            album.rename(entry, values["name"])
        return show(values["photo"])

    def question(values: Values, whole_person: bool) -> str | None:
        if not (entry := _selected(album, values["photo"])):
            return None
        name, doomed = album.person(entry), entry.label
        if whole_person and not name:
            raise ValueError("This photo has no name: remove it as a photo.")
        if whole_person:
            doomed = f"{name}, with {len(album.photos_of(name))} of the photos"
        return f"Remove {doomed}? That cannot be undone."

    def remove(values: Values, whole_person: bool) -> Values:
        if not (entry := _selected(album, values["photo"])):
            return show(values["photo"])
        before = _step(album, entry.label, -1)
        gone = album.remove_person(album.person(entry)) if whole_person else album.remove(entry)
        return show(before, gone)

    def remover(label: str, whole_person: bool) -> Button:
        whom: Values = {"whole_person": whole_person}
        return Button(partial(remove, **whom), label, confirm=partial(question, **whom))

    explorer = Explorer(
        draw,
        size=(WIDTH, 3.7),
        name=Text(label="Name"),
        upload=Upload("Add photos of this person", on_photo),
        camera=Camera("Camera", on_photo),
        rename=Button(rename, "Name the framed photo"),
        back=Button(lambda values: show(values["photo"], step=-PAGE), "◀ Page"),
        forward=Button(lambda values: show(values["photo"], step=PAGE), "Page ▶"),
        remove_photo=remover("Remove this photo", whole_person=False),
        remove_person=remover("Remove this person", whole_person=True),
        click=Drag(label="Click a photo to frame it.", on_drop=on_click),
        photo=Memory(_step(album, "", 0)),
        notice=Memory(""),
    )
    return _following(album, explorer)


def correct_faces(album: Album) -> Explorer:
    """Choose the right face in each photo, and move its landmarks.

    Parameters
    ----------
    album
        The album, which saves each change at once.

    Returns
    -------
    Explorer
        It shows itself as the last line of a cell.
    """
    album.refresh()

    def draw(ax: Sequence[Axes], photo: str, pick: Any, move: Any, missed: bool) -> None:
        if not album.entries:
            plots.image(np.ones(WHOLE[::-1]), ax[0], EMPTY)
            plots.image(np.ones(CLOSE[::-1]), ax[1], " \n ")
            return
        entry = album.entries[_position(album, photo)]
        _draw_whole(album, entry, ax[0], MISSED if missed else _title(album, photo))
        if pick:
            plots.mark(pick, ax[0], plots.YELLOW, ls="-", ms=5)
        _draw_close(album, entry, move, ax[1])

    def show(photo: str, step: int = 0) -> Values:
        return {"photo": _step(album, photo, step), "missed": False}

    def on_pick(values: Values) -> Values:
        entry = _selected(album, values["photo"])
        if entry and album.problem(entry) != UNREADABLE:
            try:
                chosen = _picked_face(album, entry, values["pick"])
            except ValueError:
                return {"pick": None, "missed": True}
            if chosen:
                album.choose(entry, chosen)
        return {"pick": None} | show(values["photo"])

    def on_move(values: Values) -> Values:
        entry, (start, end) = _selected(album, values["photo"]), values["move"]
        if entry and (face := album.face(entry)) and (node := _node_at(face, start)):
            album.correct(entry, node, _close_pose(face).to_photo(end, CLOSE, ZOOM))
        return {"move": None} | show(values["photo"])

    def undo(values: Values) -> Values:
        if entry := _selected(album, values["photo"]):
            album.undo(entry)
        return show(values["photo"])

    def leave_out(values: Values) -> Values:
        if entry := _selected(album, values["photo"]):
            album.leave_out(entry, album.problem(entry) != LEFT_OUT)
        return show(values["photo"])

    def next_problem(values: Values) -> Values:
        after = _position(album, values["photo"]) + 1
        for entry in album.entries[after:] + album.entries[:after]:
            if album.problem(entry):
                return show(entry.label)
        return {}

    groups = [entry for entry in album.entries if len(album.candidates(entry)) > 1]
    explorer = Explorer(
        draw,
        panels=[WHOLE[0], CLOSE[0]],
        size=(WIDTH, 4.3),
        back=Button(lambda values: show(values["photo"], -1), "◀ Previous"),
        forward=Button(lambda values: show(values["photo"], 1), "Next ▶"),
        problem=Button(next_problem, "Next unused photo"),
        undo=Button(undo, "Undo"),
        leave_out=Button(leave_out, "Leave this photo out, or put it back"),
        pick=Drag(label="Left: click a face, or drag from one eye to the other.", on_drop=on_pick),
        move=Drag(panel=1, label="Right: drag a node, or click where it belongs.", on_drop=on_move),
        photo=Memory(next((entry.label for entry in groups or album.entries), "")),
        missed=Memory(False),
    )
    return _following(album, explorer)


def compare_faces(faces: Sequence[Face], people: Sequence[str], recognizer: Any) -> Explorer:
    """The score of every pair of faces. Click one to see the pair, and the decision.

    Parameters
    ----------
    faces, people
        At least two faces, and their names; "" is no name.
    recognizer
        A fitted `Recognizer`.

    Returns
    -------
    Explorer
        It shows itself as the last line of a cell.
    """
    if len(faces) < 2:
        raise ValueError(f"Comparing takes two faces; got {len(faces)}. Add or correct photos.")
    if len(people) != len(faces):
        raise ValueError(f"Got {len(people)} names for {len(faces)} faces: give one name a face.")
    described, count = recognizer.describe(faces), len(faces)
    scores = recognizer.scores(described, described)
    # The rate moves all pairs' thresholds alike, so they are computed once.
    loosest = recognizer.thresholds(described, described, far=0.5)
    base = recognizer.thresholds_.base
    lowest = float(f"{1.06 * 100 * recognizer.thresholds_.rates[0]:.1e}")

    def backdrop(ax: Sequence[Axes]) -> None:
        plots.signed(-scores, ax[0], "Dots: accepted as one person", 1)  # blue is alike
        plots.colorbar(ax[0], "score", (-1, 1), EVIDENCE, ticks=[-1, 0, 1])
        ax[0].set_axis_on()
        ax[0].set(xlabel="second face", ylabel="first face")
        ax[0].locator_params(integer=True, nbins=5)

    def draw(ax: Sequence[Axes], far: float, pair: tuple[float, float]) -> None:
        second, first = np.clip(np.rint(pair), 0, count - 1).astype(int)
        thresholds = loosest + base(far / 100) - base(0.5)
        score, threshold = scores[first, second], thresholds[first, second]
        rows, columns = np.nonzero(scores >= thresholds)
        size = float(np.clip(130 / count, 0.8, 9))
        plots.mark(np.column_stack([columns, rows]), ax[0], "black", ms=size, mew=size / 6)
        plots.mark([second, first], ax[0], marker="s", ms=11, mfc="none", mec=plots.ORANGE, mew=2)
        names = [shortened(people[index] or "no name", 16) for index in (first, second)]
        verdict = "accepted" if score >= threshold else "not accepted"
        verdict = f"Score {score:.2f}, threshold {threshold:.2f}: {verdict}"
        if np.isinf(threshold):
            reason = recognizer.compare(described[first], described[second], 0.5).reason
            verdict = f"Cannot tell: {reason}"
        title = f"{names[0]} and {names[1]}\n{verdict}"
        plots.face_pair(faces[first], faces[second], ax[1], title)

    return Explorer(
        draw,
        panels=[1, 1.45],
        size=(WIDTH, 3.5),
        backdrop=backdrop,
        far=Slider(lowest, 30.0, max(0.1, lowest), None, "False-accept rate", "%", log=True),
        pair=Point((1, 0), label="Click or drag in the table"),
    )


def _following(album: Album, explorer: Explorer) -> Explorer:
    """Have an explorer redrawn when a photo leaves the album, wherever that is done."""
    album.on_leaving(explorer, lambda one: one.set(photo=_step(album, one.values["photo"], 0)))
    return explorer


def _position(album: Album, label: str) -> int:
    """Where the photo with this label is, or 0 if it has left the album."""
    return next((n for n, entry in enumerate(album.entries) if entry.label == label), 0)


def _selected(album: Album, label: str) -> Entry | None:
    """The photo to change, if it is in the album."""
    return next((entry for entry in album.entries if entry.label == label), None)


def _step(album: Album, label: str, step: int) -> str:
    """The label that is `step` photos on, or else the nearest; "" in an empty album."""
    position = min(max(_position(album, label) + step, 0), len(album.entries) - 1)
    return album.entries[position].label if album.entries else ""


def _title(album: Album, label: str) -> str:
    if not album.entries:
        return EMPTY
    position = _position(album, label)
    return f"{position + 1} of {len(album.entries)}: {shortened(album.entries[position].label, 36)}"


def _add(album: Album, upload: Photo, person: str) -> tuple[str, str]:
    """Add a photo. Gives its label, and a sentence on what became of it."""
    before = {entry.key: album.person(entry) for entry in album.entries}
    entry = album.add(upload.name, upload.data or b"", person)
    name = album.person(entry) or "nobody yet"
    notice = f"{upload.name} is added, and shows {name}."
    if entry.key in before:
        renamed = before[entry.key] not in ("", album.person(entry))
        notice = f"{upload.name} was there already, and shows {name}"
        notice += f", no longer {before[entry.key]}." if renamed else "."
    elif album.others_in(entry):
        notice = f"{upload.name} now also shows {name}. Choose each person's face below."
    return entry.label, notice


def _page(album: Album, label: str) -> list[Entry]:
    """The photos on the page that has this one."""
    first = _position(album, label) // PAGE * PAGE
    return album.entries[first : first + PAGE]


def _clicked(album: Album, label: str, point: Any) -> str:
    """The label of the photo at a point of this one's page; this one, if that place is empty."""
    page, nearest = _page(album, label), np.abs(CORNERS + TILE / 2 - point).sum(axis=1).argmin()
    return page[nearest].label if nearest < len(page) else label


def _draw_page(album: Album, label: str, tile: Callable[[Entry], np.ndarray], ax: Axes) -> None:
    """A page of photos with their names, and a frame around this one."""
    sheet = np.ones((ROWS * (TILE + CAPTION) + NOTICE, COLUMNS * (TILE + 4)))
    for (x, y), entry in zip(CORNERS + 2, _page(album, label), strict=False):
        sheet[y : y + TILE, x : x + TILE] = tile(entry)
        name = album.person(entry)
        text, colour = shortened(name or "no name", 14), plots.BLACK if name else plots.RED
        ax.text(x + TILE / 2, y + TILE + 5, text, color=colour, size=8, ha="center", va="top")
    plots.image(sheet, ax, _title(album, label))
    if album.entries:
        outline(CORNERS[_position(album, label) % PAGE] + 1.5 + TILE / 2, TILE / 2, ax, lw=2)


def _tile(entry: Entry) -> np.ndarray:
    source = entry.source
    try:
        grey = read_image(source.path, at_least=TILE) if isinstance(source, ImageFile) else source()
    except (OSError, ValueError):
        return np.full((TILE, TILE), 0.8)
    image = Image.fromarray(grey)
    return np.asarray(ImageOps.pad(image, (TILE, TILE), Image.Resampling.BOX, color=1))


def _whole_pose(shape: tuple[int, ...]) -> Pose:
    """The pose whose view is all of a photo of this shape."""
    height, width = shape
    return Pose((width - 1) / 2, (height - 1) / 2, 0, max(width / WHOLE[0], height / WHOLE[1]))


def _close_pose(face: Face) -> Pose:
    """The pose of the close view, which corrections leave still."""
    corrected = len(face.rounds) == 2  # the album gives it the landmarks before and after
    return Pose.fit(face.layout.template, face.rounds[0] if corrected else face.landmarks)


def _draw_whole(album: Album, entry: Entry, ax: Axes, title: str) -> None:
    """The photo on white, with a box around each face. That of the face in use is orange."""
    if album.problem(entry) == UNREADABLE:
        plots.image(np.ones(WHOLE[::-1]), ax, title)
        return
    photo, face = album.pyramid(entry), album.face(entry)
    whole = _whole_pose(photo.shape)
    picture = photo.view(whole, WHOLE, 1)
    rows, columns = (  # those that lie past the photo
        np.abs(np.arange(count) - (count - 1) / 2) > side / whole.scale / 2
        for count, side in zip(picture.shape, photo.shape, strict=True)
    )
    picture[rows] = picture[:, columns] = 1
    plots.image(picture, ax, title)
    for one in [*album.candidates(entry), *filter(None, [face])]:
        x, y = whole.to_frame([one.pose.x, one.pose.y], WHOLE, 1)
        pose = Pose(x, y, one.angle, one.scale / whole.scale)
        plots.box(pose, ax, plots.ORANGE if one is face else plots.SKY)


def _draw_close(album: Album, entry: Entry, drag: Any, ax: Axes) -> None:
    """The face in use with its graph, one node of which may be on its way."""
    name = shortened(album.person(entry) or "No name yet", 24)
    status = shortened(album.problem(entry), 38) or "in use"
    if (face := album.face(entry)) is None:
        plots.image(np.full(CLOSE[::-1], 0.95), ax, f"{name}\n{status}")
        return
    close = _close_pose(face)
    points = close.to_frame(face.landmarks, CLOSE, ZOOM)
    if drag and (node := _node_at(face, drag[0])):
        points[face.layout.index(node)], status = drag[1], node.replace("_", " ")
    plots.image(album.pyramid(entry).view(close, CLOSE, ZOOM), ax, f"{name}\n{status}")
    plots.graph(points, ax, face.layout, edge_color=plots.SKY + "80", size=3.8)


def _node_at(face: Face, point: Any) -> str | None:
    """The name of the node at a point of the close view, if one is within reach."""
    nodes = _close_pose(face).to_frame(face.landmarks, CLOSE, ZOOM)
    distances = np.linalg.norm(nodes - point, axis=1)
    return face.layout.names[distances.argmin()] if distances.min() < REACH else None


def _picked_face(album: Album, entry: Entry, drag: Any) -> Face | None:
    """The face that a click or a drag in the whole view means, if it is not the one in use.

    A drag of under `SLIP` pixels is a click, unless it runs between the eyes of a clear face. So is
    one on a known face that is far shorter than that face's eyes are apart. Where there is no face
    to mean, this raises a ValueError.
    """
    whole, chosen = _whole_pose(album.pyramid(entry).shape), album.face(entry)
    ends, slip = whole.to_photo(drag, WHOLE, 1), SLIP * whole.scale
    known = [*filter(None, [chosen]), *album.candidates(entry)]
    nearest = min(known, key=lambda face: distance(face, ends[0]), default=None)
    under = nearest if nearest and distance(nearest, ends[0]) < 100 else None
    length = float(np.linalg.norm(ends[1] - ends[0]))
    if under and length < max(slip, 30 * under.scale):
        is_new = not chosen or distance(under, [chosen.pose.x, chosen.pose.y]) > SAME_PLACE
        return under if is_new else None
    face = album.face_at(entry, *ends)
    if length < slip and face.score <= album.finder.detector.threshold:
        raise ValueError("A click beside all faces marks none.")
    return face
