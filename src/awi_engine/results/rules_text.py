"""The rules' own documentation, for `awi-tui rules`."""

from typing import Any

from awi_engine.results.layout import Page
from awi_engine.rules.rule import Rule


def rule_value(rule: Rule) -> dict[str, Any]:
    sections = rule.sections
    return {
        "ruleId": rule.id,
        "title": rule.title,
        "severity": rule.severity,
        "confidence": rule.confidence,
        "enabled": rule.enabled,
        "description": sections["Finds"],
        "explanation": sections["Why it matters"],
        "remediation": sections["What to try"],
        "settings": {
            name: {
                "default": setting.default,
                "minimum": setting.low,
                "maximum": setting.high,
                "description": setting.meaning,
            }
            for name, setting in rule.settings.items()
        },
    }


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
