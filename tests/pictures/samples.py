"""Seeded pictures to draw."""

import itertools

import numpy as np

from wordvane.pictures import MapPicture, ScatterPicture

MARKUP = ["</script><script>ran=1</script>", "<img src=x onerror=ran=1>", "<!--", "$x$", "$\\frac$", "a--b&c"]
SCRIPTS = ["مرحبا", "שלום", "日本語", "한국어", "हिन्दी", "ภาษาไทย", "Ελλάδα", "Việt"]
UNSEEN = {
    "a\x00b": "a\\x00b",
    "\u202eabc": "\\u202eabc",
    "\xa0": "'\\xa0'",
    "\ud800": "\\ud800",
    "two\nlines": "two lines",
}


def words(count):
    """Different words of one to five syllables."""
    syllables = ["ka", "lo", "mig", "ny", "pre", "stu", "wi", "jo", "thra", "el", "quo", "di"]
    spelled = itertools.chain.from_iterable(itertools.product(syllables, repeat=length) for length in range(1, 6))
    return ["".join(parts) for parts in itertools.islice(spelled, count)]


def word_map(labels, rows, columns, *, cells=None, title="A map", **rest):
    random = np.random.default_rng(0)
    cells = random.integers((rows, columns), size=(len(labels), 2)) if cells is None else np.array(cells)
    hits = np.zeros((rows, columns), int)
    np.add.at(hits, tuple(cells.T), 1)
    u_matrix = rest.pop("u_matrix", random.random((rows, columns)))
    return MapPicture(
        title=title, rows=rows, columns=columns, words=labels, cells=cells, hits=hits, u_matrix=u_matrix, **rest
    )


def one_to_a_cell(labels, columns, **rest):
    rows = -(-len(labels) // columns)
    return word_map(labels, rows, columns, cells=[divmod(i, columns) for i in range(len(labels))], **rest)


def halves(rows, columns):
    return {"regions": np.tile(np.arange(columns) * 2 // columns, (rows, 1)), "region_names": ["West", "East"]}


def scatter(labels, *, points=None, title="A plot", **rest):
    points = np.random.default_rng(0).normal(size=(len(labels), 2)) if points is None else np.array(points)
    return ScatterPicture(title=title, labels=labels, points=points, **rest)


def overlaps(boxes):
    """Pairs of (text, left, top, right, bottom) that share any area."""
    left, top, right, bottom = np.array([box[1:5] for box in boxes], float).reshape(-1, 4).T
    shared = (left[:, None] < right) & (left < right[:, None]) & (top[:, None] < bottom) & (top < bottom[:, None])
    return [(boxes[i][0], boxes[j][0]) for i, j in np.argwhere(np.triu(shared, 1))]


EDGE_CASES = {
    "one word": word_map(["only"], 1, 1, u_matrix=np.zeros((1, 1))),
    "one row": word_map(words(20), 1, 30),
    "one column": word_map(words(20), 30, 1, hexagonal=True),
    "one full cell": word_map(words(40), 3, 3, cells=[(1, 1)] * 40),
    "one point": scatter(["only"]),
    "identical points": scatter(words(12), points=[(5.0, 5.0)] * 12, clusters=np.full(12, -1)),
    "points on a line": scatter(words(3), points=[(0, 1e-30), (0, 2e-30), (0, 3e-30)]),
}
