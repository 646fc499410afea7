"""Protocols: who is trained on, who is enrolled in the gallery, and who is looked for.

Each has `measures`, makes its `splits`, and can `run` a method on them.
"""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from gaborlab.checks import ROLES
from gaborlab.datasets.faceset import split_people
from gaborlab.evaluation import rates
from gaborlab.evaluation.measures import Measures, Trial, count_correct, measures_at
from gaborlab.evaluation.methods import Method
from gaborlab.evaluation.photos import Photos
from gaborlab.io.lists import read_pairs

GROUPS = 5  # of people, for a list without folds; any two groups make one of ten folds
BLOCK = 50  # pairs that are scored at a time


def choose_protocol(
    photos: Photos, train: float, gallery: Any, splits: int, roles: Any, mask: Any, pairs: Any
) -> Any:
    """The one protocol that the options describe. Options that contradict it are refused."""
    if not isinstance(train, Real) or not np.isfinite(float(train)):
        raise TypeError(
            f"train is a fraction of the people or their number; got {train!r:.60}. train=0 tests "
            "the methods as they are, and gl.evaluate_across trains on another data set."
        )
    if roles is None and pairs is None and "role" in getattr(photos.source, "table", ()):
        roles = "role"
    roles = photos.column(roles) if isinstance(roles, str) else roles
    is_fixed = roles is not None or mask is not None
    if not is_fixed and pairs is None:
        return RandomSplits(photos, splits, train, gallery)
    if is_fixed and pairs is not None:
        raise ValueError("A list of pairs is a protocol of its own: leave out roles and mask.")
    if train not in (0, 0.5) or gallery not in (1, "all") or splits not in (1, 10):
        raise ValueError(
            "train, gallery and splits describe random splits, but roles, a column `role`, a mask "
            "or pairs fix the split: leave out one or the other."
        )
    return FixedSplit(photos, roles, mask) if is_fixed else PairList(pairs, photos)


@dataclass(frozen=True)
class Split:
    """Row numbers of the three sets. An image may be a probe and in the gallery at once."""

    train: np.ndarray
    probes: np.ndarray
    gallery: np.ndarray
    mask: np.ndarray | None = None  # the (probe, gallery) pairs that count, or None for all

    @cached_property
    def compared(self) -> np.ndarray:
        """(probes, gallery) booleans: the pairs of the mask, without an image against itself."""
        distinct = self.probes[:, None] != self.gallery
        return distinct if self.mask is None else distinct & self.mask

    @cached_property
    def counted(self) -> np.ndarray:
        """`compared`, with two images that meet in both orders counted once."""
        pairs = self.compared.copy()
        _, rows, columns = np.intersect1d(self.probes, self.gallery, return_indices=True)
        both = pairs[np.ix_(rows, columns)]
        pairs[np.ix_(rows, columns)] = both & ~np.tril(both.T)
        return pairs


@dataclass(frozen=True)
class GalleryProtocol:
    """Each probe is scored against a whole gallery. A subclass says how the `splits` are made."""

    photos: Photos
    by_fold = False  # the splits' counts are summed

    def measures(self, far: Any, ranks: Any) -> Measures:
        """The verification rates and the ranks; by default GW's, at 0.1% and at rank 1."""
        measures = measures_at(0.001 if far is None else far, 1 if ranks is None else ranks)
        if not measures:
            raise ValueError("There is nothing to measure: give far or ranks.")
        return measures

    def run(self, method: Method, splits: list[Split]) -> Iterator[Trial]:
        """Train the method on each split, and score its probes against its gallery."""
        for split in splits:
            score = method.trained(split.train)
            scores = method.scores(score, split.probes, split.gallery)
            rows = split.probes[:, None], split.gallery[None, :]
            trial = Trial(scores, *rows, self.photos.people, split.counted, split.compared)
            method.refuse_distances(score, scores, trial.same, split.gallery)
            yield trial


@dataclass(frozen=True)
class RandomSplits(GalleryProtocol):
    """GW §8.2, `count` times: train on random people, and enrol random images of the others."""

    count: int
    train: float
    gallery: int | str

    def __post_init__(self) -> None:
        if not isinstance(self.count, int | np.integer) or self.count < 1:
            raise ValueError(f"splits is a whole number from 1; got {self.count!r}.")
        is_number = isinstance(self.gallery, int | np.integer) and self.gallery >= 1
        if not (is_number or self.gallery == "all"):
            raise ValueError(
                f'gallery is a number of images a person, or "all"; got {self.gallery!r}.'
            )

    def splits(self, rng: np.random.Generator) -> list[Split]:
        """The splits, among all photos but copies."""
        every = np.arange(len(self.photos.people))
        rows = every[self.photos.originals(every) == every]
        count = 1 if self.train == 0 and self.gallery == "all" else self.count  # nothing is drawn
        return [_checked(self._draw(rows, rng), self.photos) for _ in range(count)]

    def _draw(self, rows: np.ndarray, rng: np.random.Generator) -> Split:
        people, in_training = self.photos.people, np.zeros(len(rows), bool)
        if self.train != 0:
            in_training = split_people(people[rows], self.train, rng)
        train, test = rows[in_training], rows[~in_training]
        if self.gallery == "all":
            return Split(train, test, test)
        shuffled = test[np.lexsort((rng.random(len(test)), people[test]))]
        owners = people[shuffled]
        turn = np.arange(len(owners)) - np.searchsorted(owners, owners)  # among a person's images
        all_but_one = np.bincount(owners)[owners] - 1  # so that a probe is left
        enrolled = turn < np.clip(all_but_one, 1, int(self.gallery))
        return Split(train, np.sort(shuffled[~enrolled]), np.sort(shuffled[enrolled]))


@dataclass(frozen=True)
class FixedSplit(GalleryProtocol):
    """The one split that `roles`, a `mask` of pairs, or both describe. See `evaluate`."""

    roles: Any
    mask: Any

    def splits(self, rng: np.random.Generator) -> list[Split]:
        """That split, in a list."""
        people, count = self.photos.people, len(self.photos.people)
        mask = None if self.mask is None else np.asarray(self.mask)
        if mask is not None and mask.dtype != bool:
            raise TypeError(f"mask holds True for each pair that counts; got {mask.dtype} values.")
        if self.roles is not None:
            train, gallery, probes = _sides(self.roles, count)
        elif mask is not None and mask.shape == (count, count):
            probes, gallery = mask.sum(axis=1) > 0, mask.sum(axis=0) > 0
            train = ~np.isin(people, people[probes | gallery])
        else:
            raise ValueError(
                f"Without roles, mask is {count} x {count}; got {np.shape(self.mask)}."
            )
        if mask is not None and mask.shape == (count, count):
            mask = mask[np.ix_(probes, gallery)]
        if mask is not None and mask.shape != (probes.sum(), gallery.sum()):
            raise ValueError(
                f"mask has a row a probe and a column a gallery image, ({probes.sum()}, "
                f"{gallery.sum()}), or both for every image, {count, count}; got {mask.shape}."
            )
        keep = self._not_copies(np.column_stack([train, probes, gallery]))
        mask = None if mask is None else mask[np.ix_(keep[probes], keep[gallery])]
        train, probes, gallery = (np.flatnonzero(side & keep) for side in (train, probes, gallery))
        return [_checked(Split(train, probes, gallery, mask), self.photos)]

    def _not_copies(self, sides: np.ndarray) -> np.ndarray:
        """A mask of the rows that are no copies. A copy must lie on its original's side."""
        original = self.photos.originals(np.flatnonzero(sides.any(axis=1)))
        if (astray := np.flatnonzero((sides != sides[original]).any(axis=1))).size:
            raise ValueError(
                f"One photo is on both sides of the split: {self.photos.name(original[astray[0]])} "
                f'and {self.photos.name(astray[0])}. Remove one. The role "test" makes a photo '
                "both a probe and part of the gallery."
            )
        return original == np.arange(len(original))


def _sides(roles: Any, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which images are trained on, which are in the gallery, and which are probes."""
    names = np.array([str(role).strip().lower() for role in roles])
    if len(names) != count:
        raise ValueError(f"Got {len(names)} roles for {count} faces: give one role a face.")
    if unknown := sorted(set(names.tolist()) - {*ROLES, "", "nan", "none", "<na>"}):
        raise ValueError(
            f"Unknown role {unknown[0]!r}: use train, gallery, probe, test (both gallery and "
            "probe), or leave it empty to skip the image."
        )
    test = names == "test"
    return names == "train", test | (names == "gallery"), test | (names == "probe")


def _checked(split: Split, photos: Photos) -> Split:
    """The split, if it has pairs of one person and pairs of two."""
    same = photos.people[split.probes, None] == photos.people[split.gallery]
    if not (split.compared & same).any():
        raise ValueError(
            "No probe has its person in the gallery: testing needs people with at least two "
            "images each. Copies of a photo count once."
        )
    if not (split.compared & ~same).any():
        raise ValueError(
            "No probe is compared with another person: leave at least 2 people to test on. "
            "train=0 uses the methods as they are."
        )
    return split


@dataclass(frozen=True)
class Fold:
    """The pairs that are tested together, and what may be learned without their people."""

    train: np.ndarray  # row numbers of all photos of all other people
    probes: np.ndarray  # row numbers of the first and the second photo of each tested pair
    gallery: np.ndarray
    tested: np.ndarray  # a mask over the list
    apart: np.ndarray  # the same, of the pairs that show none of this fold's people
    spare: np.ndarray  # a mask of the people that the threshold's model does not learn from


class PairList:
    """A list of pairs. For each fold, the model and one threshold are learned without its people.

    A model scores the people that it learned from too well to set a threshold on them. So the
    threshold comes from a second model, and from pairs of people whom that one was spared.
    """

    def __init__(self, pairs: Any, photos: Photos) -> None:
        self.photos, table = photos, _as_table(pairs, photos)
        self.rows = table[["first", "second"]].to_numpy()
        self.people = photos.people[self.rows]
        self.same = self.people[:, 0] == self.people[:, 1]
        if "same" in table and (wrong := np.flatnonzero(table["same"] != self.same)).size:
            raise ValueError(
                f"The column `same` contradicts the people of {self._names(wrong[0])}: correct one."
            )
        if self.same.all() or not self.same.any():
            raise ValueError("The list needs pairs of one person and pairs of two: add some.")
        folds = table.get("fold", pd.Series(0, table.index))
        self.folds = pd.factorize(folds.mask(folds.astype(str) == "train"))[0]  # "train" is -1
        self.by_fold = self.folds.max() > 0  # whether the accuracy is the mean of the folds'
        self.usable = np.ones(len(photos.people), bool)  # the photos that may be trained on

    def measures(self, far: Any, ranks: Any) -> Measures:
        """The accuracy, and the verification rate at any `far`."""
        if ranks is not None and np.size(ranks):
            raise ValueError("A list of pairs has no gallery, and so no ranks: leave ranks out.")
        return {"accuracy": count_correct} | measures_at([] if far is None else far, [])

    def splits(self, rng: np.random.Generator) -> list[Fold]:
        """The folds. If the list has none, they are made so that each leaves out two groups."""
        counted, self.usable = self._without_copies()
        numbers = self.folds if len(set(self.folds)) > 1 else self._folds_by_people(rng)
        tests = [counted & (numbers == n) for n in np.unique(numbers[counted & (numbers >= 0)])]
        members = np.array([self._people_of(tested) for tested in tests])
        # Folds that share nobody share their second model, three or four at a time.
        teams = np.arange(len(tests)) * (len(tests) // 3) // len(tests)
        can_share = teams.max() > 0 and members.sum(axis=0).max() == 1
        folds = []
        for tested, own, team in zip(tests, members, teams, strict=True):
            apart = counted & ~own[self.people].any(axis=1)
            if not (apart & self.same).any() or not (apart & ~self.same).any():
                raise ValueError(
                    "Without a fold's people, pairs of one person and of two must remain to set "
                    "its threshold. Add people, or drop folds that share people."
                )
            spare = members[teams == team].any(axis=0)
            if not can_share or len(set(self.same[apart & spare[self.people].all(axis=1)])) < 2:
                spare = own | self._half_of(apart, rng)
            first, second = self.rows[tested].T
            folds.append(Fold(self._photos_without(own), first, second, tested, apart, spare))
        return folds

    def run(self, method: Method, folds: list[Fold]) -> Iterator[Trial]:
        """Each fold's scores, with the threshold that was best on the other pairs."""
        rehearsed: dict[bytes, np.ndarray] = {}
        for fold in folds:
            spare = fold.spare if method.learns else np.ones_like(fold.spare)
            among_spare = spare[self.people].all(axis=1)
            if (key := spare.tobytes()) not in rehearsed:
                rehearsed[key] = self._scores(method, self._photos_without(spare), among_spare)
            scores, known = rehearsed[key], fold.apart & among_spare
            genuine, impostor = (
                np.nan_to_num(scores[known & kind], nan=-np.inf, neginf=-np.inf)
                for kind in (self.same, ~self.same)
            )
            threshold = rates.best_threshold(genuine, impostor, self.same[fold.apart].mean())
            if method.learns:
                scores = self._scores(method, fold.train, fold.tested)
            every = np.ones(len(fold.probes), bool)
            pairs = fold.probes, fold.gallery, self.photos.people, every, every
            yield Trial(scores[fold.tested], *pairs, threshold)

    def _scores(self, method: Method, train: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """A score for each `wanted` pair of the list, after training on these rows; else NaN."""
        score, scores = method.trained(train), np.full(len(self.rows), np.nan)
        for block in np.array_split(np.flatnonzero(wanted), -(-wanted.sum() // BLOCK)):
            scores[block] = method.scores(score, *self.rows[block].T).diagonal()
        method.refuse_distances(score, scores, self.same, self.rows[wanted, 0][:BLOCK])
        return scores

    def _without_copies(self) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the pairs that count, and of the photos that may be trained on.

        The list decides whose a photo is, so a copy of a listed photo is never trained on.
        """
        every, digests = np.arange(len(self.photos.people)), self.photos.digests
        listed = np.unique(self.rows)
        others = np.setdiff1d(every[(digests == 0) | ~np.isin(digests, digests[listed])], listed)
        original = self.photos.originals(np.r_[listed, others])
        pairs = np.sort(original[self.rows], axis=1)
        if (twins := np.flatnonzero(pairs[:, 0] == pairs[:, 1])).size:
            raise ValueError(f"The pair {self._names(twins[0])} shows one photo twice: delete it.")
        counted = ~pd.DataFrame(pairs).duplicated().to_numpy()
        return counted, np.isin(every, np.r_[listed, others]) & (original == every)

    def _folds_by_people(self, rng: np.random.Generator) -> np.ndarray:
        """A fold for each pair: one of the pairs of groups that holds both of its people."""
        group, listed = np.zeros(len(self.photos.names), int), np.unique(self.people)
        group[rng.permutation(listed)] = np.arange(len(listed)) % GROUPS
        first, second = group[self.people].T
        any_other = (first + rng.integers(1, GROUPS, len(first))) % GROUPS
        second = np.where(first == second, any_other, second)
        return GROUPS * np.minimum(first, second) + np.maximum(first, second)

    def _half_of(self, pairs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A mask of half of the people of these pairs, taken from both kinds of pair in turn."""
        half, chosen = self._people_of(pairs).sum() / 2, np.zeros(len(self.photos.names), bool)
        kinds = [rng.permutation(self.people[pairs & kind]) for kind in (self.same, ~self.same)]
        for one, two in itertools.zip_longest(*kinds, fillvalue=[]):
            chosen[[*one, *two]] = True
            if chosen.sum() >= half:
                break
        return chosen

    def _people_of(self, pairs: np.ndarray) -> np.ndarray:
        return np.isin(np.arange(len(self.photos.names)), self.people[pairs])

    def _photos_without(self, people: np.ndarray) -> np.ndarray:
        return np.flatnonzero(self.usable & ~people[self.photos.people])

    def _names(self, pair: int) -> str:
        return " and ".join(map(self.photos.name, self.rows[pair]))


def _as_table(pairs: Any, photos: Photos) -> pd.DataFrame:
    """A file, a table, or rows of (first, second), as a table of row numbers."""
    if isinstance(pairs, str | os.PathLike):
        pairs = read_pairs(pairs, photos.source)
    table, count = pd.DataFrame(pairs), len(photos.people)
    if list(table) == [0, 1]:
        table.columns = ["first", "second"]
    rows = table.reindex(columns=["first", "second"]).to_numpy()
    if rows.dtype.kind not in "iu" or not ((rows >= 0) & (rows < count)).all():
        raise ValueError(
            "pairs is a file, or a table whose columns `first` and `second` hold row numbers of "
            f"the faces, from 0 to {count - 1}."
        )
    if "fold" in table and (table["fold"].isna().any() or (table["fold"] == "train").all()):
        raise ValueError('Give each pair a fold, not all of them "train", or drop that column.')
    return table
