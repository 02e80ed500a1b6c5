"""How long pictures take to save, and how smoothly their pages zoom in headless Chromium."""

import shutil
import statistics

import numpy as np

from benchmarks.harness import duration, timed
from wordvane.pictures import MapPicture, ScatterPicture, save

WORDS = 50_000
FRAME = 1 / 30  # the slowest that still looks smooth

# Zooms 28 times closer, a wheel step each frame, and returns each frame's milliseconds.
ZOOM = """async () => {
  const times = [];
  for (let step = 0; step < 80; step++) {
    const start = performance.now();
    canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: -18, clientX: 840, clientY: 430 }));
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - start);
  }
  return times;
}"""


def pictures(words):
    """Drawing costs the same wherever the words fall, so they are placed at random."""
    random = np.random.default_rng(0)
    for side in (50, 200):
        cells = random.integers(side, size=(len(words), 2))
        hits = np.bincount(cells @ (side, 1), minlength=side * side).reshape(side, side)
        rows, columns = np.indices((side, side)) * 4 // side
        yield MapPicture(
            title=f"{len(words):,} words, {side} x {side}",
            rows=side,
            columns=side,
            hexagonal=True,
            words=words,
            cells=cells,
            hits=hits,
            u_matrix=random.random((side, side)),
            regions=4 * rows + columns,
        )
    clusters = random.integers(20, size=len(words))
    points = 4 * random.normal(size=(20, 2))[clusters] + random.normal(size=(len(words), 2))
    yield ScatterPicture(title=f"{len(words):,} points", labels=words, points=points, clusters=clusters)


def run(bench):
    pages = {}
    for number, picture in enumerate(pictures(bench.words[:WORDS])):
        pages[picture.title] = bench.scratch / f"picture-{number}.html"
        for path in (pages[picture.title], bench.scratch / "picture.png"):
            seconds, _ = timed(save, picture, path)
            bench.report(f"Save {path.suffix}, {picture.title}", seconds, quality=f"{path.stat().st_size / 1e6:.1f} MB")

    if (chromium := shutil.which("chromium")) is None:
        bench.skip("Frames", "no chromium on PATH")
    elif playwright := bench.peer("playwright.sync_api"):
        with playwright.sync_playwright() as driver:
            page = driver.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1400, "height": 860})
            for title, path in pages.items():
                page.goto(path.as_uri())
                page.wait_for_timeout(1000)
                frames = [milliseconds / 1000 for milliseconds in page.evaluate(ZOOM)]
                slow = statistics.quantiles(frames, n=10)[-1]
                bench.report(
                    f"Frame while zooming, {title}, 90th percentile",
                    slow,
                    target=duration(FRAME),
                    met=slow <= FRAME,
                    quality=f"median {duration(statistics.median(frames))}; the screen allows 16.7 ms",
                )
