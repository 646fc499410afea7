"""An explorer in a notebook: the Python half of the widget whose other half is `view.js`.

The browser sends one request at a time, and waits for the `frame` that bears its ticket. Moves
made meanwhile overwrite each other there, so Python only ever draws the latest.

A widget dies with its kernel. So a second output, the still, holds the last picture: it is saved
with the notebook, and hidden while the widget is there.
"""

import base64
import io
import sysconfig
import threading
import traceback
import uuid
from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import Any

import anywidget
import traitlets
from IPython import get_ipython
from IPython.display import display
from threadpoolctl import ThreadpoolController

import gaborlab
from gaborlab.io import read_image
from gaborlab.plots.saving import figure_bytes
from gaborlab.plots.style import styled
from gaborlab.widgets.explorer import Explorer
from gaborlab.widgets.explorer.controls import Camera, Drag, Photo, Point

MAX_UPLOAD_BYTES = 200 * 10**6
JPEG: dict[str, Any] = {"quality": 92, "subsampling": 0}
FRAME_LIFE = 3.0  # seconds without a request, after which a camera's frame is dropped
DRAWING = threading.RLock()  # JupyterLab's requests come in another thread than its cells
OPEN_VIEWS: list["View"] = []
LIBRARIES = [*gaborlab.__path__, *map(sysconfig.get_path, ["stdlib", "purelib", "platlib"])]


def _read(*names: str) -> str:
    return "\n".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in names)


class View(anywidget.AnyWidget):
    """One display of an explorer. Running its cell again closes it and frees its figure."""

    _esm = _read("controls.js", "camera.js", "view.js")  # anywidget takes one module
    _css = _read("view.css")
    setup = traitlets.Dict().tag(sync=True)
    frame = traitlets.Dict().tag(sync=True)

    def __init__(self, explorer: Explorer) -> None:
        self.explorer, self.shell = explorer, get_ipython()
        self.cell, self.run = _current_cell(self.shell)
        for view in [v for v in OPEN_VIEWS if v.cell == self.cell and v.run != self.run]:
            view.close()
        self._upload = bytearray()
        self._expiry = threading.Timer(FRAME_LIFE, self._drop_frames)
        with DRAWING:
            first = self._frame("png")  # an error here is the cell's error, with its traceback
        self._threads = ThreadpoolController()  # of the libraries that this drawing has loaded
        self._still = f"gaborlab-{uuid.uuid4().hex}"
        setup = {
            "controls": {name: control.describe() for name, control in explorer.controls.items()},
            "width": 100 * explorer.size[0],
            "limit": MAX_UPLOAD_BYTES,
            "still": self._still,
        }
        super().__init__(setup=setup, frame=first)
        self.on_msg(lambda _, request, buffers: self.answer(request, *buffers))
        OPEN_VIEWS.append(self)
        if self.shell:
            self.shell.events.register("post_execute", self.catch_up)

    @property
    def expression(self) -> str:
        """The explorer's name in the notebook, or else the call that made it."""
        origin, names = self.explorer._origin, self.shell.user_ns if self.shell else {}
        own = (n for n, value in names.copy().items() if value is self.explorer and n[0] != "_")
        return next(own, origin.call if origin else "explorer")

    def show(self) -> None:
        """Add the widget and its still to the running cell's outputs."""
        widget = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        display({"application/vnd.jupyter.widget-view+json": widget}, raw=True)
        self._keep(update=False)

    def answer(self, request: dict[str, Any], chunk: bytes = b"") -> None:
        """Do what the browser asks. Every request gets a frame, which may hold an error.

        Each `_on_…` method returns what it changes in the frame.
        """
        ticket, kind = request.pop("ticket", None), request.pop("do")
        if kind == "ping":  # which only shows the browser whether a message can still be sent
            return
        # BLAS's idle threads spin after each small product, and would starve the browser.
        with DRAWING, self._threads.limit(limits=1, user_api="blas"):
            self._expiry.cancel()
            self._publish(lambda: getattr(self, f"_on_{kind}")(chunk=chunk, **request), ticket)
            if self._filming():  # a notebook that is closed has no chance to say so
                self._expiry = threading.Timer(FRAME_LIFE, self._drop_frames)
                self._expiry.start()

    def catch_up(self) -> None:
        """Follow what a cell, or another view, has done to the explorer."""
        with DRAWING:
            if self._values is not self.explorer.values:
                self._publish(lambda: self._frame("png"))
                self._keep()

    def close(self) -> None:
        if self in OPEN_VIEWS:
            OPEN_VIEWS.remove(self)
            with DRAWING:
                self.explorer._blitter = None
            if self.shell:
                self.shell.events.unregister("post_execute", self.catch_up)
                _forget_result(self.shell, self.explorer)
            self.layout.close()
        super().close()

    def _publish(self, act: Callable[[], dict], ticket: str | None = None) -> None:
        try:
            changes = act()
        except (Exception, KeyboardInterrupt) as error:
            changes, self._values = {"error": _describe(error)}, self.explorer.values
        self.frame = self.frame | {"ticket": ticket, "question": ""} | changes

    def _filming(self) -> list[str]:
        """The cameras that hold a frame."""
        controls, values = self.explorer.controls, self.explorer.values
        return [name for name in values if isinstance(controls[name], Camera) and values[name]]

    def _drop_frames(self) -> None:
        self.answer({"do": "move", "values": dict.fromkeys(self._filming())})

    def _keep(self, update: bool = True) -> None:
        """Make the picture on the screen the still, unless it shows what a camera sees."""
        bundle = {"text/plain": repr(self.explorer)}
        if not self.frame["filming"]:
            picture, width = self.frame["picture"], self.setup["width"]
            kind, data = picture.removeprefix("data:").split(";base64,")
            html = Template(_read("still.html")).substitute(
                name=self._still, picture=picture, width=round(width)
            )
            bundle |= {kind: data, "text/html": html}
        elif update:
            return
        if self.shell:
            display(bundle, raw=True, display_id=self._still, update=update)

    def _on_move(self, values: dict, pointer: dict | None = None, **_: Any) -> dict:
        """`pointer`: a control's `name`, `start` and `now` in its panel, and if it is `up`."""
        explorer = self.explorer.set(**values)
        if pointer:
            control: Any = explorer.controls[pointer["name"]]
            start, now = (explorer.point_at(control.panel, *pointer[at]) for at in ("start", "now"))
            explorer.set(**{pointer["name"]: (start, now) if isinstance(control, Drag) else now})
            if pointer["up"] and getattr(control, "on_drop", None):
                explorer.set(**control.on_drop(dict(explorer.values)) or {})
        return self._frame()

    def _on_press(self, name: str, agreed: str | None = None, **_: Any) -> dict:
        """`agreed`: the question that the reader said yes to, which may be out of date by now."""
        button: Any = self.explorer.controls[name]
        question = button.confirm and button.confirm(dict(self.explorer.values))
        if question and question != agreed:
            return {"question": question}
        self.explorer.set(**button.action(dict(self.explorer.values)) or {})
        return self._frame()

    def _on_reset(self, **_: Any) -> dict:
        self.explorer.reset()
        return self._frame()

    def _on_upload(self, name: str, file: str, start: int, last: bool, chunk: bytes) -> dict:
        """Files come in chunks, since Jupyter's server drops a message of over 10 MB."""
        if start not in (0, len(self._upload)):
            raise ValueError(f"A part of {file} was lost on its way to Python: choose it again.")
        self._upload[start:] = chunk
        if not last:
            return {}
        data, self._upload = bytes(self._upload), bytearray()
        stream = io.BytesIO(data)
        stream.name = file
        photo = Photo(file, read_image(stream), data)
        control: Any = self.explorer.controls[name]
        changes = {} if isinstance(control, Camera) else {name: photo}
        if control.on_photo:  # if it refuses the photo, the explorer stays as it was
            changes |= control.on_photo(photo, self.explorer.values | changes) or {}
        self.explorer.set(**changes)
        return self._frame()

    def _on_save(self, kind: str, **_: Any) -> dict:
        """The browser downloads the figure, so no file is ever overwritten."""
        self.send({"download": f"figure.{kind}"}, [figure_bytes(self.explorer.figure, kind)])
        return self._frame()  # a later cell may have changed what `draw` reads

    def _on_code(self, **_: Any) -> dict:
        arguments = f".set({self.explorer.arguments()})"  # the browser keeps these up to date
        self.send({"listing": self.explorer.code().removesuffix(arguments)})
        return {}

    def _on_rest(self, ratio: float, **_: Any) -> dict:
        """Once the hand rests, keep the picture, and draw it with `ratio` dots to our one."""
        self._keep()
        blitter, file = self.explorer._blitter, io.BytesIO()
        if blitter is None or ratio < 1.1:
            return {}
        with styled():
            blitter.figure.savefig(file, format="jpeg", dpi=100 * ratio, pil_kwargs=JPEG)
        return {"picture": _data_url(file, "jpeg")}

    def _frame(self, kind: str = "jpeg") -> dict:
        """The picture and all that goes with it. JPEG is ten times faster to write than PNG."""
        explorer, file = self.explorer, io.BytesIO()
        explorer.picture().save(file, kind, **(JPEG if kind == "jpeg" else {}))
        controls, self._values = explorer.controls, explorer.values
        pointers = {n: c.panel for n, c in controls.items() if isinstance(c, Point | Drag)}
        return {
            "picture": _data_url(file, kind),
            "values": {n: controls[n].to_json(value) for n, value in explorer.values.items()},
            "boxes": {name: explorer.panel_box(panel) for name, panel in pointers.items()},
            "code": f"{self.expression}.set({explorer.arguments()})",
            "arguments": explorer.arguments(),
            "filming": bool(self._filming()),
            "error": "",
        }


def _data_url(file: io.BytesIO, kind: str) -> str:
    """A browser shows this sooner than a Blob, which has to pass through another process."""
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def _current_cell(shell: Any) -> tuple[Any, Any]:
    """The identities of the running cell, and of this run of it."""
    if not hasattr(shell, "kernel"):
        return object(), None
    request = shell.get_parent()
    cell = request["metadata"].get("cellId", request["content"].get("code", ""))
    return cell, request["header"]["msg_id"]


def _forget_result(shell: Any, explorer: Explorer) -> None:
    """IPython keeps each cell's result for good, as `Out[n]` and `_n`."""
    results = shell.user_ns["Out"]
    for number in [number for number, result in results.items() if result is explorer]:
        del results[number]
        for names in (shell.user_ns, shell.user_ns_hidden):
            names.pop(f"_{number}", None)


def _describe(error: BaseException) -> str:
    """The error, and the innermost line of the reader's own code that led to it."""
    own = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.line and not any(map(Path(frame.filename).is_relative_to, LIBRARIES))
    ]
    if own:
        return f"{type(error).__name__}: {error}\nin {own[-1].name}(): {own[-1].line}"
    refusal = isinstance(error, ValueError | OSError)  # its message is written for the reader
    return str(error) if refusal else f"{type(error).__name__}: {error}"
