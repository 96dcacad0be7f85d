// Finds the commands that match a query: in their words, names, directories, labels and output.
import { badgesOf, commands, STEM_MARK, textOf, textsIn } from "./build.js";
import { data } from "./elements.js";
import { termsOf } from "./search.js";

function labelsOf(command) {
  if (!command.labels) {
    const { step, language } = command.setting;
    const labels = [step, language, ...badgesOf(command).map(([text]) => text)];
    command.labels = labels.map((label) => label.toLowerCase());
  }
  return command.labels;
}

// Most words are shared by many commands, and are tested once for all of them.
function hasWordThat(test) {
  const shared = data.texts.map((text) => (text.includes(STEM_MARK) ? undefined : test(text)));
  return (command) =>
    [command.asked, ...command.runs].some((list) =>
      textsIn(list).some((number) => shared[number] ?? test(textOf(number, command.stem))),
    );
}

function testFor({ label, isIn }) {
  if (label) {
    return (command) => labelsOf(command).includes(label);
  }
  const inWords = hasWordThat(isIn);
  return (command) =>
    [command.name, command.setting.directory, command.output].some(isIn) ||
    labelsOf(command).some(isIn) ||
    inWords(command);
}

export function commandTerms(query) {
  return termsOf(query, (label) => commands.some((command) => labelsOf(command).includes(label)));
}

export function commandsMatching(terms) {
  const tests = terms.map(testFor);
  return commands.filter((command) => tests.every((test) => test(command)));
}
