"""Options and fixtures of the integration tests, which run an installed flagman."""

import signal
from pathlib import Path

import pytest
from browser import Browser
from harness import Sandbox, lack
from slurm import Cluster, Login, Unavailable


def pytest_addoption(parser):
    parser.addoption("--prefix", help="the flagman install, or build tree, to test")
    parser.addoption("--build", help="its build directory, for the tests that make packages")
    parser.addoption("--kokkos", help="an install of Kokkos with its CUDA backend")
    parser.addoption("--vendors", help="where ifx, icpx and flang each have an environment")
    parser.addoption("--sarif-schema", help="OASIS's JSON Schema for SARIF 2.1.0")


def pytest_configure():
    """Under nohup or `&` some signals are ignored, and a test could not stop a child with them.

    A child inherits that a signal is ignored, but not a handler that does nothing.
    """
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_ignore_collect(collection_path, config):
    """These need gigabytes of compilers, and so have a command of their own."""
    return collection_path.name == "vendors" and not config.getoption("--vendors") or None


@pytest.fixture(scope="session")
def prefix(request):
    given = request.config.getoption("--prefix")
    if not given:
        pytest.exit("name the flagman to test with --prefix=DIR", 2)
    return Path(given).resolve()


@pytest.fixture(scope="session")
def cuda_kokkos(request):
    """No package holds one, so its tests skip even in CI."""
    given = request.config.getoption("--kokkos")
    if not given:
        pytest.skip("needs a CUDA Kokkos install, named with --kokkos=DIR")
    return Path(given).resolve()


@pytest.fixture
def box(prefix, tmp_path):
    sandbox = Sandbox(prefix, tmp_path)
    yield sandbox
    for process in sandbox.started:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.errors() == []


@pytest.fixture(scope="session")
def slurm_cluster(tmp_path_factory):
    """Each of pytest-xdist's workers has its own."""
    try:
        cluster = Cluster(tmp_path_factory.mktemp("slurm"))
    except Unavailable as missing:
        lack(missing)
    yield cluster
    cluster.stop()


@pytest.fixture
def slurm(slurm_cluster, box):
    login = Login(slurm_cluster, box)
    yield login
    login.leave()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """pytest-xdist dies on a failure whose text holds bytes that are not UTF-8."""
    report = (yield).get_result()
    if report.failed:
        report.longrepr = str(report.longrepr).encode(errors="backslashreplace").decode()
