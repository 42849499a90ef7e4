"""Prints the totals of the JUnit reports named. Exit status 1 unless tests ran and none failed."""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    # CTest marks a program that it could not start as skipped, with the status "notrun".
    if case.find("failure") is not None or case.find("error") is not None or case.get("status") == "notrun":
        return "failed"
    return "passed" if case.find("skipped") is None else "skipped"


totals = Counter(outcome(case) for path in sys.argv[1:] for case in ElementTree.parse(path).iter("testcase"))
skipped = f", {totals['skipped']} skipped" if totals["skipped"] else ""
print(f"{totals['passed']} passed, {totals['failed']} failed{skipped}")
sys.exit(1 if totals["failed"] or not totals["passed"] else 0)
