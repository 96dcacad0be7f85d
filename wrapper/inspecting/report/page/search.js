// Finds the commands that match every term of a query. A term is one of three things:
//
//   -g, -std, -O*   an option, exactly or with any =VALUE; a * stands for anything
//   failed, link    a label that a command's row shows
//   gaps.cpp        otherwise, any part of a command, in any letter case
import { badgesOf, commands, STEM_MARK, textOf, textsIn } from "./build.js";
import { data } from "./elements.js";

function labelsOf(command) {
  if (!command.labels) {
    const { step, language } = command.setting;
    const labels = [step, language, ...badgesOf(command).map(([text]) => text)];
    command.labels = labels.map((label) => label.toLowerCase());
  }
  return command.labels;
}

function optionTest(term) {
  const literals = term.split("*").map((part) => part.replace(/\W/g, "\\$&"));
  const pattern = new RegExp(`^${literals.join(".*")}(=|$)`);
  return (word) => pattern.test(word.replace(/^\$?'|^"|['"]$/g, ""));
}

// Most words are shared by many commands, and are tested once for all of them.
function hasWordThat(test) {
  const shared = data.texts.map((text) => (text.includes(STEM_MARK) ? undefined : test(text)));
  return (command) =>
    [command.asked, ...command.runs].some((list) =>
      textsIn(list).some((number) => shared[number] ?? test(textOf(number, command.stem))),
    );
}

function testFor(term) {
  if (term.startsWith("-")) {
    return hasWordThat(optionTest(term));
  }
  const wanted = term.toLowerCase();
  const hasLabel = (command) => labelsOf(command).includes(wanted);
  if (commands.some(hasLabel)) {
    return hasLabel;
  }
  const holdsTerm = (text) => text.toLowerCase().includes(wanted);
  const inWords = hasWordThat(holdsTerm);
  return (command) =>
    holdsTerm(command.name) || labelsOf(command).some(holdsTerm) || inWords(command);
}

export function commandsMatching(query) {
  const tests = query.split(/\s+/).filter(Boolean).map(testFor);
  return commands.filter((command) => tests.every((test) => test(command)));
}
