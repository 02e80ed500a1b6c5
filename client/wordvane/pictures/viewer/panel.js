// Users' text enters the page only through `element`, as text nodes.

const byId = (id) => document.getElementById(id);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function swatch(category) {
  return element("i", { className: "swatch", style: `background: ${category.color}` });
}

function press(buttons, chosen) {
  for (const button of buttons) button.setAttribute("aria-pressed", button === chosen);
}

/** A row of buttons, one for each named option, of which the first starts pressed. */
function showSwitch(section, options, onChoose) {
  if (options.length < 2) return;
  const buttons = options.map((option) => element("button", {}, option.name));
  buttons.forEach((button, index) => {
    button.onclick = () => {
      press(buttons, button);
      onChoose(options[index]);
    };
  });
  press(buttons, buttons[0]);
  section.append(element("div", { className: "switch" }, ...buttons));
  section.hidden = false;
}

/** The shading's scale, and a button for each category that singles it out or, pressed again, brings back the rest. */
function showLegend(shading, categoryLists, onIsolate) {
  const parts = [];
  if (shading?.ramp.length) {
    const ramp = element("div", { className: "ramp", style: `background: linear-gradient(90deg, ${shading.ramp})` });
    const ends = [shading.low, shading.caption, shading.high].map((text) => element("span", {}, text));
    parts.push(element("div", {}, ramp, element("div", { className: "ends" }, ...ends)));
  }
  const buttons = [];
  for (const categories of categoryLists.filter((list) => list.length)) {
    const list = element("div", {});
    for (const category of categories) {
      const button = element("button", { className: "key", title: category.name }, swatch(category));
      button.append(element("bdi", {}, category.name), element("span", {}, category.count.toLocaleString("en")));
      button.onclick = () => {
        const release = button.getAttribute("aria-pressed") === "true";
        press(buttons, release ? null : button);
        onIsolate(release ? null : category);
      };
      buttons.push(list.appendChild(button));
    }
    parts.push(list);
  }
  press(buttons, null);
  byId("legend").replaceChildren(...parts);
}

/** Fill a card with a ground's description of a spot, listing at most `limit` items. */
function showCard(card, { title, notes, category, layer, items }, limit, found = null) {
  const list = element("ul", {});
  for (const index of items.slice(0, limit)) {
    const item = element("li", { dir: "auto", className: index === found ? "found" : "" }, layer.texts[index]);
    if (index !== found) item.style.color = layer.categories[layer.category_of?.[index]]?.ink ?? "";
    list.append(item);
  }
  if (items.length > limit) list.append(element("li", { className: "rest" }, `and ${items.length - limit} more`));
  card.replaceChildren(
    element("h3", { dir: "auto" }, title),
    ...notes.filter(Boolean).map((note) => element("p", {}, note)),
    category ? element("p", {}, swatch(category), element("bdi", {}, category.name)) : "",
    items.length ? list : "",
  );
  card.hidden = false;
}

function showTraining(curve, errors) {
  for (const [name, value] of Object.entries(errors)) {
    byId("errors").append(element("dt", {}, name), element("dd", {}, value));
  }
  byId("training").hidden = !curve.length && !byId("errors").children.length;
  const chart = byId("curve");
  if (!curve.length) return chart.remove();

  const part = (selector) => chart.querySelector(selector);
  const low = curve.reduce((least, point) => Math.min(least, point.quantization_error), Infinity);
  const high = curve.reduce((most, point) => Math.max(most, point.quantization_error), -Infinity);
  const [first, last] = [curve[0].epoch, curve.at(-1).epoch];
  const x = (point) => 38 + (210 * (point.epoch - first)) / (last - first || 1);
  const y = (point) => 66 - (60 * (point.quantization_error - low)) / (high - low || 1);
  const solid = (index) => index > 0 && !curve[index].estimated && !curve[index - 1].estimated;
  const path = (draws) => curve.map((point, index) => `${draws(index) ? "L" : "M"}${x(point)} ${y(point)}`).join("");
  part(".measured").setAttribute("d", path(solid));
  part(".estimated").setAttribute("d", path((index) => index > 0 && !solid(index)));
  part(".high").textContent = high.toPrecision(3);
  part(".low").textContent = low.toPrecision(3);
  part(".first").textContent = `epoch ${first}`;
  part(".last").textContent = last > first ? last : "";

  const point = (chosen, reading) => {
    part("circle").setAttribute("cx", x(chosen));
    part("circle").setAttribute("cy", y(chosen));
    byId("reading").textContent = reading;
  };
  chart.onpointermove = (event) => {
    const { left, width } = chart.getBoundingClientRect();
    const away = (other) => Math.abs(x(other) - ((event.clientX - left) * 248) / width);
    const near = curve.reduce((best, other) => (away(other) < away(best) ? other : best));
    point(near, `Epoch ${near.epoch}: ${near.quantization_error.toFixed(4)}${near.estimated ? ", estimated" : ""}`);
  };
  const dotted = curve.some((each) => each.estimated) ? ", dotted where estimated" : "";
  chart.onpointerleave = () => point(curve.at(-1), `Quantization error${dotted}`);
  chart.onpointerleave();
}
