// One command in full: what ran, what was asked for, the rules between the two, and its output.
import { addressOf, wordsOf } from "./build.js";
import { copyable, element, link, unbroken, withAttributes } from "./elements.js";

// The actions whose words are not options of the command.
const NAMED_ACTIONS = new Set(["language", "compiler", "env", "warn", "deny"]);
const APPLIED = { apply: "applied", remove: "removed", add: "added" };
const WOULD_APPLY = { apply: "would apply", remove: "remove", add: "add" };
const ERROR_LINE = /\b(error|fatal)\b|undefined reference/i;

// A compiler's or a program's output, with its errors stressed.
export function outputBlock(text) {
  const lines = text.trimEnd().split("\n");
  const shown = lines.map((line) =>
    ERROR_LINE.test(line) ? element("span.stressed", unbroken(line), "\n") : `${line}\n`,
  );
  // It may scroll, so the keyboard has to reach it.
  return withAttributes(element("pre.output", shown), { tabindex: 0 });
}

// `words` as a line of shell. Those that `others` has fewer of are put in a `mark` element.
function markedWords(words, others, mark) {
  const left = new Map();
  for (const word of others) {
    left.set(word, (left.get(word) ?? 0) + 1);
  }
  return words.map((word, index) => {
    const isShared = left.get(word) > 0;
    left.set(word, (left.get(word) ?? 0) - 1);
    return [index > 0 && " ", element(`${isShared ? "span" : mark}.word`, word)];
  });
}

function inDirectory(command, line) {
  return element("span", element("span.faint", `cd ${command.setting.directory} &&\n`), line);
}

function commandBlocks(command) {
  const asked = wordsOf(command, command.asked);
  const runs = command.runs.map((run) => wordsOf(command, run));
  if (runs.length === 0) {
    return [copyable("Command", inDirectory(command, markedWords(asked, asked, "span")))];
  }
  return [
    ...runs.map((run) =>
      copyable("What ran", inDirectory(command, markedWords(run, asked, "ins"))),
    ),
    copyable(
      "What the build asked for",
      inDirectory(command, markedWords(asked, runs.flat(), "del")),
    ),
  ];
}

function editWords(edit, wording) {
  if (NAMED_ACTIONS.has(edit.action)) {
    return [" ", element("code", `${edit.action}: `, unbroken(edit.added.join(" ")))];
  }
  const part = (verb, words, mark) =>
    words.length > 0 && [
      ` ${verb}`,
      ...words.map((word) => element("code", " ", element(mark, word))),
    ];
  const removed = part(wording.remove, edit.removed, "del.word");
  const added = part(wording.add, edit.added, "ins.word");
  return element("span", removed, removed && added && " and", added);
}

function ruleLine(rule, wording) {
  return element(
    "p",
    element("b", rule.id),
    rule.edits.length > 0 ? ` ${wording.apply}:` : " matched, and had nothing to change.",
    rule.edits.map((edit, index) => element("span", index > 0 && ",", editWords(edit, wording))),
    element("br"),
    unbroken(rule.why),
    " ",
    element("span.faint", rule.origin),
  );
}

function failureLines({ setting, cause }) {
  return [
    element(
      "p.cause",
      element("b", setting.failure ? `It ended with ${setting.failure}.` : "It failed."),
      cause && [cause.likely ? " Likely: " : " ", ...unbroken(cause.message)],
    ),
    cause?.fix && element("p", element("b", "What to do: "), unbroken(cause.fix)),
  ];
}

export function commandDetails(command) {
  const { rules, would, notes, circumstances, log } = command.setting;
  return element(
    "div.details",
    command.failed && failureLines(command),
    command.output && outputBlock(command.output),
    commandBlocks(command),
    rules.map((rule) => ruleLine(rule, APPLIED)),
    would.map((rule) => ruleLine(rule, WOULD_APPLY)),
    notes.map((note) => element("p.faint", unbroken(note))),
    element(
      "p.faint",
      circumstances.length > 0 && `${circumstances.join(", ")}. `,
      log && `From line ${command.line} of ${log}. `,
      link(addressOf(command), "Link to this command"),
    ),
  );
}
