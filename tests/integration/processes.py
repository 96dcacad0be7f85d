"""Programs that run beside a test. No wait for one is endless, so a failure cannot hang the run."""

import subprocess
import time
from pathlib import Path

LONGEST_WAIT = 900  # seconds


class Background(subprocess.Popen):
    def wait(self, timeout=LONGEST_WAIT):
        return super().wait(timeout)

    def communicate(self, input=None, timeout=LONGEST_WAIT):
        return super().communicate(input, timeout)

    def __exit__(self, failure, *details):
        """A test that fails has not reached the line that stops its program."""
        if failure:
            self.kill()
        super().__exit__(failure, *details)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def processes_in(directory):
    """The names of the live processes that work in `directory`."""
    names = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if (entry / "cwd").readlink() == directory:
                names.append((entry / "comm").read_text().strip())
        except OSError:
            continue
    return names


def blocked_on_the_pipe(box):
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            words = (entry / "cmdline").read_bytes().split(b"\0")
            if (
                words[0].endswith(b"cc1plus")
                and b"a.cpp" in words
                and (entry / "cwd").readlink() == box.path
            ):
                return True
        except OSError:
            continue
    return False
