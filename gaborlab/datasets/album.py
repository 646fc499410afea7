"""Your own photos, with the names and corrections that you give them, kept on disk."""

from __future__ import annotations

import contextlib
import hashlib
import io
import json
import math
import os
import weakref
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from gaborlab import storage
from gaborlab.checks import as_points
from gaborlab.datasets import cache
from gaborlab.datasets.album_folder import (
    AlbumFolder,
    Change,
    Entry,
    Removal,
    latest,
    places_in,
    same_name,
)
from gaborlab.datasets.faceset import FaceSet, ImageFile
from gaborlab.finding.alignment import Pose, Pyramid
from gaborlab.finding.face import Face
from gaborlab.finding.finder import FaceFinder, SeveralFacesError, main_face
from gaborlab.io.images import read_image
from gaborlab.locations import user_path

UNREADABLE, LEFT_OUT = "cannot be read", "left out"
LEAST_PUPILS = 12  # pixels between the pupils: a smaller face is all but a dot
SAME_PLACE = 40  # frame pixels: two faces whose centres are nearer are one
MOST_LINES = 21  # of the text that an album shows
UPRIGHT = 0.1  # what a face gains in score by standing upright, and loses on its head


class Album:
    """The photos of a data set and those added to it, and every change that you make to them.

    The data set's own files are only read. A photo that is there twice for one person counts once.

    Parameters
    ----------
    folder
        Where all is written: added photos to `uploads/`, and changes to `notes/`.
    photos
        A data set of your own, such as `gl.datasets.folder(path)` gives. Pass a function that
        returns it, and files that you add to its folder later are taken up too.
    stand_ins
        A data set that fills the album for as long as it has no other photos.

    Attributes
    ----------
    entries : list of Entry
        The photos, uploads last. A method's `entry` is one of these, and its `label` names it.
    """

    def __init__(
        self,
        folder: str | os.PathLike,
        photos: FaceSet | Callable[[], FaceSet] | None = None,
        stand_ins: FaceSet | None = None,
    ) -> None:
        if not (isinstance(photos, FaceSet | None) or callable(photos)):
            raise TypeError(f"Got {photos!r}: pass a data set, such as gl.datasets.folder(path).")
        self.folder, self.finder = user_path(folder).absolute(), FaceFinder.pretrained()
        self._files, self._photos, self._stand_ins = AlbumFolder(self.folder), photos, stand_ins
        self._finder_key = storage.fingerprint(self.finder)
        self._watchers: weakref.WeakKeyDictionary = weakref.WeakKeyDictionary()
        self._found: dict[str, list[Face]] = {}
        self.pyramid = self.remembering(lambda entry: Pyramid(entry.source()), 2)
        self._marked_face = self.remembering(self._cut_face, 1000)
        self.entries: list[Entry] = []
        self.refresh()

    def refresh(self) -> None:
        """Take up the files that were added, edited or deleted. `usable` and `faces` do it too."""
        data = self._photos() if callable(self._photos) else self._photos
        self._places = [*places_in(data, self.finder.layout_), *self._files.uploads()]
        self._arrange()

    def on_leaving(self, owner: Any, action: Callable[[Any], object]) -> None:
        """Call `action(owner)` whenever a photo leaves the album, for as long as `owner` lives."""
        self._watchers[owner] = action

    def remembering(self, function: Callable[..., Any], size: int) -> Callable[..., Any]:
        """`function(entry, …)` with a cache of its last results, less those of photos that left."""
        results: dict[tuple, Any] = {}  # the latest comes last

        def remembered(*key: Any) -> Any:
            result = results[key] = results.pop(key) if key in results else function(*key)
            for old in list(results)[:-size]:
                results.pop(old, None)
            return result

        def forget(_: object) -> None:
            present = set(self.entries)
            for key in list(results):
                if key[0] not in present:
                    results.pop(key, None)

        self.on_leaving(remembered, forget)
        return remembered

    def add(self, name: str, data: bytes, person: str = "") -> Entry:
        """Keep a photo's file.

        A photo that is there already keeps its corrections, and takes the new name. But if it
        shows several faces, the new name is another person's, who gets an entry of their own.

        Parameters
        ----------
        name, data
            The file's name and its bytes.
        person
            Who is in it.

        Returns
        -------
        Entry
        """
        self.refresh()
        digest, stream = hashlib.sha256(data).hexdigest(), io.BytesIO(data)
        if not any(place.digest == digest for place in self._places):
            stream.name = name
            read_image(stream, at_least=1)  # refuses what is no photo
            path = self._files.upload(name, data)
            self._places.append(Entry(path.name, digest, ImageFile(path)))
        self._files.restore(digest)
        self._arrange()
        entry = self._entry_for(digest, person)
        if person.strip():
            self.rename(entry, person)
        return entry

    def remove(self, entry: Entry) -> Removal:
        """Delete a photo's upload, its notes, and its faces in the cache and in memory.

        A file in a folder of your own is left as it is, and passed over from now on. A photo that
        was given for other people too stays for them.

        Parameters
        ----------
        entry
            One of `entries`.

        Returns
        -------
        Removal
            It says what is left for you to delete.
        """
        _require_entry(entry)
        self.refresh()
        return self._remove([entry], set())

    def remove_person(self, person: str) -> Removal:
        """`remove` each photo of a person, and strike the name from all notes.

        Parameters
        ----------
        person
            Their name, in any case.

        Returns
        -------
        Removal
        """
        self.refresh()
        entries = self.photos_of(person)
        present = {entry.key for entry in self.entries}
        gone = self._files.remove_name(person, present) if person.strip() else set()
        if not entries and not gone:
            raise ValueError(f"Nobody in the album is called {person!r}: check the name.")
        return self._remove(entries, gone)

    def person(self, entry: Entry) -> str:
        """Who is in a photo; "" until it is named."""
        return self._state(entry).get("person", entry.person)

    def photos_of(self, person: str) -> list[Entry]:
        """The entries with this name. One that differs only in case or spaces is the same."""
        return [e for e in self.entries if person.strip() and same_name(self.person(e), person)]

    def others_in(self, entry: Entry) -> list[Entry]:
        """The entries of the other people that this photo was given for."""
        return [other for other in self._by_photo.get(entry.digest, ()) if other.key != entry.key]

    def candidates(self, entry: Entry) -> list[Face]:
        """All faces that the finder sees in a photo."""
        return self._find(entry) or []

    def face(self, entry: Entry) -> Face | None:
        """The face that you chose and corrected, or else the photo's one clear subject."""
        if self._find(entry) is None:
            return None
        state = self._state(entry)
        if "landmarks" in state or entry.landmarks:
            marks = [state.get(name) for name in ("start", "landmarks", "pose")]
            return self._marked_face(entry, json.dumps(marks))
        with contextlib.suppress(SeveralFacesError):
            return None if self.others_in(entry) else main_face(self.candidates(entry))
        return None

    def problem(self, entry: Entry) -> str:
        """Why a photo is not used, or ""."""
        state, others = self._state(entry), self.others_in(entry)
        if self._find(entry) is None:
            return UNREADABLE
        if state.get("left_out"):
            return LEFT_OUT
        if "landmarks" in state or entry.landmarks:
            for other in others:
                if not self._state(other).get("left_out") and self._share_a_face(entry, other):
                    return f"the same face as {self.person(other) or other.label}"
            return ""
        if others:
            return f"given for {len(others) + 1} people: choose the face"
        if self.face(entry):
            return ""
        count = len(self.candidates(entry))
        return f"{count} faces: choose one" if count else "no face found"

    def rename(self, entry: Entry, person: str) -> None:
        """Say who is in a photo.

        A name that differs only in case or spaces is the same person. So a photo that joins them
        takes their spelling, and renaming one of their photos respells the name on all.
        """
        self._require(entry)
        wanted, theirs = " ".join(person.split()), self.photos_of(person)
        if entry.key not in {other.key for other in theirs}:
            wanted, theirs = self.person(theirs[0]) if theirs else wanted, [entry]
        for one in theirs:
            if self.person(one) != wanted:
                self._note(one, person=wanted)

    def choose(self, entry: Entry, face: Face) -> None:
        """Make this the photo's face, with any corrections that you made to it before."""
        change = _starting_from(face)
        state: Change = {}
        for earlier in self.changes(entry):
            state |= earlier
            if state.get("start") == change["start"]:
                change["landmarks"] = state["landmarks"]
        self._note(entry, **change)

    def face_at(self, entry: Entry, eye: ArrayLike, other_eye: ArrayLike) -> Face:
        """The face with its pupils at two (x, y) points of a photo, in either order.

        It stands upright, unless it looks much more like a face the other way up.
        """
        photo, eyes = self.pyramid(entry).octave(0), as_points(np.array([eye, other_eye]))
        if (apart := math.dist(*eyes)) < LEAST_PUPILS:
            raise ValueError(
                f"These eyes are {apart:.0f} pixels apart, and a face needs {LEAST_PUPILS}: mark "
                "both pupils, or use a larger photo."
            )
        poses = Pose.from_eyes(*eyes), Pose.from_eyes(*eyes[::-1])
        faces: list[Any] = [self.finder.find(photo, start=pose) for pose in poses]
        return max(faces, key=lambda f: f.score + UPRIGHT * math.cos(math.radians(f.angle)))

    def choose_by_eyes(self, entry: Entry, left: ArrayLike, right: ArrayLike) -> None:
        """Make `face_at` these two pupils the photo's face."""
        self.choose(entry, self.face_at(entry, left, right))

    def correct(self, entry: Entry, node: str, point: ArrayLike) -> None:
        """Move the landmark with this name to (x, y) in the photo."""
        face = self.face(entry)
        if face is None:
            raise ValueError(f"{entry.label} has no face to correct: choose one first.")
        points = face.landmarks.copy()
        points[face.layout.index(node)] = as_points(point)[0]
        change = {} if "start" in self._state(entry) else _starting_from(face)
        self._note(entry, **change | {"landmarks": points.tolist()})

    def leave_out(self, entry: Entry, out: bool = True) -> None:
        """Stop using a photo, or use it again. Its file stays."""
        self._note(entry, left_out=out)

    def changes(self, entry: Entry) -> list[Change]:
        """What you did to a photo, oldest first."""
        return self._files.changes(entry.key, entry.label)

    def undo(self, entry: Entry) -> None:
        """Take back the last change to a photo's face. Its name stays."""
        changes = self.changes(entry)
        if steps := [step for step, change in enumerate(changes) if "person" not in change]:
            del changes[steps[-1]]
            self._files.write_changes(entry.key, changes)

    def usable(self, named: bool = False) -> list[Entry]:
        """The photos that have a face and are not left out; with `named`, only the named ones."""
        self.refresh()
        entries = tqdm(self.entries, "Finding faces", leave=False, delay=1)
        kept = [e for e in entries if not self.problem(e) and (self.person(e) or not named)]
        cache.shrink(cache.limit_bytes())
        return kept

    def faces(self, named: bool = False) -> tuple[list[Any], list[str]]:
        """The usable faces, with your corrections.

        Parameters
        ----------
        named
            Whether to leave out the photos without a name, as fitting and measuring need.

        Returns
        -------
        faces : list of Face
        people : list of str
            Who each face is, or "" if it has no name.
        """
        entries = self.usable(named)
        return [self.face(entry) for entry in entries], [self.person(entry) for entry in entries]

    def dataset(self) -> FaceSet:
        """The named photos with their landmarks, as a data set to train a finder on."""
        entries = self.usable(named=True)
        table = {"person": list(map(self.person, entries)), "photo": [e.label for e in entries]}
        landmarks = [face.landmarks for face in map(self.face, entries) if face]
        return FaceSet([e.source for e in entries], table, landmarks, name=self.folder.name)

    def new_folder(self, *people: Iterable[str]) -> Path:
        """A folder for results, inside the album's, that nothing has been saved in yet.

        Parameters
        ----------
        *people
            The lists of names, from `faces`, that the results were made with. If one of those
            photos has left the album since, there is no folder, so that it is not saved again.

        Returns
        -------
        Path
        """
        self.refresh()
        present = Counter(map(self.person, self.entries))
        if any(Counter(names) - present for names in people):
            raise ValueError(
                "These results come from a photo that has since been removed or renamed: run the "
                "cells again, from album.faces() down."
            )
        return self._files.new_results(self._by_photo)

    def __repr__(self) -> str:
        usable = {entry.key for entry in self.usable()}
        people = {self.person(entry) for entry in self.entries}
        lines = [f"{len(self.entries)} photos; people with a name: {len(people - {''})}."]
        if self._standing_in and self.entries:
            lines[0] += " These are stand-ins."
        for entry in self.entries:
            if entry.key not in usable:
                lines.append(f"  Not used: {entry.label} ({self.problem(entry)})")
            elif not self.person(entry):
                lines.append(f"  Without a name: {entry.label}")
        if len(lines) > MOST_LINES:
            lines[MOST_LINES:] = [f"  and {len(lines) - MOST_LINES} more"]
        return "\n".join(lines)

    def _entry_for(self, digest: str, person: str) -> Entry:
        """The entry of this photo that a name belongs to, which may be a new one."""
        known = self._by_photo.get(digest, [])
        for name in (person, ""):
            for entry in known:
                if same_name(self.person(entry), name):
                    return entry
        one_face = len(known) == 1 and len(self.candidates(known[0])) < 2
        if one_face or (known and not person.strip()):
            return known[0]
        self._files.write_changes(key := self._files.further_key(digest), [])
        self._arrange()
        return next(entry for entry in self.entries if entry.key == key)

    def _arrange(self) -> None:
        """Make the entries from the photos' places, and forget the photos that have left."""
        before, own = self.entries, self._files.entries(self._places)
        self._standing_in = [] if own else places_in(self._stand_ins, self.finder.layout_)
        self.entries = own or self._files.entries(self._standing_in)
        self._by_photo: dict[str, list[Entry]] = {}
        for entry in self.entries:
            self._by_photo.setdefault(entry.digest, []).append(entry)
        if set(before) - set(self.entries):
            self._found = {d: faces for d, faces in self._found.items() if d in self._by_photo}
            for owner, action in list(self._watchers.items()):
                action(owner)

    def _remove(self, entries: list[Entry], gone: set[str]) -> Removal:
        """Remove these entries. `gone` has the digests of photos whose files left before."""
        keys, digests = {e.key for e in entries}, {e.digest for e in entries}
        shared = [e for e in self.entries if e.digest in digests and e.key not in keys]
        self._forget_cached(entries, digests | gone)
        unshared = digests - {entry.digest for entry in shared}
        places = [p for p in self._standing_in or self._places if p.digest in unshared]
        originals = [p.source.path for p in places if isinstance(p.source, ImageFile)]
        for entry in entries:
            self._files.remove_entry(entry)
        self._files.remove_photos(unshared, places)
        self.refresh()
        return Removal(
            [entry.label for entry in entries],
            [entry.label for entry in shared],
            sorted(filter(Path.exists, originals)),
            self._files.results_with(digests | gone),
        )

    def _forget_cached(self, entries: list[Entry], digests: set[str]) -> None:
        """The cache knows a photo by its pixels' digest, which its faces hold, if it has any."""
        found = {digest: cache.read(self._cached(digest)) or [] for digest in digests}
        photos = {face.photo for faces in found.values() for face in faces}
        for entry in entries:
            if not found[entry.digest]:
                with contextlib.suppress(OSError, ValueError):  # its file is gone, or damaged
                    photos.add(self.pyramid(entry).digest)
        cache.forget(photos, map(self._cached, digests))

    def _cut_face(self, entry: Entry, marks: str) -> Face:
        """The face at the landmarks that `marks` has, as JSON, or else at its data set's."""
        start, landmarks, pose = json.loads(marks)
        photo, layout = self.pyramid(entry), self.finder.layout_
        if landmarks is None:
            return Face.from_landmarks(photo.octave(0), np.array(entry.landmarks), layout)
        rounds = np.array([start, landmarks])
        followed = Pose.fit(Pose(*pose).shape_of(rounds[0]), rounds[1])
        return Face.cut(photo, rounds, layout, followed)

    def _find(self, entry: Entry) -> list[Face] | None:
        """None if the photo cannot be read."""
        if entry.digest not in self._found:
            if (faces := cache.read(path := self._cached(entry.digest))) is None:
                try:
                    photo = self.pyramid(entry).octave(0)
                except (OSError, ValueError):
                    return None
                cache.write(path, faces := self.finder.find_all(photo))
            self._found[entry.digest] = faces
        return self._found[entry.digest]

    def _cached(self, digest: str) -> Path:
        return cache.entry(digest, self._finder_key, "all faces")

    def _share_a_face(self, entry: Entry, other: Entry) -> bool:
        face, theirs = self.face(entry), self.face(other)
        return bool(face and theirs and distance(face, [theirs.pose.x, theirs.pose.y]) < SAME_PLACE)

    def _state(self, entry: Entry) -> Change:
        return latest(self.changes(entry))

    def _note(self, entry: Entry, **change: Any) -> None:
        self._require(entry)
        self._files.note(entry, change)

    def _require(self, entry: Entry) -> None:
        _require_entry(entry)
        if all(entry.key != other.key for other in self._by_photo.get(entry.digest, ())):
            raise ValueError(f"{entry.label} is not in the album: pass one of album.entries.")


def distance(face: Face, point: ArrayLike) -> float:
    """From a face's centre to a point of the photo, in pixels of the aligned frame."""
    return float(np.linalg.norm(face.pose.shape_of(np.asarray(point))))


def _require_entry(entry: object) -> None:
    if not isinstance(entry, Entry):
        raise TypeError(f"Got {entry!r}: pass one of album.entries, or a name to remove_person.")


def _starting_from(face: Face) -> Change:
    """The change that makes `face` a photo's face."""
    points = face.landmarks.tolist()
    return {"start": points, "landmarks": points, "pose": list(map(float, astuple(face.pose)[:4]))}
