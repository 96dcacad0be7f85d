// The audited build, unpacked from the tables that inspecting/report/audit_page.hpp describes.
import { data } from "./elements.js";

export const STEM_MARK = "\u0001";

export function textOf(number, stem) {
  return data.texts[number].replace(STEM_MARK, () => stem);
}

// The numbers of a list's texts.
export function textsIn(listNumber) {
  const list = data.lists[listNumber];
  if (Array.isArray(list)) {
    return list;
  }
  const texts = [...data.lists[list.like]];
  for (let i = 0; i < list.but.length; i += 2) {
    texts[list.but[i]] = list.but[i + 1];
  }
  return texts;
}

export function wordsOf(command, listNumber) {
  return textsIn(listNumber).map((number) => textOf(number, command.stem));
}

function idsOfEditing(rules) {
  return rules.filter((rule) => rule.edits.length > 0).map((rule) => rule.id);
}

function unpackCommand(
  [stem, asked, runs, name, settingNumber, line, start, milliseconds, memory],
  index,
) {
  const setting = data.settings[settingNumber];
  return {
    number: index + 1,
    name: textOf(name, stem),
    stem,
    asked,
    runs,
    setting,
    line,
    start, // milliseconds after report.firstStart; undefined unless flagman recorded it
    milliseconds,
    memory, // MiB
    failed: setting.failure !== "",
    output: setting.output,
    cause: undefined, // of its failure, as {id, message, fix, likely}
    changed: runs.length > 0 || idsOfEditing(setting.rules).length > 0,
    wouldChange: idsOfEditing(setting.would).length > 0,
    findings: [],
  };
}

export const commands = data.commands.map(unpackCommand);

// A log tells of a failure only after the command.
for (const { command, output, id, likely, message, fix } of data.report.loggedFailures) {
  const cause = id ? { id, likely, message: textOf(message), fix: textOf(fix) } : undefined;
  Object.assign(commands[command], { failed: true, output, cause });
}

function unpackLocation([file, line, subject, evidence, seenIn, ...indices]) {
  const stem = commands[indices[0]]?.stem ?? "";
  return {
    file: textOf(file, stem),
    line,
    subject: textOf(subject, stem),
    evidence: textOf(evidence, stem),
    seenIn: textOf(seenIn, stem),
    commands: indices.map((index) => commands[index]),
  };
}

// A source may be compiled twice and fail once. Returns the commands that have this very cause.
function narrowToFailed({ id, message, fix, failure, locations }) {
  for (const location of locations) {
    const failed = location.commands.filter((command) => command.failed);
    if (failed.length > 0) {
      location.commands = failed;
    }
    for (const command of failed) {
      command.cause ??= { id, message, fix, likely: failure.likely };
    }
  }
  return commands.filter(({ cause }) => cause?.id === id && cause.message === message);
}

export const findings = data.report.findings.map((packed) => {
  const finding = { ...packed, locations: packed.locations.map(unpackLocation) };
  const caused = finding.failure ? narrowToFailed(finding) : [];
  finding.commands = new Set([...finding.locations.flatMap((place) => place.commands), ...caused]);
  for (const command of finding.commands) {
    command.findings.push(finding);
  }
  return finding;
});

// The badges of a command's row, each as [text, tone].
export function badgesOf(command) {
  const { rules, would } = command.setting;
  const badges = new Map();
  if (command.failed) {
    badges.set("failed", "error");
  }
  if (command.cause) {
    badges.set(command.cause.id, "error");
  }
  if (command.changed) {
    badges.set("changed", "note");
  }
  if (command.wouldChange) {
    badges.set("would-change", "note");
  }
  for (const id of idsOfEditing([...rules, ...would])) {
    badges.set(id, "");
  }
  for (const finding of command.findings) {
    badges.set(finding.id, finding.severity);
  }
  return [...badges];
}

export function duration(milliseconds) {
  const seconds = milliseconds / 1000;
  if (seconds >= 600) {
    return `${Math.round(seconds / 60)} min`;
  }
  return `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
}

export function addressOf(command) {
  return `#command=${command.number}`;
}
