// The page is whole without this script, which only finds, orders and folds. It never writes markup.
const FOLDED_ROWS = 8;
const list = document.getElementById("nodes");
const form = document.getElementById("controls");
const more = document.getElementById("more");
const tiles = document.querySelectorAll("#map a");
const pageSize = Number(list.dataset.pageSize);
const nodes = [...list.querySelectorAll("article")].map((element, place) => ({ element, tile: tiles[place] }));
let limit = pageSize;

// "node:NAME" and "namespace:NAME" match a whole name; anything else matches a part of any name.
function matches(node, text) {
  const { element } = node;
  const [, kind, name] = text.match(/^(node|namespace):(.*)$/) ?? [];
  if (kind === "node") return element.dataset.name === name;
  if (kind) return [...element.querySelectorAll("[data-namespace]")].some((row) => row.dataset.namespace === name);
  node.words ??= [...element.querySelectorAll("h3, .name, td:first-child")]
    .map((part) => `${part.textContent} ${part.title}`)
    .join("\n")
    .toLowerCase();
  return node.words.includes(text);
}

function dimOtherTenants(element, text) {
  const slices = [...element.querySelectorAll(".bar > .granted")];
  const namespace = text.match(/^namespace:(.*)$/)?.[1];
  const isWanted = ({ title }) => (namespace ? title.startsWith(`${namespace}/`) : title.split(":")[0].includes(text));
  const hasWanted = slices.some(isWanted);
  for (const slice of slices) slice.classList.toggle("dimmed", hasWanted && !isWanted(slice));
}

function show() {
  const text = form.text.value.trim().toLowerCase();
  const order = form.order.value;
  const found = text ? nodes.filter((node) => matches(node, text)) : [...nodes];
  if (order) found.sort((one, other) => other.element.dataset[order] - one.element.dataset[order]);
  const shown = found.slice(0, limit).map((node) => node.element);
  for (const element of shown) dimOtherTenants(element, text);
  list.replaceChildren(...shown);
  const isFound = new Set(found);
  for (const node of nodes) node.tile?.classList.toggle("dimmed", !isFound.has(node));
  const matching = text ? "matching " : "";
  form.querySelector("output").value = `${shown.length} of ${found.length} ${matching}nodes`;
  more.hidden = shown.length === found.length;
}

function find(text) {
  form.text.value = text;
  limit = pageSize;
  show();
}

if (nodes.length) {
  form.hidden = false;
  form.addEventListener("input", () => find(form.text.value));
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => {
    limit += 4 * pageSize;
    show();
  });
  for (const { element, tile } of nodes) tile?.addEventListener("click", () => find(`node:${element.dataset.name}`));
  for (const link of document.querySelectorAll("a[data-namespace]")) {
    link.addEventListener("click", () => find(`namespace:${link.dataset.namespace}`));
  }
  show();
}

for (const rows of document.querySelectorAll(".long")) {
  const rest = [...rows.children].slice(FOLDED_ROWS);
  if (rest.length) {
    const button = Object.assign(document.createElement("button"), { textContent: `Show ${rest.length} more` });
    for (const row of rest) row.hidden = true;
    button.addEventListener("click", () => {
      for (const row of rest) row.hidden = false;
      button.remove();
    });
    (rows.closest("table") ?? rows).after(button);
  }
}
