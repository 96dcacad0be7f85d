// A group of files that differ in the same way, as the pages of diff and history show it.
import {
  badge,
  counted,
  element,
  fileName,
  growingList,
  pathName,
  unbroken,
  withAttributes,
} from "./elements.js";
import { withMatchesMarked } from "./search.js";

function heading(text, scope) {
  return withAttributes(element("th", text), { scope });
}

function side(text, mark, terms) {
  return element(
    "td",
    text
      ? withMatchesMarked(element("code", element(mark, unbroken(text))), terms)
      : element("span.faint", "none"),
  );
}

// `sides` are the headings of the two columns of values.
export function changesTable(changes, sides, terms = []) {
  return element(
    "table",
    element(
      "thead",
      element(
        "tr",
        ["What", ...sides].map((name) => heading(name, "col")),
      ),
    ),
    element(
      "tbody",
      changes.map(({ topic, a, b }) =>
        element("tr", heading(topic, "row"), side(a, "del", terms), side(b, "ins", terms)),
      ),
    ),
  );
}

// `total` is the number of files that were compared.
export function groupName({ files, configuration }, total) {
  let name = `${files.length === total ? "All " : ""}${counted(files.length, "file")}`;
  if (files.length < 2) {
    name = files.length === 0 ? "The whole build" : fileName(files[0]);
  }
  return [name, configuration && " ", configuration && badge(configuration)];
}

export function fileList(files, first, terms = []) {
  return growingList(files, (file) => withMatchesMarked(pathName(file), terms), first);
}
