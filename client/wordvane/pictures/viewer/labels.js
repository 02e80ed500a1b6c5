const FONT_FAMILY = getComputedStyle(document.body).fontFamily;
const TILE = 2;
const PATCH = 16;
const [FREE, DOTTED, TAKEN] = [0, 1, 2];

/** Which parts of the canvas are taken, in tiles of TILE pixels. Boxes are rounded outwards. */
class Occupancy {
  constructor(width, height) {
    this.columns = Math.ceil(width / TILE) + 1;
    this.rows = Math.ceil(height / TILE) + 1;
    this.tiles = new Uint8Array(this.columns * this.rows);
  }

  /** Whether `test(start, end)` holds for every run of tiles in the box around (x, y). */
  everyRun(x, y, width, height, test) {
    const left = Math.max(0, Math.floor((x - width / 2) / TILE));
    const right = Math.min(this.columns, Math.ceil((x + width / 2) / TILE));
    const bottom = Math.min(this.rows, Math.ceil((y + height / 2) / TILE));
    for (let row = Math.max(0, Math.floor((y - height / 2) / TILE)); left < right && row < bottom; row++) {
      if (!test(row * this.columns + left, row * this.columns + right)) return false;
    }
    return true;
  }

  mark(x, y, width, height, state) {
    this.everyRun(x, y, width, height, (start, end) => this.tiles.fill(state, start, end));
  }

  /** Whether the box holds nothing worse than `tolerated`. */
  allows(x, y, width, height, tolerated) {
    return this.everyRun(x, y, width, height, (start, end) => {
      for (let tile = start; tile < end; tile++) if (this.tiles[tile] > tolerated) return false;
      return true;
    });
  }
}

/**
 * Chooses and draws the labels of one layer. In every frame each label, in order of importance, takes its place if
 * that is free. The labels of the last frame go first, so that nothing flickers as the view moves.
 */
class Labels {
  kept = new Map();
  extents = [];

  constructor(layer, ground, context) {
    Object.assign(this, { layer, ground, context });
    this.size = layer.texts.length <= 60 ? 14 : 12;
    this.font = `${this.size}px ${FONT_FAMILY}`;
  }

  text(index) {
    return this.layer.shortened[index] ?? this.layer.texts[index];
  }

  /** The label drawn at a point of the canvas, or null. */
  at(x, y) {
    for (const [index, box] of this.kept) {
      if (Math.abs(x - box.x) <= box.width / 2 && Math.abs(y - box.y) <= box.height / 2) return index;
    }
    return null;
  }

  /** Tall scripts and stacked accents get the height that they need. */
  measure(text, size) {
    const ink = this.context.measureText(text);
    const width = Math.max(ink.width, 2 * ink.actualBoundingBoxLeft, 2 * ink.actualBoundingBoxRight);
    return [width, Math.max(size * 1.1, 2 * ink.actualBoundingBoxAscent, 2 * ink.actualBoundingBoxDescent)];
  }

  /**
   * `found` is a label to stress, or null. `inkOf` gives a label's colour, or null to leave it out.
   * `controls` is the box of the buttons that float on the canvas.
   */
  draw(camera, { found, headings, inkOf, controls }) {
    const { context, ground } = this;
    const { points } = this.layer;
    Object.assign(context, { textAlign: "center", textBaseline: "middle" });
    Object.assign(this, { camera, inkOf, taken: new Occupancy(camera.width, camera.height) });
    for (const { x, y } of ground.obstacles ?? []) this.taken.mark(x, y, ground.radius, ground.radius, DOTTED);
    this.taken.mark(...controls, TAKEN);
    if (found !== null) this.drawFound(found);
    for (const heading of headings) this.drawHeading(heading);

    context.font = this.font;
    const previous = camera.zoom > 1.001 ? [...this.kept].sort((a, b) => a[0] - b[0]) : [];
    this.kept = new Map();
    for (const [index, { side }] of previous) {
      const [x, y] = [camera.screenX(points[2 * index]), camera.screenY(points[2 * index + 1])];
      if (index === found || !inkOf(index) || x < 0 || y < 0 || x > camera.width || y > camera.height) continue;
      // It stays until the view has drawn back so far that half of its air is gone.
      for (const over of !ground.obstacles ? [DOTTED] : ground.radius ? [FREE, DOTTED] : [FREE]) {
        const air = ground.air(camera, this.layer, index, over === DOTTED)?.map((length) => length >> 1);
        if (air && this.place(index, x, y, [side], over, air, false)) break;
      }
    }
    // Labels first keep clear of the dots. Then a few cover dots, or the thick of a cluster would have none.
    if (ground.obstacles) this.addLabels(found, ground.sides, FREE);
    if (ground.radius) this.addLabels(found, ground.sides.slice(0, 2), DOTTED);
  }

  /** Where two labels have failed to fit in a patch of the canvas, no more are tried. That bounds a frame's work. */
  addLabels(found, sides, tolerated) {
    const { camera, layer, ground } = this;
    const columns = Math.ceil(camera.width / PATCH);
    const misses = new Uint8Array(columns * Math.ceil(camera.height / PATCH));
    for (let index = 0; index < layer.texts.length; index++) {
      const x = camera.screenX(layer.points[2 * index]);
      const y = camera.screenY(layer.points[2 * index + 1]);
      if (x < 0 || y < 0 || x >= camera.width || y >= camera.height) continue;
      const patch = Math.floor(y / PATCH) * columns + Math.floor(x / PATCH);
      if (misses[patch] >= 2 || index === found || this.kept.has(index)) continue;
      const air = ground.air(camera, layer, index, tolerated === DOTTED);
      if (air && this.inkOf(index) && !this.place(index, x, y, sides, tolerated, air, true)) misses[patch]++;
    }
  }

  /** Draw a label on the first free side of its point. Only one that is already shown may slide off the canvas. */
  place(index, pointX, pointY, sides, tolerated, [airX, airY], isNew) {
    const { camera, context, ground, taken, size } = this;
    const gap = ground.radius + 3;
    for (const side of sides) {
      // Measuring is slow, so first see whether even a narrow label would fit.
      const reach = gap + size / 2;
      if (!taken.allows(pointX + side[0] * reach, pointY + side[1] * reach, airX, size + airY, tolerated)) continue;
      const [width, height] = (this.extents[index] ??= this.measure(this.text(index), size));
      const x = ground.labelX(camera, pointX + side[0] * (width / 2 + (side[1] ? 0 : gap + 2)), width);
      const y = pointY + side[1] * (gap + height / 2);
      const inside = x >= width / 2 && y >= height / 2 && x + width / 2 <= camera.width && y + height / 2 <= camera.height;
      if ((isNew && !inside) || !taken.allows(x, y, width + airX, height + airY, tolerated)) continue;
      taken.mark(x, y, width, height, TAKEN);
      this.kept.set(index, { x, y, width, height, side });
      if (tolerated) this.backing(x, y, width + 6, height + 2, "#ffffffe0");
      context.fillStyle = this.inkOf(index);
      context.fillText(this.text(index), x, y);
      return true;
    }
    return false;
  }

  drawFound(index) {
    const { context, camera, ground } = this;
    context.font = `600 14px ${FONT_FAMILY}`;
    const [width, height] = this.measure(this.text(index), 14);
    const x = camera.screenX(this.layer.points[2 * index]);
    const y = camera.screenY(this.layer.points[2 * index + 1]) - (ground.radius && ground.radius + height);
    this.taken.mark(x, y, width + 12, height + 4, TAKEN);
    this.backing(x, y, width + 12, height + 4, "#1c2733");
    context.fillStyle = "#fff";
    context.fillText(this.text(index), x, y);
  }

  drawHeading({ name, ink, x: sceneX, y: sceneY }) {
    const { context, camera } = this;
    const size = camera.width < 600 ? 11 : 13;
    context.font = `650 ${size}px ${FONT_FAMILY}`;
    const [width, height] = this.measure(name, size);
    const [pointX, y] = [camera.screenX(sceneX), camera.screenY(sceneY)];
    if (pointX < 0 || pointX > camera.width) return;
    const x = this.ground.labelX(camera, pointX, width + 14);
    if (!this.taken.allows(x, y, width + 16, height + 8, FREE)) return;
    this.taken.mark(x, y, width + 12, height + 8, TAKEN);
    this.backing(x, y, width + 14, height + 7, "#ffffffe0");
    context.fillStyle = ink;
    context.fillText(name, x, y);
  }

  backing(x, y, width, height, color) {
    this.context.fillStyle = color;
    this.context.beginPath();
    this.context.roundRect(x - width / 2, y - height / 2 - 0.5, width, height, 5);
    this.context.fill();
  }
}
