// The page for diff: each set of files that differs in the same way, the widest first.
import {
  badge,
  counted,
  data,
  element,
  fileName,
  growingList,
  pathName,
  section,
  showPage,
  unbroken,
  uncheckedSection,
  withAttributes,
} from "./elements.js";

const { names, different, compared, roots, groups, unchecked } = data;

function heading(text, scope) {
  return withAttributes(element("th", text), { scope });
}

function side(text, mark) {
  return element(
    "td",
    text ? element("code", element(mark, unbroken(text))) : element("span.faint", "none"),
  );
}

function changesTable(changes) {
  return element(
    "table",
    element(
      "thead",
      element(
        "tr",
        ["What", ...names].map((name) => heading(name, "col")),
      ),
    ),
    element(
      "tbody",
      changes.map(({ topic, a, b }) =>
        element("tr", heading(topic, "row"), side(a, "del"), side(b, "ins")),
      ),
    ),
  );
}

function groupName({ files }) {
  if (files.length === 0) {
    return "The whole build";
  }
  if (files.length === 1) {
    return fileName(files[0]);
  }
  return `${files.length === compared ? "All " : ""}${counted(files.length, "file")}`;
}

function fileList(files, first) {
  return growingList(files, pathName, first);
}

function groupCard(group) {
  return element(
    "article.card.note",
    element("h3", groupName(group), group.configuration && [" ", badge(group.configuration)]),
    changesTable(group.changes),
    group.files.length > 0 && fileList(group.files, 3),
  );
}

function onlyInSection(id, name, files) {
  return files.length > 0 && section(id, `Only in ${name}`, fileList(files, 10));
}

// The groups that hold every term of the query, in a file's name or in a change.
function groupsMatching(query) {
  const terms = query.split(/\s+/).filter(Boolean);
  return groups.filter(({ files, changes }) => {
    const texts = [...files, ...changes.flatMap(Object.values)];
    return terms.every((term) => texts.some((text) => text.includes(term)));
  });
}

function differencesSection() {
  const search = withAttributes(element("input"), {
    id: "search",
    type: "search",
    placeholder: "A file or an option",
  });
  const count = withAttributes(element("p.faint"), { id: "count", role: "status" });
  const cards = element("div.groups");
  function show() {
    const found = groupsMatching(search.value);
    count.textContent = `${found.length.toLocaleString("en")} of ${counted(groups.length, "group")} of files that differ alike`;
    cards.replaceChildren(growingList(found, groupCard, 50));
  }
  search.addEventListener("input", show);
  show();
  return section(
    "differences",
    "Differences",
    element("label.field", "Search", search),
    count,
    cards,
  );
}

function rootsSection() {
  const items = roots.map(({ name, directory }) =>
    element("li", element("code", `${name} = ${directory}`)),
  );
  return section("roots", "Directories that were taken to be the same", element("ul", items));
}

showPage(
  [
    different ? badge("different", "warning") : badge("no difference", "good"),
    element("span.faint", `${counted(compared, "command")} in both builds`),
  ],
  [
    groups.length > 0 && differencesSection(),
    onlyInSection("only-in-a", names[0], data.only_in_a),
    onlyInSection("only-in-b", names[1], data.only_in_b),
    uncheckedSection("Not compared", unchecked),
    roots.length > 0 && rootsSection(),
  ],
);
