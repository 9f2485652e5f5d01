"""Every output is written whole, or not at all."""

import errno
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from tool_helpers import write_scene

from spline_follower.io.atomic import atomic_output


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def make_file(path, text):
    path.write_text(text)


def make_folder(path, text):
    path.mkdir()
    (path / f"{text}.txt").write_text(text)


@pytest.mark.parametrize("make", [make_file, make_folder])
@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_or_an_interruption_changes_nothing(tmp_path, make, exists, failure):
    if exists:
        make(tmp_path / "out", "old")
    before = contents(tmp_path)
    with pytest.raises(type(failure)), atomic_output(tmp_path / "out") as draft:
        make(draft, "new")
        raise failure
    assert contents(tmp_path) == before


def test_a_folder_is_replaced_whole(tmp_path):
    make_folder(tmp_path / "out", "old")
    with atomic_output(tmp_path / "out") as draft:
        make_folder(draft, "new")
    assert contents(tmp_path) == {"out": False, "out/new.txt": b"new"}


def test_an_interruption_between_the_two_renames_puts_the_old_folder_back(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    make_folder(tmp_path / "out", "old")
    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt), atomic_output(tmp_path / "out") as draft:
        make_folder(draft, "new")
    assert contents(tmp_path) == {"out": False, "out/old.txt": b"old"}


def test_a_replaced_file_keeps_its_link_and_permissions(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    with atomic_output(link) as draft:
        draft.write_text("new")
    assert link.is_symlink() and real.read_text() == "new" and real.stat().st_mode & 0o777 == 0o640


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="neither a file nor a folder"), atomic_output(tmp_path / "pipe"):
        pass


@pytest.mark.parametrize(
    ("verb", "option", "name"),
    [("check", "--write", "out.yaml"), ("check", "--plot", "out.png"), ("drive", "--report", "out.html")],
)
def test_a_full_disk_leaves_the_old_output(tmp_path, verb, option, name):
    import matplotlib.font_manager  # noqa: F401 (writes its cache now, and not under the limit)

    scene, output = write_scene(tmp_path), tmp_path / name
    output.write_text("old")
    before = contents(tmp_path)
    result = subprocess.run(
        [sys.executable, "-B", "-m", "spline_follower.tools.cli", verb, scene, option, output, "--overwrite"],
        cwd=Path(__file__).parents[2],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2 and f"{output}: File too large" in result.stderr
    assert contents(tmp_path) == before
