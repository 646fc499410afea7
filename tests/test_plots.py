"""The style, the pictures, and figures saved for reports."""

import contextlib
import io
import re
import subprocess
import sys
import zlib
from xml.etree import ElementTree

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from PIL import Image

import gaborlab as gl
from gaborlab import plots
from gaborlab.plots.saving import WIDTHS, figure_bytes, fit_to_width, text_problem

AWKWARD = r"50% $x_1$ <b>"
BANK = gl.GaborBank()
RATES = pd.DataFrame({"far": [0.1, 1], "width": [9, 3], "rate": [0.5, 1]})
RATES = RATES.assign(method="a", measure="rank 1", low=0, high=1)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def data():
    return gl.datasets.synthetic(people=2, images=1)


@pytest.fixture(scope="module")
def face(data):
    return gl.Face.from_landmarks(data.images[0], data.landmarks[0])


def curves(columns=1):
    figure, axes = plots.panels(1, columns, squeeze=False)
    for ax in axes[0]:
        ax.plot([[0, 1], [3, 2]], label=[plots.plain(AWKWARD), plots.plain("_other")])
        ax.set(xlabel="false-accept rate (percent)", ylabel="rate", title="A title of some length")
        ax.legend()
    return figure


def svg_texts(figure, width="page"):
    root = ElementTree.fromstring(figure_bytes(figure, "svg", width))
    return root.findall(".//{http://www.w3.org/2000/svg}text")


def test_importing_and_drawing_change_no_setting():
    code = """if True:
        import matplotlib as mpl; mpl.use("agg"); before = dict(mpl.rcParams)
        import gaborlab as gl
        from gaborlab.plots.saving import figure_bytes
        figure_bytes(gl.plots.bank(gl.GaborBank()), "svg")
        gl.widgets.Explorer(lambda ax: ax.plot([1])).picture()
        assert dict(mpl.rcParams) == before"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_curves_differ_in_grey():
    assert len({line.get_linestyle() for line in curves().axes[0].lines}) == 2


@pytest.mark.parametrize("columns", [1, 3])
@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.filterwarnings("error")
def test_saved_text_is_real_large_enough_and_whole(width, columns):
    texts = svg_texts(curves(columns), width)
    sizes = [float(re.search(r"([\d.]+)px", text.get("style"))[1]) for text in texts]
    assert min(sizes) >= 7
    assert {AWKWARD, "\u200b_other"} <= {text.text for text in texts}


def test_files_have_the_width_asked_for_and_the_same_bytes_each_time(tmp_path):
    figure = curves()
    for kind in ("pdf", "svg", "PNG"):
        first = plots.save_figure(figure, tmp_path / f"a.{kind}", "column").read_bytes()
        assert (
            plots.save_figure(curves().axes[0], tmp_path / f"b.{kind}", 3.4).read_bytes() == first
        )
    pdf, png = (tmp_path / "a.pdf").read_bytes(), Image.open(tmp_path / "a.PNG")
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf and b"Date" not in pdf
    assert b"/MediaBox [ 0 0 244.8 " in pdf
    assert png.width == 1020 and round(png.info["dpi"][0]) == 300


def test_saving_one_chart_copies_no_other():
    first, _ = plots.roc(RATES), plots.rates(RATES[:1])
    figure_bytes(first, "svg")
    assert len(plt.get_fignums()) == 2


def test_saving_leaves_the_figure_and_other_files_alone(tmp_path):
    figure, path = curves(), tmp_path / "a.pdf"
    size, count = figure.get_size_inches().copy(), len(plt.get_fignums())
    path.write_text("mine")
    with pytest.raises(FileExistsError):
        plots.save_figure(figure, path, "column")
    assert path.read_text() == "mine"
    assert (figure.get_size_inches() == size).all() and len(plt.get_fignums()) == count
    assert plots.save_figure(figure, path, overwrite=True).read_bytes().startswith(b"%PDF")


@pytest.mark.filterwarnings("error")
def test_a_plain_matplotlib_figure_with_a_colour_bar_is_saved():
    figure, ax = plt.subplots()
    figure.colorbar(ax.imshow(np.eye(3)), label="value")
    assert text_problem(fit_to_width(figure, 3.4)) is None


def test_text_that_cannot_fit_is_reported():
    figure, ax = plots.panels()
    ax.text(0.5, 0.5, "one"), ax.text(0.5, 0.5, "two")
    with pytest.warns(UserWarning, match="'one' and 'two' overlap"):
        figure_bytes(figure, "pdf")


@given(st.text(r"$\_^{}%a <", min_size=1).filter(str.strip))
def test_any_text_is_drawn_letter_for_letter(text):
    figure, file = Figure(), io.StringIO()
    figure.text(0, 0, plots.plain(text))
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg")
    assert ElementTree.fromstring(file.getvalue()).findtext(".//{*}text").lstrip("\u200b") == text


@pytest.fixture(scope="module", params=["张三", "さくら", "김민준", "สมชาย", "प्रिया"])
def name(request):
    """A name that matplotlib's own font cannot draw, and an installed one can."""
    for path in font_manager.findSystemFonts():
        with contextlib.suppress(RuntimeError):
            if all(FT2Font(path).get_char_index(ord(letter)) for letter in request.param):
                return request.param
    pytest.skip(f"needs a font that has {request.param}, such as one of Noto's")


@pytest.mark.filterwarnings("error:Glyph")
def test_a_name_in_any_script_is_drawn_everywhere(name, data):
    ours = plots.rates(RATES[:1].assign(method=name), hue="method").set(xlabel=name)[0].figure
    given = plots.contact_sheet([np.eye(9)], Figure().subplots(), [name]).figure
    with plt.rc_context():
        plots.use_style()
        own = plt.figure().suptitle(name).figure
    for figure in (ours, given, own):
        figure.savefig(io.BytesIO(), format="png")
    foreign = Figure().suptitle(name).figure
    figure_bytes(foreign, "png", dpi=50)
    for stream in re.findall(rb"stream\n(.*?)\nendstream", figure_bytes(foreign, "pdf"), re.DOTALL):
        assert not zlib.decompress(stream).startswith(b"OTTO")  # not TrueType, as the PDF would say
    assert re.search("font[^;]*'DejaVu Sans'.*, '", svg_texts(ours)[-1].get("style"))
    explorer = gl.widgets.Explorer(lambda ax, who: ax.set_title(who), size=(2, 1), who="Ann")
    assert explorer.picture() != explorer.set(who=name).picture()
    gl.datasets.FaceSet(data.sources, [name, name])._repr_png_()


def test_ordinary_text_keeps_its_one_font():
    title = plots.image(np.eye(3), title="Zoë at 30°, σ → π").title
    title.figure.savefig(io.BytesIO(), format="png")
    assert title.get_fontfamily() == ["DejaVu Sans"]


@pytest.mark.parametrize(("black", "white"), [(-1, 1), (0, 255), (0, 65535)])
def test_a_photo_looks_the_same_in_any_range(data, black, white):
    other = black + (white - black) * data.images[0]
    for plot in (plots.image, lambda image: plots.contact_sheet([image])):
        drawn, expected = (plot(image).images[0] for image in (other, data.images[0]))
        np.testing.assert_allclose(drawn.get_array(), expected.get_array(), atol=1e-4)
        assert drawn.get_clim() == (0, 1)


def test_a_sweep_is_drawn_in_the_order_of_its_setting():
    assert plots.sweep(RATES, "width").lines[0].get_xydata().tolist() == [[3, 1], [9, 0.5]]


def test_a_face_is_not_drawn_off_another_photo(face):
    with pytest.raises(ValueError, match="found in"):
        plots.face(face, image=np.eye(40))


@pytest.mark.parametrize("shape", [(40, 30), (3400, 1700)])
def test_a_point_lies_on_its_pixel(shape):
    image, (x, y) = np.zeros(shape), (shape[1] // 3, shape[0] // 4)
    half = shape[0] // 100
    image[y - half : y + half + 1, x - half : x + half + 1] = 1
    ax = plots.image(image, Figure(facecolor="black").subplots())
    file = io.BytesIO()
    ax.figure.savefig(file, format="png")
    picture = np.asarray(Image.open(file).convert("L"))[::-1]
    drawn = np.argwhere(picture > 128).mean(axis=0)[::-1] + 0.5
    assert np.allclose(drawn, ax.transData.transform((x, y)), atol=1.5)


def test_signed_maps_are_centred_on_zero():
    assert plots.signed([[-1, 4]]).images[0].get_clim() == (-4, 4)
    dots = plots.node_values([[0, 0], [1, 1]], [-1, 4], cmap=plots.SIGNED).collections[0]
    assert dots.get_clim() == (-4, 4)


def test_a_spectrum_is_drawn_where_the_wave_vector_points():
    picture = plots.spectrum(BANK.spectra((64, 48))[3]).images[0]
    values, (left, right, bottom, top) = picture.get_array(), picture.get_extent()
    row, column = np.unravel_index(values.argmax(), values.shape)
    peak = left + (column + 0.5) / 48 * (right - left), top + (row + 0.5) / 64 * (bottom - top)
    assert np.allclose(peak, BANK.wave_vectors[3], atol=0.07)


def test_a_faces_nodes_are_drawn_at_its_landmarks(data, face):
    assert np.allclose(
        plots.face([face, None], image=data.images[0]).lines[1].get_xydata(), face.landmarks
    )
    assert np.allclose(plots.face(face).lines[1].get_xydata(), face.graph.points)


def test_things_draw_themselves_without_pyplot(data, face):
    for thing in (face, face.graph, BANK, data):
        assert np.asarray(Image.open(io.BytesIO(thing._repr_png_()))).std() > 10
    assert data[:0]._repr_png_().startswith(b"\x89PNG")
    assert not plt.get_fignums()


def test_a_contact_sheet_takes_faces_gaps_and_any_names(face):
    ax = plots.contact_sheet([face, None, np.zeros((9, 30, 3))], labels=[AWKWARD, 7, "x" * 99])
    assert {AWKWARD, "×", "7"} <= {text.text for text in svg_texts(ax)}


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda: plots.image("photo.jpg"), "read_image"),
        (lambda: plots.face(None), "image=photo"),
        (lambda: plots.heatmap(np.ones((4, 4), complex)), "abs"),
        (lambda: plots.jet(np.ones(72)), "bank that it came from"),
        (lambda: plots.wavelet(BANK), "bank.kernel"),
        (lambda: plots.contact_sheet([]), "no images"),
        (lambda: plots.contact_sheet(np.ones((30, 20, 3))), "one image"),
        (lambda: plots.contact_sheet([np.eye(3)] * 2, labels=["a", "b", "c"]), "3 labels for 2"),
        (lambda: plots.phase(np.ones((4, 4))), "complex"),
        (lambda: plots.responses(np.ones((4, 4, 20)), BANK), "that bank"),
        (lambda: plots.graph(np.ones((68, 2)), layout=gl.LONDON), "68 points"),
        (lambda: plots.f_map(np.ones((52, 20))), "bank.directions"),
        (lambda: plots.by_person([1, np.nan], ["a", "b"]), "finite"),
        (lambda: plots.roc({"a": ([2], [1])}, far=1), "0.01 for 1%"),
        (lambda: plots.roc(pd.concat([RATES, RATES])), "Several curves"),
        (lambda: plots.sweep(pd.concat([RATES, RATES]), "width"), "Several curves"),
        (lambda: plots.rates(RATES[:1].assign(rate=97.3)), "Divide by 100"),
        (lambda: plots.beside_published("gw_table1", function=["D_C", "D_c"]), "'D_c'"),
        (lambda: plots.image(np.eye(3), plots.panels(1, 2)[1]), r"axes\[0\]"),
        (lambda: figure_bytes(BANK, "pdf"), "not a figure"),
        (lambda: figure_bytes(curves(), "jpg"), r"\.pdf"),
        (lambda: figure_bytes(curves(), "pdf", "poster"), "column"),
    ],
)
def test_mistakes_get_a_remedy(call, remedy):
    with pytest.raises((TypeError, ValueError), match=remedy):
        call()
