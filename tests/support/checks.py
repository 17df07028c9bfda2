"""Gathers what language servers tell of a change, however slow the machine is."""

import re

from tests.support.daemons import wait_for
from tests.support.wire import Agent, Result

PROBLEM = re.compile(r"^(\S+:\d+) .* \(\S+ (\S+)\)$", re.MULTILINE)


def told(agent, result):
    """Returns a result, or a hook's answer, together with all that comes late for it."""
    is_ours = isinstance(agent, Agent)
    texts = [result.text if is_ours else result.get("additionalContext", "")]
    warnings = [*result.details["warnings"]] if is_ours else []

    def has_had_all():
        if (agent if is_ours else agent.wire).request("hashline/servers")["untold"].count(agent.session):
            if is_ours:
                later = agent.call("search", pattern="no line has this")
                warnings.extend(later.details["warnings"])
                texts.append(later.text)
            else:
                shown = {"file": {"filePath": str(agent.root / "none"), "content": ""}}
                answer = agent.hook("PostToolUse", tool_name="Read", tool_input={}, tool_response=shown)
                texts.append(answer.get("additionalContext", ""))
            return False
        return True

    wait_for(has_had_all)
    return Result("\n".join(texts), {"warnings": warnings})


def problems(result):
    """Returns the place and code of each problem that is shown, as in `a.py:2 F821`."""
    return [" ".join(found) for found in PROBLEM.findall(result.text)]


def swap(old, new, path="a.py"):
    return {"path": path, "old": old, "new": new}
