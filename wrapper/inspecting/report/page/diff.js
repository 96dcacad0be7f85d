// The page for diff: each set of files that differs in the same way, the widest first.
import { goToSection, onAddress, readAddress, writeAddress } from "./address.js";
import { changesTable, fileList, groupName } from "./changes.js";
import {
  badge,
  counted,
  data,
  element,
  growingList,
  section,
  showPage,
  uncheckedSection,
  withAttributes,
} from "./elements.js";
import { searchBox, termsOf } from "./search.js";

const { names, different, compared, roots, groups, unchecked, commits } = data;

// `files` are those of the group that the search has found.
function groupCard({ group, files }, terms) {
  const isNarrowed = files.length < group.files.length;
  return element(
    "article.card.note",
    element("h3", groupName(group, compared)),
    changesTable(group.changes, names, terms),
    isNarrowed &&
      element("p.faint", `The search finds ${files.length.toLocaleString("en")} of them:`),
    files.length > 0 && fileList(files, isNarrowed ? 10 : 3, terms),
  );
}

function groupLabels({ changes, configuration = "" }) {
  return [configuration, ...changes.map(({ topic }) => topic)].map((label) => label.toLowerCase());
}

function filesMatching(files, terms) {
  return files.filter((file) => terms.every(({ label, isIn }) => !label && isIn(file)));
}

// A file matches if each term is in its name or in its group's changes.
function groupsMatching(terms) {
  return groups.flatMap((group) => {
    const labels = groupLabels(group);
    const texts = [...labels, ...group.changes.flatMap(({ a, b }) => [a, b])];
    const left = terms.filter(
      ({ label, isIn }) => !(label ? labels.includes(label) : texts.some(isIn)),
    );
    const files = filesMatching(group.files, left);
    return left.length === 0 || files.length > 0 ? [{ group, files }] : [];
  });
}

function onlyInSection(id, name, all, terms) {
  const files = filesMatching(all, terms);
  return (
    all.length > 0 &&
    section(
      id,
      `Only in ${name}`,
      files.length < all.length &&
        element(
          "p.faint",
          `${files.length.toLocaleString("en")} of ${counted(all.length, "file")}`,
        ),
      fileList(files, 10, terms),
    )
  );
}

const search = searchBox();
const groupCount = withAttributes(element("p.faint"), { id: "count", role: "status" });
const cards = element("div.groups");
const unpaired = element("div");
const differences = section(
  "differences",
  "Differences",
  element("label.field", "Search", search),
  groups.length > 0 && groupCount,
  cards,
);

function showMatches() {
  const terms = termsOf(search.value, (label) =>
    groups.some((group) => groupLabels(group).includes(label)),
  );
  const found = groupsMatching(terms);
  groupCount.textContent = `${found.length.toLocaleString("en")} of ${counted(groups.length, "group")} of files that differ alike`;
  cards.replaceChildren(growingList(found, (match) => groupCard(match, terms), 50));
  unpaired.replaceChildren(
    onlyInSection("only-in-a", names[0], data.only_in_a, terms) || "",
    onlyInSection("only-in-b", names[1], data.only_in_b, terms) || "",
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
    commits && badge(`commit ${commits.map((commit) => commit.slice(0, 12)).join(" → ")}`),
  ],
  [
    different && differences,
    unpaired,
    uncheckedSection("Not compared", unchecked),
    roots.length > 0 && rootsSection(),
  ],
);

search.addEventListener("input", () => {
  writeAddress({ search: search.value });
  showMatches();
});
onAddress(() => {
  search.value = readAddress().get("search") ?? "";
  showMatches();
  if (search.value) {
    goToSection(differences);
  }
});
