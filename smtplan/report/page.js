// Draws the data from drawing.py, and runs the step-by-step view. Text only ever enters as text nodes.
"use strict";

const NAME = { chars: 18, width: 7.3 };
const TAG = { chars: 26, width: 6.1, height: 11, most: 6 };
const BOX_HEIGHT = 24, MARGIN = 16, SMALLEST_SCALE = 0.7, LARGEST_SCALE = 1.25, MOST_LABELS = 24;
const MEANINGS = {
  added: "made true", removed: "made false", unmet: "needed, but not so", unknown: "unknown",
  differs: "differs", stated: "stated only here", implied: "implied",
};

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const largest = (numbers, floor = 0) => numbers.reduce((a, b) => Math.max(a, b), floor);
const clipped = (text, chars) => (text.length > chars ? `${text.slice(0, chars - 1)}…` : text);
const chip = (item) => html("code", { class: `chip ${item.mark ?? ""}` }, item.text);
const more = (count) => (count ? [html("small", {}, `and ${count} more`)] : []);
const style = (item) => (item.mark ? `marked ${item.mark}` : `hue${item.hue}`);

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) (groups.get(key(item)) ?? groups.set(key(item), []).get(key(item))).push(item);
  return groups;
}

/** Scrolls `pane`, and nothing around it, until `element` shows. */
function reveal(pane, element) {
  const outer = pane.getBoundingClientRect(), inner = element.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += (inner.top + inner.bottom - outer.top - outer.bottom) / 2;
  }
  if (inner.left < outer.left || inner.right > outer.right) {
    pane.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  }
}

class Picture {
  constructor(figure) {
    Object.assign(this, JSON.parse(figure.querySelector("script").textContent));
    this.figure = figure;
    this.canvas = figure.querySelector(".canvas");
    this.twins = [this];
    this.index = 0;
    this.whole = false;
    this.measure();
  }

  /** Every cell holds a box and its tags, and keeps its size through all frames. */
  measure() {
    const tags = this.items.filter((item) => item.ends.length === 1).map((item) => item.label.length);
    const partners = this.nodes.filter((node) => node.partner).map((node) => node.partner.length + 2);
    const { items, places } = this.at(0);
    const stacks = groupBy(items.filter((item) => item.ends.length === 1), (item) => item.ends[0]);
    const deepest = largest([...stacks.values()].map((stack) => stack.length)) + Math.sign(partners.length);
    const spots = this.frames.flatMap((frame) => frame.move ?? []);
    this.box = 14 + NAME.width * Math.min(NAME.chars, largest(this.nodes.map((node) => node.name.length), 2));
    this.tagWidth = TAG.width * Math.min(TAG.chars, largest([...tags, ...partners]));
    this.tagRows = Math.min(TAG.most, Math.max(4, deepest + 1));
    this.cell = { x: this.box + Math.max(40, this.tagWidth + 14), y: this.tagRows * TAG.height + 8 };
    this.width = places.size && largest(spots.map(([, x]) => x)) * this.cell.x + this.box + this.tagWidth + 2 * MARGIN;
    this.height = this.heightOf(spots.map(([, , y]) => y));
  }

  heightOf(ys) {
    return (largest(ys) + 1) * this.cell.y + MARGIN;
  }

  /** The items and places of a frame, summed up from the differences. */
  at(index) {
    const present = new Set(), places = new Map();
    for (const { add = [], drop = [], move = [] } of this.frames.slice(0, index + 1)) {
      drop.forEach((id) => present.delete(id));
      add.forEach((id) => present.add(id));
      move.forEach(([id, x, y]) => places.set(id, { x, y }));
    }
    const marks = new Map(this.frames[index].marks);
    const ids = new Set([...marks.keys(), ...[...present].sort((a, b) => a - b)]);
    return { places, items: [...ids].map((id) => ({ ...this.items[id], mark: marks.get(id) })) };
  }

  show(index = this.index) {
    this.index = index;
    const frame = this.frames[index], { items, places } = this.at(index);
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
    const centre = (id) => ({
      x: MARGIN + this.box / 2 + places.get(id).x * this.cell.x,
      y: height - MARGIN / 2 - (places.get(id).y + 0.5) * this.cell.y,
    });
    const scale = this.scale(), tagsOf = groupBy(tags, (item) => item.ends[0]);
    const size = { viewBox: `0 0 ${this.width} ${height}`, width: this.width * scale, height: height * scale };
    const nodes = this.nodes.map((node) => this.node(node, centre(node.id), tagsOf.get(node.id) ?? [], focus));
    this.canvas.style.height = `${Math.ceil(this.height * scale) + 2}px`;
    this.canvas.replaceChildren(svg("svg", size, ...this.arrows(arrows, centre), ...nodes));
    const sight = [".edge.marked", ".focus", ".tag.marked", ".differs"].map((s) => this.canvas.querySelector(s));
    reveal(this.canvas, sight.find(Boolean) ?? nodes[0]);
  }

  /** The scale at which the whole picture, and its twin, fit. */
  fitting() {
    const tallest = parseFloat(getComputedStyle(this.canvas).maxHeight) - 4;
    const widest = this.figure.clientWidth - 20;
    return Math.min(LARGEST_SCALE, ...this.twins.flatMap((twin) => [widest / twin.width, tallest / twin.height]));
  }

  scale() {
    return Math.max(this.fitting(), this.whole ? 0.01 : SMALLEST_SCALE);
  }

  node(node, { x, y }, tags, focus) {
    const lines = node.partner ? [{ label: `↔ ${node.partner}`, hue: "" }, ...tags] : [...tags];
    if (lines.length > this.tagRows) lines.splice(this.tagRows - 1, Infinity, { label: `+${lines.length - this.tagRows + 1} more` });
    const texts = lines.map((line, row) => {
      const place = { x: this.box / 2 + 4, y: 3.5 + (row - (lines.length - 1) / 2) * TAG.height };
      return svg("text", { class: `tag ${line.mark ? style(line) : ""}`, ...place }, clipped(line.label, TAG.chars));
    });
    const classes = `node ${node.lonely ? "differs" : `hue${node.hue}`} ${focus.includes(node.id) ? "focus" : ""}`;
    const group = svg(
      "g", { class: classes, transform: `translate(${x} ${y})` },
      svg("title", {}, [`${node.name} - ${node.kind}`, ...tags.map((tag) => tag.text)].join("\n")),
      svg("rect", { x: -this.box / 2, y: -BOX_HEIGHT / 2, width: this.box, height: BOX_HEIGHT, rx: 5 }),
      svg("text", { class: "name", y: 4 }, clipped(node.name, NAME.chars)),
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

  /** One line for each relation between two objects. Marked ones come last, to lie on top. */
  arrows(items, centre) {
    const pairs = groupBy(items, (item) => [...item.ends].sort().join());
    const lines = [...pairs.values()].flatMap((between) => {
      const relations = [...groupBy(between, (item) => `${item.name} ${item.mark}`).values()];
      return relations.map((facts, lane) => ({ facts, lane: lane - (relations.length - 1) / 2 }));
    });
    lines.sort((a, b) => Boolean(a.facts[0].mark) - Boolean(b.facts[0].mark));
    return lines.map(({ facts, lane }) => this.arrow(facts, lane, centre, lines.length <= MOST_LABELS));
  }

  arrow(facts, lane, centre, labelled) {
    const [first] = facts, ends = [...first.ends].sort(), [a, b] = ends.map(centre);
    const length = Math.hypot(b.x - a.x, b.y - a.y);
    // A long marked arrow bows, so as not to hide behind the boxes between its ends.
    const bow = 26 * lane + (first.mark && length > 1.5 * this.cell.y ? Math.min(70, length / 2) : 0);
    const via = { x: (a.x + b.x) / 2 + (bow * (a.y - b.y)) / length, y: (a.y + b.y) / 2 + (bow * (b.x - a.x)) / length };
    const rims = [a, b].map((end) => this.rim(end, via)), [from, to] = rims;
    const heads = rims.filter((_, side) => facts.some((fact) => fact.ends[1] === ends[side])).map(({ x, y }) => {
      const turn = (Math.atan2(y - via.y, x - via.x) * 180) / Math.PI;
      return svg("path", { class: "head", d: "M1 0L-6 -3.6V3.6Z", transform: `translate(${x} ${y}) rotate(${turn})` });
    });
    const label = clipped(first.label, TAG.chars) + (facts.some((fact) => fact.label !== first.label) ? " …" : "");
    const upright = Math.abs(a.x - b.x) < 8;
    const place = {
      x: (from.x + to.x + 2 * via.x) / 4 - (upright ? 5 : 0),
      y: (from.y + to.y + 2 * via.y) / 4 + 3,
      "text-anchor": upright ? "end" : "middle",
    };
    const group = svg(
      "g", { class: `edge ${style(first)} ${labelled || first.mark ? "" : "quiet"}` },
      svg("title", {}, facts.map((fact) => fact.text).join("\n")),
      svg("path", { class: "line", d: `M${from.x} ${from.y}Q${via.x} ${via.y} ${to.x} ${to.y}` }),
      ...heads,
      svg("text", place, label),
    );
    group.ends = ends;
    return group;
  }

  /** Where a line from the centre of a box towards `point` leaves the box. */
  rim(centre, point) {
    const dx = point.x - centre.x, dy = point.y - centre.y;
    const share = Math.min((this.box / 2 + 2) / Math.abs(dx), (BOX_HEIGHT / 2 + 2) / Math.abs(dy));
    return { x: centre.x + dx * share, y: centre.y + dy * share };
  }

  legend(items, arrows) {
    const entries = (things, key, classes) =>
      [...groupBy(things, key)].map(([text, [thing]]) => html("span", { class: classes(thing) }, text));
    const kinds = entries(this.nodes, (node) => node.kind, (node) => `kind hue${node.hue}`);
    const zoom = html("button", {}, this.whole ? "Zoom in" : "Show all");
    zoom.onclick = () => {
      this.whole = !this.whole;
      this.show();
    };
    return [
      ...(kinds.length > 1 ? kinds : []),
      ...entries(arrows.filter((item) => !item.mark), (item) => item.name, style),
      ...entries(items.filter((item) => item.mark), (item) => MEANINGS[item.mark], (item) => `mark ${item.mark}`),
      ...(this.fitting() < SMALLEST_SCALE ? [zoom] : []),
    ];
  }
}

function runStepper(root, picture) {
  const [list, slider, caption, changes] = [".steps", "input", ".caption", ".changes"].map((s) => root.querySelector(s));
  const rows = [...list.querySelectorAll("button")], last = rows.length - 1;
  const rowOf = (step) => (step === "last" ? last : rows.findIndex((row) => row.dataset.step === step));

  function go(wanted) {
    const index = Math.max(0, Math.min(last, wanted)), row = rows[index];
    rows[picture.index].removeAttribute("aria-current");
    row.setAttribute("aria-current", "step");
    slider.value = index;
    const step = Number(row.dataset.step) ? [": ", row.querySelector("code").cloneNode(true)] : [];
    caption.replaceChildren(row.dataset.caption, ...step);
    changes.replaceChildren(...picture.show(index));
    reveal(list, row);
  }

  rows.forEach((row, index) => (row.onclick = () => go(index)));
  slider.oninput = () => go(Number(slider.value));
  for (const button of root.querySelectorAll("[data-by]")) {
    button.onclick = () => go(picture.index + Number(button.dataset.by));
  }
  for (const link of document.querySelectorAll("[data-goto]")) {
    link.onclick = () => {
      go(rowOf(link.dataset.goto));
      root.scrollIntoView({ block: "nearest" });
    };
  }
  document.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by || event.altKey || event.metaKey || event.target.matches("input, .canvas")) return;
    go(picture.index + by);
  };
  go(rowOf(root.dataset.opens));
}

const pictures = [...document.querySelectorAll(".picture")].map((figure) => new Picture(figure));
for (const picture of pictures) {
  const { pair } = picture.figure.dataset, stepper = picture.figure.closest(".stepper");
  if (pair) picture.twins = pictures.filter((other) => other.figure.dataset.pair === pair);
  if (stepper) runStepper(stepper, picture);
  else picture.show();
}
window.onresize = () => pictures.forEach((picture) => picture.show());
