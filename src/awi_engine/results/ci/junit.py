"""JUnit XML: a suite for each trace. A case fails exactly when it fails the gate."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from awi_engine.core.model import trace_alias
from awi_engine.results.ci.sheet import Row, Sheet

_NOT_XML = re.compile("[\ufffe\uffff]")  # the rest of what XML forbids was sanitized


def junit(sheet: Sheet) -> str:
    root = Element("testsuites", name=f"awi-tui {sheet.subject}")
    suites = [
        SubElement(root, "testsuite", name=file or trace_alias(number)) for number, file in enumerate(sheet.files)
    ]
    for row in sheet.rows:
        _fill(_case(suites[row.trace], row.headline if row.topic.place else f"{row.headline} in {row.where}"), row)
    for suite in suites:
        if not len(suite):
            _case(suite, f"no {sheet.subject}")
    if sheet.notes:
        SubElement(suites[0], "system-out").text = "\n".join(sheet.notes)
    if sheet.warnings or not sheet.complete:
        case = _case(SubElement(root, "testsuite", name="input"), "the whole record was read")
        if not sheet.complete:
            SubElement(case, "error", message="Not everything could be checked.").text = "\n".join(sheet.warnings)
        SubElement(case, "system-err").text = "\n".join(sheet.warnings)
    for element in (root, *root, *root.iter("testcase")):
        element.set("time", "0")  # reporters add these up, and make NaN of one that is absent
    for holder in (*root, root):
        for key, tag in ("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
            holder.set(key, str(len(list(holder.iter(tag)))))
    indent(root)
    return _NOT_XML.sub("\ufffd", f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')


def _case(suite: Element, name: str) -> Element:
    return SubElement(suite, "testcase", classname=f"awi-tui.{suite.get('name')}", name=name)


def _fill(case: Element, row: Row) -> None:
    details = "\n".join(filter(None, [f"{row.label}: {row.message}", f"In {row.where}", *row.quotes, row.topic.advice]))
    if row.state == "failed":
        SubElement(case, "failure", type=row.label, message=row.message).text = details
    elif row.state == "skipped":
        SubElement(case, "skipped", message=row.message).text = details
    elif row.label != "satisfied":
        SubElement(case, "system-out").text = details
