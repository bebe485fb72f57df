"""The kinds of resource that an inventory gives to an agent. Planning treats all of them alike."""

from dswr.plan.resources.base import ResourceKind
from dswr.plan.resources.rules import Rules
from dswr.plan.resources.servers import Servers
from dswr.plan.resources.web_tiers import WebTiers

RESOURCE_KINDS: tuple[ResourceKind, ...] = (WebTiers(), Servers(), Rules())
