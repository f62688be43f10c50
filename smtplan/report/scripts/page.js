// Starts the pictures, and runs the step-by-step view.

function runStepper(root, picture) {
  const [list, slider, caption, changes] = [".steps", "input", ".caption", ".changes"].map((s) =>
    root.querySelector(s),
  );
  const rows = [...list.querySelectorAll("button")],
    last = rows.length - 1;
  const rowOf = (step) => (step === "last" ? last : rows.findIndex((row) => row.dataset.step === step));

  function go(wanted) {
    const index = Math.max(0, Math.min(last, wanted)),
      row = rows[index];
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
  const { pair } = picture.figure.dataset,
    stepper = picture.figure.closest(".stepper");
  if (pair) picture.twins = pictures.filter((other) => other.figure.dataset.pair === pair);
  if (stepper) runStepper(stepper, picture);
  else picture.show();
}
window.onresize = () => pictures.forEach((picture) => picture.show());
