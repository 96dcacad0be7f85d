// The page for history: a plot of the builds' times, and what changed in each, the newest first.
import { onAddress, readAddress } from "./address.js";
import { changesTable, fileList, groupName } from "./changes.js";
import {
  badge,
  counted,
  data,
  element,
  growingList,
  pathName,
  section,
  showPage,
  withAttributes,
} from "./elements.js";
import { plotSection } from "./history_plot.js";

const { builds, cut } = data;

function titledList(title, list) {
  return element("div", element("h4", title), list);
}

function jumpItem(jump) {
  const item = element("div.jump", pathName(jump.file), `: ${jump.summary}`);
  return withAttributes(item, { tabindex: -1, "data-file": jump.file });
}

function groupBlock(group) {
  return titledList(groupName(group), [
    changesTable(group.changes, ["Before", "After"]),
    group.files.length > 0 && fileList(group.files, 3),
  ]);
}

function workOf({ compiles, links, elapsed_seconds: seconds }) {
  if (seconds === undefined) {
    return "trimmed to its changes";
  }
  return `${counted(compiles, "compile")} and ${counted(links, "link")} in ${seconds.toFixed(1)} s`;
}

function buildCard(build) {
  const { ago, time, commit, groups, failed, jumps } = build;
  const tone = (failed.length > 0 && "error") || (groups.length > 0 && "note") || "";
  const card = element(
    `article.card.${tone}`,
    element("h3", `${data.name}@${ago}`),
    element(
      "p.faint",
      `${time}, ${workOf(build)}`,
      commit && [", commit ", element("code", commit.slice(0, 12))],
    ),
    jumps.length > 0 && titledList("Jumps in time or memory", growingList(jumps, jumpItem)),
    failed.length > 0 && titledList("Failed", fileList(failed, 3)),
    groups.map(groupBlock),
    build.new.length > 0 && titledList("New", fileList(build.new, 3)),
    build.gone.length > 0 && titledList("Gone", fileList(build.gone, 3)),
  );
  return withAttributes(card, { id: `build-${ago}`, tabindex: -1 });
}

function goToAddress() {
  const address = readAddress();
  const card = document.getElementById(`build-${address.get("build")}`);
  const jumps = [...(card?.querySelectorAll(".jump") ?? [])];
  const target = jumps.find((jump) => jump.dataset.file === address.get("file")) ?? card;
  document.querySelector(".chosen")?.classList.remove("chosen");
  target?.classList.add("chosen");
  card?.scrollIntoView();
  target?.focus({ preventScroll: true });
}

const withJumps = builds.filter((build) => build.jumps.length > 0).length;
showPage(
  [
    withJumps > 0 && badge(`${counted(withJumps, "build")} with a jump`, "warning"),
    element("span.faint", `${counted(builds.length, "build")} since ${builds.at(-1).time}`),
  ],
  [
    plotSection(builds),
    section(
      "builds",
      "Builds",
      builds.map(buildCard),
      cut && element("p.faint", "Earlier builds have been dropped."),
    ),
  ],
);
onAddress(goToAddress);
