import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imread
from matplotlib.text import Text

from tests.pictures import samples
from tests.pictures.samples import halves, one_to_a_cell, overlaps, scatter, word_map, words
from wordvane.pictures import save
from wordvane.pictures._figure import draw_figure
from wordvane.pictures._sheet import Sheet


def drawn(picture, inches=None):
    """(text, left, bottom, right, top) of each text in points, as matplotlib itself lays it out for a PNG."""
    figure = draw_figure(picture, inches).figure
    figure.set_dpi(288)
    renderer = FigureCanvasAgg(figure).get_renderer()
    texts = figure.findobj(Text)
    assert min(text.get_fontsize() for text in texts) >= 7
    boxes = []
    for text in texts:
        # The inked box, since the line's box includes the font's generous leading.
        width, height, depth = renderer.get_text_width_height_descent(text.get_text(), text.get_fontproperties(), False)
        left = text.get_window_extent(renderer).x0
        bottom = text.get_transform().transform(text.get_position())[1] - depth
        assert figure.bbox.contains(left, bottom) and figure.bbox.contains(left + width, bottom + height)
        boxes.append((text.get_text(), *np.array([left, bottom, left + width, bottom + height]) / 4))
    return boxes


@pytest.mark.parametrize(
    "picture",
    [
        word_map(words(400), 12, 16, hexagonal=True, title="A long title " * 9, **halves(12, 16)),
        scatter([word * 3 for word in words(400)], clusters=np.arange(400) % 50),
    ],
    ids=["map", "plot"],
)
def test_a_crowded_figure_has_no_overlap_and_says_how_many_labels_fit(picture):
    boxes = drawn(picture, 5)
    assert overlaps(boxes) == []
    count = sum(box[0].rstrip("…").isalpha() and box[0].islower() for box in boxes)
    assert 30 < count < 400
    assert any(f"{count} labelled" in box[0] for box in boxes)


@pytest.mark.parametrize("picture", samples.EDGE_CASES.values(), ids=samples.EDGE_CASES)
def test_degenerate_pictures_are_drawn(picture):
    boxes = drawn(picture, 5)
    assert (getattr(picture, "words", None) or picture.labels)[0] in [box[0] for box in boxes]
    assert overlaps(boxes) == []


def test_the_legend_makes_room_for_tall_names():
    names = [f"a long name with many accents {number} Ệ\u0301\u0301\u0301\u0301\u0323\u0323" for number in range(8)]
    boxes = drawn(scatter(words(8), clusters=np.arange(8), cluster_names=names), 3)
    assert set(names) <= {box[0] for box in boxes}
    assert overlaps(boxes) == []


def test_words_or_cell_names_lie_in_their_cells():
    names = ["p", "q", "r", "s"]
    for label_cells, (a, b, c, d) in ((False, "abcd"), (True, names)):
        picture = one_to_a_cell(list("abcd"), 2, cell_names=names, label_cells=label_cells)
        at = {text: np.array([left, bottom]) for text, left, bottom, *_ in drawn(picture)}
        side = at[b][0] - at[a][0]
        assert side > 50
        assert at[c] - at[a] == pytest.approx([0, -side], abs=4)
        assert at[d] - at[a] == pytest.approx([side, -side], abs=4)


def test_markup_mathematics_and_control_characters_stay_text(tmp_path):
    picture = one_to_a_cell([*samples.MARKUP, *samples.UNSEEN], 1, title="$\\bad$ <script>")
    widths = {text: right - left for text, left, _, right, _ in drawn(picture)}
    assert {*samples.MARKUP, *samples.UNSEEN.values()} <= set(widths)
    save(picture, tmp_path / "map.svg")  # as mathematics, the title would raise
    tags = {node.tag.split("}")[1] for node in ElementTree.parse(tmp_path / "map.svg").iter()}
    assert "path" in tags and not tags & {"script", "img"}


@pytest.mark.filterwarnings("error", "ignore:Right-to-left words need")
def test_other_scripts_use_the_fonts_that_have_them(tmp_path):
    labels = ["مرحبا", "שלום", "Ελλάδα", "привет", "mixedשלום"]  # matplotlib's own font has these
    picture = one_to_a_cell(labels, 2)
    assert set(labels) <= {box[0] for box in drawn(picture)}
    save(picture, tmp_path / "map.png")


def test_characters_that_no_font_has_give_one_warning(tmp_path):
    with pytest.warns(UserWarning, match=r"No installed font has 2 .* U\+10FF00") as caught:
        save(one_to_a_cell(["a\U0010ff00", "\U0010ff01"], 2), tmp_path / "map.svg")
    assert len(caught) == 1


def test_the_callers_matplotlib_settings_change_nothing(tmp_path):
    picture = one_to_a_cell(["a_b", "50%"], 2, **halves(1, 2))
    save(picture, tmp_path / "plain.png", width=3)
    settings = {"text.usetex": True, "savefig.bbox": "tight", "savefig.transparent": True, "font.family": "serif"}
    with matplotlib.rc_context(settings | {"figure.facecolor": "black", "figure.autolayout": True, "font.size": 30}):
        save(picture, tmp_path / "styled.png", width=3)
    plain = imread(tmp_path / "plain.png")
    assert plain.shape[1] == 900
    assert (plain[..., :3].sum(axis=2) < 1.5).sum() > 500, "no ink"
    assert np.array_equal(plain, imread(tmp_path / "styled.png"))


def test_only_figures_import_matplotlib_and_none_imports_pyplot(tmp_path):
    script = """
import sys, numpy
from wordvane.pictures import ScatterPicture, save
picture = ScatterPicture(title="t", labels=["a"], points=numpy.zeros((1, 2)))
save(picture, sys.argv[1] + "/a.html")
assert "matplotlib" not in sys.modules
save(picture, sys.argv[1] + "/a.svg")
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


def test_no_text_touches_the_side_of_the_sheet():
    sheet = Sheet(200, 100)
    assert not sheet.write("label", [(1, 50, 0), (199, 50, 1)], 8, "black")
    assert sheet.write("label", [(10, 50, 0)], 8, "black")
