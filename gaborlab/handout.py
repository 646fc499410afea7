"""Hand out the course's notebooks, and open them in JupyterLab."""

import hashlib
import json
import os
import re
import tempfile
from pathlib import Path

from gaborlab import locations
from gaborlab.storage import atomic_write

TOUR = "00_tour.ipynb"
RECORD = ".gaborlab-course.json"  # what was handed out, to tell a changed file from an old one
MAX_MESSAGE_BYTES = 512 * 2**20  # Jupyter's 10 MiB silently drops a photo in a user's FileUpload
# What Jupyter and its kernels write to the home folder, which a classroom may forbid.
HOME_FOLDERS = (
    *("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"),
    *("MPLCONFIGDIR", "NUMBA_CACHE_DIR"),
)
PAGE = re.compile(rb"\bdocs/(\w+\.md)")  # of the manual, as a notebook names it
LINK = re.compile(r"!?\[([^\]]*)\]\((?!\w+:)([^)#\s]+)[^)]*\)")  # its text, and its file


def copy_course(folder: Path, solutions: bool | None = None) -> list[Path]:
    """Copy the course into `folder`, and give the files that were changed there and so kept.

    With `solutions=False` the cells tagged `solution` are left out. With None, the folder stays as
    it was last handed out. The pages of the manual that the notebooks lead to go into `docs/`.
    """
    source = locations.notebooks_folder()
    if not (source / TOUR).is_file():
        raise FileNotFoundError(f"The course is missing from {source}: install gaborlab again.")
    if folder.resolve() == source.resolve():
        if solutions is False:
            raise ValueError(f"{folder} holds the originals: name another folder for the handout.")
        return []
    had_solutions, handed_out = _read_record(folder)
    solutions = had_solutions if solutions is None else solutions
    kept = []
    notebooks = _course_files(source, solutions)
    for name, content in (notebooks | _pages(source.parent / "docs", notebooks)).items():
        copy = folder / name
        present = _digest(copy.read_bytes()) if copy.exists() else None
        if present not in (None, _digest(content), handed_out.get(name)):
            kept.append(copy)
            continue
        if present != _digest(content):
            with atomic_write(copy, overwrite=True) as file:
                file.write(content)
        handed_out[name] = _digest(content)
    with atomic_write(folder / RECORD, overwrite=True) as file:
        file.write(json.dumps({"solutions": solutions, "files": handed_out}, indent=1).encode())
    return kept


def open_lab(folder: Path, browser: bool = True, port: int | None = None) -> None:
    """Serve `folder` on loopback, behind Jupyter's token, until the user stops it."""
    from jupyterlab.labapp import LabApp

    limits = {"websocket_max_message_size": MAX_MESSAGE_BYTES}
    with tempfile.TemporaryDirectory(prefix="gaborlab-", ignore_cleanup_errors=True) as scratch:
        if not os.access(Path.home(), os.W_OK):
            for name in HOME_FOLDERS:
                os.environ.setdefault(name, str(Path(scratch, name)))
        LabApp.launch_instance(
            [
                "--ServerApp.ip=127.0.0.1",
                "--ServerApp.allow_root=True",
                f"--ServerApp.root_dir={folder.resolve()}",
                f"--ServerApp.tornado_settings={limits}",
                f"--LabApp.default_url=/lab/tree/{TOUR}",
                *([] if browser else ["--no-browser"]),
                *([] if port is None else [f"--port={port}"]),
            ]
        )


def _course_files(source: Path, solutions: bool) -> dict[str, bytes]:
    """The course's files by name. In a handout, `docs/` is one level nearer to them."""
    files = {}
    for original in sorted(source.rglob("*")):
        name = original.relative_to(source)
        if original.is_dir() or any(part.startswith((".", "__")) for part in name.parts):
            continue
        content = original.read_bytes()
        if name.suffix == ".ipynb":
            content = content if solutions else _without_solutions(content)
            content = content.replace(b"../docs/", b"docs/")
        files[name.as_posix()] = content
    return files


def _pages(manual: Path, notebooks: dict[str, bytes]) -> dict[str, bytes]:
    """The pages that the notebooks name, and those that these link to. Other links become text."""
    pages: dict[str, str] = {}
    known = {page.name for page in manual.glob("*.md")}
    wanted = {name.decode() for content in notebooks.values() for name in PAGE.findall(content)}

    def follow(link: re.Match[str]) -> str:
        if link[2].removeprefix("../notebooks/") in notebooks:
            return link[0].replace("../notebooks/", "../")
        wanted.add(link[2])
        return link[0] if link[2] in known else link[1]

    while left := (wanted & known) - set(pages):
        pages |= {name: LINK.sub(follow, (manual / name).read_text("utf-8")) for name in left}
    return {f"docs/{name}": text.encode() for name, text in sorted(pages.items())}


def _without_solutions(content: bytes) -> bytes:
    notebook = json.loads(content)
    notebook["cells"] = [
        cell for cell in notebook["cells"] if "solution" not in cell["metadata"].get("tags", [])
    ]
    return f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode()


def _read_record(folder: Path) -> tuple[bool, dict[str, str]]:
    """Without a record, each file that differs from ours counts as the user's."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        return bool(record["solutions"]), dict(record["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return True, {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
