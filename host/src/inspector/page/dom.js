// Makes elements. A string always becomes a text node, so nothing recorded is ever parsed.

/** @typedef {Node | string | null | undefined | false} Leaf */
/** @typedef {Leaf | Leaf[]} Child */

/**
 * Replaces what `parent` holds.
 * @template {Element} E
 * @param {E} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) if (child) parent.append(child);
  return parent;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} classes
 * @param {Child[]} children
 */
export function el(tag, classes = "", ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  return fill(element, ...children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, string | number>} attributes
 */
export function attributed(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  return element;
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(attributed(element, attributes), ...children);
}

/** @type {(classes: string, action: () => void, ...children: Child[]) => HTMLButtonElement} */
export const button = (classes, onclick, ...children) =>
  Object.assign(el("button", classes, ...children), { onclick });

/** @type {(hash: string, ...children: Child[]) => HTMLAnchorElement} */
export const link = (hash, ...children) => attributed(el("a", "", ...children), { href: hash });

/** @type {(...children: Child[]) => HTMLElement} */
export const aside = (...children) => el("p", "aside", ...children);

/** @type {(title: string, note: Child, ...children: Child[]) => HTMLElement} */
export const card = (title, note, ...children) =>
  el("section", "card", el("header", "", el("h2", "", title), note && aside(note)), ...children);

/**
 * A list to choose from.
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function picker(label, options, chosen, choose) {
  const items = options.map(([value, text]) => attributed(el("option", "", text), { value }));
  const select = attributed(el("select", "", items), { "aria-label": label });
  select.value = chosen;
  select.onchange = () => choose(select.value);
  return select;
}

/**
 * A disclosure whose body is made when it is first opened.
 * @template {{node: Node}} Body
 * @param {string} classes
 * @param {Child} summary
 * @param {() => Body} make
 */
export function folded(classes, summary, make) {
  const node = el("details", classes, el("summary", "", summary));
  /** @type {Body | undefined} */
  let body;
  const open = () => {
    if (!body) node.append((body = make()).node);
    node.open = true;
    return body;
  };
  node.ontoggle = () => node.open && open();
  return { node, open };
}

/**
 * A list of which only a stretch is drawn.
 * @template {{node: HTMLElement}} Item
 * @param {number} count
 * @param {number} stride How many items are drawn at a time.
 * @param {(index: number) => Item} make
 */
export function paged(count, stride, make) {
  const node = el("div", "paged");
  /** @type {Item[]} */
  const made = [];
  let [from, to] = [0, 0];
  const item = (/** @type {number} */ index) => (made[index] ??= make(index));

  /** @type {(first: number, end: number) => void} */
  const draw = (first, end) => {
    // A button for one item would take as much room as the item.
    [from, to] = [Math.max(0, first), end + 1 < count ? end : count];
    fill(
      node,
      from > 0 &&
        button("more", () => extend(from - stride, to, from - 1), `Show earlier (${from})`),
      Array.from({ length: to - from }, (_, offset) => item(from + offset).node),
      to < count &&
        button(
          "more",
          () => extend(from, to + Math.max(stride, 10), to),
          `Show more (${count - to})`,
        ),
    );
  };
  /** The pressed button is gone, so the focus moves. @type {(first: number, end: number, next: number) => void} */
  const extend = (first, end, next) => {
    draw(first, end);
    const { node: target } = item(next);
    (target.querySelector("summary") ?? target).focus();
  };
  draw(0, stride);

  /** Draws the item at `index`, if it is not drawn. */
  const reach = (/** @type {number} */ index) => {
    if (index < from || index >= to) draw(index - (stride >> 1), index + (stride >> 1));
    return item(index);
  };
  return { node, reach };
}
