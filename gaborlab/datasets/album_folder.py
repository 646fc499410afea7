"""An album's files: where its photos lie, the notes on each, and the saved results.

`docs/formats.md` describes them.
"""

from __future__ import annotations

import hashlib
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from gaborlab import storage
from gaborlab.datasets.faceset import FaceSet, ImageFile, Source
from gaborlab.gabor.layout import Layout
from gaborlab.io.images import is_image
from gaborlab.io.lists import fold_case

Change = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """One photo of one person. A group photo has an entry for each person it was given for.

    Attributes
    ----------
    label
        What the album calls it.
    key
        The name of its notes: the photo's `digest`, to which a shared photo adds an ending.
    source
        Gives the photo.
    person, landmarks
        What its data set says, if it came from one.
    """

    label: str
    key: str
    source: Source
    person: str = ""
    landmarks: tuple | None = None

    @property
    def digest(self) -> str:
        """A digest of the photo's content, so that renaming or moving its file loses nothing."""
        return _digest(self.key)


@dataclass(frozen=True, repr=False)
class Removal:
    """What was removed from an album, and what is left for you to do.

    Attributes
    ----------
    removed
        The labels of the entries that are gone.
    shared
        The labels of other people's entries in the same photos, for which those stay.
    originals
        The files in a folder of your own, which the album now passes over, but never deletes.
    results
        The folders of saved results that may hold the face, the name, or a model of them.
    """

    removed: list[str]
    shared: list[str]
    originals: list[Path]
    results: list[Path]

    def __repr__(self) -> str:
        parts = {
            "Removed": self.removed or ["the notes on photos that were gone"],
            "Kept for the other people in it": self.shared,
            "Still in your own folder, but no longer used": [path.name for path in self.originals],
        }
        lines = [f"{words}: {_some(names)}." for words, names in parts.items() if names]
        if results := ", ".join(path.name for path in self.results):
            lines.append(f"Saved results that hold traces, for you to delete: {results}.")
        return "\n".join(
            [*lines, "A notebook's outputs hold pictures too: run it again, and save."]
        )


class AlbumFolder:
    """Reads and writes the files. It keeps nothing in memory, so two albums can share it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def uploads(self) -> list[Entry]:
        """The added photos, oldest first."""
        files = filter(is_image, sorted(self.path.glob("uploads/[!.]*")))
        return list(filter(None, (_entry(path.name, ImageFile(path)) for path in files)))

    def upload(self, name: str, data: bytes) -> Path:
        """Keep a photo's file, under a number that puts it last and keeps equal names apart."""
        safe = re.sub(r"[^\w.-]", "_", name).rstrip(".")[-50:]
        starts = (path.name.split("_")[0] for path in self.path.glob("uploads/*"))
        number = 1 + max(map(int, filter(str.isdecimal, starts)), default=0)
        return self._write(f"uploads/{number:03}_{safe}", data)

    def entries(self, photos: Iterable[Entry]) -> list[Entry]:
        """An entry for each person in each photo, less those that were removed.

        `photos` has each place where a photo lies, with the photo's digest as its key.
        """
        places, noted = defaultdict(list), defaultdict(set)
        for photo in photos:
            places[photo.digest].append(photo)
        for key in self._keys("json"):
            noted[_digest(key)].add(key)
        removed, entries = self._keys("removed"), []
        for digest in places:
            if digest not in removed:
                entries += self._entries_of(places[digest], noted[digest], removed)
        return entries

    def further_key(self, digest: str) -> str:
        """The key for one more person in a photo."""
        keys = (f"{digest}+{number}" for number in itertools.count(2))
        return next(key for key in keys if not self._notes(key).exists())

    def changes(self, key: str, label: str = "a photo") -> list[Change]:
        """The notes on an entry, oldest first."""
        path = self._notes(key)
        try:
            return [dict(change) for change in json.loads(path.read_bytes())]
        except FileNotFoundError:
            return []
        except (ValueError, TypeError) as error:
            raise ValueError(
                f"{path}, the notes on {label}, is damaged: repair it, or move it away."
            ) from error

    def write_changes(self, key: str, changes: list[Change]) -> None:
        """Replace the notes on an entry."""
        self._write(f"notes/{key}.json", json.dumps(changes).encode(), overwrite=True)

    def note(self, entry: Entry, change: Change) -> None:
        """Add to an entry's notes. A name takes the place of earlier ones."""
        kept = self.changes(entry.key, entry.label)
        if "person" in change:
            kept = [earlier for earlier in kept if "person" not in earlier]
        filed = {"filed": _tag(entry.person)} if entry.person else {}
        self.write_changes(entry.key, [*kept, change | filed])

    def remove_entry(self, entry: Entry) -> None:
        """Delete the notes on one person of a photo that stays for others."""
        self._notes(entry.key).unlink(missing_ok=True)
        if "+" not in entry.key:
            self._write(f"notes/{_filed_key(entry)}.removed", b"", overwrite=True)

    def remove_photos(self, digests: set[str], places: list[Entry]) -> None:
        """Delete photos' uploads and notes. One with `places` elsewhere is marked as removed."""
        uploads = [upload for upload in self.uploads() if upload.digest in digests]
        for path in list(self.path.glob("notes/*")):
            if _digest(path.stem) in digests:
                path.unlink()
        for digest in {place.digest for place in set(places) - set(uploads)}:
            self._write(f"notes/{digest}.removed", b"")
        for upload in uploads:
            (self.path / "uploads" / upload.label).unlink()

    def remove_name(self, person: str, present: set[str]) -> set[str]:
        """Strike a name from all notes. Gives the digests of the photos whose notes went with it.

        Those are the notes on this person that belong to no `present` key, as their file is gone.
        """
        gone, tag = set(), _tag(person)
        for key in self._keys("json"):
            changes = self.changes(key)
            state = latest(changes)
            owner = _tag(state["person"]) if "person" in state else state.get("filed")
            kept = [change for change in changes if _tag(change.get("person", "")) != tag]
            if owner == tag and key not in present:
                self._notes(key).unlink()
                gone.add(_digest(key))
            elif kept != changes:
                self.write_changes(key, kept)
        return gone

    def restore(self, digest: str) -> None:
        """Let a removed photo in again."""
        (self.path / "notes" / f"{digest}.removed").unlink(missing_ok=True)

    def new_results(self, digests: Iterable[str]) -> Path:
        """An empty folder for results, with a record of the photos that they may come from."""
        names = (self.path / f"results_{number}" for number in itertools.count(1))
        path = next(name for name in names if not name.exists())
        self._write(f".{path.name}", " ".join(sorted(map(_tag, digests))).encode(), overwrite=True)
        path.mkdir()
        return path

    def results_with(self, digests: Iterable[str]) -> list[Path]:
        """The folders of results that were made with one of these photos, or without a record."""
        tags, found = set(map(_tag, digests)), []
        for path in sorted(self.path.glob("results_*")):
            record = path.with_name(f".{path.name}")
            used = set(record.read_bytes().decode().split()) if record.exists() else tags
            if tags & used and any(path.glob("*")):
                found.append(path)
        return found

    def _entries_of(self, places: list[Entry], noted: set[str], removed: set[str]) -> list[Entry]:
        """The entries of one photo: the people it is filed under, and those it was added for."""
        digest, by_person = places[0].digest, dict[str, Entry]()
        for place in [place for place in places if place.person] or places:
            by_person.setdefault(_tag(place.person), place)
        if len(by_person) == 1:
            owner = next(iter(by_person))
        elif digest in noted:  # the notes stay with the person that they were made for
            owner = latest(self.changes(digest)).get("filed", next(iter(by_person)))
        else:
            owner = None
        entries = []
        for tag, place in by_person.items():
            if (key := _filed_key(place)) not in removed:
                entries.append(replace(place, key=key) if tag != owner or key in noted else place)
        for key in sorted(key for key in noted if "+" in key):
            entries.append(Entry(f"{places[0].label} ({key.split('+')[1]})", key, places[0].source))
        return entries

    def _keys(self, kind: str) -> set[str]:
        return {path.stem for path in self.path.glob(f"notes/[!.]*.{kind}")}

    def _notes(self, key: str) -> Path:
        return self.path / "notes" / f"{key}.json"

    def _write(self, name: str, data: bytes, overwrite: bool = False) -> Path:
        if not self.path.exists():  # it holds people's faces: private, and passed over by git
            self.path.mkdir(mode=0o700, parents=True)
            (self.path / ".gitignore").write_bytes(b"*\n")
        with storage.atomic_write(self.path / name, overwrite) as file:
            file.write(data)
        return self.path / name


def places_in(data: FaceSet | None, layout: Layout) -> list[Entry]:
    """An entry for each photo of a data set. Landmarks of another layout are left behind."""
    if data is None:
        return []
    labels = data.table.get("path", [f"photo {row + 1}" for row in range(len(data))])
    known, people = data.labelled & (data.layout == layout), data.people
    places = []
    for row, label in enumerate(tqdm(labels, "Reading", leave=False, delay=1)):
        person = str(people[row])
        if data.names_guessed and re.search("[0-9]", person):
            person = ""  # ann_01 or IMG_2041 names a photo, and nobody
        points = tuple(map(tuple, np.asarray(data.landmarks)[row])) if known[row] else None
        places.append(_entry(str(label), data.sources[row], person, points))
    return list(filter(None, places))


def latest(changes: list[Change]) -> Change:
    """The last value that the changes give to each of their fields."""
    return {name: value for change in changes for name, value in change.items()}


def same_name(name: str, other: str) -> bool:
    """Whether two names differ only in case and spaces."""
    return _tag(name) == _tag(other)


def _tag(name: str) -> str:
    """A short digest, which stands for a name in a file that must not spell it."""
    return hashlib.sha256(fold_case(" ".join(name.split())).encode()).hexdigest()[:12]


def _filed_key(entry: Entry) -> str:
    return f"{entry.digest}-{_tag(entry.person)}"


def _digest(key: str) -> str:
    return re.split("[+-]", key)[0]


def _some(names: list[str]) -> str:
    """A list of names, of which only the first is spelled out if all would not fit a line."""
    listed = ", ".join(names)
    if len(listed) <= 60 or len(names) < 3:
        return listed
    return f"{names[0]} and {len(names) - 1} more"


def _entry(
    label: str, source: Source, person: str = "", landmarks: tuple | None = None
) -> Entry | None:
    """None if the file is gone."""
    try:
        digest = _file_digest(source) if isinstance(source, ImageFile) else source.fingerprint()
    except FileNotFoundError:
        return None
    return Entry(label, digest.replace(" ", "_"), source, person, landmarks)


def _file_digest(file: ImageFile) -> str:
    """A file is read again only when it has changed."""
    status = file.path.stat()
    return _digest_at(file, status.st_mtime_ns, status.st_ctime_ns, status.st_size)


@lru_cache(100_000)
def _digest_at(file: ImageFile, *status: int) -> str:
    return file.fingerprint()
