"""The rules' own documentation, for `awi-tui rules`."""

from typing import Literal

from awi_engine.core.result import Result
from awi_engine.results.layout import Page
from awi_engine.rules.rule import Confidence, Rule, Severity


class SettingValue(Result):
    default: int
    minimum: int
    maximum: int
    description: str


class RuleValue(Result):
    rule_id: str
    title: str
    severity: Severity
    confidence: Confidence
    enabled: bool
    description: str
    explanation: str
    remediation: str
    settings: dict[str, SettingValue]


class RulesValue(Result):
    version: Literal[1]
    rules: list[RuleValue]


def rules_value(rules: list[Rule]) -> RulesValue:
    return RulesValue(1, list(map(_rule_value, rules)))


def _rule_value(rule: Rule) -> RuleValue:
    return RuleValue(
        rule_id=rule.id,
        title=rule.title,
        severity=rule.severity,
        confidence=rule.confidence,
        enabled=rule.enabled,
        description=rule.description,
        explanation=rule.explanation,
        remediation=rule.remediation,
        settings={
            name: SettingValue(each.default, each.low, each.high, each.meaning) for name, each in rule.settings.items()
        },
    )


def rules_table(rules: list[Rule], *, color: bool) -> str:
    page = Page(color=color)
    rows = [(rule.id, rule.severity, rule.title + ("" if rule.enabled else " (off by default)")) for rule in rules]
    page.table(("Rule", "Severity", "Finds"), rows, "<<<")
    page.add("", f"For one rule in full: awi-tui rules {rules[0].id}")
    return page.text()


def rule_text(rule: Rule, *, color: bool) -> str:
    page = Page(color=color)
    page.add(f"{page.paint(rule.id, rule.severity)}  {page.paint(rule.title, 'bold')} ({rule.severity})")
    for label, text in rule.sections.items():
        page.heading(label)
        page.wrapped(text)
    page.heading(f"Config, under rules.{rule.id}")
    rows = [("enabled", str(rule.enabled).lower(), "", "")]
    rows += [(name, f"{each.default}", f"{each.low}-{each.high}", each.meaning) for name, each in rule.settings.items()]
    page.table(("Key", "Default", "Range", ""), rows, "<<<<")
    return page.text()
