"""Every path that a valid role can use is gathered before the role is evaluated."""

import pytest

CONFIG = {"syntax": "json", "path": "~/.lint.json"}


def write_role(home, meta, value=1):
    home.write("../roles/lint/meta.yml", meta)
    task = {"name": "Set the width", "key": {"file": "config", "path": ["width"], "value": value}}
    home.write("../roles/lint/tasks.yml", [task])


def test_detection_path_depends_on_role_file(home):
    config = {"syntax": "json", "path": ["~/.legacy.json", "~/.lint.json"]}
    write_role(home, {"detect": {"paths": ["{{ files.config.path }}"]}, "files": {"config": config}})
    home.write(".lint.json", "{}")
    home.converge(roles=["lint"])
    assert home.read_json(".lint.json") == {"width": 1}


@pytest.mark.parametrize("expression", ["files['notes'].size", "files[file_name].size"])
def test_subscript_reads_private_text_file(home, expression):
    files = {"config": CONFIG, "notes": {"syntax": "text", "private": True, "path": "~/notes"}}
    write_role(home, {"vars": {"file_name": "notes"}, "files": files}, f"{{{{ {expression} }}}}")
    home.write("notes", "abc")
    home.converge(roles=["lint"], agents=[])
    assert home.read_json(".lint.json") == {"width": 3}


def test_file_path_uses_shared_settings(home):
    write_role(home, {"files": {"config": {"syntax": "json", "path": "~/{{ shared_settings.count }}.json"}}})
    home.converge(roles=["lint"], agents=[], settings={"count": 3})
    assert home.read_json("3.json") == {"width": 1}


def test_directory_path_uses_option(home):
    directory = {"syntax": "text", "folder": True, "path": "~/{{ integration }}"}
    home.write("../roles/lint/meta.yml", {"files": {"plugins": directory}})
    task = {"name": "Write", "file": {"file": "plugins", "name": "a", "text": "{{ files.plugins.path }}"}}
    home.write("../roles/lint/tasks.yml", [task])
    home.converge(roles=["lint"], agents=[])
    assert home.read_text("native/a") == "~/native\n"
