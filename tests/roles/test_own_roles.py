"""Roles of the user's that consist of tasks. `acme_with_tasks` is the example of an earlier manual, unchanged."""

import json
from pathlib import Path

import pytest

from tests.roles.harness import get_refusal, read_manual_examples, write_role_files

META, TASKS = "roles/acme/meta.yml", "roles/acme/tasks.yml"
EXAMPLE = {
    f"roles/acme/{path.name}": path.read_text()
    for path in Path(__file__).with_name("acme_with_tasks").iterdir()
}
EXAMPLE["inventory.yml"] = read_manual_examples()["inventory.yml"]
LINT_META = "files: {lint: {syntax: json, path: ~/.lint.json}}"
NO_AGENTS = {"roles": ["acme"], "agents": []}


@pytest.mark.parametrize("encode", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_add_agent_with_tasks(home, encode):
    write_role_files(home, {name: encode(text) for name, text in EXAMPLE.items()})
    assert "+ disabledTools[]" in home.run_dswr("converge", home.directory / "inventory.yml", "--check").out
    home.write(".acme/config.json", '// mine\n{"servers": {"exa": {"command": "x"}}}')
    variables = {
        "roles": ["acme"],
        "agents": ["acme"],
        "search": "forced",
        "servers": {"gh": {"command": "gh-mcp"}},
    }
    with home.converged(**variables, scopes=["global", home.create_project()]):
        assert set(home.read_json("project/.acme.json")["servers"]) == {"deepseek", "gh"}
        assert '"disabledServers": ["exa"]' in home.read_text(".acme/config.json")
        assert "deepseek_web_search" in home.read_text(".acme/ACME.md")
    remote = variables | {"servers": {"docs": {"url": "https://example.com"}}}
    message = get_refusal(home, "unsupported-field", "--check", **remote)
    assert message.startswith("server docs:") and "url" in message
    assert "Acme" in get_refusal(home, "role-refuse", "--check", **variables, fetch="forced")


def test_set_any_key_with_drift_and_uninstall(home):
    write_role_files(home, read_manual_examples())
    text = "# c\na: &x {k: 1}\nb: *x\nplugins: [imports]\nstyle:\n  width: 80\n"
    home.write(".lint.yml", text)
    with home.converged(roles=["lint"], agents=[]):
        assert home.read_text(".lint.yml") == text.replace("80", "100")
        home.write(".lint.yml", text)
        home.converge("--exit-code", roles=["lint"], agents=[], exit_code=3)


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ("loop: [a, b]", ["a", "b"]),
        ("loop: [a, '{{ scope }}']", ["a", "global"]),
        ("loop: []", []),
        ("loop: '{{ names }}'", ["c", "d"]),
        ("loop: names", ["c", "d"]),
        ("loop: {a: 1}", [{"key": "a", "value": 1}]),
        ("loop: [a], when: true", ["a"]),
        ("loop: [a], when: yes", ["a"]),
        ("loop: [a], when: false", []),
        ("loop: [a, b], when: [true, item == 'b']", ["b"]),
        ("loop: [a], when: [true, false]", []),
        ("loop: [a, b], when: \"{{ item == 'a' }}\"", ["a"]),
    ],
)
def test_accept_ansible_forms_of_loop_and_when(home, keywords, expected):
    task = f"- {{name: Add, item: {{file: lint, path: [names], value: '{{{{ item }}}}'}}, {keywords}}}"
    write_role_files(home, {META: LINT_META + "\nvars: {names: [c, d]}", TASKS: task})
    home.write(".lint.json", {"names": []})
    home.converge(**NO_AGENTS)
    assert home.read_json(".lint.json") == {"names": expected}


def test_read_inventory_variables(home):
    write_role_files(home, read_manual_examples())
    inventory = Path(home.write_inventory(roles=["lint"], agents=[]))
    document = json.loads(inventory.read_text())
    document["all"]["vars"] |= {"team": "web", "lint_plugins": ["a", "{{ team }}"]}
    inventory.write_text(json.dumps(document))
    home.write(".lint.yml", "plugins: [mine]\n")
    assert home.run_dswr("converge", inventory).exit_code == 0
    assert "plugins: [mine, a, web]" in home.read_text(".lint.yml")


def test_resolve_path_from_another_file(home):
    meta = """
        files:
          index: {syntax: json, path: ~/.acme/index.json}
          profile: {syntax: json, path: "~/.acme/{{ get(files.index, 'profile') }}.json"}
    """
    write_role_files(home, {META: meta, TASKS: "- {name: Set, key: {file: profile, path: [a], value: 1}}"})
    home.write(".acme/index.json", {"profile": "work"})
    with home.converged(**NO_AGENTS):
        assert home.read_json(".acme/work.json") == {"a": 1}


@pytest.mark.parametrize(("expression", "expected"), [("files.motd.size", 5), ("get(files.motd)", "hello\n")])
@pytest.mark.parametrize("source", ["task", "loop", "vars", "template_vars"])
def test_read_text_file_from_any_expression(home, source, expression, expected):
    template = f"{{{{ {expression} }}}}"
    meta = {
        "files": {
            "lint": {"syntax": "json", "path": "~/.lint.json"},
            "motd": {"syntax": "text", "path": "~/motd"},
        }
    }
    value = {"task": template, "loop": "{{ item }}"}.get(source, "{{ content }}")
    task = {"name": "Copy", "key": {"file": "lint", "path": ["a"], "value": value}}
    if source == "loop":
        task["loop"] = [template]
    elif source != "task":
        meta[source] = {"content": template if source == "vars" else "content.j2"}
    files = {META: json.dumps(meta), TASKS: json.dumps([task]), "roles/acme/templates/content.j2": template}
    write_role_files(home, files)
    home.write("motd", "hello\n")
    with home.converged(**NO_AGENTS):
        assert home.read_json(".lint.json") == {"a": expected}


@pytest.mark.parametrize(
    ("name", "old", "new", "code", "location", "subject"),
    [
        (META, "syntax: json", "syntax: jsn", "invalid-choice", "meta.yml:9:", '"json"?'),
        (META, "detect:", "detekt:", "unknown-key", "meta.yml:4:", '"detect"?'),
        (META, "project: .acme.json", "project: ../x", "role-invalid-path", "meta.yml:12:", '"project"'),
        (META, "project: .acme.json", "path: x", "role-invalid-path", "meta.yml:12:", '"path"'),
        (META, "common/deepseek", "acme", "role-dependency-cycle", "meta.yml:2:", '"acme"'),
        (META, "common/deepseek", "common/rules", "missing-role", "meta.yml:2:", "common/rules"),
        (META, "env.ACME_HOME or", "folder or", "invalid-template", "meta.yml:9:", '"folder"'),
        (META, "[ACME_HOME]", "ACME_HOME", "wrong-type", "meta.yml:3:", "variables"),
        (META, "{file: config,", "{file: [conf],", "role-unknown-file", "meta.yml:18:", '"config"?'),
        (META, "vars:\n", "withholds: (\nvars:\n", "invalid-value", "meta.yml:20:", "withholds"),
        (TASKS, "file: notes", "file: note", "role-unknown-file", "tasks.yml:22:", '"notes"?'),
        (TASKS, "file: notes", "file: config", "role-invalid-task", "tasks.yml:22:", "markdown"),
        (
            TASKS,
            'text: "{{ item.text }}"',
            "template: x",
            "unreadable-source",
            "tasks.yml:22:",
            "templates/x",
        ),
        (TASKS, ', text: "{{ item.text }}"', "", "role-invalid-task", "tasks.yml:22:", '"template"'),
        (TASKS, "when: search ==", "when: serch ==", "undefined-variable", "tasks.yml:10:", "serch"),
        (TASKS, "loop: rivals", "loop: home", "invalid-template", "tasks.yml:18:", "loop"),
        (TASKS, "  loop: rules", "  note: x", "role-invalid-task", "tasks.yml:21:", "exactly one"),
        (TASKS, "  loop: rules", "  code: Not Kebab", "invalid-value", "tasks.yml:23:", "code"),
        (
            TASKS,
            "  loop: rules",
            "- capabilities: [rules]",
            "role-invalid-capability",
            "tasks.yml:23:",
            '"rules"',
        ),
        (
            TASKS,
            "when: search ==",
            "when: files.config._file or search ==",
            "invalid-template",
            "tasks.yml:10:",
            "_file",
        ),
    ],
)
def test_report_invalid_role_with_file_and_line(home, name, old, new, code, location, subject):
    assert old in EXAMPLE[name]
    write_role_files(home, {**EXAMPLE, name: EXAMPLE[name].replace(old, new)})
    message = home.converge("--json", roles=["acme"], agents=["acme"], exit_code=2).get_message(code)
    assert location in message and subject in message
    assert home.read_tree() == {}
