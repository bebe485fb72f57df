"""Facts in each released format must open in every later version, also in a relocated home directory.

Never edit or regenerate a `stored/format-*.json` file.
"""

import json
from pathlib import Path

import pytest

FIXTURE_PATHS = sorted(Path(__file__).with_name("stored").glob("format-*.json"))


@pytest.mark.parametrize("fixture_path", FIXTURE_PATHS, ids=lambda path: path.stem)
def test_uninstall_all_restores_original_bytes(home, fixture_path):
    fixture = json.loads(fixture_path.read_text())
    for path, text in fixture["converged"].items():
        home.write(path, text)
    assert len(home.run_dswr("list", "--json").json["machines"][0]["installs"]) > 4
    assert home.run_dswr("uninstall", "--all").exit_code == 0
    files = {path: data.decode() for path, (_, data, _) in home.read_tree().items() if data is not None}
    assert files == fixture["original"]
