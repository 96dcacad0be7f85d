// All commands, a page at a time.
import { goToSection, readAddress, writeAddress } from "./address.js";
import { badgesOf, commands, duration } from "./build.js";
import { commandDetails } from "./command.js";
import { badge, button, counted, element, pathName, section, withAttributes } from "./elements.js";
import { commandsMatching, commandTerms } from "./command_search.js";
import { searchBox, withMatchesMarked } from "./search.js";

const PAGE_SIZE = 100;

// The first of each is the default. The others are offered where they have something to go by.
const FILTERS = [
  { value: "", label: "All commands", keeps: () => true },
  { value: "failed", label: "Failed", keeps: (command) => command.failed },
  { value: "changed", label: "Changed", keeps: (command) => command.changed },
  { value: "would-change", label: "A rule would change", keeps: (command) => command.wouldChange },
  { value: "findings", label: "With findings", keeps: (command) => command.findings.length > 0 },
].filter(({ value, keeps }) => !value || commands.some(keeps));
const ORDERS = [
  { value: "", label: "Build order", compare: (a, b) => a.number - b.number },
  {
    value: "name",
    label: "Name",
    compare: (a, b) => Number(a.name > b.name) - Number(a.name < b.name),
  },
  {
    value: "time",
    label: "Slowest first",
    needs: "milliseconds",
    compare: (a, b) => (b.milliseconds ?? 0) - (a.milliseconds ?? 0),
  },
  {
    value: "memory",
    label: "Most memory first",
    needs: "memory",
    compare: (a, b) => (b.memory ?? 0) - (a.memory ?? 0),
  },
].filter(({ needs }) => !needs || commands.some((command) => command[needs] > 0));

function chosen(choices, value) {
  return choices.find((choice) => choice.value === value) ?? choices[0];
}

function menu(choices) {
  return element(
    "select",
    choices.map(({ label, value }) => new Option(label, value)),
  );
}

function commandRow(command, isOpen, terms) {
  const { step, language } = command.setting;
  const isTimed = command.start !== undefined;
  const summary = element(
    "summary.columns",
    element(
      "span",
      withMatchesMarked(pathName(command.name), terms),
      badgesOf(command).map(([text, tone]) => [" ", badge(text, tone)]),
    ),
    element("span.faint", `${step} ${language}`),
    element("span.figure", isTimed && duration(command.milliseconds)),
    element("span.figure", isTimed && `${command.memory.toLocaleString("en")} MiB`),
  );
  const row = withAttributes(element("details.command", summary), {
    id: `command-${command.number}`,
  });
  function fill() {
    if (row.childElementCount === 1) {
      row.append(commandDetails(command));
      for (const block of row.querySelectorAll("pre")) {
        withMatchesMarked(block, terms);
      }
    }
  }
  summary.addEventListener("click", () => {
    fill();
    writeAddress({ command: row.open ? "" : command.number });
  });
  if (isOpen) {
    fill();
    row.open = true;
  }
  return row;
}

class Pager {
  page = 1;

  constructor(label, turnTo) {
    this.pages = withAttributes(element("select"), { "aria-label": "Page" });
    this.pages.addEventListener("change", () => turnTo(Number(this.pages.value)));
    this.previous = button("Previous", () => turnTo(this.page - 1));
    this.next = button("Next", () => turnTo(this.page + 1));
    this.node = withAttributes(element("nav", this.previous, " ", this.pages, " ", this.next), {
      "aria-label": label,
    });
  }

  show(page, last) {
    const focused = document.activeElement;
    this.page = page;
    this.pages.replaceChildren(
      ...Array.from({ length: last }, (_, i) => new Option(`Page ${i + 1} of ${last}`, i + 1)),
    );
    this.pages.value = page;
    this.previous.disabled = page === 1;
    this.next.disabled = page >= last;
    this.node.hidden = last <= 1;
    // A disabled button would drop the focus.
    if (this.node.contains(focused) && focused.disabled) {
      this.pages.focus();
    }
  }
}

export class CommandList {
  controls = {
    search: searchBox(),
    show: menu(FILTERS),
    sort: menu(ORDERS),
  };
  count = withAttributes(element("span.faint"), { id: "count", role: "status" });
  upperPager = new Pager("Pages, above the list", (page) => this.turnTo(page));
  rows = element("div");
  range = element("span.faint");
  lowerPager = new Pager("Pages, below the list", (page) => {
    this.turnTo(page);
    goToSection(this.node);
  });

  constructor() {
    for (const [key, control] of Object.entries(this.controls)) {
      control.id = key;
      control.addEventListener(key === "search" ? "input" : "change", () => {
        writeAddress({ [key]: control.value, page: "", command: "" });
        this.showRows();
      });
    }
    this.upperPager.pages.id = "page";
    this.node = section(
      "commands",
      "Commands",
      element(
        "div.row",
        element("label.field.wide", "Search", this.controls.search),
        element("label.field", "Show", this.controls.show),
        element("label.field", "Sort by", this.controls.sort),
      ),
      element("div.row.spread", this.count, this.upperPager.node),
      this.rows,
      element("div.row.spread", this.range, this.lowerPager.node),
    );
  }

  turnTo(page) {
    writeAddress({ page, command: "" });
    this.showRows();
  }

  // Shows what the address asks for, and goes there if it asks for anything.
  followAddress() {
    const address = readAddress();
    this.controls.search.value = address.get("search") ?? "";
    this.controls.show.value = chosen(FILTERS, address.get("show")).value;
    this.controls.sort.value = chosen(ORDERS, address.get("sort")).value;
    this.showRows();
    const row = document.getElementById(`command-${address.get("command")}`);
    if (row) {
      row.scrollIntoView();
      row.firstChild.focus();
    } else if (location.hash) {
      goToSection(this.node);
    }
  }

  showRows() {
    const address = readAddress();
    const terms = commandTerms(this.controls.search.value);
    const found = commandsMatching(terms)
      .filter(chosen(FILTERS, this.controls.show.value).keeps)
      .sort(chosen(ORDERS, this.controls.sort.value).compare);
    this.count.textContent = `${found.length.toLocaleString("en")} of ${counted(commands.length, "command")}`;

    const opened = commands[Number(address.get("command")) - 1];
    const pageOfOpened = Math.ceil((found.indexOf(opened) + 1) / PAGE_SIZE);
    const wanted = pageOfOpened || Math.floor(Number(address.get("page"))) || 1;
    const last = Math.ceil(found.length / PAGE_SIZE);
    const page = Math.max(1, Math.min(wanted, last));
    this.upperPager.show(page, last);
    this.lowerPager.show(page, last);

    const skipped = (page - 1) * PAGE_SIZE;
    const shown = found.slice(skipped, skipped + PAGE_SIZE);
    const [from, to, all] = [skipped + 1, skipped + shown.length, found.length].map((number) =>
      number.toLocaleString("en"),
    );
    this.range.textContent = last > 1 ? `${from} to ${to} of ${all}` : "";
    this.rows.replaceChildren(
      ...shown.map((command) =>
        commandRow(command, command === opened || found.length === 1, terms),
      ),
    );
  }
}
