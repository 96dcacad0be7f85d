"""The pages of audit and diff, read in a real browser."""

import json
import re
import shutil
import time

import pytest
from browser import audit_page, diff_page
from harness import Sandbox, need

HOSTILE = "</script></title></noscript><img src=x onerror=\"document.title='broken'\"><!--{{data}}"
NAMES = "#commands summary code"
RULES = """
    [[rule]]
    id = "calm"
    why = "It is <b>fragile</b>."
    when = { source = "**/fragile.cpp" }
    remove = ["-ffast-math"]
    add = ["-O1"]
"""


@pytest.fixture(scope="module")
def failed(prefix, tmp_path_factory):
    """A recorded build with a changed command, a link and a failure, and its page."""
    box = Sandbox(prefix, tmp_path_factory.mktemp("failed"))
    box.start_recording()
    box.rules(RULES)
    box.write("src dir/fragile.cpp", "int f() { return 1; }\n")
    box.write("main.cpp", "#include <map>\nint main() {}\n")
    box.write("broken.cpp", "int g() { return undeclared_name; }\n")
    long_path = "-I/" + "a-long-directory/" * 8
    fragile = [need("g++"), "-O3", "-ffast-math", f"-DPAGE={HOSTILE}", "-DBELL=\a", long_path]
    box.flagman(*fragile, "-c", "fragile.cpp", cwd="src dir")
    box.flagman("g++", "-g", "-fno-omit-frame-pointer", "-c", "main.cpp")
    box.flagman("g++", "-gdwarf-4", "-static-libgcc", "main.o", "-o", "app")
    box.flagman("g++", "-c", "broken.cpp", status=1)
    box.page = audit_page(box, ".")
    return box


@pytest.fixture(scope="module")
def many(prefix, tmp_path_factory):
    """The page of 450 recorded commands, each slower and smaller than the one before."""
    box = Sandbox(prefix, tmp_path_factory.mktemp("many"))
    box.start_recording()
    box.write("s0.cpp")
    box.flagman("g++", "-c", "s0.cpp", "-o", "s0.o")
    [journal] = (box.path / ".flagman").glob("*.jsonl")
    lines = []
    for i in range(450):
        record = json.loads(journal.read_text().replace("s0.", f"s{i}."))
        record.update(start=record["start"] + i, wall_seconds=1 + i, peak_memory=(500 - i) << 20)
        lines.append(json.dumps(record, separators=(",", ":")) + "\n")
    journal.write_text("".join(lines))
    return audit_page(box, ".")


def becomes_true(condition):
    deadline = time.monotonic() + 10
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def test_the_failure_is_on_top_with_the_compilers_output(browser, failed):
    browser.open(failed.page)
    assert browser.texts("h2")[0] == "Why it failed"
    output = browser.one("#failure .output")
    assert "'undeclared_name' was not declared" in output.text and output.rect["y"] < 450
    text = browser.texts("#failure")[0]
    assert "g++ -c broken.cpp" in text and "host testhost" in text


def test_a_logs_failure_comes_with_its_cause_and_cure(browser, box):
    box.write(
        "a.log",
        """
        gfortran -DAPI_KEY=made-up-1 -c a.f90
        a.f90:10:18:
        Error: Type mismatch between actual argument at (1) and actual argument at (2).
        make: *** [Makefile:2: a.o] Error 1
        """,
    )
    browser.open(audit_page(box, "a.log"), width=375)
    text = browser.one("#failure").text
    assert "fortran-argument-mismatch" in text and "Error: Type mismatch" in text
    assert "made-up" not in browser.driver.page_source and not browser.scrolls_sideways()
    browser.click("Copy", "#failure")
    box.rules(browser.clipboard())
    assert "-fallow-argument-mismatch" in box.explained(need("gfortran"), "-c", "a.f90")[1]


def test_a_finding_has_its_whole_evidence_and_leads_to_its_commands(browser, box):
    evidence = "x.cu(3): warning #20011-D: calling a __host__ function " + "and on " * 80 + "END"
    commands = "".join(f"nvcc -O2 -O3 -c s{i}.cu\n" for i in range(12))
    page = audit_page(box, box.write("a.log", f"nvcc -c x.cu\n{evidence}\n{commands}"))
    browser.open(page)
    assert any(text.endswith("and on END") for text in browser.texts(".evidence"))
    browser.click("Show 7 more")
    browser.click(f"{box.path}/a.log:14")
    assert browser.texts("#commands [open] summary code") == ["s11.cu"]
    browser.click("Its 12 commands")
    assert browser.texts(NAMES) == [f"s{i}.cu" for i in range(12)]


def test_every_command_is_within_reach(browser, many):
    browser.open(many)
    seen = browser.texts(NAMES)
    for _ in range(4):
        browser.click("Next")
        seen += browser.texts(NAMES)
    assert seen == [f"s{i}.cpp" for i in range(450)]
    browser.click("Slowest first")
    assert browser.texts(NAMES)[0] == "s449.cpp"
    assert browser.texts("#commands .figure")[:2] == ["450.0 s", "51 MiB"]
    browser.click("Most memory first")
    assert browser.texts(NAMES)[0] == "s0.cpp"


@pytest.mark.parametrize(("choice", "name"), [("Failed", "broken.cpp"), ("Changed", "fragile.cpp")])
def test_filters(browser, failed, choice, name):
    browser.open(failed.page).click(choice, "#show")
    assert browser.texts(NAMES) == [name]


def test_a_search_finds_that_option_or_label(browser, failed):
    browser.open(failed.page)
    for query, names in {
        "-g": ["main.cpp"],
        "-G": [],
        "-g*": ["main.cpp", "app"],
        "-DPAGE": ["fragile.cpp"],
        "-O1": ["fragile.cpp"],
        "link": ["app"],
        "failed": ["broken.cpp"],
        "calm compile": ["fragile.cpp"],
        "MAIN.": ["main.cpp", "app"],
        "-[(": [],
    }.items():
        browser.search(query)
        assert browser.texts(NAMES) == names, query


def test_a_reload_shows_the_same_command_and_search(browser, many):
    browser.open(many).search("g++ -c")
    browser.click("Slowest first")
    browser.click("Page 3")
    browser.one("#command-201 summary").click()
    browser.driver.refresh()
    assert browser.texts("#commands [open] summary code") == ["s200.cpp"]
    assert browser.one("#search").get_property("value") == "g++ -c"
    assert browser.texts(NAMES)[0] == "s249.cpp"
    assert browser.driver.switch_to.active_element == browser.one("#command-201 summary")
    for nonsense in ("#command=9999&page=-3&sort=x&show=%", "#page=2.5&command=x"):
        assert len(browser.open(many, nonsense).texts(NAMES)) == 100


def test_what_ran_comes_first_and_can_be_copied_and_run(browser, failed):
    browser.open(failed.page, "#search=calm")
    assert browser.texts("#commands .spread b") == ["What ran", "What the build asked for"]
    assert browser.texts("#commands pre ins") == ["-O1"]
    assert browser.texts("#commands pre del") == ["-O3", "-ffast-math"]
    browser.click("Copy", "#commands")
    copied = browser.clipboard()
    [record] = [record for record in failed.records() if record["rules"]]
    shown = failed.run("bash", "-c", copied.replace("&&\n", "&& pwd && printf '%s\\n' ")).stdout
    assert shown.splitlines() == [record["directory"], *record["run"][0]["arguments"]]


def test_a_logs_words_are_shown_as_written(browser, box):
    line = "g++ driver/*.o '-DALL=*' -L$HOME/lib '-Wl,-rpath,$ORIGIN' -o app"
    browser.open(audit_page(box, box.write("a.log", line + "\n")))
    assert browser.texts("#commands pre")[0].endswith(line)


def test_a_narrow_window_neither_scrolls_sideways_nor_breaks_an_option(browser, failed):
    for number in (1, 2, 4):
        browser.open(failed.page, f"#command={number}", width=375)
        assert not browser.scrolls_sideways()
        words = browser.driver.find_elements("css selector", "#commands [open] pre .word")
        short = [word for word in words if len(word.text) < 35]
        assert short and all(word.rect["height"] < 30 for word in short)


def test_each_copy_button_says_copied_for_a_moment(browser, failed):
    browser.open(failed.page, "#search=calm")
    for button in browser.driver.find_elements("css selector", "#commands .details button"):
        button.click()
        assert becomes_true(lambda: button.text == "Copied")
    assert becomes_true(lambda: browser.texts("#commands .details button") == ["Copy", "Copy"])


def test_a_rules_edit_can_be_read_as_plain_text(browser, failed):
    text = browser.open(failed.page, "#search=calm").texts("#commands .details")[0]
    assert "calm applied: removed -ffast-math, removed -O3 and added -O1" in text


def test_the_end_of_a_long_list_has_a_pager(browser, box):
    box.write("a.log", "".join(f"g++ -c s{i}.cpp\n" for i in range(207)))
    browser.open(audit_page(box, "a.log"))
    below = "#commands > :last-child"
    assert browser.one(below).rect["y"] > browser.one("#command-100").rect["y"]
    assert "1 to 100 of 207" in browser.one(below).text
    browser.click("Next", below)
    assert browser.texts(NAMES)[0] == "s100.cpp" and browser.is_in_view("#command-101")
    browser.driver.execute_script("arguments[0].focus()", browser.one("#page + button"))
    assert browser.press("ENTER") == browser.one("#page")
    assert "201 to 207 of 207" in browser.one(below).text and len(browser.texts(NAMES)) == 7


def test_a_finding_about_a_disagreement_shows_each_value(browser, box):
    standards = [14] * 8 + [17] * 9 + [20] * 12
    lines = [f"g++ -std=c++{year} -c s{i}.cpp\n" for i, year in enumerate(standards)]
    box.write("a.log", "".join(lines))
    page = audit_page(box, "a.log")
    for scripts in (True, False):
        text = browser.open(page, scripts=scripts).one("main").text
        assert set(re.findall(r"standard is \S*(\d\d)", text)) == {"14", "17", "20"}


def test_the_focus_follows_a_link_to_the_list(browser, box):
    box.write("a.log", "".join(f"nvcc -O2 -O3 -c s{i}.cu\n" for i in range(8)))
    browser.open(audit_page(box, "a.log"))
    for _ in ("to a new address", "to the same again"):
        browser.driver.execute_script("arguments[0].focus()", browser.one("#findings .spread a"))
        assert browser.driver.switch_to.active_element.text == "Its 8 commands"
        assert browser.press("ENTER") == browser.one("#commands h2")
        assert browser.press("TAB") == browser.one("#search")
    browser.click("Show 3 more")
    assert "s5.cu" in browser.driver.switch_to.active_element.text


def test_only_choices_that_do_something_are_offered(browser, box, failed):
    entry = {"directory": str(box.path), "file": "a.cpp", "command": "g++ -c a.cpp"}
    box.write("compile_commands.json", json.dumps([entry]))
    browser.open(audit_page(box, "compile_commands.json"), "#sort=time")
    assert browser.texts("#sort option") == ["Build order", "Name"]
    assert browser.texts("#show option") == ["All commands"] and browser.texts(NAMES) == ["a.cpp"]
    assert "Slowest first" in browser.open(failed.page).texts("#sort option")


def test_the_timeline_can_be_read_with_the_keyboard(browser, failed):
    browser.open(failed.page)
    browser.driver.execute_script("arguments[0].focus()", browser.one("#timeline button"))
    for name in ("fragile.cpp", "main.cpp", "app", "broken.cpp"):
        label = browser.press("TAB").accessible_name
        assert re.match(rf"{name}, [\d.]+ s, \d+ MiB", label)
        assert browser.one(".readout").text == label
    assert label.endswith("failed")
    browser.press("ENTER")
    assert browser.texts("#commands [open] summary code") == ["broken.cpp"]


def test_titles_tell_reports_apart(browser, box, failed, many):
    box.write("a.log", "g++ -c a.cpp\n")
    pages = [failed.page, many, audit_page(box, "a.log")]
    pages.append(audit_page(box, "--machine=frontier", "a.log", name="frontier.html"))
    titles = [browser.open(page).driver.title for page in pages]
    assert len(set(titles)) == 4 and titles[3] == "Audit of work/a.log for frontier"


def test_the_page_of_50000_commands_is_small_and_holds_them_all(browser, box):
    options = " ".join(f"-I/home/user/project/packages/package{i}/include" for i in range(8))
    line = "g++ {0} -DID={1} -o CMakeFiles/t{2}.dir/File{1}.cpp.o -c /src/t{2}/File{1}.cpp\n"
    box.write("a.log", "".join(line.format(options, i, i // 100) for i in range(50_000)).encode())
    page = audit_page(box, "a.log")
    assert page.stat().st_size < 6_000_000
    browser.open(page, "#search=-DID=49999")
    assert browser.texts("#count") == ["1 of 50,000 commands"]
    assert browser.texts("#commands pre")[0].endswith(line.format(options, 49_999, 499).strip())


def test_another_machines_page_tells_what_applied_from_what_would(browser, box, failed):
    shutil.copytree(failed.path / ".flagman", box.path / ".flagman")
    extra = box.rules('[[rule]]\nid = "symbols"\nwhy = "Because."\nadd = ["-g3"]', "more.toml")
    box.env["FLAGMAN_RULES"] = str(extra)
    browser.open(audit_page(box, "--machine=frontier", "."), "#search=calm")
    text = browser.one("#commands").text
    assert "calm applied" in text and "symbols would apply" in text and "calm would" not in text


def test_hostile_text_stays_text(browser, box, failed):
    browser.open(failed.page, "#command=1")
    assert "<b>fragile</b>" in browser.one("#commands").text
    assert HOSTILE[:40] in browser.texts("#commands pre")[0]
    name = "<img src=x>{{script}}.log"
    box.write(name, f"nvcc -O2 -O3 '-DX={HOSTILE[:30]}' -c '<img src=y>.cu'\n")
    box.write("plain.log", "nvcc -O2 -c '<img src=y>.cu'\n")
    for page in (audit_page(box, name), diff_page(box, "plain.log", name)):
        for scripts in (True, False):
            browser.open(page, scripts=scripts)
            assert name in browser.driver.title and browser.texts("img") == []
            assert "O3" in browser.one("main").text or "repeated-opt" in browser.one("main").text


@pytest.fixture
def difference(box):
    line = "g++ {} -c /{}/{}.cpp\n"
    box.write("a.log", "".join(line.format("-O2 -DOLD", "one", name) for name in "abcd"))
    theirs = [line.format("-O3", "two", name) for name in "abe"]
    box.write("b.log", "".join(theirs) + line.format("-O3 -ffast-math", "two", "c"))
    return diff_page(box, "a.log", "b.log")


def test_the_page_for_diff(browser, box, difference):
    browser.open(difference, width=375)
    assert browser.driver.title == "work/a.log compared with work/b.log"
    assert browser.texts("h3") == ["All 3 files", "c.cpp"] and not browser.scrolls_sideways()
    assert {"-O2", "-DOLD"} <= set(browser.texts("del")) and "-O3" in browser.texts("ins")
    assert "d.cpp" in browser.one("#only-in-a").text and "e.cpp" in browser.one("#only-in-b").text
    browser.search("-ffast-math")
    assert browser.texts("h3") == ["c.cpp"]
    browser.open(diff_page(box, "a.log", "a.log", status=0))
    assert "no difference" in browser.one("header").text


def test_the_page_for_diff_names_its_files_without_scripts(browser, difference):
    text = browser.open(difference, scripts=False).one("main").text
    assert re.search(r"1 file\n.*-ffast-math\n  in \S*c.cpp\n", text)
    assert re.search(r"in \S*a.cpp\n  in \S*b.cpp\n", text)
    assert re.search(r"only in \S*a.log:\n  \S*d.cpp\n+only in \S*b.log:\n  \S*e.cpp", text)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_accessibility(browser, failed, difference, scheme):
    assert browser.open(failed.page, "#command=1", scheme=scheme).accessibility_faults() == []
    assert browser.open(difference, scheme=scheme).accessibility_faults() == []
    assert browser.open(difference, "#search=-O3", scheme=scheme).accessibility_faults() == []
