import math

import numpy as np
import pytest

from tests.pictures import samples
from tests.pictures.browsing import Viewer
from tests.pictures.samples import halves, one_to_a_cell, overlaps, scatter, word_map, words
from wordvane.pictures import CurvePoint, notebook_html

MIDDLE = (288 + (1100 - 288) / 2, 320)


@pytest.mark.parametrize(
    "make",
    [
        lambda: word_map(words(3000), 30, 30, hexagonal=True, **halves(30, 30)),
        lambda: word_map(words(50_000), 200, 200),
        lambda: scatter([f"{word} {samples.SCRIPTS[i % 8]}" for i, word in enumerate(words(1200))]),
        lambda: scatter(words(50_000), clusters=np.arange(50_000) % 7 - 1),
    ],
    ids=["regions", "large map", "scripts", "large plot"],
)
def test_labels_never_overlap_and_more_appear_as_you_zoom(show, make):
    viewer = show(make())
    before = viewer.labels()
    assert len(before) > 50
    viewer.page.keyboard.press("+")
    assert len(viewer.labels().keys() - before.keys()) > 20
    assert overlaps(viewer.boxes()) == []
    for key in ("+", "ArrowLeft", "-", "0"):
        viewer.page.keyboard.press(key)
        assert overlaps(viewer.boxes()) == []


def test_the_earliest_word_of_a_crowd_gets_the_label_and_zooming_shows_them_all(show):
    crowd = words(30)
    viewer = show(word_map(crowd, 41, 41, cells=[(20, 20)] * 30))
    assert list(viewer.labels()) == [crowd[0]]
    viewer.search(crowd[0])
    assert set(viewer.labels()) == set(crowd)


def test_search_flies_to_the_best_match(show):
    viewer = show(word_map([*words(2000), "Cafétéria", "CAFE", "café"], 30, 30), reduced_motion="no-preference")
    viewer.page.fill("#search", "café")
    assert viewer.page.get_by_role("option").all_text_contents() == ["café", "CAFE", "Cafétéria"]
    viewer.page.keyboard.press("ArrowDown")
    viewer.page.keyboard.press("Enter")
    viewer.page.wait_for_function(
        "([x, y]) => drawn.some(([text, l, t, r, b]) => text == 'CAFE' && l < x && x < r && t < y && y < b)", arg=MIDDLE
    )
    assert viewer.page.inner_text("#pinned .found") == "CAFE"
    viewer.page.fill("#search", "zzz")
    assert viewer.page.inner_text("#matches") == "Not in this picture"


@pytest.mark.parametrize("hexagonal", [False, True])
def test_hover_and_click_list_the_words_of_a_cell(show, hexagonal):
    cells = [(0, 2), (1, 2), (1, 2), (2, 2)]
    viewer = show(word_map(["above", "cat", "dog", "below"], 3, 5, cells=cells, hexagonal=hexagonal))
    labels = viewer.labels()
    x, y = labels["cat"]
    assert labels["above"][1] < y < labels["below"][1]
    assert (x - labels["above"][0] > 40) == hexagonal
    viewer.page.mouse.move(x + 50, y)
    assert viewer.card("hover") == ["cat", "dog"]
    viewer.page.mouse.click(x - 50, y)
    assert viewer.card() == ["cat", "dog"]
    assert viewer.page.inner_text("#pinned h3") == "Row 1, column 2"
    viewer.page.keyboard.press("Escape")
    assert viewer.page.is_hidden("#pinned")


def test_mouse_keys_and_fingers_move_the_view(show):
    viewer = show(word_map(["a", "b"], 9, 9, cells=[(4, 4), (4, 5)]), has_touch=True)
    page, start = viewer.page, viewer.labels()
    x, y = start["a"]

    def gap():
        return math.dist(*viewer.labels().values()) / math.dist(*start.values())

    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 40, y + 30)
    page.mouse.up()
    assert viewer.labels()["a"] == pytest.approx((x + 40, y + 30), abs=1)
    assert page.is_hidden("#pinned")
    page.mouse.wheel(0, -150)
    assert gap() == pytest.approx(2**0.5, abs=0.03)
    assert viewer.labels()["a"] == pytest.approx((x + 40, y + 30), abs=1)
    page.keyboard.press("0")
    page.keyboard.press("ArrowRight")
    assert viewer.labels()["a"] == pytest.approx((x - 60, y), abs=1)

    touch = page.context.new_cdp_session(page)
    for kind, reach in (("touchStart", 50), ("touchMove", 100)):
        fingers = [{"x": x - reach, "y": y}, {"x": x + reach, "y": y}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert gap() == pytest.approx(2, abs=0.05)


def test_the_panel_switches_colours_and_labels_and_shows_training(show):
    picture = one_to_a_cell(
        ["low", "high"],
        2,
        u_matrix=np.array([[0.1, 0.9]]),
        cell_names=["first", "second"],
        curve=[CurvePoint(1, 0.9, estimated=True), CurvePoint(2, 0.7), CurvePoint(3, 0.5)],
        quantization_error=0.5,
        topographic_error=0.125,
        **halves(1, 2),
    )
    viewer = show(picture)
    page = viewer.page
    west, east = ((x, y + 60) for x, y in viewer.labels().values())
    by_region = viewer.color_at(*west)
    page.click("text=U-matrix")
    assert viewer.color_at(*west) != by_region
    assert sum(viewer.color_at(*west)) > sum(viewer.color_at(*east)) + 100
    page.click("text=Cell names")
    assert list(viewer.labels()) == ["first", "second"]
    assert page.locator("#errors dd").all_text_contents() == ["0.500", "0.125"]
    page.hover("#curve", position={"x": 40, "y": 30})
    assert page.inner_text("#reading") == "Epoch 1: 0.9000, estimated"


def test_a_plot_keeps_its_axes_and_its_legend_singles_out_a_cluster(show):
    long_text = "A long text, " * 10 + "whose end can be searched."
    points = [(0, 0), (1, 0), (0, 1)]
    viewer = show(scatter(["a", "b", long_text], points=points, clusters=np.array([0, -1, 1]), cluster_names=["A"]))
    (a, b, text), inks = viewer.labels().values(), {box[5] for box in viewer.boxes()}
    assert b[0] > a[0] + 300 and text[1] < a[1] - 300 and len(inks) == 3
    assert viewer.page.locator(".key bdi").all_text_contents() == ["No cluster", "A", "Cluster 1"]
    viewer.page.click("text=No cluster")
    assert list(viewer.labels()) == ["b"]
    viewer.search("whose end")
    assert viewer.page.inner_text("#pinned h3") == long_text


@pytest.mark.parametrize("count", [3, 3000], ids=["few", "a crowd"])
def test_dots_have_the_colours_of_the_legend(show, count):
    points = [(-1, -1), (0, 0), *[(1, 1)] * (count - 2)]
    viewer = show(scatter(words(count), points=points, clusters=np.minimum(np.arange(count), 2)))
    swatch = viewer.page.locator(".swatch").nth(1).evaluate("swatch => getComputedStyle(swatch).backgroundColor")
    assert "rgb({}, {}, {})".format(*viewer.color_at(*MIDDLE)) == swatch


def test_markup_and_control_characters_stay_text(show):
    labels = [*samples.MARKUP, *samples.SCRIPTS, *samples.UNSEEN]
    attack = samples.MARKUP[1]
    regions = {"regions": np.zeros((7, 3), int), "region_names": [attack]}
    viewer = show(one_to_a_cell(labels, 3, title="</title>$data" + attack, groups=[attack] * len(labels), **regions))
    viewer.page.fill("#search", "<")
    viewer.search("<img")
    viewer.page.keyboard.press("0")
    viewer.page.keyboard.press("Escape")
    wide = {samples.MARKUP[0], attack}  # neighbours too wide to show together
    assert set(viewer.labels()) | wide == {*samples.MARKUP, *samples.SCRIPTS, *samples.UNSEEN.values()}
    assert viewer.page.title() == "</title>$data" + attack
    assert viewer.card() == [attack]
    assert viewer.page.evaluate("[window.ran, document.images.length]") == [None, 0]


@pytest.mark.parametrize("picture", samples.EDGE_CASES.values(), ids=samples.EDGE_CASES)
def test_degenerate_pictures_can_be_read_and_searched(show, picture):
    labels = getattr(picture, "words", None) or picture.labels
    viewer = show(picture)
    assert labels[0] in viewer.labels()
    viewer.search(labels[-1])
    assert labels[-1] in viewer.labels()
    assert overlaps(viewer.boxes()) == []


def test_a_dense_screen_gets_every_pixel(show):
    viewer = show(scatter(["a", "b"]), device_scale_factor=2)
    assert viewer.page.evaluate("canvas.width / canvas.clientWidth") == 2
    assert list(viewer.labels()) == ["a", "b"]


def test_a_small_notebook_frame_is_sandboxed_and_gives_the_picture_its_width(new_page):
    page = new_page(viewport={"width": 420, "height": 640})
    page.set_content(notebook_html(one_to_a_cell(['"></iframe>', "b"], 2, **halves(1, 2))))
    frame = page.frames[1]
    assert list(Viewer(frame).labels()) == ['"></iframe>', "b"]
    assert frame.evaluate("origin") == "null"
    assert frame.evaluate("canvas.clientWidth == innerWidth")
    frame.click("#more")
    assert frame.is_visible("text=West")
