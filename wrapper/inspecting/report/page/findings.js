// The two sections on top: why the build failed, and what else the audit found.
import { addressOf, commands, findings } from "./build.js";
import { commandDetails, outputBlock } from "./command.js";
import {
  badge,
  copyable,
  counted,
  data,
  element,
  growingList,
  link,
  pathName,
  section,
  unbroken,
} from "./elements.js";

const MOST_FAILED_SHOWN = 3;

function locationItem(location) {
  const place = location.line > 0 ? `${location.file}:${location.line}` : location.file;
  const [first, ...others] = location.commands;
  const name = element("code", place, location.subject && ` (${location.subject})`);
  return [
    first ? link(addressOf(first), name) : name,
    others.map((command) =>
      element("span", ", ", link(addressOf(command), `also command ${command.number}`)),
    ),
    location.seenIn && element("span.faint", ` seen in ${location.seenIn}`),
    location.evidence && element("code.evidence", unbroken(location.evidence)),
  ];
}

function fixLine(finding) {
  const hasSource = /^https?:\/\//.test(finding.link);
  return (
    finding.fix &&
    element(
      "p",
      element("b", "What to do: "),
      unbroken(finding.fix),
      " ",
      hasSource && link(finding.link, "Source"),
    )
  );
}

function findingHeading(finding) {
  const allCommands = link(
    `#search=${encodeURIComponent(finding.id)}`,
    `Its ${counted(finding.commands.size, "command")}`,
  );
  return element(
    "div.row.spread",
    element("h3", badge(finding.severity, finding.severity), " ", finding.id),
    finding.commands.size > 1 && allCommands,
  );
}

function findingCard(finding) {
  return element(
    `article.card.${finding.severity}`,
    findingHeading(finding),
    element("p", unbroken(finding.message)),
    fixLine(finding),
    growingList(finding.locations, locationItem),
  );
}

function diagnosisCard(finding) {
  const { likely, output, command, checked, rule } = finding.failure;
  const hasOwnCard = [...finding.commands].some(({ failed }) => failed);
  const places = finding.locations.map((location) => ({
    ...location,
    evidence: output ? "" : location.evidence,
  }));
  return element(
    `article.card.${finding.severity}`,
    findingHeading(finding),
    element("p.lead", likely && element("b", "Likely: "), unbroken(finding.message)),
    output && outputBlock(output),
    checked.length > 0 && [
      element("b", "Checked on the machine"),
      element(
        "ul",
        checked.map((sentence) => element("li", unbroken(sentence))),
      ),
    ],
    fixLine(finding),
    rule && copyable("A rule for flagman.toml", rule),
    command.length > 0 && !hasOwnCard && copyable("Command", unbroken(command.join(" "))),
    growingList(places, locationItem),
  );
}

function failedCommandCard(command, isOpen) {
  const card = element(
    "details.card.error",
    element("summary", "The command and its whole output: ", pathName(command.name)),
    commandDetails(command),
  );
  card.open = isOpen;
  return card;
}

export function failureSection() {
  const diagnosed = findings.filter((finding) => finding.failure);
  const failed = commands.filter((command) => command.failed);
  // A log without a diagnosis is of a build that went on, or was mended.
  if (diagnosed.length === 0 && failed.every((command) => command.setting.log)) {
    return null;
  }
  return section(
    "failure",
    "Why it failed",
    diagnosed.map(diagnosisCard),
    failed
      .slice(0, MOST_FAILED_SHOWN)
      .map((command, index) => failedCommandCard(command, index === 0 && diagnosed.length === 0)),
    failed.length > MOST_FAILED_SHOWN &&
      element("p", link("#show=failed", `All ${counted(failed.length, "failed command")}`)),
  );
}

export function findingsSection() {
  const others = findings.filter((finding) => !finding.failure);
  const { inBaseline } = data.report;
  return section(
    "findings",
    others.length < findings.length ? "Other findings" : "Findings",
    others.map(findingCard),
    others.length === 0 && element("p", "None."),
    inBaseline > 0 &&
      element("p.faint", `Left out for being in the baseline: ${counted(inBaseline, "place")}.`),
  );
}
