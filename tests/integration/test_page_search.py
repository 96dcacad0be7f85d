"""The search of the pages, whose rules the audit and the comparison share."""

import pytest
from browser import audit_page, diff_page

NAMES = "#commands summary code"
FILES = "#differences li li code"


def test_a_search_covers_directories_output_globs_and_values(browser, box):
    box.write(
        "a.log",
        """
        cd /proj/ocean && nvcc -I/home/me/include -gencode arch=compute_80,code=sm_80 -c k.cu
        cd /proj/land && g++ -g -DN=1 -std=c++17 -I/opt/home -include k.cuh -c soil.cpp
        soil.cpp:3:1: error: 'porosity' was not declared in this scope
        make: *** [Makefile:4: soil.o] Error 1
        cd /proj/land && g++ -DN=10 -c src/tree.cpp -o tree.cu.o
        cd /proj/link && g++ tree.cu.o -L/home/me/lib -lmpi -Wl,-rpath,/opt/lib -o app
        cd /proj/link && gcc -c tool.c
        """,
    )
    browser.open(audit_page(box, "a.log"))
    for query, names in {
        "/proj/land": ["soil.cpp", "src/tree.cpp"],
        "OCEAN": ["k.cu"],
        "porosity": ["soil.cpp"],
        '"was not declared"': ["soil.cpp"],
        '"declared not"': [],
        "*.cu": ["k.cu"],
        "src/*.cpp": ["src/tree.cpp"],
        "s*l.cpp": ["soil.cpp"],
        "-I/home": ["k.cu"],
        "-I": ["k.cu", "soil.cpp"],
        "-L/home": ["app"],
        "-Wl,-rpath": ["app"],
        "-std=c++": ["soil.cpp"],
        "-DN=1": ["soil.cpp"],
        "-g": ["soil.cpp"],
        "-lm": [],
        "link": ["app"],
        '"link"': ["app", "tool.c"],
    }.items():
        browser.search(query)
        assert browser.texts(NAMES) == names, query
    browser.search("porosity")
    assert browser.texts("#commands .output mark") == ["porosity"]


@pytest.fixture
def difference(box):
    """Forty files gain -g and a directory, a kernel gains -gencode, and two have no partner."""
    files = "".join(f"g++ {{0}} -c src/File{i:02}.cpp\n" for i in range(40))
    box.write("a.log", files.format("") + "nvcc -c k.cu\ng++ -c old.cpp\ng++ -c older.cpp\n")
    kernel = "nvcc -gencode arch=compute_80,code=sm_80 -c k.cu\n"
    box.write("b.log", files.format("-g -I/home/me/include") + kernel)
    return diff_page(box, "a.log", "b.log")


def test_a_comparison_is_searched_by_the_same_rules(browser, difference):
    browser.open(difference)
    for query, headings in {
        "-g": ["40 files"],
        "-I/home": ["40 files"],
        "*.cu": ["k.cu"],
        "FILE3": ["40 files"],
        "-g k.cu": [],
        "-[(": [],
    }.items():
        browser.search(query)
        assert browser.texts("h3") == headings, query
    browser.search("older")
    assert browser.texts("#only-in-a code b") == ["older.cpp"]


def test_a_match_in_a_comparison_is_in_view_and_has_an_address(browser, difference):
    browser.open(difference).search("-I/home file37")
    address = browser.driver.current_url
    browser.open(difference, address[address.index("#") :])
    assert browser.one("#search").get_property("value") == "-I/home file37"
    assert browser.texts(f"{FILES} b") == ["File37.cpp"] and browser.is_in_view(f"{FILES} mark")
    assert browser.texts("mark") == ["-I/home", "File37"]
    browser.driver.execute_script("location.hash = 'search=*.cu'")
    browser.settle()
    assert browser.texts("h3") == ["k.cu"]
