// All commands, a page at a time. What is shown is kept in the address, such as
// #search=-g&sort=time&command=12, so that it can be reloaded and passed on.
import { badgesOf, commands, duration } from "./build.js";
import { commandDetails } from "./command.js";
import { badge, button, counted, element, pathName, section, withAttributes } from "./elements.js";
import { commandsMatching } from "./search.js";

const PAGE_SIZE = 100;

// The first of each is the default.
const FILTERS = [
  { value: "", label: "All commands", keeps: () => true },
  { value: "failed", label: "Failed", keeps: (command) => command.failed },
  { value: "changed", label: "Changed", keeps: (command) => command.changed },
  { value: "would-change", label: "A rule would change", keeps: (command) => command.wouldChange },
  { value: "findings", label: "With findings", keeps: (command) => command.findings.length > 0 },
];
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
    compare: (a, b) => (b.milliseconds ?? 0) - (a.milliseconds ?? 0),
  },
  {
    value: "memory",
    label: "Most memory first",
    compare: (a, b) => (b.memory ?? 0) - (a.memory ?? 0),
  },
];

// A + stays a plus, so that #search=g++ can be typed.
function readAddress() {
  return new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
}

// An empty value removes its key.
function writeAddress(changes) {
  const entries = Object.entries({ ...Object.fromEntries(readAddress()), ...changes });
  const pairs = entries
    .filter(([, value]) => value)
    .map(([key, value]) => `${key}=${encodeURIComponent(value)}`);
  history.replaceState(null, "", `#${pairs.join("&")}`);
}

function chosen(choices, value) {
  return choices.find((choice) => choice.value === value) ?? choices[0];
}

function menu(choices) {
  return element(
    "select",
    choices.map(({ label, value }) => new Option(label, value)),
  );
}

function commandRow(command, isOpen) {
  const { step, language } = command.setting;
  const isTimed = command.start !== undefined;
  const summary = element(
    "summary.columns",
    element(
      "span",
      pathName(command.name),
      badgesOf(command).map(([text, tone]) => [" ", badge(text, tone)]),
    ),
    element("span.faint", `${step} ${language}`),
    element("span.figure", isTimed && duration(command.milliseconds)),
    element("span.figure", isTimed && `${command.memory.toLocaleString("en")} MiB`),
  );
  const row = withAttributes(element("details.command", summary), {
    id: `command-${command.number}`,
  });
  const fill = () => row.childElementCount === 1 && row.append(commandDetails(command));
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

export class CommandList {
  controls = {
    search: withAttributes(element("input"), {
      type: "search",
      placeholder: "A file, an option such as -g or -O*, or a label",
    }),
    show: menu(FILTERS),
    sort: menu(ORDERS),
  };
  count = withAttributes(element("span.faint"), { id: "count", role: "status" });
  pages = withAttributes(element("select"), { id: "page", "aria-label": "Page" });
  previous = button("Previous", () => this.turnTo(this.page - 1));
  next = button("Next", () => this.turnTo(this.page + 1));
  pager = element("span", this.previous, " ", this.pages, " ", this.next);
  rows = element("div");
  page = 1;

  constructor() {
    for (const [key, control] of Object.entries(this.controls)) {
      control.id = key;
      control.addEventListener(key === "search" ? "input" : "change", () => {
        writeAddress({ [key]: control.value, page: "", command: "" });
        this.showRows();
      });
    }
    this.pages.addEventListener("change", () => this.turnTo(Number(this.pages.value)));
    this.node = section(
      "commands",
      "Commands",
      element(
        "div.row",
        element("label.field.wide", "Search", this.controls.search),
        element("label.field", "Show", this.controls.show),
        element("label.field", "Sort by", this.controls.sort),
      ),
      element("div.row.spread", this.count, this.pager),
      this.rows,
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
      this.node.scrollIntoView();
    }
  }

  showRows() {
    const address = readAddress();
    const found = commandsMatching(this.controls.search.value)
      .filter(chosen(FILTERS, this.controls.show.value).keeps)
      .sort(chosen(ORDERS, this.controls.sort.value).compare);
    this.count.textContent = `${found.length.toLocaleString("en")} of ${counted(commands.length, "command")}`;

    const opened = commands[Number(address.get("command")) - 1];
    const pageOfOpened = Math.ceil((found.indexOf(opened) + 1) / PAGE_SIZE);
    this.showPager(
      pageOfOpened || Math.floor(Number(address.get("page"))) || 1,
      Math.ceil(found.length / PAGE_SIZE),
    );

    const shown = found.slice((this.page - 1) * PAGE_SIZE, this.page * PAGE_SIZE);
    this.rows.replaceChildren(
      ...shown.map((command) => commandRow(command, command === opened || found.length === 1)),
    );
  }

  showPager(wanted, last) {
    this.page = Math.max(1, Math.min(wanted, last));
    this.pages.replaceChildren(
      ...Array.from({ length: last }, (_, i) => new Option(`Page ${i + 1} of ${last}`, i + 1)),
    );
    this.pages.value = this.page;
    this.previous.disabled = this.page === 1;
    this.next.disabled = this.page >= last;
    this.pager.hidden = last <= 1;
  }
}
