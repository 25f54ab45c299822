// Elements and numbers. Strings only ever become text nodes or attribute values, never markup.
"use strict";

function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}

const span = (kind, ...children) => el("span", { class: kind }, children);
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const greatest = (items, of) => items.reduce((a, b) => (of(b) > of(a) ? b : a));
const count = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const rounded = (number) => count(Number(number.toPrecision(3)));

function scaled(number, base, units) {
  let power = 0;
  while (power + 1 < units.length && number >= base ** (power + 1)) power++;
  return `${rounded(number / base ** power)} ${units[power]}`;
}

const duration = (micros) => scaled(micros, 1000, ["µs", "ms", "s"]);
const bytes = (size) => (size ? scaled(size, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]) : "–");

const colour = (stage) => `--colour: var(--stage-${stage && ((stage - 1) % 6) + 1});`;
const chip = (stage) => el("span", { class: "chip", style: colour(stage) }, `stage ${stage}`);

function table(headings, rows) {
  const head = el("tr", {}, headings.map((heading) => el("th", {}, heading)));
  return el("div", { class: "scroll" }, el("table", {}, head, rows));
}

const row = (attributes, ...cells) => el("tr", attributes, cells.map((cell) => el("td", {}, cell)));

// A few records too many in a small partition cost nothing, so they are not called skew.
const isSkewed = (stage) => stage.skew >= 2 && stage.largest - stage.median >= 10000;
