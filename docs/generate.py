"""Generates the parts of the manual, and the JSON Schemas, from the data that the code runs on."""

import ast
import json
import re
import tempfile
from functools import partial
from pathlib import Path

import dswr
from dswr import yaml_source
from dswr.cli.arguments import COMMANDS
from dswr.inventory import schema
from dswr.model.machine import Machine, Options, Scope
from dswr.roles import capability_schema
from dswr.roles import schema as role_schema
from dswr.roles.catalog import Catalog, list_builtin_agents
from dswr_server import settings
from dswr_server.delegate import allowlist
from dswr_server.settings import delegation as delegation_settings

ROOT = Path(__file__).parents[1]
SCOPES = {"G": Scope(), "S": Scope("~/project", is_shared=True), "U": Scope("~/project")}
TIER_COLUMNS = {
    "Off": [("off", "optional")],
    "Optional": [("optional", "optional")],
    "Preferred": [("preferred", "preferred")],
    "Forced search": [("forced", "preferred"), ("forced", "forced")],
    "Forced fetch": [("preferred", "forced"), ("forced", "forced")],
}


def render_table(columns, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows])


def is_accepted(home, agent, scope, tiers):
    options = Options(*tiers, server_command=("dswr", "serve"))
    machine = Machine("docs", "docs", home, options=options, agents={agent: {}}, scopes=(scope,))
    with dswr.open_session(machine, environ={"HOME": home}) as session:
        return dswr.plan_machine(machine, session=session).report.status is dswr.Status.CHANGED


def render_tier_matrix():
    """Find the tiers that each role accepts by planning it in a scratch home."""
    rows = []
    with tempfile.TemporaryDirectory() as home:
        for directory in ("project/.git", ".continue"):
            Path(home, directory).mkdir(parents=True)
        Path(home, ".continue/config.yaml").write_text("name: mine\nversion: 1.0.0\n")
        for agent in list_builtin_agents():
            cells = [
                " ".join(
                    letter
                    for letter, scope in SCOPES.items()
                    if any(is_accepted(home, agent, scope, tiers) for tiers in choices)
                )
                or "refused"
                for choices in TIER_COLUMNS.values()
            ]
            version = Catalog()[agent].tested_version
            rows.append(
                [
                    f"[`{agent}`](agents/{agent}.md)",
                    *cells,
                    f"run on {version}" if version else "vendor docs only",
                ]
            )
    return render_table(["Agent", *TIER_COLUMNS, "Evidence"], rows)


def render_switch_table():
    forced = {agent: Catalog()[agent].forced_descriptions for agent in list_builtin_agents()}
    rows = [
        [f"`{agent}`", descriptions["search"], descriptions["fetch"]]
        for agent, descriptions in forced.items()
    ]
    return render_table(["Agent", "Search", "Fetch"], rows)


def format_usage(names, keywords):
    is_option = names[0].startswith("-")
    value = keywords.get("metavar") or "\\|".join(keywords.get("choices", ()))
    usage = f"{names[0]} {value}".strip() if is_option else value
    return usage if keywords.get("required") or not (is_option or "nargs" in keywords) else f"[{usage}]"


def render_command_table():
    rows = [
        [
            f"`{' '.join([name, *(format_usage(*argument) for argument in command.arguments)])}`",
            command.summary,
        ]
        for name, command in COMMANDS.items()
    ]
    return render_table(["dswr ...", "Does"], rows)


def render_field_table(heading, fields):
    rows = [[f"`{key}`", "Required. " * field.is_required + field.help] for key, field in fields.items()]
    return render_table([heading, "Meaning"], rows)


def render_parameter_table(capability):
    return render_field_table("Parameter", capability_schema.PARAMETERS[capability].fields)


def iter_diagnostic_codes():
    """Yield each code with its meaning: those of the built-in roles, and each member of an enum in a `codes.py`."""
    yield from yaml_source.load_file(str(ROOT / "roles/common/codes.yml")).items()
    for path in [*(ROOT / "dswr").rglob("codes.py"), *(ROOT / "modules").rglob("codes.py")]:
        for enum in ast.parse(path.read_bytes()).body:
            if isinstance(enum, ast.ClassDef):
                for member, docstring in zip(enum.body, [*enum.body[1:], None], strict=True):
                    if isinstance(member, ast.Assign):
                        yield member.value.value, docstring.value.value


def render_code_table():
    return render_table(
        ["Code", "Meaning"], [[f"`{code}`", text] for code, text in sorted(iter_diagnostic_codes())]
    )


TABLES = {
    "codes": render_code_table,
    "commands": render_command_table,
    "delegation-commands": allowlist.render_allowed_commands,
    "delegation-settings": lambda: settings.render_settings_table(delegation_settings.DELEGATION_SETTINGS),
    "settings": settings.render_settings_table,
    "matrix": render_tier_matrix,
    "role-capabilities": partial(render_field_table, "Capability", capability_schema.CAPABILITIES.fields),
    "role-file-keys": partial(render_field_table, "Key", role_schema.FILE.fields),
    "role-meta-keys": partial(render_field_table, "Key", role_schema.META_KEYS.fields),
    **{f"role-{name}": partial(render_parameter_table, name) for name in capability_schema.PARAMETERS},
    "server-fields": schema.render_server_table,
    "switches": render_switch_table,
    "variables": schema.render_variables_table,
}


def find_stale_files():
    """Return each file that is out of date, with its expected text."""
    expected = {ROOT / "inventory/schema.json": json.dumps(schema.build_json_schema(), indent=1) + "\n"}
    for stem, json_schema in role_schema.build_json_schemas().items():
        expected[ROOT / f"roles/{stem}.schema.json"] = json.dumps(json_schema, indent=1) + "\n"
    for path in (ROOT / "docs").rglob("*.md"):
        expected[path] = re.sub(
            r"(?s)(<!-- generated: (\S+) -->).*?(<!-- /generated -->)",
            lambda match: f"{match[1]}\n{TABLES[match[2]]().strip()}\n{match[3]}",
            path.read_text(encoding="utf-8"),
        )
    return {path: text for path, text in expected.items() if path.read_text(encoding="utf-8") != text}
