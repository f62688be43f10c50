// Draws the data from drawing.py.

class Picture {
  constructor(figure) {
    Object.assign(this, JSON.parse(figure.querySelector("script").textContent));
    this.figure = figure;
    this.canvas = figure.querySelector(".canvas");
    this.twins = [this];
    this.index = 0;
    this.chosenZoom = null;
    const spots = this.frames.flatMap((frame) => frame.move ?? []);
    this.width = (largest(spots.map(([, x]) => x)) + 1) * this.cell.width + 2 * MARGIN;
    this.height = this.heightOf(spots.map(([, , y]) => y));
  }

  heightOf(ys) {
    return (largest(ys) + 1) * this.cell.height + MARGIN;
  }

  /** The items and places of a frame, summed up from the differences. */
  at(index) {
    const present = new Set(),
      places = new Map();
    for (const { add = [], drop = [], move = [] } of this.frames.slice(0, index + 1)) {
      drop.forEach((id) => present.delete(id));
      add.forEach((id) => present.add(id));
      move.forEach(([id, x, y]) => places.set(id, { x, y }));
    }
    const marks = new Map(this.frames[index].marks);
    const byText = (a, b) => (this.items[a].text < this.items[b].text ? -1 : 1);
    const ids = new Set([...marks.keys(), ...[...present].sort(byText)]);
    return { places, items: [...ids].map((id) => ({ ...this.items[id], mark: marks.get(id) })) };
  }

  show(index = this.index) {
    this.index = index;
    const frame = this.frames[index],
      { items, places } = this.at(index);
    const drawn = items.filter((item) => item.ends.every((id) => places.has(id)));
    const [chips, tags, arrows] = [0, 1, 2].map((ends) => drawn.filter((item) => item.ends.length === ends));
    this.canvas.hidden = !places.size;
    if (places.size) this.paint(places, tags, arrows, frame.focus ?? []);
    this.figure.querySelector(".facts").replaceChildren(...chips.map(chip), ...more(frame.spareChips));
    this.figure.querySelector(".legend").replaceChildren(...this.legend(items, arrows));
    return [...items.filter((item) => item.mark).map(chip), ...more(frame.spareMarks)];
  }

  paint(places, tags, arrows, focus) {
    const height = this.heightOf([...places.values()].map(({ y }) => y));
    const tagsOf = groupBy(tags, (item) => item.ends[0]);
    const boxes = new Map(
      this.nodes.map((node) => {
        const { x, y } = places.get(node.id);
        const centre = {
          x: MARGIN + (x + 0.5) * this.cell.width,
          y: height - MARGIN / 2 - (y + 0.5) * this.cell.height,
        };
        return [node.id, { ...centre, ...this.box(node, tagsOf.get(node.id) ?? []) }];
      }),
    );
    const nodes = this.nodes.map((node) => this.node(node, boxes.get(node.id), focus.includes(node.id)));
    const scale = this.zoomed() ? ZOOMED_SCALE : Math.max(this.fitting(), 0.01);
    const size = {
      viewBox: `0 0 ${this.width} ${height}`,
      width: this.width * scale,
      height: height * scale,
    };
    this.canvas.style.minHeight = `min(var(--tallest), ${Math.ceil(this.height * scale) + 2}px)`;
    const drawing = svg("svg", size, ...drawArrows(arrows, boxes), ...nodes);
    drawing.append(...drawing.querySelectorAll(".edge.marked")); // these lie on top of the boxes
    this.canvas.replaceChildren(drawing);
    const sight = [".focus", ".marked .head", ".tag.marked", ".differs"].map((s) =>
      this.canvas.querySelector(s),
    );
    reveal(this.canvas, sight.find(Boolean) ?? nodes[0]);
  }

  /** The scale at which the whole picture, and its twin, fit. */
  fitting() {
    const tallest = parseFloat(getComputedStyle(this.canvas).maxHeight) - 4;
    const widest = this.figure.clientWidth - 20;
    return Math.min(
      LARGEST_SCALE,
      ...this.twins.flatMap((twin) => [widest / twin.width, tallest / twin.height]),
    );
  }

  /** A picture that would be too small to read scrolls instead, until the reader asks for all of it. */
  zoomed() {
    return this.chosenZoom ?? this.fitting() < SMALLEST_SCALE;
  }

  box(node, tags) {
    const lines = node.partner ? [{ label: `↔ ${node.partner}` }, ...tags] : [...tags];
    const spare = lines.length - this.cell.tags;
    if (spare > 0) lines.splice(this.cell.tags - 1, Infinity, { label: `${spare + 1} more` });
    const widths = [
      node.label.length * NAME_LETTER,
      ...lines.map((line) => signed(line).length * TAG_LETTER),
    ];
    const width = largest(widths, Math.min(52, this.cell.width - 32)) + 12;
    return { tags, lines, width, height: BOX_HEIGHT + lines.length * TAG_HEIGHT };
  }

  node(node, { x, y, width, height, tags, lines }, focused) {
    const top = -height / 2;
    const texts = lines.map((line, row) =>
      svg(
        "text",
        { class: `tag ${line.mark ? style(line) : ""}`, y: top + 27 + row * TAG_HEIGHT },
        signed(line),
      ),
    );
    const classes = `node ${node.lonely ? "differs" : `hue${node.hue}`} ${focused ? "focus" : ""}`;
    const group = svg(
      "g",
      { class: classes, transform: `translate(${x} ${y})` },
      svg("title", {}, [node, ...tags].map((part) => part.text).join("\n")),
      svg("rect", { x: -width / 2, y: top, width, height, rx: 5 }),
      svg("text", { class: "name", y: top + 15 }, node.label),
      ...texts,
    );
    group.ends = [node.id];
    group.onmouseenter = () => this.twins.forEach((twin) => twin.spotlight(node.id));
    group.onmouseleave = () => this.twins.forEach((twin) => twin.spotlight(null));
    return group;
  }

  /** Fades all but one object, its arrows and its neighbours. */
  spotlight(id) {
    const parts = [...this.canvas.querySelectorAll(".node, .edge")];
    const near = new Set(parts.filter((part) => part.ends.includes(id)).flatMap((part) => part.ends));
    for (const part of parts) {
      const lit = part.ends.length === 1 ? near.has(part.ends[0]) : part.ends.includes(id);
      part.classList.toggle("faded", id !== null && !lit);
      part.classList.toggle("lit", lit);
    }
  }

  legend(items, arrows) {
    const entries = (things, key, classes) =>
      [...groupBy(things, key)].map(([text, [thing]]) => html("span", { class: classes(thing) }, text));
    const kinds = entries(
      this.nodes,
      (node) => node.kind,
      (node) => `kind hue${node.hue}`,
    );
    const zoom = html("button", {}, this.zoomed() ? "Show all" : "Zoom in");
    zoom.onclick = () => {
      this.chosenZoom = !this.zoomed();
      this.show();
    };
    return [
      ...(kinds.length > 1 ? kinds : []),
      ...entries(
        arrows.filter((item) => !item.mark),
        (item) => item.name,
        style,
      ),
      ...entries(
        items.filter((item) => item.mark),
        (item) => MEANINGS[item.mark],
        (item) => `mark ${item.mark}`,
      ),
      ...(this.nodes.length && this.fitting() < ZOOMED_SCALE ? [zoom] : []),
    ];
  }
}
