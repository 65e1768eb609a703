const INTEGER_FORMAT = new Intl.NumberFormat("en");
const ONE_DECIMAL_FORMAT = new Intl.NumberFormat("en", {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
});
const TARGET_KEY_PATTERN = /^(known|predicted|low|high)(_value)?$/;
// Letters that NFKD does not decompose into a base letter and a combining mark.
const TRANSLITERATIONS = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ð: "d",
  þ: "th",
  ı: "i",
  ς: "σ",
};

export const compareNatural = new Intl.Collator("en", { numeric: true }).compare;

/** Format a number to about 3 significant digits, or an integer in full. */
export function formatValue(value) {
  if (typeof value !== "number") return value ?? "";
  if (Number.isInteger(value)) return INTEGER_FORMAT.format(value);
  return Math.abs(value) >= 10 ? ONE_DECIMAL_FORMAT.format(value) : value.toPrecision(3);
}

/** Format a value of `column`. Attributes and small targets may be years: they get no comma. */
export function formatColumnValue(column, value) {
  if (column.isAttribute) return String(value ?? "");
  const mayBeYear =
    column.kind === "measure" && TARGET_KEY_PATTERN.test(column.key) && Math.abs(value) < 10000;
  return mayBeYear ? formatValue(value).replace(",", "") : formatValue(value);
}

export function formatCount(count, singular, plural = `${singular}s`) {
  return `${formatValue(count)} ${count === 1 ? singular : plural}`;
}

export function capitalize(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function truncate(text, maxLength = 24) {
  const characters = [...text];
  return characters.length > maxLength ? `${characters.slice(0, maxLength - 1).join("")}…` : text;
}

/** Lowercase `text`, and remove its accents, punctuation and whitespace. */
export function normalizeText(text) {
  if (/^[a-z0-9]*$/.test(text)) return text;
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\p{M}\p{P}\p{Z}\p{C}]/gu, "")
    .replace(/[ßæœøłđðþıς]/g, (letter) => TRANSLITERATIONS[letter]);
}

/** Return a predicate `(text, normalized)`: whether the text contains every word of `query`. */
export function createMatcher(query) {
  const words = query
    .split(/[\s,]+/)
    .map(normalizeText)
    .filter(Boolean);
  if (!words.length) return (text) => text.includes(query.trim());
  return (text, normalized = normalizeText(text)) =>
    words.every((word) => normalized.includes(word));
}
