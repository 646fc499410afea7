"""The experiments on one tiny data set: no leaks, chance on shuffled labels, safe files."""

import copy
import weakref

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

import gaborlab as gl
from gaborlab import experiments
from gaborlab.datasets.faceset import EYE_COLUMNS
from gaborlab.experiments import kmh, running
from gaborlab.experiments import study as study_module
from gaborlab.experiments.paired import jackknife
from gaborlab.experiments.sets import REAL, build_study
from gaborlab.experiments.study import Study, first_people

RUNS = {
    **dict.fromkeys(["gw_table1", "gw_table2", "gw_table3", "gw_table4", "gw_table6"], {}),
    **dict.fromkeys(["gw_figure11", "gw_figure12", "kmh_table4", "kmh_table5", "improvements"], {}),
    "gw_table5": {"sizes": [(60, 80)]},
    "resolution": {"widths": [42]},
    "alignment_errors": {"errors": {"nodes": [0, 8]}},
}


@pytest.fixture(scope="module")
def study():
    small = {"shape": (128, 128), "scale": 0.6, "x": 0, "y": 0, "background": "white"}
    data = gl.datasets.synthetic("controlled_uncontrolled", people=15, images=4, seed=5, **small)
    return Study(data, first_people(data, 3))


@pytest.fixture
def one_split(monkeypatch):
    def evaluate(methods, **options):
        return gl.evaluate(methods, resamples=20, **options | {"splits": 1})

    monkeypatch.setattr(study_module, "evaluate", evaluate)


@pytest.mark.parametrize("name", RUNS)
def test_nobody_is_both_trained_and_tested_on(name, study, one_split):
    table = getattr(experiments, name)(study, **RUNS[name])  # `evaluate` refuses or names a leak
    assert not table.note.str.contains("test people").any()
    assert table.query("measure == 'rank 1'").rate.max() > 0.5


def test_kmh_own_leaks_are_named_and_others_refused(study, one_split):
    table = experiments.kmh_table4(study, own=study)
    assert set(table.method[table.note == kmh.SEEN]) == {"own weights", "reciprocal weights"}
    table = experiments.kmh_figure4(study)
    assert set(table.method[table.note != ""]) == {"from all", "same half"}
    with pytest.raises(ValueError, match="other weights.*both trained and tested"):
        experiments.kmh_table4(study, other=study)


def test_finders_never_meet_their_training_people(study):
    assert len(study.test) == 48
    assert set(study.training.people).isdisjoint(study.test.people)
    default = Study(gl.datasets.synthetic(people=54, images=1))
    assert (len(default.training), len(default.test)) == (18, 36)
    assert set(default.training.people).isdisjoint(default.test.people)


@pytest.mark.parametrize("name", ["gw_table2", "kmh_table4", "personal_weights"])
def test_shuffled_labels_give_chance(name, study):
    rates = []
    for seed in range(4):
        people = np.random.default_rng(seed).permutation(study.test.people)
        shuffled = Study(gl.datasets.FaceSet(study.test.sources, people))
        shuffled.once("ML", study.faces)
        rates += getattr(experiments, name)(shuffled).query("measure == 'rank 1'").rate.tolist()
    chance = {"gw_table2": 1 / 6, "kmh_table4": 3 / 23, "personal_weights": 1 / 12}[name]
    assert np.mean(rates) == pytest.approx(chance, rel=0.5)


def test_a_gain_is_the_difference_of_its_two_rows(study):
    table = experiments.kmh_table4(study).set_index(["method", "measure"]).rate
    gain = table["own weights", "rank 1"] - table["no weights", "rank 1"]
    assert table["own weights", "gain in rank 1"] == pytest.approx(gain)


def test_kmh_match_each_image_against_all_the_others(study):
    x = np.array([face.graph.magnitudes.ravel() for face in study.faces()])
    cosines = x @ x.T - 100 * np.eye(len(x))
    right = study.test.people[cosines.argmax(axis=1)] == study.test.people
    row = experiments.kmh_table4(study, own=study).iloc[0]
    assert (row["method"], row["count"], row["total"]) == ("no weights", right.sum(), 48)


def test_the_rivals_are_aligned_by_the_labels_that_there_are(study):
    assert study.truly_aligned() is study.faces("GT")
    table = pd.DataFrame(study.test.eyes.reshape(-1, 4), columns=EYE_COLUMNS)
    photos = gl.datasets.FaceSet(study.test.sources, table.assign(person=study.test.people))[:6]
    faces = zip(Study(photos).truly_aligned(), photos.eyes, strict=True)
    eyes = np.array([face.pose.to_frame(points) for face, points in faces])
    assert eyes.std(axis=0).max() < 0.01
    assert np.ptp(eyes[0, :, 0]) == pytest.approx(56, abs=2)


def test_weights_travel_to_each_other_set(study):
    halves = [Study(study.test[rows]) for rows in (np.s_[:24], np.s_[24:])]
    for half, name, faces in zip(halves, "ab", (np.s_[:24], np.s_[24:]), strict=True):
        half.data.name = name
        half.once("ML", lambda faces=faces: study.faces()[faces])
    table = experiments.weight_transfer(halves[0], halves[1:]).query("measure == 'rank 1'")
    assert (table.tested + " " + table.weights).tolist() == ["a none", "a b", "b none", "b a"]
    with pytest.raises(ValueError, match="others"):
        experiments.weight_transfer(study)


def test_the_jackknife_of_means_is_the_paired_t_interval():
    a, b = np.random.default_rng(0).normal(size=(2, 12))
    means = lambda rows: {("a",): a[rows].mean(), ("b",): b[rows].mean()}  # noqa: E731
    gain = jackknife(means, np.arange(12), ["name"], "mean", [("a", "b")]).iloc[-1]
    assert (gain.measure, gain.versus) == ("gain in mean", "b")
    assert (gain.low, gain.high) == pytest.approx(stats.ttest_rel(a, b).confidence_interval())


def test_the_jackknife_covers_the_truth_when_a_persons_images_agree():
    rng, people, covered = np.random.default_rng(0), np.repeat(np.arange(50), 4), []
    for _ in range(200):
        x = rng.normal(size=50)[people] + rng.normal(0, 0.3, 200)
        row = jackknife(lambda rows, x=x: {("x",): x[rows].mean()}, people, ["name"], "mean")
        covered.append(row.low.item() < 0 < row.high.item())
    assert 0.91 < np.mean(covered) < 0.99


def test_node_errors_measure_a_known_shift(study):
    shifted = Study(study.data, study.training)
    for kind, shift in {"EBGM": 3, "ML": 0}.items():
        faces = [
            gl.Face.from_landmarks(np.ones((200, 200)), f.landmarks + [shift * f.scale, 0])
            for f in study.faces("GT")
        ]
        shifted.once(kind, lambda faces=faces: faces)
    errors = experiments.gw_figure7(shifted).groupby("graphs")[["error", "error_x"]].mean()
    np.testing.assert_allclose(errors, [[3, 3], [0, 0]], atol=0.05)
    gain = experiments.finder_errors(shifted).query("nodes == 'all' and versus == 'ML'")
    np.testing.assert_allclose(gain[["value", "low", "high"]], 3, atol=0.05)


def test_training_sizes_fit_the_data(study):
    table = experiments.training_size(study, sizes=(8, 500), tests=12)
    assert table.training_graphs.tolist() == [8, 8, 8]
    assert table.error[:2].between(0.5, 10).all()
    assert table.value[2] == pytest.approx(table.milliseconds[0] - table.milliseconds[1])


def test_retraining_needs_only_the_eyes(study):
    test = study.test
    eyes = pd.DataFrame(test.eyes.reshape(-1, 4), columns=EYE_COLUMNS)
    photos = gl.datasets.FaceSet(test.sources, eyes.assign(person=test.people))[:16]
    _, faces = experiments.retrain_finder(photos)
    errors = np.array([face.landmarks for face in faces]) - test.landmarks[:16]
    assert np.median(np.linalg.norm(errors[:, gl.LONDON.inner], axis=2)) < 2


def test_the_f_map_names_each_wavelet(study):
    table = experiments.kmh_figure3(study)
    values = np.array([face.graph.magnitudes[18, 2 * 8 + 5] for face in study.faces()])
    f = table.query("node == 'nose_tip' and level == 2 and direction == 5").F.item()
    assert f == pytest.approx(stats.f_oneway(*values.reshape(12, 4)).statistic, rel=1e-4)
    means = experiments.mean_f(table).set_index(["by", "group"]).F
    assert means["level", 2] == pytest.approx(table.F[table.level == 2].mean())
    summary = experiments.f_summary(study).query("versus.isna()").set_index("part").value
    assert summary["horizontal stripes"] == pytest.approx(means["direction", 4], rel=1e-4)
    ratio = stats.f_oneway(*(f for _, f in table.groupby("level").F)).statistic * 4 / 2075
    assert summary["level"] == pytest.approx(ratio / (1 + ratio), rel=1e-3)


def test_a_condition_that_changes_nothing_causes_no_variance(study):
    table = {"person": np.repeat([*"abc"], 4), "yaw": [0, 0, 1, 1] * 3, "light": [0, 1] * 6}
    data = gl.datasets.FaceSet(study.test[np.repeat(range(0, 12, 2), 2)].sources, table)
    values = experiments.kmh_table3(data).query("versus.isna()").groupby("condition").value
    assert values.max()["light"] == 0 < values.min()["yaw"]


def test_histograms_and_outliers(study):
    counts = experiments.gw_figure5(study, pairs=100).groupby(["pairs", "function"])["count"].sum()
    assert counts["same"].between(70, 72).all() and counts["different"].between(98, 100).all()
    bins = experiments.gw_figure5(study).query("function == 'D_C'").set_index("pairs")["count"]
    shared = np.minimum(bins["same"].array / 72, bins["different"].array / (48 * 47 / 2 - 72)).sum()
    overlap = experiments.class_overlap(study).set_index("function").value
    assert overlap["D_C"] == pytest.approx(shared)
    table = experiments.outlier_test(study, [1.5]).query("versus.isna()")
    flagged = table.set_index("graphs").rate
    assert flagged["on the face"] + 0.2 < flagged["turned by 45°"]


@pytest.fixture
def photos(study, tmp_path):
    for row, person in enumerate(study.test.people[:16]):
        (tmp_path / "=photos" / person).mkdir(parents=True, exist_ok=True)
        pixels = (255 * study.test.images[row]).astype(np.uint8)
        Image.fromarray(pixels).save(tmp_path / "=photos" / person / f"{row}.png")
    return tmp_path / "=photos"


def test_reproduce_on_a_folder_skips_resumes_and_overwrites_nothing(photos, tmp_path, capsys):
    out, names = tmp_path / "out", ["kmh_table4", "gw_figure7", "kmh_table5"]
    first, second = experiments.reproduce(names, photos, out, quick=True)
    assert "Skipped gw_figure7: Node errors need landmark files" in capsys.readouterr().out
    table = pd.read_csv(first)
    stamp = ["'=photos", running.SEED, gl.__version__]
    assert table[["data", "seed", "version"]].drop_duplicates().to_numpy().tolist() == [stamp]

    written, contents = first.stat().st_mtime_ns, second.read_bytes()
    second.unlink()
    experiments.reproduce(names, photos, out, quick=True)
    assert (first.stat().st_mtime_ns, second.read_bytes()) == (written, contents)

    next(photos.glob("*/*.png")).unlink()
    with pytest.raises(FileExistsError, match="not from a run with these data"):
        experiments.reproduce(names, photos, out, quick=True)
    for own in (b"my,table\n1,2\n", b"", b"\xff\xfe\x00"):
        first.write_bytes(own)
        with pytest.raises(FileExistsError, match="--out"):
            experiments.reproduce(names, None, out)
        assert first.read_bytes() == own


def test_reproduce_adds_the_real_faces_once_they_are_there(study, tmp_path, monkeypatch, capsys):
    def offline(name, **_):
        if name in REAL:
            raise OSError("no network")
        return study

    monkeypatch.setattr(running, "build_study", offline)
    [path] = experiments.reproduce("kmh_figure3", out=tmp_path)
    assert "Skipped the real faces: no network" in capsys.readouterr().out
    before = path.read_bytes()
    monkeypatch.setattr(running, "build_study", lambda name, **_: study)
    experiments.reproduce("kmh_figure3", out=tmp_path)
    assert path.read_bytes().startswith(before)
    assert pd.read_csv(path).data.value_counts().tolist() == [2080] * 4


def test_reproduce_runs_a_name_once_and_lets_each_set_go(study, tmp_path, monkeypatch):
    built, alive = [], []

    def build(name, **_):
        alive.append(sum(reference() is not None for reference in built))
        built.append(weakref.ref(fresh := copy.copy(study)))
        return fresh

    monkeypatch.setattr(running, "build_study", build)
    [path] = experiments.reproduce(["kmh_figure3", "kmh_figure3"], out=tmp_path)
    assert alive == [0] * 4
    assert pd.read_csv(path).data.value_counts().tolist() == [2080] * 4


def test_lfw_is_not_downloaded_unasked(study, tmp_path, monkeypatch, capsys):
    def without_lfw(name, **options):
        return build_study(name, **options) if name == "LFW" else study

    for variable in ("GABORLAB_DATA", "GABORLAB_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path / "empty"))
    monkeypatch.setattr(gl.datasets, "lfw", lambda: pytest.fail("This would download LFW."))
    monkeypatch.setattr(running, "build_study", without_lfw)
    [path] = experiments.reproduce(["kmh_figure3", "weight_transfer"], out=tmp_path)
    assert "Skipped LFW" in capsys.readouterr().out
    assert pd.read_csv(path).data.unique().tolist()[1:] == ["ORL", "London"]


def test_reproduce_refuses_at_once(tmp_path):
    with pytest.raises(ValueError, match="choose from gw_figure5"):
        experiments.reproduce(["table9"], out=tmp_path)
    with pytest.raises(ValueError, match="make results"):
        experiments.reproduce(out=gl.locations.results_folder())
    with pytest.raises(ValueError, match="a quick run has no real faces"):
        experiments.reproduce("weight_transfer", out=tmp_path, quick=True)
    with pytest.raises(TypeError, match="not a data set"):
        experiments.gw_table1("photos/")
