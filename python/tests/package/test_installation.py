import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

import perfvault
from perfvault.installation import find_extension, find_program

PROJECT = Path(__file__).parents[2]


def script(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/sh\n" + text)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    ("program", "extension"),
    [("build/perfvault", "build/perfvault.so"), ("usr/bin/perfvault", "usr/lib/perfvault/perfvault.so")],
)
def test_finds_both_through_a_link_on_the_path(tmp_path, monkeypatch, program, extension):
    (tmp_path / "perfvault").symlink_to(script(tmp_path / program))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("PERFVAULT_PROGRAM", raising=False)
    monkeypatch.delenv("PERFVAULT_EXTENSION", raising=False)
    assert find_program() == tmp_path / program
    with pytest.raises(perfvault.NotInstalled, match="set PERFVAULT_EXTENSION"):
        find_extension()
    script(tmp_path / extension)
    assert find_extension() == tmp_path / extension


def test_a_wrong_setting_is_not_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("PERFVAULT_PROGRAM", str(tmp_path / "missing"))
    with pytest.raises(perfvault.NotInstalled, match="PERFVAULT_PROGRAM is"):
        perfvault.open("a.db")


def test_an_older_program_is_named(tmp_path, monkeypatch):
    old = script(tmp_path / "perfvault", """echo "perfvault: there is no command '$1'" >&2; exit 2""")
    monkeypatch.setenv("PERFVAULT_PROGRAM", str(old))
    with pytest.raises(perfvault.NotInstalled, match="older than this package"):
        perfvault.open("a.db")


def test_has_the_programs_version(cli):
    assert cli("--version").stdout.split() == ["perfvault", perfvault.__version__]


def test_pip_installs_every_file(store, tmp_path):
    source = shutil.copytree(PROJECT, tmp_path / "python", ignore=shutil.ignore_patterns(".*", "__pycache__", "build"))
    wanted = {path.relative_to(source) for path in (source / "perfvault").rglob("*.*")}
    offline = ["--no-index", "--no-build-isolation", "--no-deps", "--no-compile", "--no-cache-dir"]
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", site, source], check=True)
    assert {path.relative_to(site) for path in (site / "perfvault").rglob("*.*")} == wanted

    use = "import perfvault, sys; print(perfvault.__file__, 'pandas' in sys.modules, perfvault.open().top(1).event[0])"
    # As a notebook's kernel would start, with the program installed for the user but not on PATH.
    (tmp_path / ".local/bin").mkdir(parents=True)
    (tmp_path / ".local/bin/perfvault").symlink_to(find_program())
    settings = {"PYTHONPATH": str(site), "HOME": str(tmp_path), "PATH": str(site), "PERFVAULT_DB": str(store.path)}
    printed = subprocess.check_output([sys.executable, "-c", use], cwd=tmp_path, env=settings, text=True)
    assert printed.split() == [str(site / "perfvault/__init__.py"), "False", "solve"]


def test_the_example_notebook_runs(tmp_path, monkeypatch):
    notebook = nbformat.read(PROJECT / "examples/tour.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / "jupyter"))
    nbclient.NotebookClient(
        notebook, timeout=300, startup_timeout=300, resources={"metadata": {"path": tmp_path}}
    ).execute()

    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum(data.get("image/png", "").startswith("iVBORw0KGgo") for data in shown) == 3
    assert any("night-40" in data.get("text/html", "") for data in shown)
    assert (tmp_path / "scaling.pdf").read_bytes().startswith(b"%PDF")
