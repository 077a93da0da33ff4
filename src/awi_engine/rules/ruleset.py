"""The rules of one analysis: ours, a profile's share of them, or those with a user's added."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module

from awi_engine.core.config import Config
from awi_engine.core.errors import AwiError
from awi_engine.core.profiles import DEFAULT, Profile
from awi_engine.rules import MODULES
from awi_engine.rules.rule import Rule


class RuleSet:
    """Iterates in the order of the ids."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules: dict[str, Rule] = {}
        for rule in sorted(rules, key=lambda rule: rule.id):
            if self._rules.setdefault(rule.id, rule) is not rule:
                raise AwiError(f"Two rules have the id {rule.id}.")
        self._running_order: dict[str, Rule] = {}
        self._configured: tuple[Config, list[tuple[Rule, dict[str, int]]]] | None = None
        for rule in self:
            self._place(rule, ())

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules.values())

    def __contains__(self, rule_id: object) -> bool:
        return rule_id in self._rules

    def __getitem__(self, rule_id: str) -> Rule:
        return self._rules[rule_id]

    @property
    def ids(self) -> list[str]:
        return list(self._rules)

    def plus(self, rules: Iterable[Rule]) -> "RuleSet":
        return RuleSet([*self, *rules])

    def only(self, rule_ids: Iterable[str]) -> "RuleSet":
        return RuleSet(self._rules[rule_id] for rule_id in rule_ids)

    def enabled(self, config: Config) -> list[Rule]:
        """In the order in which they run: by id, but each after those that it yields to or sums up."""
        rules = self._running_order.values()
        return [rule for rule in rules if config.rules.get(rule.id, {}).get("enabled", rule.enabled)]

    def configured(self, config: Config) -> list[tuple[Rule, dict[str, int]]]:
        """The enabled ones with their settings. The answer is kept, as a command asks for each of its traces."""
        if (kept := self._configured) is None or kept[0] is not config:
            defaults = [
                (rule, {name: each.default for name, each in rule.settings.items()}) for rule in self.enabled(config)
            ]
            kept = self._configured = config, [(rule, own | config.rules.get(rule.id, {})) for rule, own in defaults]
        return kept[1]

    def _place(self, rule: Rule, waiting: tuple[str, ...]) -> None:
        if rule.id in waiting:
            raise AwiError(f"The rules {', '.join(waiting)} yield to each other.")
        if rule.id not in self._running_order:
            for earlier in filter(self.__contains__, (*rule.yields_to, *rule.sums_up)):
                self._place(self[earlier], (*waiting, rule.id))
            self._running_order[rule.id] = rule


@cache
def builtin_rules(profile: Profile = DEFAULT) -> RuleSet:
    rules = RuleSet(import_module(f"awi_engine.rules.{name}").RULE for name in MODULES)
    return rules if profile.rules is None else rules.only(profile.rules)
