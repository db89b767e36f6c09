import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command has it; more would only hold up the other workers
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def shared():
    """Real data and oracles, which are kept beside the checkout and not in it."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture(scope="session")
def hsegcli():
    """Runs the command as a user would, and checks its exit status."""

    def run(*arguments, status=0, **keywords):
        command = [sys.executable, "-m", "hsegcli", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **keywords)
        assert done.returncode == status, done.stderr
        if status == 1:
            assert "internal error" not in done.stderr
        return done

    return run


@pytest.fixture
def write(tmp_path):
    """Spaces stand for tabs, and `~` for a space."""

    def save(*lines, name="input"):
        (tmp_path / name).write_text("".join(line.replace(" ", "\t").replace("~", " ") + "\n" for line in lines))
        return tmp_path / name

    return save
