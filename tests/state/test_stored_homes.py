"""State that a released dswr stored must be listed, converged and uninstalled by every later version.

Each `stored/*.yml` file is a home directory that a release wrote. Never edit or regenerate one. Its keys:

- `inventory`: the variables of the run, without the `dswr_` prefix.
- `installs`: what that release's `list --json` printed.
- `pending_files`: the files that the next converge must change, after an interrupted run or in a fresh clone.
- `private_paths`: the paths with mode 0600 or 0700.
- `original` and `stored`: the files before the run, and the files that it created or changed.

`<HOME>` stands for the home directory, and `<FACTS_DIGEST>` for the SHA-256 of `facts.json`, which contains it.
"""

import hashlib
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

FIXTURE_PATHS = sorted(Path(__file__).with_name("stored").glob("*.yml"))
FACTS_PATH = ".local/state/dswr/facts.json"


class StoredHome(NamedTuple):
    variables: dict
    installs: list
    pending_files: set
    original_tree: dict


@pytest.fixture(params=FIXTURE_PATHS, ids=lambda path: path.stem)
def stored(request, home):
    """Write the stored files into `home`, over the original ones."""
    fixture = yaml.safe_load(request.param.read_text("utf-8").replace("<HOME>", str(home.path)))
    for path, text in fixture["original"].items():
        home.write(path, text)
    original_tree = home.read_tree()

    # After a kill, the facts may exist only as a staged file.
    facts = next((text for path, text in fixture["stored"].items() if "facts.json" in path), "")
    for path, text in fixture["stored"].items():
        home.write(path, text.replace("<FACTS_DIGEST>", hashlib.sha256(facts.encode()).hexdigest()))
    for path in fixture["private_paths"]:
        (home / path).chmod(0o700 if (home / path).is_dir() else 0o600)
    home.write_inventory(**fixture["inventory"])
    return StoredHome(fixture["inventory"], fixture["installs"], set(fixture["pending_files"]), original_tree)


def list_changed_files(plan):
    (machine,) = plan["machines"]
    return {change["file"] for section in machine["sections"] for change in section["changes"]}


def read_files(home, ignored_paths):
    """Return the mode, content and modification time of each file that is not in `ignored_paths`."""
    tree = home.read_tree(times=True)
    return {
        path: entry for path, entry in tree.items() if (home / path).is_file() and path not in ignored_paths
    }


def test_list_shows_stored_installs_and_writes_nothing(home, stored):
    stored_tree = home.read_tree(times=True)
    run = home.run_dswr("list", "--json")
    assert run.exit_code == 0, run.text
    assert run.json["machines"][0]["installs"] == stored.installs
    assert home.read_tree(times=True) == stored_tree


def test_converge_changes_only_plugins_and_pending_files(home, stored):
    # A later version may ship other plugin code, whose digest is in the facts.
    plugin_paths = {path for path in home.read_tree() if path.endswith(".js")}
    ignored_paths = {*plugin_paths, FACTS_PATH} if plugin_paths else set()
    stored_files = read_files(home, ignored_paths)

    plan = home.converge("--json", **stored.variables).json

    assert list_changed_files(plan) - {f"~/{path}" for path in plugin_paths} == stored.pending_files
    if not stored.pending_files:
        assert read_files(home, ignored_paths) == stored_files
    home.converge("--exit-code", **stored.variables)


def test_uninstall_restores_original_tree(home, stored):
    home.uninstall()
    assert home.read_tree() == stored.original_tree


def test_uninstall_after_converge_restores_original_tree(home, stored):
    home.converge(**stored.variables)
    home.uninstall()
    assert home.read_tree() == stored.original_tree
