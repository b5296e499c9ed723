import os
import subprocess
from pathlib import Path

import pytest

from perfvault.installation import find_program


def runner(program):
    def run(*words, status=0, **options):
        done = subprocess.run([program, *map(str, words)], capture_output=True, text=True, check=False, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def cli():
    """Runs the program, checks its exit status, and gives the completed process."""
    return runner(find_program())


@pytest.fixture(scope="session")
def simulate():
    return runner(find_program().with_name("perfvault-simulate"))


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("PERFVAULT_CORPUS"):
        pytest.skip("PERFVAULT_CORPUS is not set")
    return Path(os.environ["PERFVAULT_CORPUS"])
