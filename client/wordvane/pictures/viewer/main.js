// The scene is written by _page.py. The viewer's scripts are joined into one module, with this one last.

const scene = JSON.parse(byId("scene").textContent);
const canvas = byId("canvas");
const context = canvas.getContext("2d", { alpha: false });
const ground = scene.grid ? new Cells(scene) : new Dots(scene);
const labelsOf = new Map(scene.layers.map((layer) => [layer, new Labels(layer, ground, context)]));
const camera = new Camera(scene.size, ground.closestScale, () => {
  byId("hover").hidden = true;
  update({ hovered: null });
});

/** `hovered` and `pinned` are spots on the ground, `found` is a label of the layer, and `isolated` a category. */
const view = { layer: scene.layers[0], shading: scene.shadings[0], hovered: null, pinned: null, found: null, isolated: null };
let frameRequested = false;

function update(changes) {
  Object.assign(view, changes);
  if (!frameRequested) requestAnimationFrame(drawFrame);
  frameRequested = true;
}

const showsRegions = () => Boolean(scene.regions) && !view.shading.ramp.length;
const categoryOf = (index) => view.layer.categories[view.layer.category_of?.[index]];
const regionOf = (index) => scene.regions?.categories[scene.regions.category_of[view.layer.cells[index]]];
const belongs = (index, category) => categoryOf(index) === category || regionOf(index) === category;

function inkOf(index) {
  if (view.isolated && !belongs(index, view.isolated)) return null;
  return categoryOf(index)?.ink ?? (showsRegions() ? regionOf(index).ink : scene.ink);
}

/** Regions are named from afar. Close up, and on a map of few words, the words speak for themselves. */
function headings() {
  if (!showsRegions() || view.isolated || camera.zoom > 2 || view.layer.texts.length <= 150) return [];
  const { categories, hearts } = scene.regions;
  return categories.map((region, index) => ({ ...region, x: hearts[2 * index], y: hearts[2 * index + 1] }));
}

function drawFrame() {
  frameRequested = false;
  if (!camera.scale) return;
  camera.advance();
  const [width, height] = [camera.width, camera.height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.fillStyle = "#fff";
  context.fillRect(0, 0, camera.width + 1, camera.height + 1);
  ground.draw(context, camera, view);
  for (const [spot, lineWidth] of [[view.hovered, 1], [view.pinned, 2]]) {
    Object.assign(context, { strokeStyle: scene.ink, lineWidth, lineJoin: "round" });
    if (spot !== null) ground.mark(context, camera, spot);
  }
  const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = byId("controls");
  const controls = [offsetLeft + offsetWidth / 2, offsetTop + offsetHeight / 2, offsetWidth, offsetHeight];
  labelsOf.get(view.layer).draw(camera, { found: view.found, headings: headings(), inkOf, controls });
}

/** A label may reach past its own cell or dot, so one under the pointer counts first. */
function spotAt(x, y) {
  const label = labelsOf.get(view.layer).at(x, y);
  return label === null ? ground.spotAt(camera, x, y) : ground.spotOf(view.layer, label);
}

function hover(spot, x, y) {
  const card = byId("hover");
  if (spot === null || spot === view.pinned) card.hidden = true;
  else if (spot !== view.hovered || card.hidden) showCard(card, ground.describe(spot, camera.scale), 20);
  if (!card.hidden) {
    const beside = (at, length, room) => Math.max(4, at + 16 + length < room ? at + 16 : at - 16 - length);
    card.style.translate = `${beside(x, card.offsetWidth, camera.width)}px ${beside(y, card.offsetHeight, camera.height)}px`;
  }
  if (spot !== view.hovered) update({ hovered: spot });
}

function pin(spot, found = null) {
  const card = byId("pinned");
  card.hidden = byId("hover").hidden = true;
  update({ pinned: spot, found });
  if (spot === null) return;
  const description = ground.describe(spot, (camera.flight?.to ?? camera).scale);
  showCard(card, description, 5000, description.layer === view.layer ? found : null);
  card.append(element("button", { title: "Close", ariaLabel: "Close", onclick: () => pin(null) }, "×"));
}

function flyTo(index) {
  const { points } = view.layer;
  const spot = ground.spotOf(view.layer, index);
  const scale = Math.max(camera.home.scale, ground.readingScale(camera, spot));
  if (view.isolated) restyle({});
  camera.fly({ x: points[2 * index], y: points[2 * index + 1], scale });
  pin(spot, index);
}

function isolate(category) {
  update({ isolated: category });
  const { points, texts } = view.layer;
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  texts.forEach((_, index) => {
    if (!category || !belongs(index, category)) return;
    [left, right] = [Math.min(left, points[2 * index]), Math.max(right, points[2 * index])];
    [top, bottom] = [Math.min(top, points[2 * index + 1]), Math.max(bottom, points[2 * index + 1])];
  });
  camera.fly(left > right ? camera.home : camera.framing(left - 1, top - 1, right + 1, bottom + 1));
}

function restyle(changes) {
  update({ ...changes, isolated: null });
  showLegend(view.shading, [view.layer.categories, showsRegions() ? scene.regions.categories : []], isolate);
}

byId("facts").textContent = scene.facts.join(" · ");
showSwitch(byId("layers"), scene.layers, (layer) => restyle({ layer, found: null }));
showSwitch(byId("shadings"), scene.shadings, (shading) => restyle({ shading }));
showTraining(scene.curve, scene.errors);
restyle({});

listenForSearch(byId("search"), byId("matches"), () => view.layer, flyTo);
listenForGestures(canvas, camera, {
  onHover: (x, y) => hover(spotAt(x, y), x, y),
  onLeave: () => hover(null),
  onPick: (x, y) => pin(spotAt(x, y)),
});
addEventListener("keydown", (event) => event.key === "Escape" && pin(null));
addEventListener("resize", () => update({})); // also fires when the pixel density changes
byId("more").onclick = ({ currentTarget: button }) => {
  button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") !== "true");
};
new ResizeObserver(([{ contentRect: { width, height } }]) => {
  if (width && height) camera.resize(width, height);
}).observe(byId("stage"));
