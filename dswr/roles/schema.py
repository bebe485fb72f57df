"""The validators of `meta.yml` and `tasks.yml`, from which their JSON Schemas are generated."""

import re
from collections.abc import Mapping
from typing import Any

from dswr.roles.capability_schema import CAPABILITIES, KEY_PATH, STRINGS
from dswr.roles.codes import RoleCode
from dswr.roles.expressions import to_tuple
from dswr.roles.model import SERVER_FIELDS
from dswr.roles.tasks import get_content_argument
from dswr.templating import is_template
from dswr.validation import (
    ANY,
    BOOLEAN,
    OS_STRING,
    STRING,
    Choice,
    Field,
    InvalidValueError,
    ListOf,
    MappingOf,
    OneOf,
    Record,
    Refined,
    Schema,
    Validator,
    WithSchema,
)
from dswr_modules.base import ArgumentType, Module
from dswr_modules.editors import SYNTAXES, TOLERANCES
from dswr_modules.registry import MODULES

_PATH_KEYS = frozendict(
    {
        "path": "The path in every scope. It starts with `~/`, `/` or a template.",
        "global": "The path in the global scope. It starts with `~/`, `/` or a template.",
        "project": "The path in any project. A relative path cannot be a template.",
        "shared": "The path in a shared project.",
        "unshared": "The path in an unshared project. It implies `local`.",
    }
)
_ARGUMENT_VALIDATORS = frozendict(
    {
        ArgumentType.TEXT: STRING,
        ArgumentType.CONTENT: STRING,
        ArgumentType.BOOLEAN: BOOLEAN,
        ArgumentType.KEY_PATH: KEY_PATH,
        ArgumentType.ANY: ANY,
    }
)
_CODE_PATTERN = "^[a-z0-9]+(-[a-z0-9]+)*$"


def _check_paths(file: Mapping[str, Any]) -> None:
    if not file.keys() & _PATH_KEYS.keys():
        raise InvalidValueError(f"requires one of the keys {', '.join(_PATH_KEYS)}", RoleCode.INVALID_PATH)
    for key in filter(file.__contains__, _PATH_KEYS):
        for path in to_tuple(file[key]) or [""]:
            is_rooted = path.startswith(("/", "~/", "{{"))
            if not path or ".." in path.split("/") or (not is_rooted and is_template(path)):
                problem = 'must not be empty, contain "..", or be a relative path with a template'
                raise InvalidValueError(problem, RoleCode.INVALID_PATH, key=key)
            if key in ("global", "path") and not is_rooted:
                raise InvalidValueError("must start with ~/, / or a template", RoleCode.INVALID_PATH, key=key)


def _check_pattern(pattern: str) -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise InvalidValueError(f"is not a regular expression: {error}") from None


def _check_agent_key(meta: Mapping[str, Any]) -> None:
    if "capabilities" in meta and "agent" not in meta:
        raise InvalidValueError('requires the key "agent"', RoleCode.INVALID_CAPABILITY, key="capabilities")


def _check_code(code: str) -> None:
    if not re.fullmatch(_CODE_PATTERN, code):
        raise InvalidValueError("must be lowercase words joined by hyphens")


_SYNTAX = Field(
    Choice(frozenset(SYNTAXES), "a syntax"),
    "`json`, `toml`, `yaml`, `markdown`, `lines`, or `text` for a file that dswr owns entirely.",
    is_required=True,
)
_PATTERN = Refined(STRING, _check_pattern)
FILE = Record(
    {
        "syntax": _SYNTAX,
        "tolerates": Field(
            ListOf(Choice(TOLERANCES, "a JSON extension")),
            "Which of `comments`, `trailing-commas` and `bom` the agent accepts in JSON. "
            "A file with any other is refused.",
        ),
        **{key: Field(OneOf(OS_STRING, ListOf(OS_STRING)), text) for key, text in _PATH_KEYS.items()},
        "local": Field(
            BOOLEAN, "The file is in a project but untracked: dswr adds it to `.git/info/exclude`."
        ),
        "folder": Field(BOOLEAN, "The path is a directory of whole files. A task gives each file's `name`."),
        "private": Field(BOOLEAN, "If dswr creates the file, its mode is 0600."),
        "guard": Field(STRING, "The suffix of the agent's own `mkdir` lock on the file."),
        "seed": Field(
            STRING,
            "The initial text, if dswr creates the file. It is removed only if nothing else was added.",
        ),
        "seed_file": Field(STRING, "A file in `templates/` whose literal text replaces `seed`."),
    },
    key_noun="a key of a file",
)
_SERVER_SOURCE = Record(
    {
        "file": Field(OneOf(STRING, STRINGS), is_required=True),
        "path": Field(STRINGS, is_required=True),
        "field": STRING,
        "borrowed": BOOLEAN,
    }
)
META_KEYS = Record(
    {
        "agent": Field(STRING, "The agent's display name."),
        "tested": Field(
            STRING, "The version that the role was run against. Without it, the matrix cites vendor docs."
        ),
        "forced": Field(
            Record(dict.fromkeys(("search", "fetch"), Field(STRING, is_required=True))),
            "For `search` and `fetch`: how the forced tier is enforced, for the matrix.",
        ),
        "dependencies": Field(
            STRINGS,
            "Roles whose files, variables and tasks come first. A role's own `vars` and `files` replace theirs.",
        ),
        "variables": Field(
            STRINGS, 'The environment variables that the role reads, as `env.NAME` ("" if unset).'
        ),
        "secrets": Field(
            STRINGS, "Variables of which the role learns only whether they are set, through `defined`."
        ),
        "detect": Field(
            Record({"commands": STRINGS, "paths": STRINGS}),
            "The `commands` on PATH, or the `paths`, that show that the agent is installed.",
        ),
        "files": Field(
            MappingOf(
                WithSchema(
                    Refined(FILE, _check_paths), {"anyOf": [{"required": [key]} for key in _PATH_KEYS]}
                )
            ),
            "The role's files, each under a short name.",
        ),
        "capabilities": Field(CAPABILITIES, "What the agent supports, and where it is configured."),
        "vars": Field(MappingOf(ANY), "The role's variables. Each is evaluated when it is first used."),
        "template_vars": Field(MappingOf(STRING), "Variables whose templates are files in `templates/`."),
        "servers": Field(
            ListOf(_SERVER_SOURCE),
            "Where the agent reads servers, highest precedence first: `file` (one or a list), `path` (`*` is every "
            "key), `field` for the name in a list of entries, and `borrowed: true` for another agent's file. "
            "Competitors, `verify` and `import` read these. The default comes from `mcp_servers`.",
        ),
        "rules": Field(
            STRINGS,
            "The files in which the user's own rules may prefer another web tool. "
            "The default is the Markdown file of the capability `rules`.",
        ),
        "policies": Field(
            ListOf(Record({"path": Field(STRING, is_required=True), "syntax": _SYNTAX})),
            "The `path` (which may contain `*`) and `syntax` of each managed file that overrides the user's.",
        ),
        "fields": Field(
            Record(dict.fromkeys(SERVER_FIELDS, OneOf(BOOLEAN, STRING)), key_noun="a server field"),
            f"For {', '.join(f'`{field}`' for field in SERVER_FIELDS)}: `true`, or the reason why it is unsupported. "
            "A server that uses any other is refused for this agent. The default comes from `mcp_servers`.",
        ),
        "expands": Field(
            _PATTERN,
            "A regular expression for text that the agent would expand. A server with such text is refused. "
            "The default is the start of `mcp_servers.variable`.",
        ),
        "inherits": Field(
            OneOf(STRING, STRINGS),
            "For `verify`: the only environment variables that servers get, or the exceptions to `withholds`.",
        ),
        "withholds": Field(
            _PATTERN, "For `verify`: a regular expression for the variables that servers do not get."
        ),
    },
    key_noun="a key of meta.yml",
)
META = WithSchema(Refined(META_KEYS, _check_agent_key), {"dependencies": {"capabilities": ["agent"]}})


def _build_arguments_validator(module: str, fields: Mapping[str, Field]) -> Validator:
    """Return the validator of `fields`. If `module` takes content, `template` is its alternative."""
    key_noun = f"an argument of {module}"
    if (content := get_content_argument(module)) is None:
        return Record(fields, key_noun=key_noun)

    def check_content(arguments: Mapping[str, Any]) -> None:
        if (content in arguments) == ("template" in arguments):
            raise InvalidValueError(f'requires either "{content}" or "template"', RoleCode.INVALID_TASK)

    template = Field(STRING, f"A file in `templates/` that gives `{content}`.")
    record = Record(
        {**fields, content: fields[content]._replace(is_required=False), "template": template},
        key_noun=key_noun,
    )
    return WithSchema(
        Refined(record, check_content), {"oneOf": [{"required": [content]}, {"required": ["template"]}]}
    )


def _build_module_field(module: Module) -> Field:
    fields = {
        "file": Field(STRING, "A name in `files`.", is_required=True),
        "name": Field(STRING, "The file's name, if `file` is a directory."),
    }
    for name, argument in module.arguments.items():
        fields[name] = Field(_ARGUMENT_VALIDATORS[argument.type], argument.help, argument.is_required)
    return Field(_build_arguments_validator(module.name, fields), module.help)


_NAME = Field(STRING, is_required=True)
_ACTIONS = frozendict(
    {name: _build_module_field(module) for name, module in MODULES.items()},
    server=Field(
        Record({"name": _NAME, "argv": Field(ANY, is_required=True)}, extra=ANY), "One more of `servers`."
    ),
    rule=Field(
        _build_arguments_validator("rule", {"name": _NAME, "text": Field(STRING)}), "One more of `rules`."
    ),
    refuse=Field(STRING, "The reason why nothing is changed."),
    note=Field(STRING, "A line in the plan."),
    waits=Field(STRING, "A line in the plan that also fails `verify`."),
)


def _check_task(task: Mapping[str, Any]) -> None:
    if "capabilities" in task:
        if task.keys() - {"capabilities", "name"}:
            raise InvalidValueError(
                'allows no other key than "name"', RoleCode.INVALID_TASK, key="capabilities"
            )
    elif len(task.keys() & _ACTIONS.keys()) != 1:
        raise InvalidValueError(f"must call exactly one of {', '.join(_ACTIONS)}", RoleCode.INVALID_TASK)
    elif "name" not in task:
        raise InvalidValueError('requires the key "name"', RoleCode.INVALID_TASK)


_TASK = Record(
    {
        "name": Field(STRING, "What the task does."),
        "when": Field(
            OneOf(STRING, BOOLEAN, ListOf(OneOf(STRING, BOOLEAN))), "Conditions that must all be true."
        ),
        "loop": Field(OneOf(STRING, ListOf(ANY), MappingOf(ANY)), "The values of `item`."),
        "part": Field(STRING, "A refusal skips only the tasks with this part."),
        "code": Field(
            WithSchema(Refined(STRING, _check_code), {"pattern": _CODE_PATTERN}),
            "The diagnostic code of `refuse`, `note` or `waits`.",
        ),
        "capabilities": Field(
            ListOf(Choice(CAPABILITIES.fields, "a capability")), "Run these capabilities here."
        ),
        **_ACTIONS,
    },
    key_noun="a module or a key of a task",
)
_TASK_FORMS = [
    {"required": ["capabilities"], "propertyNames": {"enum": ["capabilities", "name"]}},
    *({"required": ["name", action], "not": {"required": ["capabilities"]}} for action in _ACTIONS),
]
TASKS = ListOf(WithSchema(Refined(_TASK, _check_task), {"oneOf": _TASK_FORMS}))


def build_json_schemas() -> dict[str, Schema]:
    """Return the JSON Schemas, by the stem of the file that they describe."""
    return {
        stem: {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"{stem}.yml of a dswr role"}
        | validator.build_schema()
        for stem, validator in {"meta": META, "tasks": TASKS}.items()
    }
