"""Seeing what a page draws, without knowing how it decides."""

# Notes the inked box of every text in the latest frame. A frame begins by filling the whole canvas.
RECORDER = """
const canvas2d = CanvasRenderingContext2D.prototype, { fillText, fillRect } = canvas2d;
canvas2d.fillRect = function (...box) { window.drawn = []; fillRect.apply(this, box); };
canvas2d.fillText = function (text, x, y) {
  const ink = this.measureText(text), { left, top } = window.origin2d ??= this.canvas.getBoundingClientRect();
  drawn.push([text, left + x - ink.actualBoundingBoxLeft, top + y - ink.actualBoundingBoxAscent,
              left + x + ink.actualBoundingBoxRight, top + y + ink.actualBoundingBoxDescent, this.fillStyle]);
  fillText.call(this, text, x, y);
};
"""
_AFTER_TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(drawn))))"


class Viewer:
    def __init__(self, page):
        self.page = page
        page.wait_for_function("() => window.drawn")

    def boxes(self):
        """(text, left, top, right, bottom, colour) of each label, in the page's pixels."""
        return self.page.evaluate(_AFTER_TWO_FRAMES)

    def labels(self):
        """The middle of each label."""
        return {text: ((left + right) / 2, (top + low) / 2) for text, left, top, right, low, _ in self.boxes()}

    def color_at(self, x, y):
        self.boxes()
        return self.page.evaluate(
            "([x, y]) => [...canvas.getContext('2d').getImageData(x - origin2d.left, y - origin2d.top, 1, 1).data]",
            [x, y],
        )[:3]

    def search(self, query):
        self.page.fill("#search", query)
        self.page.press("#search", "Enter")

    def card(self, name="pinned"):
        return self.page.locator(f"#{name} li").all_text_contents()
