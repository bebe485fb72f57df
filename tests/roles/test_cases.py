"""Run each file in `cases/`: the files before, an inventory, and the exact files after.

`cases/README.md` describes the format.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

CASE_PATHS = sorted(Path(__file__).with_name("cases").glob("*.txtar"))
IS_UPDATING = bool(os.environ.get("UPDATE_CASES"))
HOME_PLACEHOLDER = "<HOME>"
PLUGIN_PLACEHOLDER = "<plugin>\n"
SECTION_HEADER = re.compile(r"^-- (.+) --\n", re.MULTILINE)
STATE_PATH = re.compile(r"\.local/state/dswr/.*|.*/\.dswr\.lock")


class Case(NamedTuple):
    variables: dict  # without the `dswr_` prefix, as `Home.converge` takes them
    environment: dict
    before: dict
    after: dict
    refused: list  # "AGENT SCOPE" of each section of the plan that has a refusal


def parse_case(text):
    _, *parts = SECTION_HEADER.split(text)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    inventory = yaml.safe_load(sections.pop("inventory"))
    case = Case(
        variables={name.removeprefix("dswr_"): value for name, value in inventory.items()},
        environment=dict(line.split("=", 1) for line in sections.pop("environment", "").splitlines()),
        before={},
        after={},
        refused=sections.pop("refused", "").splitlines(),
    )
    for header, content in sections.items():
        stage, _, path = header.partition(" ")
        {"before": case.before, "after": case.after}[stage][path] = content
    return case


def read_changed_files(home, before):
    """Return the text of each config file that is new or differs from `before`."""
    files = {
        path: data.decode()
        for path, (_, data, _) in sorted(home.read_tree().items())
        if data is not None and not STATE_PATH.fullmatch(path)
    }
    assert files.keys() >= before.keys()
    return {
        path: PLUGIN_PLACEHOLDER if path.endswith(".js") else text
        for path, text in files.items()
        if text != before.get(path)
    }


def update_case(case_path, home, after):
    """Replace the `after` sections of `case_path`, which are its last ones."""
    text, _, _ = case_path.read_text("utf-8").partition("-- after ")
    text += "".join(f"-- after {path} --\n{content}" for path, content in after.items())
    case_path.write_text(text.replace(str(home.path), HOME_PLACEHOLDER), "utf-8")


def assert_refused(home, case):
    original_tree = home.read_tree(times=True)
    (machine,) = home.converge("--json", exit_code=1, **case.variables).json["machines"]
    refused = [section for section in machine["sections"] if section["refusals"]]
    assert [f"{section['agent']} {section['scope']}" for section in refused] == case.refused
    assert home.read_tree(times=True) == original_tree


@pytest.mark.parametrize("case_path", CASE_PATHS, ids=lambda path: path.stem)
def test_converge_writes_expected_files(home, case_path):
    case = parse_case(case_path.read_text("utf-8").replace(HOME_PLACEHOLDER, str(home.path)))
    home.env |= case.environment
    for path, content in case.before.items():
        home.write(path, content)
    if case.refused:
        assert_refused(home, case)
        return
    with home.converged(**case.variables):
        after = read_changed_files(home, case.before)
    if IS_UPDATING:
        update_case(case_path, home, after)
    else:
        assert after == case.after


def test_cases_cover_every_built_in_agent():
    role_directory = Path(__file__).parents[2] / "roles"
    agents = {path.parent.name for path in role_directory.glob("*/meta.yml")} - {"common"}
    assert agents
    assert agents <= {path.name.partition(".")[0] for path in CASE_PATHS}
