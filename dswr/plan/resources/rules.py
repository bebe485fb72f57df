"""Rules: instructions in natural language that an agent gives to its model."""

from collections.abc import Iterable, Mapping
from typing import Any

from dswr.model.machine import Options
from dswr.plan.arguments import render_content
from dswr.plan.context import RoleContext
from dswr.plan.resources.base import NamedResourceKind, Resource


class Rules(NamedResourceKind):
    variable = "rules"
    noun = "rule"

    def list_desired(self, options: Options, agent: str) -> Iterable[Resource]:
        return [
            {"name": rule.name, "text": rule.text}
            for rule in options.rules
            if rule.agents is None or agent in rule.agents
        ]

    def build_resource(self, arguments: Mapping[str, Any], context: RoleContext) -> Resource:
        return {
            "name": context.render_value(arguments["name"]),
            "text": render_content(arguments["text"], context).strip(),
        }
