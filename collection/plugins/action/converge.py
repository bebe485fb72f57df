"""`dswr converge` for one machine, on the controller."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.parsing.vault import EncryptedString
from ansible.plugins.action import ActionBase
from ansible.template import Templar, is_trusted_as_template

try:
    import dswr
    from dswr.yaml_source import Unsafe, Vault
except ImportError as error:
    IMPORT_ERROR = f"dswr is not installed in the Python that runs Ansible, {sys.executable}: {error}"
else:
    IMPORT_ERROR = ""

OPTIONS = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "force": {"type": "bool", "default": False},
    "prune": {"type": "bool", "default": False},
}


class ActionModule(ActionBase):
    def run(self, tmp: Any = None, task_vars: Any = None) -> dict[str, Any]:
        if IMPORT_ERROR:
            raise AnsibleActionFail(IMPORT_ERROR)
        if self._task.delegate_to or self._task.async_val:
            raise AnsibleActionFail("this task takes neither delegate_to nor async")
        _, options = self.validate_argument_spec(OPTIONS)  # type: ignore[no-untyped-call]
        request = dswr.Request(
            force=options["force"], prune=options["prune"], uninstall=options["state"] == "absent"
        )
        try:
            machine = dswr.load_ansible_machine(
                _UntaggedVariables(self._collect_variables(task_vars), self._templar)
            )
            if self._task.check_mode:
                report = dswr.plan_machine(machine, request).report
            else:
                report = dswr.converge_machine(machine, request)
        except dswr.DswrError as error:
            report = dswr.Report.from_error(task_vars["inventory_hostname"], error)
        return _build_result(report, bool(self._task.diff))

    def _collect_variables(self, task_vars: Mapping[str, Any]) -> dict[str, Any]:
        """Add the task keywords and ssh options, which Ansible does not expose as variables."""
        added = {}
        if self._task.become:
            added = {"ansible_become": True, "ansible_become_user": self._task.become_user}
        if self._connection.transport == "ssh":
            for option in ("ssh_args", "ssh_common_args", "ssh_extra_args"):
                added[f"ansible_{option}"] = self._connection.get_option(option)
        # Registered results are dropped, so that `register: dswr_result` is not reported as a mistyped variable.
        return added | {name: value for name, value in task_vars.items() if not _is_task_result(value)}


class _UntaggedVariables(Mapping[str, Any]):
    """Ansible's variables as dswr's loader would have read them, each converted when it is first used.

    dswr renders the templates itself, so rule text stays literal and both tools write the same bytes. Only
    `ansible_*` is rendered by `templar`, so that both tools connect to the same machine.
    """

    def __init__(self, source: Mapping[Any, Any], templar: Templar | None = None) -> None:
        self._source, self._templar = source, templar
        self._keys = {str(key): key for key in source}
        self._values: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            value = self._source[self._keys[name]]
            if self._templar and name.startswith("ansible_"):
                value = self._templar.template(value)
            self._values[name] = _remove_tags(value)
        return self._values[name]

    def __contains__(self, name: object) -> bool:
        return name in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def _remove_tags(value: Any) -> Any:
    if isinstance(value, EncryptedString):
        return Vault()  # it is a secret, so it must not reach a config file
    if isinstance(value, Mapping):
        return _UntaggedVariables(value)
    if isinstance(value, list | tuple):
        return [_remove_tags(member) for member in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    return str(value) if is_trusted_as_template(value) else Unsafe(value)


def _is_task_result(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("changed"), bool)


def _build_result(report: dswr.Report, diff: bool) -> dict[str, Any]:
    result = {**dswr.encode_report(report), "changed": bool(report.changes)}
    refusals = [
        ": ".join(filter(None, (section.agent, section.scope, refusal.message)))
        for section in report.sections
        for refusal in section.refusals
    ]
    if report.error or refusals:
        result["unreachable" if report.status is dswr.Status.UNREACHABLE else "failed"] = True
        result["msg"] = report.error.message if report.error else "\n".join(refusals)
    if diff and report.changes:
        result["diff"] = {"prepared": dswr.render_reports([report], diff=True)}
    return result
