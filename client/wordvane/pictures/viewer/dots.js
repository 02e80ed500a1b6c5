const MOST_ROUND_DOTS = 4000;
const PICK_REACH = 14;

/** The ground of a scatter plot. A spot on it is a point's number. */
class Dots {
  /** Labels try the right of their dots, then the left, the top and the bottom. */
  sides = [[1, 0], [-1, 0], [0, -1], [0, 1]];
  radius = 3;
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

  labelX(camera, x) {
    return x;
  }

  readingScale(camera) {
    return camera.home.scale * Math.sqrt(this.layer.texts.length / 60);
  }

  /** Points that hide each other are listed together. */
  describe(index, camera) {
    const { layer } = this;
    const hidden = this.around(layer.points[2 * index], layer.points[2 * index + 1], 2 / camera.scale);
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
    this.radius = clamp(60 * Math.sqrt(camera.zoom / (points.length / 2)) + 0.8, 1.1, 4.5);
    const { radius } = this;
    // Of the dots that fall on nearly the same pixel, only the first is drawn.
    const columns = Math.ceil(camera.width / 2) + 1;
    const taken = new Uint8Array(columns * (Math.ceil(camera.height / 2) + 1));
    const byColor = new Map([["#dfe3e8", []]]);
    let count = 0;
    for (let i = 0; i < points.length; i += 2) {
      const x = camera.screenX(points[i]);
      const y = camera.screenY(points[i + 1]);
      if (x < 0 || y < 0 || x > camera.width || y > camera.height) continue;
      const category = categories[categoryOf?.[i / 2]];
      const faded = isolated && category !== isolated;
      const pixel = (y >> 1) * columns + (x >> 1);
      if (taken[pixel] >= (faded ? 1 : 2)) continue;
      taken[pixel] = faded ? 1 : 2;
      const color = faded ? "#dfe3e8" : (category?.color ?? this.scene.dot);
      if (!byColor.has(color)) byColor.set(color, []);
      byColor.get(color).push(x, y);
      count++;
    }
    for (const [color, places] of byColor) {
      context.fillStyle = color;
      for (let i = 0; i < places.length; i += 2) {
        if (count > MOST_ROUND_DOTS) {
          context.fillRect(places[i] - 0.85 * radius, places[i + 1] - 0.85 * radius, 1.7 * radius, 1.7 * radius);
        } else {
          context.beginPath();
          context.arc(places[i], places[i + 1], radius, 0, 2 * Math.PI);
          context.fill();
        }
      }
    }
    /** The dots that labels must keep clear of. In a crowd there is no room for that. */
    this.obstacles = count <= 1500 ? [...byColor.values()].flat() : null;
  }

  mark(context, camera, index) {
    const { points } = this.layer;
    context.beginPath();
    context.arc(camera.screenX(points[2 * index]), camera.screenY(points[2 * index + 1]), this.radius + 2, 0, 2 * Math.PI);
    context.stroke();
  }
}
