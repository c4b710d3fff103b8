#!/usr/bin/env python3
"""Times a query for one repository, and `propose`, on file stores of a thousand and of a million rows."""

import argparse
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "scanner"))
from timing import median, ousast

GRAPH = "version: 1\ntargets: {propose: {uses: propose}}\n"
FAMILIES = ["sql", "command", "path", "xss"]
ROWS_A_REPOSITORY = 1000
REPOSITORIES_AN_INGEST = 100


def rows(number: int) -> Iterator[dict[str, object]]:
    """One repository at two pins. No place repeats, which is the hardest case for `propose`."""
    chance = random.Random(number)
    for place in range(ROWS_A_REPOSITORY // 2):
        rule = chance.randrange(40)
        # The first five rules are never right, so they are proposed for demotion with all their rows as evidence.
        final = "rejected" if rule < 5 else chance.choice(["agreed", "disputed", "rejected"])
        path, function = f"src/package/module{place // 5}.py", f"Handler.method{place}"
        shared = {
            "repo": f"https://example.org/acme/project{number}",
            "pin": f"{number:039x}{place % 2}",
            "task": f"remember:project{number}",
            "population": "synthetic",
            "split": "train",
            "analyser": "0" * 32,
            "family": FAMILIES[rule % len(FAMILIES)],
        }
        alert = {"rule_id": f"rule{rule}", "rule_status": "enabled", "path": path, "line": place, "function": function}
        yield {**shared, **alert, "kind": "alert", "pin_role": "vulnerable", "in_fix_range": False}
        verdict = {"candidate": f"{path}::{function}", "site": f"{path}:{place}", "final": final, "basis": "defended"}
        answers = {"passes": {"a": False, "b": False, "c": None}, "tiebreak": False, "site_match": False}
        yield {**shared, **verdict, **answers, "kind": "verdict", "usd": 0, "turns": 0}


def fill(home: Path, repositories: int) -> None:
    home.mkdir(parents=True)
    (home / "loop.yaml").write_text(GRAPH)
    seconds = 0.0
    for first in range(0, repositories, REPOSITORIES_AN_INGEST):
        numbers = range(first, min(first + REPOSITORIES_AN_INGEST, repositories))
        (home / "rows.jsonl").write_text("\n".join(json.dumps(row) for number in numbers for row in rows(number)))
        seconds += ousast(home, home, "memory", "ingest", "rows.jsonl").cpu_seconds
    print(f"{repositories * ROWS_A_REPOSITORY} rows ingested in {seconds:.1f} s CPU")


def measure(home: Path) -> None:
    query = median([ousast(home, home, "memory", "rows", "--repo=example.org/acme/project0") for _ in range(31)])
    assert query.output.count(b"\n") == ROWS_A_REPOSITORY
    print(f"{home.name}\n  one repository  {query.seconds * 1000:7.1f} ms {query.cpu_seconds * 1000:7.1f} ms CPU")
    for name, flags in (("propose", ["--force"]), ("second build", [])):
        build = ousast(home, home, "build", "--json", *flags)
        print(f"  {name:15} {build}  {json.loads(build.output)['targets'][0]['state']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the stores are made, or found from an earlier run")
    folder = parser.parse_args().folder.resolve()
    for repositories in (1, 1000):
        home = folder / f"{repositories * ROWS_A_REPOSITORY}-rows"
        if not home.exists():
            fill(home, repositories)
        measure(home)


if __name__ == "__main__":
    main()
