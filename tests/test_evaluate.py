"""`evaluate` against counts written out plainly, and its guards against leaks."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import stats
from scipy.spatial.distance import cdist

import gaborlab as gl
from gaborlab.evaluation import photos
from gaborlab.evaluation.measures import Trial, count_verified
from scripts.interval_coverage import simulate


def population(people=60, images=3, noise=0.9, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(people), images)
    return rng.normal(size=(people, 10))[labels] + rng.normal(0, noise, (len(labels), 10)), labels


def nearness(probes, gallery):
    return -cdist(probes, gallery)


class Truncated:
    def __init__(self, length=10):
        self.length = length

    def fit(self, vectors, people):
        self.trained_ = {tuple(vector) for vector in vectors}

    def scores(self, probes, gallery):
        assert self.trained_.isdisjoint(map(tuple, probes + gallery))
        return nearness(np.array(probes)[:, : self.length], np.array(gallery)[:, : self.length])


def fusion(models):
    def each(probes, gallery):
        return [model.scores(probes, gallery) for model in models["any"]]

    return lambda probes, gallery: sum(each(probes, gallery))


def row(result, measure):
    return result.table.set_index("measure").loc[measure]


@pytest.fixture(scope="module")
def data():
    small = {"shape": (128, 128), "scale": 0.6, "x": 0, "y": 0, "background": "white"}
    return gl.datasets.synthetic(people=8, images=3, seed=3, **small)


@pytest.fixture(scope="module")
def faces(data):
    return gl.find_faces(data, use_landmarks=True, cache=False)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([0.011, 0.101, 0.501]), st.sampled_from([3, 1000]))
def test_weights_count_as_if_the_drawn_people_were_copied(seed, far, levels):
    rng, people = np.random.default_rng(seed), np.arange(24) // 2
    probes, gallery = np.arange(0, 24, 2), np.arange(1, 12, 2)
    scores = rng.integers(0, levels, (12, 6)) + levels * np.eye(12, 6) * rng.random((12, 1))
    pairs = np.eye(12, 6, dtype=bool) | (probes[:, None] >= 12)  # six are enrolled, six are not
    trial = Trial(
        np.tile(scores, (4, 1)),
        np.tile(probes, 4)[:, None],
        gallery[None],
        people,
        *[np.tile(pairs, (4, 1))] * 2,
    )
    weights = np.vstack([np.ones(12, int), rng.integers(1, 4, (5, 12))])
    counts = count_verified(far, trial, weights)
    for w, accepted, total in zip(weights, counts.successes, counts.totals, strict=True):
        genuine = np.repeat(scores.diagonal(), 4 * w[:6])
        impostor = np.repeat(scores[6:], 4 * np.outer(w[6:], w[:6]).ravel())
        threshold = np.sort(impostor)[::-1][int(far * len(impostor))]
        assert (accepted, total) == ((genuine > threshold).sum(), len(genuine))


def test_ties_earn_what_drawing_lots_would():
    people = np.repeat(np.arange(4), 2)
    tied = lambda probes, gallery: np.zeros((len(probes), len(gallery)))  # noqa: E731
    result = gl.evaluate(tied, people, people, train=0, far=0.25)
    assert result.table.rate.tolist() == [0, 0.25]
    assert result.cmc().rate.tolist() == [0.25, 0.5, 0.75, 1]
    assert gl.rank_rate(np.zeros((4, 4)), range(4), range(4)) == 0.25


def test_evaluate_agrees_with_the_plain_rates():
    vectors, people = population()
    scores = nearness(vectors, vectors).round(1)
    rounded = lambda probes, gallery: nearness(probes, gallery).round(1)  # noqa: E731
    result = gl.evaluate(rounded, vectors, people, roles=["test"] * 180, ranks=[1, 3])
    np.fill_diagonal(scores, -np.inf)
    plain = [
        gl.verification_rate(*gl.split_scores(scores, people)),
        *gl.cmc(scores, people, people)[[0, 2]],
    ]
    assert result.table.rate.tolist() == pytest.approx(plain)


def test_rates_and_curves_agree_with_the_pairs():
    vectors, people = population()
    result = gl.evaluate(nearness, vectors, people, splits=1, far=0.01, ranks=[1, 5])
    pairs = result.pairs()
    assert (pairs.same == (people[pairs.probe] == people[pairs.gallery])).all()
    best = pairs.loc[pairs.groupby("probe").score.idxmax()]
    assert row(result, "rank 1")[["count", "total"]].tolist() == [best.same.sum(), 60]
    genuine, impostor = result.scores()
    rate = (genuine > np.sort(impostor)[-1 - len(impostor) // 100]).mean()
    assert row(result, "VR at 1% FAR")[["rate", "impostors"]].tolist() == [rate, 60 * 29]
    assert result.cmc().rate[[0, 4]].tolist() == result.table.rate[1:].tolist()
    roc = result.roc()
    assert roc.rate.is_monotonic_increasing
    assert roc.rate.iloc[[0, -1]].tolist() == [(genuine > np.sort(impostor)[-2]).mean(), 1]


@pytest.mark.parametrize("gallery", [1, 2, 5])
def test_random_splits_keep_people_apart(gallery):
    vectors, people = population()
    method = Truncated()
    result = gl.evaluate(method, vectors, people, train=20, gallery=gallery)
    assert not hasattr(method, "trained_")
    assert len({tuple(split.train) for split in result.splits}) == 10
    for split in result.splits:
        assert len(set(people[split.train])) == 20
        assert set(people[split.train]).isdisjoint(people[[*split.probes, *split.gallery]])
        assert sorted([*split.train, *split.probes, *split.gallery]) == list(range(180))
        assert len(split.gallery) == 40 * min(gallery, 2)


def test_a_leak_is_refused_or_named():
    vectors, people = population()
    roles = ["Train ", "gallery", "probe"] * 60
    with pytest.raises(ValueError, match="60 people.*both trained and tested"):
        gl.evaluate(nearness, vectors, people, roles=roles)
    result = gl.evaluate(nearness, vectors, people, roles=roles, allow_seen=True)
    assert (result.table.note == "trained on test people").all()


def test_a_mask_chooses_the_pairs_and_leaves_the_rest_to_train_on():
    vectors, people = population()
    mask = np.zeros((180, 180), bool)
    mask[91::3, 90::3] = True
    mask[91, 93] = False
    result = gl.evaluate(Truncated(), vectors, people, mask=mask, far=0.01)
    assert result.pairs()[["probe", "gallery"]].to_numpy().tolist() == np.argwhere(mask).tolist()
    roles = pd.Series(["train"] * 90 + ["gallery", "probe", None] * 30)
    small = gl.evaluate(
        Truncated(), vectors, people, roles=roles, mask=mask[91::3, 90::3], far=0.01
    )
    pd.testing.assert_frame_equal(small.table, result.table)


def test_no_image_meets_itself():
    vectors, people = population(noise=100)
    result = gl.evaluate(nearness, vectors, people, gallery="all", splits=1)
    assert row(result, "rank 1").total == 90
    assert result.table.rate.max() < 0.1


def test_a_pair_that_meets_in_both_orders_counts_once():
    vectors, people = population(noise=0.01)
    result = gl.evaluate(nearness, vectors, people, gallery="all", splits=1)
    verified = row(result, "VR at 0.1% FAR")
    assert (verified.total, verified.impostors) == (30 * 3, 90 * 87 // 2)
    assert verified.low == pytest.approx(0.025 ** (1 / 30), abs=0.003)  # 30 people, not 90 photos


def test_everyone_against_everyone_is_scored_once_and_as_one_list():
    calls = []

    def method(probes, gallery):
        calls.append(probes is gallery)
        return nearness(probes, gallery)

    result = gl.evaluate(method, *population(), train=0, gallery="all")
    assert calls == [True]
    assert row(result, "rank 1").total == 180


def test_a_face_not_found_is_a_failure():
    vectors, people = population(noise=0.01)
    faces = [None if index in (1, 3) else vector for index, vector in enumerate(vectors)]
    result = gl.evaluate(nearness, faces, people, roles=["gallery", "probe", "probe"] * 60)
    assert result.table[["count", "total", "not_found"]].to_numpy().tolist() == [[117, 120, 2]] * 2
    assert row(result, "VR at 0.1% FAR").impostors == 119 * 59 - 117


def test_too_few_pairs_give_no_rate():
    result = gl.evaluate(nearness, *population(people=8))
    assert np.isnan(row(result, "VR at 0.1% FAR").rate)
    assert "needs 1000 pairs" in repr(result)


@pytest.mark.parametrize(("rate", "far"), [(0.5, None), (0.97, None), (0.999, None), (0.97, 0.01)])
def test_intervals_cover_the_true_rate(rate, far):
    runs = simulate(rate, people=30, probes=4, far=far, runs=60, resamples=100)
    assert runs.covered.mean() >= 0.93 and runs.gain_covered.mean() >= 0.93
    assert runs.width.mean() < {0.5: 0.33, 0.97: 0.2, 0.999: 0.13}[rate]


def with_errors(errors, people, probes):
    """Rank 1 of a method that gets just the first probes wrong."""
    labels, scores = np.repeat(np.arange(people), 1 + probes), np.repeat(np.eye(people), probes, 0)
    scores[:errors] *= -1
    roles = (["gallery"] + ["probe"] * probes) * people
    result = gl.evaluate(lambda *_: scores, labels, labels, roles=roles, far=[], resamples=4000)
    return result.table.iloc[0]


@pytest.mark.parametrize("errors", [0, 1, 20, 39, 40])
def test_with_one_probe_a_person_the_interval_is_clopper_and_pearsons(errors):
    exact, ours = stats.binomtest(40 - errors, 40).proportion_ci(), with_errors(errors, 40, 1)
    assert (ours.low, ours.high) == pytest.approx(exact, abs=0.01)


def test_one_error_lowers_the_interval_a_little():
    for errors in ([0, 1, 2], [118, 119, 120]):
        rows = pd.DataFrame([with_errors(count, 12, 10) for count in errors])
        steps = rows[["low", "high"]].diff()[1:]
        assert ((steps <= 0) & (steps > -0.02)).all(axis=None)


def test_differences_are_paired_and_never_certain():
    vectors, people = population()
    methods = {"all": Truncated(), "few": Truncated(4), "same": (nearness, vectors * 2)}
    result = gl.evaluate(methods, vectors, people, far=0.05)
    assert result.difference("all", "few").clear.all()
    none, own = result.difference("all", "same"), result.table.query("method == 'all'")
    assert (none.difference == 0).all() and (none.low < -0.01).all() and (none.high > 0.01).all()
    assert (none.high - none.low).max() < (own.high - own.low).min()


def test_a_fitted_model_is_tested_as_it_is(faces, data):
    fitted = [gl.WeightedSimilarity(keep=5).fit(faces[s], data.people[s]) for s in np.s_[:6, 6:12]]
    methods = {"a": fitted[0], "b": fitted[1], "a's scores": fitted[0].scores}
    result = gl.evaluate(methods, faces[12:], data.people[12:], splits=1)
    a, b, plain = (result.pairs(name).score for name in methods)
    assert a.equals(plain) and not np.allclose(a, b)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        lambda model: model.scores,
        lambda model: lambda probes, gallery: model.scores(probes, gallery),
        lambda model: partial(gl.BIC.scores, model),
        lambda model: fusion({"any": [gl.GraphSimilarity(), model]}),
        lambda model: eval("lambda p, g: sum(m.scores(p, g) for _ in 'ab')", {"m": model}),
    ],
)
def test_a_model_that_has_seen_a_tested_person_is_refused(wrap, faces, data):
    methods = {"seen": wrap(gl.BIC().fit(faces[:7], data.people[:7])), "new": gl.GraphSimilarity()}
    roles = [""] * 7 + ["test"] * 17  # the third person's other two photos are tested
    with pytest.raises(ValueError, match="With seen, 1 people are both trained and tested.*item 6"):
        gl.evaluate(methods, faces, data.people, roles=roles)
    table = gl.evaluate(methods, faces, data.people, roles=roles, far=[], allow_seen=True).table
    assert table.note.tolist() == ["trained on test people", ""]
    assert len(gl.evaluate(methods, faces[9:], data.people[9:], train=0).table) == 4


def test_a_model_may_say_itself_that_it_is_fitted():
    class Ready(Truncated):
        def __sklearn_is_fitted__(self):
            return True

        def fit(self, vectors, people):
            raise AssertionError("trained again")

        scores = staticmethod(nearness)

    own, plain = (gl.evaluate(method, *population(), splits=1) for method in (Ready(), nearness))
    assert own.pairs().equals(plain.pairs())


def test_what_a_prior_or_described_rows_have_seen_counts(faces, data):
    method = Truncated()
    method.prior_seen = np.array([faces[5].photo])
    with pytest.raises(ValueError, match="both trained and tested"):
        gl.evaluate(method, faces, data.people)
    rows = gl.Eigenfaces().describe(faces)
    for learned, tested in ((rows, faces), (faces, rows)):
        with pytest.raises(ValueError, match="8 people are both trained and tested"):
            gl.evaluate(gl.Eigenfaces().fit(learned), tested, data.people, train=0)


def test_the_faces_that_a_method_brings_count_as_seen(faces, data):
    model = gl.Eigenfaces().fit(faces)
    model.seen_ = np.array([face.photo for face in faces])  # no rows, as in a pretrained model
    with pytest.raises(ValueError, match="8 people are both trained and tested"):
        gl.evaluate({"own": (model, faces)}, range(24), data.people, train=0)


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, pd.DataFrame])
def test_copies_count_once(form):
    vectors, people = population()
    rows = np.r_[:180, :90]
    for protocol in (lambda n: {}, lambda n: {"roles": ["test"] * n}):
        once = gl.evaluate(nearness, vectors, people, **protocol(180))
        twice = gl.evaluate(nearness, form(vectors[rows]), people[rows], **protocol(270))
        pd.testing.assert_frame_equal(once.table, twice.table)


def test_misfiled_copies_are_refused_by_name(data, tmp_path):
    for name, row in {"ann/a": 0, "ann/a (1)": 0, "bob/b": 3, "bob/b (1)": 3}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray((255 * data.images[row]).astype(np.uint8)).save(tmp_path / f"{name}.png")
    folder, method = gl.datasets.folder(tmp_path), gl.GraphSimilarity()
    with pytest.raises(ValueError, match="Copies of a photo count once"):
        gl.evaluate(method, folder, train=0)
    with pytest.raises(ValueError, match=r"both sides.*a.*png \(ann\) and .*a.*png \(ann\)"):
        gl.evaluate(method, folder, roles=["gallery", "probe"] * 2)
    (tmp_path / "ann/a (1).png").rename(tmp_path / "bob/c.png")
    with pytest.raises(ValueError, match=r"two people: .*a\.png \(ann\) and .*c\.png \(bob\)"):
        gl.evaluate(method, gl.datasets.folder(tmp_path), train=0)


def test_a_group_photo_counts_for_each_chosen_face(data):
    groups = [np.hstack([data.images[row], data.images[row + 3]]) for row in (0, 1)]
    landmarks = data.landmarks[[0, 1, 3, 4]] + np.array([0, 0, 128, 128])[:, None, None] * [1, 0]
    chosen = gl.datasets.FaceSet(groups * 2, [*"aabb"], landmarks)
    graphs = gl.find_faces(chosen, keep="graphs", use_landmarks=True)
    for faces, people in ((chosen, None), (graphs, chosen.people)):
        table = gl.evaluate(gl.GraphSimilarity(), faces, people, roles=["test"] * 4, far=[]).table
        assert table[["total", "not_found"]].to_numpy().tolist() == [[4, 0]]


def test_guessed_names_give_no_rate(data):
    flat = gl.datasets.FaceSet(data.sources, range(24), names_guessed=True)
    with pytest.raises(ValueError, match="true matches would count as false accepts"):
        gl.evaluate(gl.GraphSimilarity(), flat)


def test_few_repeated_people_are_shared_out():
    vectors, people = population(40, 2)
    rows = np.r_[:6, 6:80:2]
    for split in gl.evaluate(Truncated(), vectors[rows], people[rows], splits=50).splits:
        assert (len(split.train), len(split.probes)) == (22, 1)


def test_a_large_set_is_described_face_by_face(data, monkeypatch):
    options = {"methods": [gl.Eigenfaces(), gl.BIC()], "faces": data[:12], "splits": 1, "far": []}
    whole = gl.evaluate(**options)
    monkeypatch.setattr(photos, "MOST_FACES", 5)
    kept, find = [], gl.find_faces
    monkeypatch.setattr(gl, "find_faces", lambda *a, **k: kept.extend(find(*a, **k)) or kept)
    frugal = gl.evaluate(**options)
    assert len(kept) == 12 and not any(isinstance(x, gl.Face) for row in kept for x in row)
    for name in whole.names:
        pd.testing.assert_frame_equal(whole.pairs(name), frugal.pairs(name))


def test_a_sweep_of_the_wavelets_extracts_the_graphs_again(faces, data):
    options = {"people": data.people, "splits": 1, "far": []}
    swept = gl.evaluate({"S": gl.GraphSimilarity()}, faces, sweep={"levels": [2]}, **options)
    graphs = [face.graph_with(replace(face.bank, levels=2)) for face in faces]
    assert swept.pairs().equals(gl.evaluate(gl.GraphSimilarity(), graphs, **options).pairs())


@pytest.mark.parametrize(
    ("method", "sweep", "message"),
    [
        (gl.BIC, {"comparison": ["cosin"]}, "cosin"),
        (gl.BIC, {"comparison": "cosine"}, "over a list"),
        (gl.BIC, {"shrinkage": [0.1, 0.1]}, "each method and value once"),
        (gl.BIC.pretrained, {"comparison": ["cosine"]}, "is fitted"),
        (gl.Recognizer, {"sigma": [3]}, "its own features"),
    ],
)
def test_a_sweep_that_would_mislead_is_refused(method, sweep, message, faces, data):
    with pytest.raises(ValueError, match=message):
        gl.evaluate(method(), faces, data.people, sweep=sweep)


def test_a_sweep_equals_separate_runs():
    vectors, people = population()
    swept = gl.evaluate(Truncated(), vectors, people, sweep={"length": [3, 8]}).table
    alone = gl.evaluate(Truncated(8), vectors, people).table
    assert swept[swept.length == 8].low.tolist() == alone.low.tolist()
    assert swept.rate[1] < swept.rate[3]


def test_names_stay_text_in_html():
    result = gl.evaluate({"<b>": nearness}, *population(), splits=1)
    assert "<b>" not in result._repr_html_()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"methods": "canberra"}, "no method"),
        ({"methods": Truncated}, "no method"),
        ({"methods": []}, "at least one"),
        ({"methods": lambda probes, gallery: nearness(gallery, probes)}, "shape"),
        ({"faces": "photos/"}, "datasets.folder"),
        ({"faces": []}, "no faces"),
        ({"people": None}, "one label a face"),
        ({"people": range(180)}, "two images each"),
        ({"methods": cdist}, "minus the distance"),
        ({"train": 59}, "at least 2"),
        ({"train": 1.0}, "fraction below 1"),
        ({"train": 0.001}, "somebody on each side"),
        ({"train": 20, "roles": ["test"] * 180}, "leave out one or the other"),
        ({"ranks": 0}, "whole numbers from 1"),
        ({"resamples": 1}, "at least 20"),
        ({"gallery": 0}, "number of images"),
        ({"far": 1}, "between 0 and 1"),
        ({"roles": ["query"] * 180}, "Unknown role 'query'"),
        ({"mask": np.ones((3, 3), bool)}, "180 x 180"),
        ({"sweep": {"width": [1]}}, "no setting 'width'"),
        ({"sweep": {"sigma": [1]}}, "needs faces"),
    ],
)
def test_mistakes_say_what_to_do(changes, message):
    vectors, people = population()
    with pytest.raises((TypeError, ValueError), match=message):
        gl.evaluate(**{"methods": nearness, "faces": vectors, "people": people} | changes)
