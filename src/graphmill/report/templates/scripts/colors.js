export const TEXT_COLOR = "#1c2430";
export const GRAY = "#c5cad1";
const DEFAULT_COLOR = "#0072b2";
// From low to high. Lightness decreases monotonically, so the ramp is colorblind-safe.
export const COLOR_RAMP = Array.from({ length: 24 }, (_, step) => {
  const fraction = step / 23;
  return `oklch(${0.88 - 0.56 * fraction} ${0.16 - 0.04 * fraction} ${100 + 190 * fraction})`;
});

/** Return each node's color by `column`, or the default color if it is undefined. */
export function getNodeColors(network, column) {
  if (!column) return network.names.map(() => DEFAULT_COLOR);
  if (column.kind === "group") {
    const colors = new Map(column.groups.map((group) => [group.value, group.colour]));
    return column.values.map((value) => colors.get(value) ?? GRAY);
  }
  const { normalize } = computeColorScale(column);
  return column.values.map((value) =>
    value === null ? GRAY : COLOR_RAMP[Math.round(normalize(value) * (COLOR_RAMP.length - 1))],
  );
}

/** Return a numeric column's range, and `normalize` to [0, 1]. A heavy tail gets a log scale. */
export function computeColorScale(column) {
  const values = column.values.filter((value) => value !== null);
  const low = values.reduce((a, b) => Math.min(a, b), Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), -Infinity);
  const mean = values.reduce((a, b) => a + b, 0) / values.length;
  const logarithmic = low >= 0 && high > 8 * mean;
  const transform = logarithmic ? (value) => Math.log(value + mean / 4) : (value) => value;
  const normalize = (value) =>
    (transform(value) - transform(low)) / (transform(high) - transform(low) || 1);
  return { low, high, logarithmic, normalize };
}
