"""What `Recognizer.fit` does: learn a space, and rehearse that without some of the people.

A space scores the people that it learned from too well. So thresholds, and the trust in new faces
beside a prior, come from the people whom a rehearsal has not seen.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gaborlab.evaluation.rates import split_scores
from gaborlab.recognition.improved.calibration import Strangers, Thresholds, scores_and_rises
from gaborlab.recognition.improved.space import FaceSpace, Sites
from gaborlab.recognition.improved.texture import Texture, textures

FEWEST_PEOPLE = 10  # for a rehearsal
MOST_HELD_OUT = 800  # faces
SHARES = (0, 0.3, 0.6, 1)  # of the score that new faces may get beside the prior
UNTESTED_SHARE = 0.3  # where there are too few people for a rehearsal


class Rehearsal(NamedTuple):
    """A space that was learned without some people, and those people's faces."""

    space: FaceSpace
    y: np.ndarray  # the faces' site values
    rows: np.ndarray  # their places among all faces


def learn(
    features: Sequence[np.ndarray], people: np.ndarray
) -> tuple[FaceSpace, Thresholds | None]:
    """A space and its thresholds, from each face's (sites, features) and its person's number."""
    sites, y = Sites.learn(features, people)

    def rehearse(rest: np.ndarray, held: np.ndarray) -> Rehearsal:
        if len(rest) > 2 * MOST_HELD_OUT:  # the sites then hardly know the held-out faces
            return Rehearsal(FaceSpace.learn(sites, y[rest], people[rest]), y[held], held)
        own, seen = Sites.learn([features[row] for row in rest], people[rest])
        unseen = own.transform([features[row] for row in held])
        return Rehearsal(FaceSpace.learn(own, seen, people[rest]), unseen, held)

    rehearsals, space = _rehearsals(rehearse, people), FaceSpace.learn(sites, y, people)
    if not rehearsals:
        return space, None
    x = textures(features)
    return space, _thresholds(rehearsals, people, Texture.learn(x, people), x)


def adapt(
    prior: FaceSpace, floor: Thresholds, features: Sequence[np.ndarray], people: np.ndarray
) -> tuple[FaceSpace, Thresholds | None]:
    """As `learn`, but starting from a space, and with thresholds no lower than that one's."""
    assert floor.texture, "only a model of format 1 has none"
    y = prior.sites.transform(features)

    def rehearse(rest: np.ndarray, held: np.ndarray) -> Rehearsal:
        return Rehearsal(prior.adapted(y[rest], people[rest]), y[held], held)

    rehearsals, space = _rehearsals(rehearse, people), prior.adapted(y, people)
    if not rehearsals:
        return space.mixed(UNTESTED_SHARE), None

    def mixed(share: float) -> list[Rehearsal]:
        return [one._replace(space=one.space.mixed(share)) for one in rehearsals]

    share, x = min(SHARES, key=lambda share: _loss(mixed(share), people)), textures(features)
    thresholds = _thresholds(mixed(share), people, floor.texture.moved(x, share), x)
    return space.mixed(share), thresholds.at_least(floor)


def _rehearsals(rehearse: Callable[..., Rehearsal], people: np.ndarray) -> list[Rehearsal]:
    """Hold out each half of the people in turn; of a large set, only one small part."""
    count, rehearsals = people.max() + 1, []
    if count < FEWEST_PEOPLE:
        return []
    parts = max(2, min(len(people) // MOST_HELD_OUT, count // FEWEST_PEOPLE))
    part = np.argsort(np.bincount(people), kind="stable").argsort()[people] % parts  # dealt by size
    rows = np.random.default_rng(0).permutation(len(people))
    for number in range(2 if parts == 2 else 1):
        held = rows[part[rows] == number][:MOST_HELD_OUT]
        with contextlib.suppress(ValueError):  # nobody in the rest has two different photos
            rehearsals.append(rehearse(np.setdiff1d(rows, held), held))
    return rehearsals


def _loss(rehearsals: list[Rehearsal], people: np.ndarray) -> float:
    """A smooth count of the true pairs that lie within about 3 deviations of the strangers."""
    pairs = []
    for space, y, rows in rehearsals:
        faces = space.embed_sites(y)
        pairs.append(split_scores(space.scores(faces, faces), people[rows]))
    genuine, impostor = map(np.concatenate, zip(*pairs, strict=True))
    z = (genuine - impostor.mean()) / (impostor.std() + 1e-9)
    return float((1 - np.tanh((z - 3) / 3)).sum())


def _thresholds(
    rehearsals: list[Rehearsal], people: np.ndarray, texture: Texture, x: np.ndarray
) -> Thresholds:
    """The thresholds that the held-out strangers need, where `x` holds all faces' textures."""
    strangers = []
    for space, y, rows in rehearsals:
        faces, own = space.embed_sites(y), texture.rises(x[rows])
        both = scores_and_rises(space, faces, faces, own, own)
        strangers.append([split_scores(matrix, people[rows])[1] for matrix in both])
    return Thresholds.learn(texture, Strangers(*np.concatenate(strangers, axis=1)))
