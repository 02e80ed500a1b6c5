const MOST_SMOOTH_DOTS = 2500;
const MOST_OBSTACLES = 1500;
const FADED = "#dfe3e8";
const PICK_REACH = 14;
const AIR_BESIDE_DOTS = [4, 1];
const AIR_OVER_DOTS = [56, 44];

/** The ground of a scatter plot. A spot on it is a point's number. */
class Dots {
  /** Labels try the right of their dots, then the left, the top, the bottom and the corners. */
  sides = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]];
  radius = 3;
  /** The dots that labels keep clear of, or null in a crowd that leaves no room for that. */
  obstacles = [];
  closestScale = 50000;

  constructor(scene) {
    this.scene = scene;
    this.layer = scene.layers[0];
  }

  /** The points within `reach` of (x, y), nearest first. */
  around(x, y, reach) {
    const { points } = this.layer;
    const near = [];
    for (let i = 0; i < points.length; i += 2) {
      const squared = (points[i] - x) ** 2 + (points[i + 1] - y) ** 2;
      if (squared <= reach * reach) near.push([squared, i / 2]);
    }
    return near.sort((a, b) => a[0] - b[0]).map(([, index]) => index);
  }

  spotAt(camera, x, y) {
    return this.around(...camera.toScene(x, y), PICK_REACH / camera.scale)[0] ?? null;
  }

  spotOf(layer, index) {
    return index;
  }

  air(camera, layer, index, coversDots) {
    return coversDots ? AIR_OVER_DOTS : AIR_BESIDE_DOTS;
  }

  labelX(camera, x) {
    return x;
  }

  readingScale(camera) {
    return camera.home.scale * Math.sqrt(this.layer.texts.length / 60);
  }

  /** Points that hide each other at this scale are listed together. */
  describe(index, scale) {
    const { layer } = this;
    const hidden = this.around(layer.points[2 * index], layer.points[2 * index + 1], 2 / scale);
    const items = hidden.filter((other) => other !== index);
    return {
      title: layer.texts[index],
      notes: [items.length && `${counted(items.length, "more point")} here`],
      category: layer.categories[layer.category_of?.[index]],
      layer,
      items,
    };
  }

  draw(context, camera, { isolated }) {
    const { points, categories, category_of: categoryOf } = this.layer;
    this.radius = clamp((55 * camera.zoom ** 0.75) / Math.sqrt(points.length / 2) + 1, 1.3, 4.5);
    const x = (index) => camera.screenX(points[2 * index]);
    const y = (index) => camera.screenY(points[2 * index + 1]);
    const faded = [];
    const vivid = [];
    for (let index = points.length / 2 - 1; index >= 0; index--) {
      if (x(index) < 0 || y(index) < 0 || x(index) > camera.width || y(index) > camera.height) continue;
      (isolated && categories[categoryOf[index]] !== isolated ? faded : vivid).push(index);
    }
    this.obstacles = vivid.length <= MOST_OBSTACLES ? vivid.map((index) => ({ x: x(index), y: y(index) })) : null;
    const colors = [FADED, ...(categoryOf ? categories.map((category) => category.color) : [this.scene.dot])];
    const eachDot = (paint) => {
      for (const index of faded) paint(x(index), y(index), 0);
      for (const index of vivid) paint(x(index), y(index), categoryOf ? categoryOf[index] + 1 : 1);
    };
    if (faded.length + vivid.length > MOST_SMOOTH_DOTS) return this.stamp(context, eachDot, colors);
    eachDot((left, top, color) => {
      context.fillStyle = colors[color];
      context.beginPath();
      context.arc(left, top, this.radius, 0, 2 * Math.PI);
      context.fill();
    });
  }

  /** Write the dots straight into the canvas's pixels, which for a crowd is many times faster than paths. */
  stamp(context, eachDot, colors) {
    const { width, height } = context.canvas;
    if (this.image?.width !== width || this.image.height !== height) this.image = new ImageData(width, height);
    const pixels = new Uint32Array(this.image.data.buffer).fill(0xffffffff);
    const density = devicePixelRatio;
    const radius = this.radius * density;
    const reach = Math.ceil(radius);
    const disc = [];
    for (let down = -reach; down <= reach; down++) {
      for (let right = -reach; right <= reach; right++) {
        if (Math.hypot(down + 0.5, right + 0.5) <= radius) disc.push(down * width + right);
      }
    }
    const codes = Uint32Array.from(colors, (color) => parseInt(`ff${color.match(/\w\w/g).reverse().join("")}`, 16));
    eachDot((x, y, color) => {
      const column = Math.round(x * density);
      const row = Math.round(y * density);
      if (column < reach || row < reach || column + reach >= width || row + reach >= height) return;
      for (const offset of disc) pixels[row * width + column + offset] = codes[color];
    });
    context.putImageData(this.image, 0, 0);
  }

  mark(context, camera, index) {
    const { points } = this.layer;
    context.beginPath();
    context.arc(camera.screenX(points[2 * index]), camera.screenY(points[2 * index + 1]), this.radius + 2, 0, 2 * Math.PI);
    context.stroke();
  }
}
