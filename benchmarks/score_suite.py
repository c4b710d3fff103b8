#!/usr/bin/env python3
"""Scores a scanner on a suite of true and false tests, labelled as the OWASP Benchmark labels its own.

EXPECTED is a CSV of test name, category, true or false, and CWE. RESULTS is SARIF, or the output of
`ousast scan --format json`. A test is flagged when a finding of its CWE lies in the file of its name.
The score is the true positive rate less the false positive rate, averaged over the categories.
"""

import argparse
import csv
import json
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

# Entries that scanners and suites use for one another.
SAME_AS = {23: 22, 36: 22, 77: 78, 80: 79, 95: 94, 326: 327, 328: 327, 338: 330, 564: 89, 916: 327}


@dataclass(frozen=True)
class Test:
    name: str
    category: str
    real: bool
    cwe: int


def read_tests(path: Path) -> list[Test]:
    rows = csv.reader(path.read_text(encoding="utf-8-sig").splitlines(), skipinitialspace=True)
    return [
        Test(row[0], row[1], row[2].lower() == "true", SAME_AS.get(int(row[3]), int(row[3])))
        for row in rows
        if row and not row[0].startswith("#")
    ]


def sarif_findings(log: Any) -> Iterator[tuple[str, int]]:
    for run in log["runs"]:
        rules = {rule["id"]: rule for rule in run["tool"]["driver"].get("rules", [])}
        for result in run["results"]:
            tags = rules.get(result["ruleId"], {}).get("properties", {}).get("tags", [])
            uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
            for cwe in re.findall(r"(?i)cwe-(\d+)", " ".join(tags)):
                yield unquote(uri), int(cwe)


def read_flags(path: Path) -> set[tuple[str, int]]:
    """The name of each file that has a finding, with the finding's CWE."""
    report = json.loads(path.read_text(encoding="utf-8-sig"))
    if "runs" in report:
        findings = list(sarif_findings(report))
    else:
        findings = [(it["path"], it["cwe"]) for it in report["findings"] if it["final"] == "agreed"]
    return {(PurePosixPath(file).stem, SAME_AS.get(cwe, cwe)) for file, cwe in findings}


def share(flagged: list[Test], tests: list[Test]) -> float:
    return len(flagged) / len(tests) if tests else 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("expected", type=Path, metavar="EXPECTED")
    parser.add_argument("results", type=Path, metavar="RESULTS")
    parser.add_argument(
        "--misses", nargs="*", metavar="CATEGORY", help="list the wrong answers, in these categories or all"
    )
    arguments = parser.parse_args()

    flags = read_flags(arguments.results)
    categories: dict[str, list[Test]] = defaultdict(list)
    for test in read_tests(arguments.expected):
        categories[test.category].append(test)

    rates: list[tuple[float, float]] = []
    print(f"{'category':16} {'true':>9} {'false':>9} {'TPR':>6} {'FPR':>6} {'score':>6}")
    for category, tests in sorted(categories.items()):
        real = [test for test in tests if test.real]
        safe = [test for test in tests if not test.real]
        found, alarms = ([test for test in side if (test.name, test.cwe) in flags] for side in (real, safe))
        true, false = share(found, real), share(alarms, safe)
        rates.append((true, false))
        counts = f"{len(found):4}/{len(real):<4} {len(alarms):4}/{len(safe):<4}"
        print(f"{category:16} {counts} {true:6.3f} {false:6.3f} {true - false:6.3f}")
        if arguments.misses is not None and category in (arguments.misses or categories):
            for label, wrong in (("missed", [it for it in real if it not in found]), ("false alarm", alarms)):
                for test in wrong:
                    print(f"    {label}: {test.name}")

    true, false = (statistics.fmean(side) for side in zip(*rates, strict=True))
    print(f"{'mean':36} {true:6.3f} {false:6.3f} {true - false:6.3f}")


if __name__ == "__main__":
    main()
