// Puts the audit's page together.
import { onAddress } from "./address.js";
import { commands, findings } from "./build.js";
import { CommandList } from "./command_list.js";
import { badge, counted, data, element, showPage, uncheckedSection } from "./elements.js";
import { failureSection, findingsSection } from "./findings.js";
import { timelineSection } from "./timeline.js";

function severityBadges() {
  if (findings.length === 0) {
    return commands.length > 0 ? [badge("no findings", "good")] : [];
  }
  return ["error", "warning", "note"].map((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 && badge(counted(count, severity), severity);
  });
}

// When the newest recorded command started. It tells two reports of one directory apart.
function buildTime() {
  const starts = commands.map((command) => command.start).filter((start) => start !== undefined);
  if (starts.length === 0) {
    return "";
  }
  const newest = new Date(data.report.firstStart + starts.reduce((a, b) => Math.max(a, b)));
  return `${newest.toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

const { compiles, links, unchecked } = data.report;
const builtAt = buildTime();
const list = new CommandList();
showPage(
  [
    severityBadges(),
    element(
      "span.faint",
      `${counted(compiles, "compile")} and ${counted(links, "link")}`,
      builtAt && `, last built ${builtAt}`,
    ),
  ],
  [
    failureSection(),
    findingsSection(),
    uncheckedSection("Not checked", unchecked),
    timelineSection(),
    commands.length > 0 && list.node,
  ],
);
if (builtAt) {
  document.title += `, ${builtAt}`;
}

onAddress(() => list.followAddress());
