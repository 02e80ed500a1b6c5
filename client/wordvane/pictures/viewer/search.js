const MOST_MATCHES = 8;

const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

/** The best texts for a query: the same, then the same but for case and accents, then starting with it, then holding it. */
function bestMatches(layer, query) {
  const folded = fold(query);
  const ranks = [[], [], [], []];
  (layer.folded ??= layer.texts.map(fold)).forEach((text, index) => {
    const at = text.indexOf(folded);
    if (at < 0) return;
    ranks[layer.texts[index] === query ? 0 : text === folded ? 1 : at === 0 ? 2 : 3].push(index);
  });
  return ranks.flatMap((rank) => rank.slice(0, MOST_MATCHES)).slice(0, MOST_MATCHES);
}

/** Offer matches from `currentLayer()` as the reader types, and pass the chosen one's index to `onChoose`. */
function listenForSearch(input, list, currentLayer, onChoose) {
  let matches = [];
  let active = 0;

  const open = (isOpen) => {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
  };
  const choose = (index) => {
    input.blur();
    onChoose(index);
  };
  const render = () => {
    const layer = currentLayer();
    const options = matches.map((index, place) => {
      const option = element("li", { id: `match-${place}`, dir: "auto" }, layer.texts[index]);
      option.setAttribute("role", "option");
      option.setAttribute("aria-selected", place === active);
      option.onclick = () => choose(index);
      return option;
    });
    list.replaceChildren(...(options.length ? options : [element("li", {}, "Not in this picture")]));
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  };

  input.oninput = () => {
    const query = input.value.trim();
    matches = query ? bestMatches(currentLayer(), query) : [];
    active = 0;
    render();
    open(Boolean(query));
  };
  input.onfocus = () => {
    input.select();
    input.oninput();
  };
  input.onblur = () => open(false);
  list.onmousedown = (event) => event.preventDefault(); // or the input would blur and close the list before the click
  input.onkeydown = (event) => {
    if (event.isComposing) return; // the key belongs to an input method
    if (event.key === "Escape") input.blur();
    if (!matches.length) return;
    if (event.key === "Enter") choose(matches[active]);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    active = (active + step + matches.length) % matches.length;
    render();
  };
}
