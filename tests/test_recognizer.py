"""The Recognizer and the pretrained models, on generated people that they never saw."""

import dataclasses

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import linalg, ndimage, spatial, stats

import gaborlab as gl
from gaborlab.plots.showing import evidence_by_node
from gaborlab.recognition.improved import moments
from gaborlab.recognition.improved.bayesian import covariances
from gaborlab.recognition.improved.calibration import Strangers, Thresholds
from gaborlab.recognition.improved.texture import Texture, textures
from scripts.training.damage import CALIBRATION, UNSEEN
from scripts.training.variations import portrait


@pytest.fixture(scope="module")
def data():
    return gl.datasets.synthetic("varied", people=16, images=3, seed=41)


@pytest.fixture(scope="module")
def faces(data):
    return [gl.Face.from_landmarks(*pair) for pair in zip(data.images, data.landmarks, strict=True)]


@pytest.fixture(scope="module")
def model():
    return gl.Recognizer.pretrained()


@pytest.fixture(scope="module")
def rows(model, faces):
    return model.describe(faces)


def test_whitening_is_its_two_matrix_roots():
    rng = np.random.default_rng(0)
    x, people = (rng.normal(size=(60, 6)) @ rng.normal(size=(6, 6))), np.arange(60) // 6
    changes = x - x.reshape(10, 6, 6).mean(axis=1)[people]

    def root(scatter, mean):
        return linalg.inv(linalg.sqrtm(scatter / mean + np.eye(len(scatter))))

    sites = np.array([part.T @ part for part in np.split(changes, 2, axis=1)])
    sites += sites.mean(axis=0)
    local = linalg.block_diag(*(root(s, np.trace(sites.sum(axis=0)) / 6) for s in sites))
    scatter = local @ changes.T @ changes @ local
    expected = (x - x.mean(axis=0)) @ local @ root(scatter, np.trace(scatter) / 6)
    x = x.reshape(60, 2, 3)
    whitened = gl.Whitening().fit(x, people).transform(x)
    assert whitened.reshape(60, 6) == pytest.approx(expected, abs=1e-4)


def test_the_covariances_are_those_that_made_the_samples():
    rng, people = np.random.default_rng(0), np.arange(12_000) // 4
    person, photo = rng.normal(size=(2, 3, 3))
    x = rng.normal(size=(3000, 3))[people] @ person + rng.normal(size=(12_000, 3)) @ photo
    within, between = covariances(x - x.mean(axis=0), people)
    assert within == pytest.approx(photo.T @ photo, abs=0.15)
    assert between == pytest.approx(person.T @ person + photo.T @ photo / 4, abs=0.15)


def test_joint_bayesian_gives_the_cross_term_of_the_likelihood_ratio():
    rng, people = np.random.default_rng(1), np.arange(9000) // 3
    x = rng.normal(size=(3000, 4))[people] * [3, 1, 0.5, 2] + rng.normal(size=(9000, 4))
    x = x @ rng.normal(size=(4, 4))
    within, between = covariances(x - x.mean(axis=0), people)
    same = np.block([[between + within, between], [between, between + within]])
    a, b = x[:5] - x.mean(axis=0), x[5:10] - x.mean(axis=0)
    mapped = gl.JointBayesian(4, shrinkage=0).fit(x, people).transform(x[:10])
    expected = -a @ linalg.inv(same)[:4, 4:] @ b.T
    assert mapped[:5] @ mapped[5:].T == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("rest", [False, True])
def test_the_transposed_map_is_the_transpose(rest):
    x = np.random.default_rng(0).normal(size=(12, 30))
    fitted = gl.JointBayesian(5, rest=rest).fit(x, np.arange(12) // 3)
    y = fitted.transform(x)
    assert y.shape == (12, 30 if rest else 5)
    assert y @ y.T == pytest.approx((x - fitted.mean_) @ fitted.transposed(y).T, abs=1e-3)


def test_moments_tell_dark_from_bright_and_follow_a_mirror(faces):
    descriptor = gl.Descriptor(mirror=False, gamma=1)
    view, banks = descriptor.view(faces[0]), descriptor.narrow
    order, signs = (part[40:] for part in moments.mirrored(descriptor.bank, banks))
    rows, columns = np.ones((1, 73), np.float32), np.ones((1, 57), np.float32)
    own, mirrored, negative = (
        moments.pooled_products(picture, banks, rows, columns).ravel() / (73 * 57)
        for picture in (view, view[:, ::-1], 1 - view)
    )
    assert mirrored == pytest.approx(own[order - 40] * signs, abs=2e-3)
    odd = (moments.products(banks) < 24).sum(axis=1) == 1  # one real or imaginary part
    assert negative == pytest.approx(np.where(odd, -own, own), abs=1e-4)


def test_a_texture_raises_the_threshold_by_its_log_mahalanobis_distance():
    rng = np.random.default_rng(0)
    faces = rng.normal(size=(2000, 5, 3)) * [1, 2, 0.7]
    means, odd = faces.mean(axis=1), np.full((1, 3), 2.0)
    precision = linalg.inv(np.cov(means.T))
    squared = spatial.distance.mahalanobis(odd[0], means.mean(axis=0), precision) ** 2 / 3
    texture = Texture.learn(textures(faces), np.arange(2000))
    expected = np.interp(np.log(squared) - texture.least, *texture.ramp)
    assert texture.rises(odd) == pytest.approx([expected], abs=0.01)
    other_camera = means + 2
    usual = np.median(texture.moved(other_camera, share=1).rises(other_camera))
    assert usual == pytest.approx(np.median(texture.rises(means)), abs=0.03)


def test_a_covered_site_counts_less(model, data, faces):
    image = data.images[0].copy()
    x, y = faces[0]["lower_lip"].astype(int)
    image[y - 22 : y + 14, x - 32 : x + 32] = 0.8
    covered = gl.Face.from_landmarks(image, data.landmarks[0])
    sites, descriptor = model.space_.sites, gl.Descriptor()
    values = sites.transform([descriptor(faces[0]), descriptor(covered)])
    mouth = np.linalg.norm(descriptor.sites - [0, 44], axis=1).argmin()
    plain, hidden = np.linalg.norm(sites.weighted(values).reshape(values.shape)[:, mouth], axis=1)
    assert hidden < plain / 2


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("blur of 7%", "blurred"),
        ("overexposed 3 times", "overexposed"),
        ("flat mask", "covered"),
        ("sunglasses", "covered"),
    ],
)
def test_a_photo_that_shows_too_little_gets_no_verdict(model, data, faces, kind, reason):
    image, nodes = portrait(data.images[0], faces[0])
    spoiled = gl.Face.from_landmarks(np.clip(CALIBRATION[kind](image, nodes), 0, 1), nodes)
    decision = model.compare(spoiled, spoiled)
    assert (bool(decision), repr(decision)) == (False, f"cannot tell: {reason}")
    match = model.identify(faces[0], [spoiled], ["Ada"])
    assert (bool(match), match.person, match.reason) == (False, "unknown", reason)
    assert np.isinf(model.thresholds([faces[0], spoiled], faces[0])).tolist() == [[False], [True]]


def test_tiny_faceless_and_group_photos_get_no_verdict(model, data, faces):
    tiny = gl.Face.from_landmarks(ndimage.zoom(data.images[0], 0.25), data.landmarks[0] / 4)
    assert model.compare(tiny, tiny).reason == "too small"
    noise = np.random.default_rng(0).random((200, 200))
    assert model.compare(noise, noise).reason
    both = np.hstack([data.images[0], data.images[3]])
    assert model.compare(both, faces[0]).reason == "several faces"


@pytest.mark.parametrize("kind", ["fog", "rain", "striped scarf"])
def test_strangers_do_not_pass_by_sharing_damage(model, data, faces, kind):
    upright = [portrait(data.images[row], faces[row]) for row in range(0, 48, 3)]
    spoiled = model.describe(
        [gl.Face.from_landmarks(np.clip(UNSEEN[kind](*face), 0, 1), face[1]) for face in upright]
    )
    accepted = model.scores(spoiled, spoiled) >= model.thresholds(spoiled, spoiled)
    assert np.triu(accepted, 1).sum() <= 1  # of 120 pairs


def separation(genuine, impostor):
    return (genuine.mean() - impostor.mean()) / impostor.std()


def test_fit_adapts_to_a_camera_and_stays_safe_on_another(model, orl, data, rows):
    described = model.describe(gl.find_faces(orl[:240], best_guess=True))
    known, new, people = described[:120], described[120:], orl.people[120:240]
    fitted = gl.Recognizer().fit(known, orl.people[:120])
    before, after = (gl.split_scores(one.scores(new, new), people) for one in (model, fitted))
    assert separation(*after) > separation(*before)
    accepted = fitted.scores(rows, rows) >= fitted.thresholds(rows, rows)
    assert gl.split_scores(accepted, data.people)[1].mean() <= 0.003


def test_evaluate_knows_what_the_prior_has_seen(london):
    for method in (gl.Recognizer(), gl.Recognizer.pretrained()):
        with pytest.raises(ValueError, match="allow_seen"):
            gl.evaluate(method, london[:12], splits=1)


def test_mirroring_and_exposure_hardly_change_the_score(model, data, faces):
    image, points = data.images[0], data.landmarks[0]
    mirrored = gl.Face.from_landmarks(image[:, ::-1], gl.LONDON.mirrored(points, image.shape[1]))
    darker = gl.Face.from_landmarks(0.2 * image, points)
    assert model.scores([faces[0], mirrored, darker], faces[0]) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("people", [0, 2, 10])
def test_new_people_are_recognised_after_training_on_few(model, data, rows, people):
    if people:
        model = gl.Recognizer().fit(rows[: 3 * people], data.people[: 3 * people])
    scores = model.scores(rows[31::3] + rows[32::3], rows[30::3])
    assert gl.rank_rate(scores, [*range(6)] * 2, range(6)) == 1


def test_learning_without_the_prior(data, faces, tmp_path):
    descriptor = gl.Descriptor(bank=gl.GaborBank(levels=3, directions=6), mirror=False)
    with pytest.raises(ValueError, match="prior=False"):
        gl.Recognizer(descriptor).fit(faces[:6], data.people[:6])
    model = gl.Recognizer(descriptor, prior=False).fit(faces[:30], data.people[:30])
    loaded = gl.Recognizer.load(model.save(tmp_path / "mine.npz"))
    assert gl.rank_rate(loaded.scores(faces[31::3], faces[30::3]), range(6), range(6)) == 1
    assert loaded.threshold(0.01) == model.threshold(0.01) > model.threshold(0.2)
    assert loaded.explain(*faces[:2]).evidence.shape == (52, 18)


def test_an_unusual_photo_matches_itself(model, data, faces):
    image, nodes = portrait(data.images[0], faces[0])
    fenced = gl.Face.from_landmarks(CALIBRATION["wire fence"](image, nodes), nodes)
    assert model.compare(fenced, fenced)


def test_compare_takes_photos(model, data):
    photos = data.images
    assert model.compare(photos[0], np.uint8(255 * np.dstack([photos[1]] * 3)))
    assert not model.compare(photos[0], photos[3]).same


def test_identify_names_the_enrolled_and_no_stranger(model, data, rows):
    gallery, names = rows[:24:3], data.people[:24:3]
    matches = model.identify(rows[1::3], gallery, names)
    assert [match.nearest for match in matches[:8]] == list(names)
    assert sum(map(bool, matches[:8])) >= 5
    assert all(match.person == (match.nearest if match else "unknown") for match in matches)
    assert not any(matches[8:])
    assert model.identify(rows[4], gallery, names).index == 1


def test_identify_names_nobody_in_a_gallery_of_equally_good_matches(model, rows):
    rng = np.random.default_rng(0)
    noises = np.linspace(0.04, 0.06, 12)
    copies = [np.float16(rows[0] * rng.normal(1, noise, len(rows[0]))) for noise in noises]
    assert model.identify(rows[0], copies[:1], ["only"])
    assert not model.identify(rows[0], copies, range(12))


def test_thresholds_keep_their_rate_and_err_safely_past_the_table():
    rng = np.random.default_rng(0)
    scores, rises = rng.normal(size=200_000), rng.random(200_000)
    table = Thresholds.learn(None, Strangers(scores, rises))
    for far in (0.1, 0.01, 0.001):
        assert stats.norm.sf(table.common(far)) == pytest.approx(far, rel=0.2)
        assert np.mean(scores >= table.base(far) + rises) == pytest.approx(far, rel=0.1)
    assert 1e-8 < stats.norm.sf(table.common(0.001, comparisons=1000)) < 1e-6
    with pytest.raises(ValueError, match="from 0.0001"):
        table.common(1e-6)


def test_an_explanation_adds_up_and_blames_the_changed_part(model, data, faces):
    image = data.images[0].copy()
    x, y = data.landmarks[0][gl.LONDON.index("lower_lip")].astype(int)
    image[y - 18 : y + 10, x - 25 : x + 25] = np.arange(50) // 4 % 2
    covered = gl.Face.from_landmarks(image, data.landmarks[0])
    why, usual = model.explain(faces[1], covered), model.explain(faces[1], faces[0])
    decision = model.compare(faces[1], covered)
    assert why.evidence.sum() == pytest.approx(decision.score - decision.threshold, abs=1e-4)
    assert list(why.nodes.values())[-1] < 0
    loss = (why.evidence - usual.evidence).sum(axis=1)
    assert data.landmarks[0][loss.argmin(), 1] > faces[0]["nose_tip"][1]
    ax = evidence_by_node(why, Figure().subplots())
    assert ax.collections[0].get_array()[:52] @ why.areas == pytest.approx(why.evidence.sum())
    assert why._repr_png_().startswith(b"\x89PNG")


def test_another_layout_works_with_the_pretrained_model(model, data, faces):
    some = np.arange(0, 44)
    layout = gl.Layout.from_points(3 * gl.LONDON.template[some], eye_corners=(2, 3))
    pairs = zip(data.images[1:12:3], data.landmarks[1:12:3, some], strict=True)
    probes = [gl.Face.from_landmarks(image, points, layout) for image, points in pairs]
    assert gl.rank_rate(model.scores(probes, faces[:12:3]), range(4), range(4)) == 1


def test_mistakes_say_what_to_do(model, data, faces, rows):
    few = gl.Recognizer().fit(rows[:6], data.people[:6])
    blank = np.full((200, 200), 0.5)
    for call, message in [
        (lambda: gl.Recognizer().scores(faces, faces), "pretrained"),
        (lambda: gl.Recognizer().fit(rows[::3], data.people[::3]), "two or more images"),
        (lambda: gl.Recognizer().fit([rows[0]] * 2 + [rows[3]], [1, 1, 2]), "copies"),
        (lambda: few.compare(*rows[:2]), "Add people"),
        (lambda: model.compare(faces[0], blank), "No face"),
        (lambda: model.scores(faces[0], np.full_like(rows[0], np.nan)), "NaN"),
        (lambda: model.compare(faces[0], None), "best_guess"),
        (lambda: model.compare("a.jpg", "b.jpg"), "read_image"),
        (lambda: model.explain(faces[0], faces[1].graph), "needs pixels"),
        (lambda: model.identify(rows[0], rows[:3], ["a"]), "one label a face"),
        (lambda: model.scores([], rows), "no faces"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


def test_a_blank_face_is_nobody(model, faces):
    blank = dataclasses.replace(faces[0], cutout=0 * faces[0].cutout)
    assert not model.compare(blank, faces[0])


def test_pretrained_bic_has_every_function(data, faces):
    scores = [gl.BIC.pretrained(f).scores(faces, faces) for f in ("canberra", "edge")]
    both = gl.BIC.pretrained(["canberra", "edge"]).scores(faces, faces)
    assert both == pytest.approx(sum(scores), abs=1e-3)
    assert gl.equal_error_rate(*gl.split_scores(scores[0], data.people)) < 0.25
