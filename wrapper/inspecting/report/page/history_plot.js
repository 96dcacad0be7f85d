// A bar for each build's time, the oldest on the left. A mark above a bar leads to its worst jump.
import { counted, element, fileName, link, section, withAttributes } from "./elements.js";

const MOST_PLOTTED = 200;

function labelled(node, label) {
  return withAttributes(node, { "aria-label": label, title: label });
}

function jumpMark({ ago, jumps }) {
  const more = jumps.length > 1 ? `, and ${counted(jumps.length - 1, "more jump")}` : "";
  const mark = link(`#build=${ago}&file=${encodeURIComponent(jumps[0].file)}`, "▲");
  mark.classList.add("jump-mark");
  return labelled(mark, `${fileName(jumps[0].file)}: ${jumps[0].summary}${more}`);
}

function column(build, longest) {
  const bar = link(`#build=${build.ago}`);
  bar.classList.add("build-bar");
  if (build.failed.length > 0 || build.groups.length > 0) {
    bar.classList.add(build.failed.length > 0 ? "error" : "note");
  }
  bar.style.setProperty("--share", build.elapsed_seconds / longest);
  const news = [build.groups.length > 0 && "changed", build.failed.length > 0 && "failed"];
  const label = [`@${build.ago}`, build.time, `${build.elapsed_seconds.toFixed(1)} s`, ...news];
  return element(
    "div",
    build.jumps.length > 0 && jumpMark(build),
    labelled(bar, label.filter(Boolean).join(", ")),
  );
}

// `builds` has the newest first.
export function plotSection(builds) {
  const timed = builds
    .filter((build) => build.elapsed_seconds !== undefined)
    .slice(0, MOST_PLOTTED)
    .reverse();
  if (timed.length === 0) {
    return null;
  }
  const longest = Math.max(...timed.map((build) => build.elapsed_seconds), 0.001);
  return section(
    "plot",
    "Build time",
    element(
      "p.faint",
      `The tallest bar is ${longest.toFixed(1)} s. Blue builds have changes, and red ones failed. `,
      "▲ leads to a file whose time or memory jumped.",
    ),
    element(
      "div.plot",
      timed.map((build) => column(build, longest)),
    ),
    element(
      "div.row.spread.faint",
      element("span", timed[0].time),
      element("span", timed.at(-1).time),
    ),
  );
}
