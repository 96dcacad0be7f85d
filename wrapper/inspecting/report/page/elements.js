// What the pages are built from. Strings only ever become text nodes, so nothing that comes from a
// build is read as markup.

export const data = JSON.parse(document.getElementById("data").textContent);

// element("p.faint", "Some ", element("b", "text")). A child that is empty or false is left out.
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  for (const child of children.flat(2).filter(Boolean)) {
    node.append(child);
  }
  return node;
}

export function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  return node;
}

export function link(address, ...children) {
  return withAttributes(element("a", ...children), { href: address });
}

export function button(label, action) {
  const node = withAttributes(element("button", label), { type: "button" });
  node.addEventListener("click", () => action(node));
  return node;
}

export function badge(text, tone = "") {
  return element(`span.badge.${tone}`, text);
}

export function section(id, heading, ...children) {
  return withAttributes(element("section", element("h2", heading), ...children), { id });
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

// A path whose last part stands out.
export function pathName(path) {
  const name = fileName(path);
  return element(
    "code",
    element("span.faint", path.slice(0, path.length - name.length)),
    element("b", name),
  );
}

// `text` with each of its words kept in one piece. A browser would break -ffast-math at a hyphen.
export function unbroken(text) {
  return text
    .split(/(\s+)/)
    .map((piece) => (/\S-|^-/.test(piece) ? element("span.word", piece) : piece));
}

// A block of text under a caption, with a button that copies it.
export function copyable(caption, content) {
  const block = element("pre", content);
  let timer;
  function tell(node, news, milliseconds) {
    node.textContent = news;
    clearTimeout(timer);
    timer = setTimeout(() => node.replaceChildren("Copy"), milliseconds);
  }
  const copy = button("Copy", async (node) => {
    try {
      await navigator.clipboard.writeText(block.textContent);
      tell(node, "Copied", 1500);
    } catch {
      // Browsers keep the clipboard from pages that are served without HTTPS.
      getSelection().selectAllChildren(block);
      tell(node, "Selected: press Ctrl+C", 5000);
    }
  });
  return element("div", element("div.row.spread", element("b", caption), copy), block);
}

// A list that starts with its first few items, and grows on request. Thousands would be slow.
export function growingList(items, show, first = 5) {
  const step = 500;
  const list = element("ul.places");
  const more = button("", () => {
    const shown = list.childElementCount;
    grow(step);
    // The button may be gone now, and the keyboard goes on from the first new item.
    withAttributes(list.children[shown], { tabindex: -1 }).focus();
  });
  function grow(count) {
    const shown = list.childElementCount;
    list.append(...items.slice(shown, shown + count).map((item) => element("li", show(item))));
    const left = items.length - list.childElementCount;
    more.textContent =
      left > step ? `Show ${step} more of ${left.toLocaleString("en")}` : `Show ${left} more`;
    more.hidden = left === 0;
  }
  grow(first);
  return element("div", list, more);
}

export function uncheckedSection(heading, reasons) {
  return reasons.length > 0 && section("unchecked", heading, growingList(reasons, unbroken));
}

// Puts `summary` below the heading, and `sections` below that.
export function showPage(summary, sections) {
  document.querySelector("header").append(element("p.row", summary));
  document.querySelector("main").append(...sections.filter(Boolean));
}
