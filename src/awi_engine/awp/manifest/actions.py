"""Which keys of permissions, approvals and rules match an action."""

from collections.abc import Mapping, Sequence

from awi_engine.awp.manifest.model import Permissions


class Groups:
    def __init__(self, groups: Mapping[str, Sequence[str]]) -> None:
        self.names = frozenset(groups)
        self.of_action: dict[str, list[str]] = {}
        for group, actions in groups.items():
            for action in actions:
                self.of_action.setdefault(action, []).append(group)

    def keys(self, action: str) -> set[str]:
        """The action itself, its groups, and each wildcard over its own name. No wildcard reaches through a group."""
        prefixes = (action[: at + 1] + "*" for at, character in enumerate(action) if character == ".")
        return {action, *self.of_action.get(action, ()), *prefixes}


def refusal(permissions: Permissions, granting: set[str], denying: set[str]) -> str | None:
    """Why one permissions object does not allow an action that these keys match."""
    tools = permissions.tools
    if denied := sorted(key for key in denying if key in tools and not tools[key].allow):
        return f"{denied[0]} allow=false"
    return None if permissions.default == "allow" or any(key in tools for key in granting) else "default=deny"
