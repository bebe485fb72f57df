"""The documentation of the `converge` task. The action plugin of the same name implements it on the controller."""

DOCUMENTATION = """
module: converge
short_description: Converge the coding agents of a machine
description:
  - Runs the equivalent of C(dswr converge) for one machine, with that machine's C(dswr_*) variables.
  - dswr must be installed in the Python that runs Ansible. It opens its own connection, with the machine's
    connection variables.
  - The owner is C(dswr_owner), or else the name of the inventory file that lists the machine.
options:
  state:
    description: V(absent) is the equivalent of C(dswr uninstall).
    type: str
    choices: [present, absent]
    default: present
  force:
    description: Replace an unmanaged server with the same name, take over from another owner, and allow a downgrade.
    type: bool
    default: false
  prune:
    description: Also revert this owner's claims in scopes that the variables no longer name.
    type: bool
    default: false
attributes:
  check_mode: {description: Shows the plan and writes nothing., support: full}
  diff_mode: {description: Shows only managed text and never the surrounding text., support: full}
author: The dswr developers
"""

EXAMPLES = """
- name: Converge the coding agents
  dswr.toolkit.converge:

- name: Uninstall from every scope
  dswr.toolkit.converge: {state: absent, prune: true}
"""

RETURN = """
status:
  description: One of ok, changed, refused, failed and unreachable.
  returned: always
  type: str
sections:
  description: The changes, notes and refusals for each agent and scope, as in C(dswr converge --json).
  returned: always
  type: list
  elements: dict
"""
