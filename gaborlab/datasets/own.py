"""The user's own photos as a data set: who is in each, from the names of folders and files."""

from __future__ import annotations

import functools
import os
import re
import warnings
from collections import Counter, defaultdict, deque
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from gaborlab.datasets.faceset import FaceSet, built_in_layout
from gaborlab.gabor.layout import Layout
from gaborlab.io import images, lists
from gaborlab.io.landmarks import SUFFIXES, as_nodes, read_landmarks
from gaborlab.io.lists import fold_case, name_key
from gaborlab.io.tables import read_table
from gaborlab.locations import user_path

OVERLAY = ".landmarks.png"  # the ending of what `gaborlab find` draws
CLUTTER = ("__macosx", "@eadir", "$recycle.bin", "thumbs.db")

# Names of folders that are not people, as `name_key` spells them.
SPLIT = re.compile(
    r"(\w+ )?(train|test)(ing)?( ?(set|data|images|photos|faces))?"
    r"|val(id|idation)?|dev|eval|gallery|probes?|query"
)
CONTAINER = re.compile(
    r"(.* )?((photo|image|img|pic|picture|face|jpe?g|png|original)s?|raw|data|dcim)"
)
OCCASION = re.compile(
    r"(((session|day|week|visit|take|cam|camera) ?([0-9]+|[a-z])|(in|out)doors?|front(al)?|profile"
    r"|left|right|neutral|smil(e|ing)|happy|sad|angry|surprised?|(no ?)?glasses)( |$))+"
    r"|20[0-3][0-9] [01][0-9] [0-3][0-9]( .*)?|1[0-9][0-9](apple|canon|nikon|msdcf)"
)
DATE = re.compile(r"(19[5-9]|20[0-3])[0-9]([ .]?[01][0-9]([ .]?[0-3][0-9])?)?( .*)?")
GROUP = re.compile(
    r"(.* )?(class|group|team|grade|year|cohort|batch|set|fold)(e?s)?( .*|[0-9]+[a-z]?|[a-d])?"
    r"|[0-9]{1,2}[a-f]|(fe)?males?|(wo)?men|boys|girls|others?|friends|family|staff|students"
    r"|strangers|(un)?known|(un)?masked|aligned|cropped|before|after|part ?[0-9]+"
)
ONLY_LABELS = re.compile(r"asf|pts|tem|csv|(landmark|label|annotation|point|shape)s?|openface")
LABELS = re.compile(rf"(.* )?({ONLY_LABELS.pattern}|processed)( .*)?")
NUMBERED_PERSON = re.compile(r"(p|s|id|person|subj(ect)?|student|user) ?[0-9]+")
COPY_MARK = re.compile(r"^copy of |( -)? \(?copy\)?( \(?[0-9]+\)?)?$| \([0-9]+\)$")
FEW = 4  # so many subfolders may be one person's albums, on the strength of a single sign


def folder(
    path: str | os.PathLike,
    layout: Layout | None = None,
    *,
    pattern: str | None = None,
    landmarks: bool = True,
) -> FaceSet:
    """Your own photos: a folder with one subfolder a person, or a CSV manifest.

    No photo is read until it is used. `docs/formats.md` has the details.

    Parameters
    ----------
    path
        A folder, or a manifest with the columns `path` and `person`, and any others. A folder that
        holds a manifest is read through it.
    layout
        The layout of the landmark files, unless they have 52, 68 or 189 points.
    pattern
        Where a photo's path has the person's name: `"{person}_*"` for `ann_01.jpg`, or
        `"{group}/{person}/*"` for a deeper tree. Each field becomes a column.
    landmarks
        Whether to read the landmark files that have the photos' names.

    Returns
    -------
    FaceSet
        Without subfolders, a manifest or a pattern, each photo is a person named as its file, and
        the set's `names_guessed` is true.
    """
    path = user_path(path).resolve()
    if not path.exists():
        raise FileNotFoundError(f"There is no folder or manifest at {path}: check the path.")
    if path.is_file() and (pattern or path.suffix.lower() not in (".csv", ".tsv", ".txt")):
        raise ValueError(
            f"{path} is not a folder. Pass the photos' folder (unzipped), or a manifest that is "
            "saved as CSV, without a pattern."
        )
    if not isinstance(layout, Layout | None):
        raise TypeError(f"Got {layout!r}, not a layout. For a name's place, write pattern=...")
    manifest = None if pattern else _find_manifest(path)
    if manifest:
        photos, table, guessed = *lists.read_manifest(manifest), False
    else:
        photos, table, guessed = _list_folder(path, pattern)
    try:
        points = _landmarks(photos, manifest or path, layout) if landmarks else None
    except ValueError as error:
        raise ValueError(f"{error} To load the photos alone, pass landmarks=False.") from None
    return FaceSet(photos, table, points, layout, name=path.name, names_guessed=guessed)


def photos_below(folder: Path) -> list[Path]:
    """The photos in a folder and its subfolders, in natural order: `s2` before `s10`.

    A linked folder counts once, and a RAW file beside its export not at all.
    """
    photos, todo, seen = [], deque([folder]), set(folder.resolve().parents)
    while todo:
        path = todo.popleft()
        if path.is_dir() and path.resolve() not in seen:
            seen.add(path.resolve())
            for entry in _entries(path):  # links wait, so that a folder goes by its own name
                (todo.append if entry.is_symlink() else todo.appendleft)(entry)
        elif not path.name.endswith((OVERLAY, *SUFFIXES)) and images.is_image(path):
            photos.append(path)
    exported = {photo.with_suffix("") for photo in photos if not images.is_raw(photo)}
    photos = [p for p in photos if not (images.is_raw(p) and p.with_suffix("") in exported)]
    return sorted(photos, key=lambda photo: list(map(_natural, photo.parts)))


def _entries(folder: Path) -> list[Path]:
    """What a folder holds, without hidden files."""
    paths = [path for path in folder.iterdir() if not path.name.startswith((".", "~$"))]
    return sorted(path for path in paths if path.name.lower() not in CLUTTER)


@functools.lru_cache(2**12)
def _natural(name: str) -> tuple[list[Any], str]:
    parts = re.split("([0-9]+)", fold_case(name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _find_manifest(source: Path) -> Path | None:
    """A file itself; in a folder, `manifest.csv` or else the one CSV file with path and person."""
    if source.is_file():
        return source
    tables = [path for path in _entries(source) if path.suffix.lower() == ".csv"]
    found = [path for path in tables if path.stem.lower() == "manifest"]
    found = found or [path for path in tables if read_table(path, ["path", "person"]) is not None]
    if len(found) > 1:
        names = ", ".join(path.name for path in found)
        raise ValueError(f"{source} holds several manifests ({names}): pass the one you mean.")
    return found[0] if found else None


def _list_folder(folder: Path, pattern: str | None) -> tuple[list[Path], pd.DataFrame, bool]:
    """The photos in a folder, their table, and whether the people's names are only guessed."""
    photos = pd.Series(photos_below(folder))
    if photos.empty:
        raise FileNotFoundError(f"{folder} holds no photos: give it one subfolder a person.")
    paths = [lists.as_text(photo.relative_to(folder).as_posix()) for photo in photos]
    columns, guessed = (_by_pattern(paths, pattern), False) if pattern else _by_tree(paths, folder)
    people = [" ".join(person.split()) for person in columns.pop("person")]
    if not guessed:
        lists.require_one_spelling(people, folder)
        _warn_of_copies(people, folder)
    table = pd.DataFrame({"person": people, "path": paths, **columns})
    usable = _usable(photos, table["person"], pattern)
    return list(photos[usable]), table[usable], guessed


def _warn_of_copies(people: list[str], folder: Path) -> None:
    """Point out `ann - Copy` beside `ann`. It is no error, as `ann (2)` may be another Ann."""
    names = {name_key(person): person for person in people if person}
    originals = {person: names.get(COPY_MARK.sub("", key), person) for key, person in names.items()}
    if copies := [f"{one!r} of {other!r}" for one, other in originals.items() if one != other]:
        warnings.warn(
            f"In {folder}, some names look like copies but count as other people, which spoils "
            f"every rate: {', '.join(copies)}. Move each away, or rename it if it is someone else.",
            stacklevel=4,
        )


def _by_pattern(paths: list[str], pattern: str) -> dict[str, list[str]]:
    """A column for each `{field}` of the pattern; "" where a path does not match."""
    fields = re.findall(r"\{([^\W\d]\w*)\}", pattern)
    if "person" not in fields or "path" in fields or len(set(fields)) < len(fields):
        raise ValueError(
            "A pattern has {person}, any other {column} but path once, and * for text to skip, "
            f"as in '{{person}}_*' or '{{group}}/{{person}}/*'; got {pattern!r}."
        )
    body = re.escape(_without_suffix(pattern.replace("\\", "/").rstrip("/")))
    body = body.replace(r"\*", "[^/]*")
    body = re.sub(r"\\\{([^\W\d]\w*)\\\}", r"(?P<\1>[^/]+)", body)
    in_folders = "/" in pattern or "\\" in pattern
    regex = re.compile(f"{body}(/.*)?" if in_folders else f"(.*/)?{body}", re.IGNORECASE)
    matches = [regex.fullmatch(_without_suffix(path)) or regex.fullmatch(path) for path in paths]
    return {field: [match[field] if match else "" for match in matches] for field in fields}


def _by_tree(paths: list[str], folder: Path) -> tuple[dict[str, list[str]], bool]:
    """The first level of folders that can be people. If there is none, each photo is a person."""
    parts = [path.split("/") for path in paths]
    columns: dict[str, list[str]] = {}
    for level in range(max(map(len, parts))):
        inside = [part[level:] for part in parts if len(part) > level + 1]  # from this level down
        names = [part[level] if len(part) > level + 1 else "" for part in parts]
        if not inside:
            stems = [Path(part[level]).stem if len(part) > level else "" for part in parts]
            return {"person": stems, **columns}, True
        keys = {name_key(part[0]) for part in inside}
        nested = sum(len(part) > 2 for part in inside) > len(inside) / 2
        if _mostly(keys, SPLIT) and (nested or not keys <= {"val", "dev"}):
            columns["split"] = list(map(name_key, names))
        elif len(keys) > 1 and _mostly(keys, OCCASION):
            columns["occasion"] = names
        elif len(keys) > 1 and _mostly(keys, GROUP) and max(map(len, inside)) == 2:
            columns["group"] = names
        elif len(keys) > 1 or not _is_wrapper(inside, nested):
            break
    _require_one_person_each(inside, folder, level)
    return {"person": names, **columns}, False


def _is_wrapper(inside: list[list[str]], nested: bool) -> bool:
    """Whether a folder that stands alone merely wraps the people, as unzipping leaves it."""
    if _is(inside[0][0], CONTAINER):
        return True
    if nested:
        return not all(_is(part[1], OCCASION, DATE) for part in inside if len(part) > 2)
    name = re.sub(r"[\W\d]", "", name_key(inside[0][0]))
    files = {re.sub(r"[\W\d]", "", name_key(Path(part[-1]).stem)) for part in inside}
    return len(files) > 1 and not all(name in file for file in files)


def _require_one_person_each(inside: list[list[str]], folder: Path, level: int) -> None:
    """Refuse a tree that may be `class/person/` as well as `person/album/`."""
    below: dict[str, set[str]] = defaultdict(set)
    for top, *between, file in inside:
        names = [name for name in between if not _is(name, SPLIT, CONTAINER, OCCASION, DATE)]
        below[top].update(names[:1])
        if not names or re.match(re.escape(name_key(top)) + "[ .0-9]", name_key(file)):
            below[top].add("")  # a photo that is plainly this folder's: right in it, or named so
    if groups := _possible_groups(below):
        top, sub, above = groups[0], max(below[groups[0]]), "*/" * level
        raise ValueError(
            f"In {folder}, {top!r} holds the folder {sub!r}, and either may be the person. For "
            f"{top!r} pass pattern='{above}{{person}}/*', and for {sub!r} "
            f"pattern='{above}{{group}}/{{person}}/*'."
        )


def _possible_groups(below: dict[str, set[str]]) -> list[str]:
    """The folders whose subfolders may be people: by their names, or for want of other signs."""
    nested = [top for top in below if any(below[top])]
    counts = Counter(name_key(sub) for top in nested for sub in below[top] if sub)
    numbered = len(counts) >= len(below) and all(_is(sub, NUMBERED_PERSON) for sub in counts)
    if numbered or all(_is(top, DATE) for top in below):
        return nested
    if named := [top for top in nested if _is(top, GROUP, SPLIT, CONTAINER, OCCASION)]:
        return named
    # Signs of people: photos of a folder's own, and a few subfolders' names that recur.
    recurring = [count for count in counts.values() if count > 1]
    signs = sum("" in subs for subs in below.values())
    signs += sum(recurring) if len(recurring) <= max(FEW, len(below)) else 0
    crowded = [top for top in nested if len(below[top] - {""}) > 1]
    return crowded if FEW * len(crowded) > len(below) and FEW * signs < counts.total() else []


def _is(name: str, *kinds: re.Pattern) -> bool:
    return any(kind.fullmatch(name_key(name)) for kind in kinds)


def _mostly(names: set[str], kind: re.Pattern) -> bool:
    return sum(_is(name, kind) for name in names) > len(names) / 2


def _usable(photos: pd.Series, people: pd.Series, pattern: str | None) -> pd.Series:
    """Which photos have a person and can be read. Nothing is left out without a word."""
    stray, raw = people == "", photos.map(images.is_raw)
    usable, shots = ~stray & ~raw, people + "/" + [photo.stem for photo in photos]
    unexported = ~stray & ~shots.isin(shots[usable])
    if (lost := unexported & ~people.isin(people[usable])).any():
        raise ValueError(
            f"{people[lost].iloc[0]!r} has only a camera's RAW files, such as "
            f"{photos[lost].iloc[0]}: export them as JPEG or TIFF, or move them away."
        )
    why = f"do not match the pattern {pattern!r}" if pattern else "lie in nobody's subfolder"
    if stray.sum() > usable.sum():
        raise ValueError(
            f"Most photos, such as {photos[stray].iloc[0]}, {why}. Give each person a subfolder, "
            "or pass a pattern that finds the name, such as '{person}_*' for ann_01.jpg."
        )
    for out, reason in (photos[stray], why), (photos[unexported], "are RAW files: export them"):
        if len(out):
            message = f"Left out {len(out)} photos, such as {out.iloc[0]}, that {reason}."
            warnings.warn(message, stacklevel=4)
    return usable


def _without_suffix(path: str) -> str:
    stem, suffix = os.path.splitext(path)  # noqa: PTH122, as a pattern is no path
    return stem if suffix.lower() in images.SUFFIXES else path


def _landmarks(photos: list[Path], source: Path, layout: Layout | None) -> list[np.ndarray | None]:
    """The nodes of each photo that has a landmark file. `source` is the folder or the manifest."""
    labels = _landmark_files(photos, source.parent if source.is_file() else source)
    owners: dict[Path, Path] = {}
    for file, photo in zip(labels, photos, strict=True):
        if file and file != source and owners.setdefault(file, photo).parent != photo.parent:
            raise ValueError(
                f"{file} may belong to {owners[file]} or to {photo}: move it beside its photo."
            )
    points = {}
    for file, photo in tqdm(owners.items(), "Reading landmarks", delay=1, leave=False):
        shape = images.image_shape(photo) if file.suffix.lower() == ".asf" else None
        xy = read_landmarks(file, shape, layout)
        points[file] = as_nodes(xy, layout or built_in_layout(len(xy)), file)
    counts = Counter(map(len, points.values()))
    if len(counts) > 1:
        [(usual, _)] = counts.most_common(1)
        odd = next(file for file, nodes in points.items() if len(nodes) != usual)
        raise ValueError(
            f"{odd} has {len(points[odd])} landmarks where the other files have {usual}: "
            "correct it, or move it away."
        )
    return [points.get(file) if file else None for file in labels]


def _landmark_files(photos: list[Path], root: Path) -> list[Path | None]:
    """The file with each photo's name: beside it, or in a folder such as `asf` on the way to it."""
    listing = functools.cache(lists.by_folded_name)

    @functools.cache
    def label_folders(above: Path) -> list[Path]:
        kind = LABELS if above.is_relative_to(root) else ONLY_LABELS  # outside lies other work
        return [path for name, path in listing(above).items() if _is(name, kind) and path.is_dir()]

    @functools.cache
    def listings(folder: Path) -> list[dict[str, Path]]:
        places = [folder]
        for above in (folder, *folder.parents):
            below = folder.relative_to(above).parts
            for labels in label_folders(above):
                places += [labels.joinpath(*below), labels.joinpath(*below[1:])]
            if not above.is_relative_to(root):
                break
        return list(map(listing, places))

    def file_of(photo: Path) -> Path | None:
        names = [fold_case(photo.stem) + suffix for suffix in SUFFIXES]
        found = (files[name] for files in listings(photo.parent) for name in names if name in files)
        return next(found, None)

    return list(map(file_of, photos))
