"""Counts how many of another scanner's true and false findings on an OWASP Benchmark survive `--import`."""

import argparse
import csv
import json
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import peer
from timing import ousast, timed

FLOW_FAMILIES = {
    22: "path",
    78: "command",
    79: "xss",
    89: "sql",
    90: "ldap",
    94: "code",
    501: "trust",
    502: "deserialization",
    601: "redirect",
    611: "xxe",
    643: "xpath",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("language", choices=["java", "python"])
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--semgrep-rules", type=Path, help="run Semgrep with this checkout of its rules")
    source.add_argument("--sarif", type=lambda path: Path(path).resolve(), help="use these results")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        sarif = options.sarif or scratch / "semgrep.sarif"
        if options.semgrep_rules:
            rules = peer.security_rules(options.semgrep_rules, options.language, scratch)
            timed(peer.command(rules, sarif), options.checkout)
        scan = ousast(options.checkout, scratch, "scan", "--format=json", "--show=disputed,rejected", "--import", sarif)

    verdicts = defaultdict(set)
    for finding in json.loads(scan.output)["findings"]:
        if "/" in finding["rule"]:
            verdicts[Path(finding["path"]).stem, finding["family"]].add(finding["final"])

    # A test counts once, by the most alarming verdict on the other scanner's results of its own family.
    counts: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    with next(options.checkout.glob("expectedresults*.csv")).open() as labels:
        for test, _, real, cwe, *_ in (row for row in csv.reader(labels) if not row[0].startswith("#")):
            family = FLOW_FAMILIES.get(int(cwe), "")
            if given := verdicts.get((test, family)):
                for row in (family, "all"):
                    counts[row][real, min(given)] += 1

    print(
        f"{'':16}{'false: agreed disputed rejected':>34}{'true: agreed disputed rejected':>34}   removed: false   true"
    )
    for family, count in sorted(counts.items(), key=lambda item: (item[0] == "all", item[0])):
        false, true = (
            [count[real, final] for final in ("agreed", "disputed", "rejected")] for real in ("false", "true")
        )
        cells = "".join(f"{agreed:16}{disputed:9}{rejected:9}" for agreed, disputed, rejected in (false, true))
        false_removed, true_removed = (sum(row[1:]) / max(sum(row), 1) for row in (false, true))
        print(f"{family:16}{cells}{false_removed:17.1%}{true_removed:7.1%}")


if __name__ == "__main__":
    main()
