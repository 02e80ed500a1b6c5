const MOST_OUTLINED_CELLS = 2000;
const BITMAP_SIDE = 2400;
const AIR_ON_ROWS = [16, 1];
const AIR_ON_LOW_ROWS = [20, 12];

/** The ground of a map. A spot on it is a cell's number. */
class Cells {
  /** Labels sit on their points. */
  sides = [[0, 0]];
  radius = 0;
  obstacles = [];
  bitmaps = new Map();

  constructor(scene) {
    Object.assign(this, scene.grid, { scene });
    this.words = scene.layers.find((layer) => layer.noun === "word");
    this.members = this.distances.map(() => []);
    this.words.cells.forEach((cell, word) => this.members[cell].push(word));
    this.names = [];
    const named = scene.layers.find((layer) => layer.noun === "cell");
    named?.cells.forEach((cell, index) => (this.names[cell] = named.texts[index]));
    const fullest = this.members.reduce((most, words) => Math.max(most, words.length), 1);
    this.closestScale = 300 + 200 * Math.sqrt(fullest);
  }

  /** The cells that reach into a box of the scene. */
  within(left, top, right, bottom) {
    const span = (low, high, pitch, count) => [
      Math.max(0, Math.floor(low / pitch) - 1),
      Math.min(count - 1, Math.floor(high / pitch)),
    ];
    const [firstColumn, lastColumn] = span(left, right, this.pitch[0], this.columns);
    const [firstRow, lastRow] = span(top, bottom, this.pitch[1], this.rows);
    const cells = [];
    for (let row = firstRow; row <= lastRow; row++) {
      for (let column = firstColumn; column <= lastColumn; column++) cells.push(row * this.columns + column);
    }
    return cells;
  }

  spotAt(camera, screenX, screenY) {
    const [x, y] = camera.toScene(screenX, screenY);
    const { corners, centers } = this;
    const holds = (cell) => {
      for (let i = 0; i < corners.length; i += 2) {
        const next = (i + 2) % corners.length;
        const toX = x - centers[2 * cell] - corners[i];
        const toY = y - centers[2 * cell + 1] - corners[i + 1];
        if ((corners[next] - corners[i]) * toY - (corners[next + 1] - corners[i + 1]) * toX < -1e-3) return false;
      }
      return true;
    };
    return this.within(x, y, x, y).find(holds) ?? null;
  }

  spotOf(layer, index) {
    return layer.cells[index];
  }

  /** The room that a new label needs around it, or null. Where rows are low, only their middle lines are used. */
  air(camera, layer, index) {
    const row = camera.scale * this.pitch[1];
    if (row < 34 && Math.abs(layer.points[2 * index + 1] - this.centers[2 * layer.cells[index] + 1]) > 1e-3) return null;
    return row < 18 ? AIR_ON_LOW_ROWS : AIR_ON_ROWS;
  }

  /** Labels at the rim are pushed inwards, so that they stay on the map. */
  labelX(camera, x, width) {
    const left = camera.screenX(0) + width / 2 + 3;
    const right = camera.screenX(this.scene.size[0]) - width / 2 - 3;
    return left < right ? clamp(x, left, right) : x;
  }

  /** A scale at which the words of the cell can be read. */
  readingScale(camera, cell) {
    const needed = Math.max(100, 72 * Math.sqrt(this.members[cell].length / (this.pitch[0] * this.pitch[1])));
    return Math.min(needed, 0.9 * camera.framing(0, 0, ...this.pitch).scale);
  }

  describe(cell) {
    const { regions } = this.scene;
    const place = `Row ${Math.floor(cell / this.columns)}, column ${cell % this.columns}`;
    const name = this.names[cell];
    const distance = `U-matrix ${this.distances[cell].toFixed(3)}`;
    return {
      title: place,
      notes: [`${counted(this.members[cell].length, "word")} · ${distance}`, name && `Nearest word: ${name}`],
      category: regions?.categories[regions.category_of[cell]],
      layer: this.words,
      items: this.members[cell],
    };
  }

  draw(context, camera, { shading }) {
    const cells = this.within(...camera.toScene(0, 0), ...camera.toScene(camera.width, camera.height));
    const [left, top] = [camera.screenX(0), camera.screenY(0)];
    if (cells.length > MOST_OUTLINED_CELLS) {
      const [width, height] = this.scene.size;
      context.drawImage(this.bitmap(shading), left, top, width * camera.scale, height * camera.scale);
    } else {
      const gap = clamp(camera.scale / 50, 0.3, 2);
      this.paint(context, cells, shading, { left, top, scale: camera.scale, gap, border: clamp(camera.scale / 9, 1, 6) });
    }
  }

  /** All the cells, painted once, for views that hold too many to paint in every frame. */
  bitmap(shading) {
    if (!this.bitmaps.has(shading)) {
      const scale = BITMAP_SIDE / Math.max(...this.scene.size);
      const [width, height] = this.scene.size.map((length) => Math.round(length * scale));
      const bitmap = element("canvas", { width, height });
      // Small cells overlap a little, since hairlines between them would shimmer.
      const style = { left: 0, top: 0, scale, gap: scale < 24 ? -0.7 : scale / 50, border: Math.max(3, scale / 9) };
      this.paint(bitmap.getContext("2d"), [...this.members.keys()], shading, style);
      this.bitmaps.set(shading, bitmap);
    }
    return this.bitmaps.get(shading);
  }

  paint(context, cells, shading, { left, top, scale, gap, border }) {
    for (const cell of cells) {
      context.fillStyle = shading.fills[cell];
      this.outline(context, cell, left, top, scale, gap);
      context.fill();
    }
    if (shading.ramp.length) return;
    const { borders } = this.scene.regions;
    const density = context.getTransform().a;
    const [width, height] = [context.canvas.width / density, context.canvas.height / density];
    const reach = scale * Math.max(...this.pitch);
    Object.assign(context, { strokeStyle: "#fff", lineWidth: border, lineCap: "round" });
    for (let i = 0; i < borders.length; i += 4) {
      const x = left + borders[i] * scale;
      const y = top + borders[i + 1] * scale;
      if (x < -reach || y < -reach || x > width + reach || y > height + reach) continue;
      context.beginPath();
      context.moveTo(x, y);
      context.lineTo(left + borders[i + 2] * scale, top + borders[i + 3] * scale);
      context.stroke();
    }
  }

  outline(context, cell, left, top, scale, gap) {
    const x = left + this.centers[2 * cell] * scale;
    const y = top + this.centers[2 * cell + 1] * scale;
    const across = scale - gap / this.pitch[0];
    const down = scale - gap / this.pitch[1];
    context.beginPath();
    for (let i = 0; i < this.corners.length; i += 2) {
      context.lineTo(x + this.corners[i] * across, y + this.corners[i + 1] * down);
    }
    context.closePath();
  }

  mark(context, camera, cell) {
    this.outline(context, cell, camera.screenX(0), camera.screenY(0), camera.scale, 0);
    context.stroke();
  }
}
