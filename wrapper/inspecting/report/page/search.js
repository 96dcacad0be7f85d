// The rules of searching, for every page. An item must match all terms of a query, each of which is
// one of these:
//
//   -g, -std, -O*   an option, exactly or with any =VALUE; a * stands for anything
//   -I/home         an option and the start of its value
//   *.cu            a whole word, or the last parts of a path, in any letter case
//   failed, link    a label that some item has
//   gaps.cpp        otherwise, any part of a text, in any letter case
//   "no such"       the same, whatever stands between the quotes
import { element, withAttributes } from "./elements.js";

// What stands around a word in a command or in a compiler's message.
const WORD_START = "(?<![^\\s'\"`‘“([])";
const WORD_END = "\\s'\"`’”)\\]";
// The value is joined to one of these without a sign, or has a sign that no option's name has.
const STARTS_VALUE = /^-[IL]|^-[DU]$|[=,/]/;

function literalPattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

function globPattern(glob) {
  return glob.split(/\*+/).map(literalPattern).join("\\S*");
}

function optionPattern(text) {
  if (text.includes("*") || !STARTS_VALUE.test(text)) {
    return new RegExp(`${WORD_START}${globPattern(text)}(?![^=${WORD_END}])`, "g");
  }
  // -DN=1 is not the start of -DN=10.
  const end = /=.*\d$/.test(text) && !text.includes("/") ? "(?!\\d)" : "";
  return new RegExp(`${WORD_START}${literalPattern(text)}${end}`, "g");
}

function termPattern(text) {
  if (text.startsWith("-")) {
    return optionPattern(text);
  }
  if (text.includes("*")) {
    const start = text.startsWith("*") ? WORD_START : `(?:${WORD_START}|(?<=/))`;
    return new RegExp(`${start}${globPattern(text)}(?![^:,(${WORD_END}])`, "gi");
  }
  return new RegExp(literalPattern(text), "gi");
}

// Each term has `isIn(text)`. It has a `label` too if `isLabel` knows it, in small letters, and then
// it asks for that alone.
export function termsOf(query, isLabel) {
  return [...query.matchAll(/"([^"]+)"|\S+/g)].map(([text, quoted]) => {
    const pattern = quoted ? new RegExp(literalPattern(quoted), "gi") : termPattern(text);
    const label = text.toLowerCase();
    return {
      pattern,
      label: isLabel(label) ? label : undefined,
      isIn: (searched) => searched.search(pattern) >= 0,
    };
  });
}

// Marks what `terms` find in the text of `node`, and returns it.
export function withMatchesMarked(node, terms) {
  const ranges = terms
    .filter((term) => !term.label)
    .flatMap((term) => [...node.textContent.matchAll(term.pattern)])
    .map((match) => [match.index, match.index + match[0].length])
    .sort((a, b) => a[0] - b[0]);
  const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
  const leaves = [];
  while (ranges.length > 0 && walker.nextNode()) {
    leaves.push(walker.currentNode);
  }
  let offset = 0;
  for (const leaf of leaves) {
    const pieces = [];
    let done = 0;
    for (const [start, end] of ranges) {
      const from = Math.max(start - offset, done);
      const to = Math.min(end - offset, leaf.length);
      if (from < to) {
        pieces.push(leaf.data.slice(done, from), element("mark", leaf.data.slice(from, to)));
        done = to;
      }
    }
    offset += leaf.length;
    leaf.replaceWith(...pieces, leaf.data.slice(done));
  }
  return node;
}

export function searchBox() {
  return withAttributes(element("input"), {
    id: "search",
    type: "search",
    placeholder: "A file, an option such as -g or -O*, or a label",
  });
}
