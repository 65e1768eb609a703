import { createButton, createElement, download } from "./dom.js";

/** Add a download button to `figure`, and its separate panels for narrow screens. */
export function enhanceFigure(figure) {
  const image = figure.querySelector("img");
  if (!image) return;
  const source = image.getAttribute("src");
  const panels = JSON.parse(figure.dataset.panels).map((box) => createPanel(source, box));
  if (panels.length) {
    figure.append(
      createElement("div", { className: "panels", role: "img", ariaLabel: image.alt }, panels),
    );
  }
  const decodeSvg = () => decodeURIComponent(source.slice(source.indexOf(",") + 1));
  const save = () => download(`${figure.dataset.name}.svg`, "image/svg+xml", decodeSvg());
  figure.append(createElement("div", { className: "tools" }, createButton("SVG", save)));
}

/** Return an element that crops the image `src` to a box, given in fractions of its size. */
function createPanel(src, [left, top, width, height]) {
  const image = createElement("img", { src, alt: "", loading: "lazy" });
  Object.assign(image.style, {
    left: `${(-100 * left) / width}%`,
    top: `${(-100 * top) / height}%`,
    width: `${100 / width}%`,
    height: `${100 / height}%`,
  });
  const container = createElement("div", {}, image);
  container.style.width = `calc(var(--width) * ${100 * width}px)`;
  container.style.aspectRatio = `calc(var(--width) * ${width}) / calc(var(--height) * ${height})`;
  return container;
}
