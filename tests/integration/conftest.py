"""Options and fixtures of the integration tests, which run an installed flagman."""

from pathlib import Path

import pytest
from harness import Sandbox


def pytest_addoption(parser):
    parser.addoption("--prefix", help="the flagman install, or build tree, to test")
    parser.addoption("--build", help="its build directory, for the tests that make packages")
    parser.addoption("--kokkos", help="an install of Kokkos with its CUDA backend")
    parser.addoption("--sarif-schema", help="OASIS's JSON Schema for SARIF 2.1.0")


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
    return Sandbox(prefix, tmp_path)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """pytest-xdist dies on a failure whose text holds bytes that are not UTF-8."""
    report = (yield).get_result()
    if report.failed:
        report.longrepr = str(report.longrepr).encode(errors="backslashreplace").decode()
