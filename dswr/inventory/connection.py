"""Converts Ansible's connection variables to `ConnectionSettings`."""

from collections.abc import Callable, Collection
from typing import Any
lazy import shlex

from dswr.inventory.nodes import Node
from dswr.inventory.validators import (
    BOOLEAN,
    SCALAR,
    NodeChoice,
    NodeInteger,
    allow_null,
    read_line,
    read_scalar,
)
from dswr.model.machine import ConnectionSettings
from dswr.validation import Custom, Validator
lazy from dswr.validation.codes import ValidationCode

type VariableReader = Callable[[Validator, tuple[str, ...]], Any]
"""Returns the validated value of the first of the named variables that a machine has, or None."""

_CONNECTION_NAMES = {
    "local": ("local", "ansible.builtin.local"),
    "ssh": (
        "ssh",
        "ansible.builtin.ssh",
        "smart",
        "paramiko",
        "paramiko_ssh",
        "ansible.builtin.paramiko_ssh",
    ),
    "docker": ("docker", "community.docker.docker"),
    "podman": ("podman", "containers.podman.podman"),
    "kubectl": ("kubectl", "kubernetes.core.kubectl"),
    "chroot": ("chroot", "community.general.chroot"),
}
_SHORT_NAMES = {name: short_name for short_name, names in _CONNECTION_NAMES.items() for name in names}
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")

# The first variable that is set is used. As in Ansible, the connection-specific name comes first.
_HOST_VARIABLES = {
    "ssh": ("ansible_ssh_host", "ansible_host"),
    "docker": ("ansible_docker_host", "ansible_host"),
    "podman": ("ansible_podman_host", "ansible_host"),
    "kubectl": ("ansible_kubectl_pod", "ansible_host"),
    "chroot": ("ansible_host",),
}
_USER_VARIABLES = {
    "ssh": ("ansible_ssh_user", "ansible_user"),
    "docker": ("ansible_docker_user", "ansible_user"),
    "podman": ("ansible_podman_user", "ansible_user"),
}
_PORT_VARIABLES = ("ansible_ssh_port", "ansible_port")
_KEY_FILE_VARIABLES = ("ansible_ssh_private_key_file", "ansible_private_key_file")
_TIMEOUT_VARIABLES = {name: (f"ansible_{name}_timeout", "ansible_timeout") for name in _HOST_VARIABLES}
_ARGUMENT_VARIABLES = {
    "ssh": ("ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args"),
    "docker": ("ansible_docker_extra_args",),
    "podman": ("ansible_podman_extra_args",),
    "kubectl": ("ansible_kubectl_extra_args",),
}
_KUBECTL_OPTION_VARIABLES = {
    "--kubeconfig": ("ansible_kubectl_config", "ansible_kubectl_kubeconfig"),
    "--context": ("ansible_kubectl_context",),
    "--server": ("ansible_kubectl_server", "ansible_kubectl_host"),
    "--namespace": ("ansible_kubectl_namespace",),
    "--container": ("ansible_kubectl_container",),
}


def _read_connection_name(node: Node) -> str:
    return _SHORT_NAMES.get(read_line(node)) or NodeChoice(_CONNECTION_NAMES, "a connection").check_value(
        node
    )


def _read_operand(node: Node) -> str:
    """Return a string that a command such as `ssh` cannot parse as an option."""
    text = read_line(node)
    if text.startswith("-"):
        raise node.build_error('must not start with "-"', ValidationCode.INVALID_VALUE)
    return text


def _split_arguments(node: Node) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(read_scalar(node)))
    except ValueError:
        problem = "has an unclosed quote or ends in a backslash"
        raise node.build_error(problem, ValidationCode.INVALID_VALUE) from None


# The JSON Schema does not describe Ansible's variables.
_CONNECTION_NAME = Custom(_read_connection_name, {})
_OPERAND = allow_null(Custom(_read_operand, {}))
_ARGUMENTS = allow_null(Custom(_split_arguments, {}))
_OPTION_VALUE = allow_null(SCALAR)
_BECOME = allow_null(BOOLEAN)
_PORT = allow_null(NodeInteger(1, 65535))
_TIMEOUT_SECONDS = allow_null(NodeInteger(1, 86400))


def build_connection_settings(
    machine_name: str, read_variable: VariableReader, host_variable_names: Collection[str], home: str | None
) -> ConnectionSettings:
    """Return a machine's settings. `host_variable_names` are the variables that are set for it alone."""
    connection = read_variable(_CONNECTION_NAME, ("ansible_connection",)) or _infer_connection(
        machine_name, read_variable, host_variable_names
    )
    should_become, become_user = read_variable(_BECOME, ("ansible_become",)), None
    if should_become is not False:
        become_user = read_variable(_OPERAND, ("ansible_become_user",)) or ("root" if should_become else None)
    if connection == "local":
        return ConnectionSettings(become_user=become_user, home=home)
    arguments = [
        *(read_variable(_ARGUMENTS, (name,)) or ()) for name in _ARGUMENT_VARIABLES.get(connection, ())
    ]
    if connection == "kubectl":
        for option, names in _KUBECTL_OPTION_VARIABLES.items():
            if value := read_variable(_OPTION_VALUE, names):
                arguments.append(f"{option}={value}")
    is_ssh = connection == "ssh"
    return ConnectionSettings(
        connection,
        host=read_variable(_OPERAND, _HOST_VARIABLES[connection]) or machine_name,
        user=read_variable(_OPERAND, _USER_VARIABLES.get(connection, ())),
        port=read_variable(_PORT, _PORT_VARIABLES) if is_ssh else None,
        private_key_file=(read_variable(_OPTION_VALUE, _KEY_FILE_VARIABLES) or None) if is_ssh else None,
        extra_args=tuple(arguments),
        become_user=become_user,
        home=home,
        timeout=read_variable(_TIMEOUT_SECONDS, _TIMEOUT_VARIABLES[connection])
        or ConnectionSettings._field_defaults["timeout"],
    )


def read_python_interpreter(read_variable: VariableReader) -> str | None:
    """Return `ansible_python_interpreter`, or None if it is unset or requests automatic discovery."""
    path: str | None = read_variable(_OPERAND, ("ansible_python_interpreter",))
    return None if path in ("auto", "auto_silent", "auto_legacy", "auto_legacy_silent") else path


def _infer_connection(
    machine_name: str, read_variable: VariableReader, host_variable_names: Collection[str]
) -> str:
    """Return "local" for a `localhost` without a port, its own user or a remote address. Else return "ssh"."""
    if machine_name != "localhost" or read_variable(_PORT, _PORT_VARIABLES):
        return "ssh"
    if any(name in host_variable_names for name in _USER_VARIABLES["ssh"]):
        return "ssh"
    host = read_variable(_OPERAND, _HOST_VARIABLES["ssh"]) or machine_name
    return "local" if host in _LOOPBACK_HOSTS else "ssh"
