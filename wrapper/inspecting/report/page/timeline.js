// When each recorded command ran, as bars in lanes. Each bar is a link to its command.
import { addressOf, commands, duration } from "./build.js";
import { badge, button, element, fileName, link, section, withAttributes } from "./elements.js";

const MOST_BARS = 1000;
const LONGEST_GAP = 1000; // milliseconds
const LANE_HEIGHT = { least: 5, most: 20 }; // pixels
const WANTED_HEIGHT = 320;

// A tree that was built over several days would be all gaps, so each is cut short.
function layOut(timed) {
  const laneEnds = [];
  let skipped = timed[0].start;
  let end = 0;
  const bars = timed.map((command) => {
    skipped += Math.max(0, command.start - skipped - end - LONGEST_GAP);
    const from = command.start - skipped;
    const free = laneEnds.findIndex((until) => until <= from);
    const lane = free < 0 ? laneEnds.length : free;
    laneEnds[lane] = from + command.milliseconds;
    end = Math.max(end, laneEnds[lane]);
    return { command, from, lane };
  });
  return { bars, lanes: laneEnds.length, end: Math.max(end, 1) };
}

// Those that failed and the longest, in the order of time.
function mostTelling(bars) {
  const ranked = [...bars].sort(
    (a, b) =>
      b.command.failed - a.command.failed || b.command.milliseconds - a.command.milliseconds,
  );
  return ranked.slice(0, MOST_BARS).sort((a, b) => a.from - b.from);
}

function stateOf(command) {
  if (command.failed) {
    return { words: ", failed", tone: "error" };
  }
  if (command.changed) {
    return { words: ", changed", tone: "note" };
  }
  return { words: "", tone: "" };
}

export function timelineSection() {
  const timed = commands
    .filter((command) => command.start !== undefined)
    .sort((a, b) => a.start - b.start);
  if (timed.length === 0) {
    return null;
  }
  const { bars, lanes, end } = layOut(timed);
  const height = Math.max(
    LANE_HEIGHT.least,
    Math.min(LANE_HEIGHT.most, Math.floor(WANTED_HEIGHT / lanes)),
  );
  const readout = element(
    "p.readout.faint",
    "Point at a bar, or reach it with Tab, to read it here.",
  );
  const chart = element("div.timeline");
  chart.style.height = `${lanes * height + 1}px`;

  for (const { command, from, lane } of mostTelling(bars)) {
    const { words, tone } = stateOf(command);
    const label = `${command.name}, ${duration(command.milliseconds)}, ${command.memory} MiB${words}`;
    const share = command.milliseconds / end;
    const hasRoomForName = height === LANE_HEIGHT.most && share > 0.04;
    const bar = withAttributes(link(addressOf(command), hasRoomForName && fileName(command.name)), {
      class: `bar ${tone}`,
      "aria-label": label,
    });
    Object.assign(bar.style, {
      left: `min(${(100 * from) / end}%, 100% - 3px)`,
      width: `${100 * share}%`,
      top: `${lane * height + 1}px`,
      height: `${height - 1}px`,
      lineHeight: `${height - 1}px`,
    });
    for (const event of ["focus", "mouseenter"]) {
      bar.addEventListener(event, () => readout.replaceChildren(label));
    }
    chart.append(bar);
  }

  const omitted =
    bars.length > MOST_BARS && ` Only the ${MOST_BARS.toLocaleString("en")} longest are drawn.`;
  return section(
    "timeline",
    "Timeline",
    element(
      "div.row.spread",
      element(
        "span",
        `${duration(end)}, up to ${lanes} at once.`,
        omitted,
        " ",
        badge("as asked"),
        " ",
        badge("changed", "note"),
        " ",
        badge("failed", "error"),
      ),
      button("Skip to the commands", () => document.getElementById("search").focus()),
    ),
    chart,
    readout,
  );
}
