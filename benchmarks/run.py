#!/usr/bin/env python3
"""Reproduces the published figures, one named part at a time or all of them, and draws the README's chart.

It builds the release binary and fetches the repositories that a part needs. Each part prints its figures, and those
of the chart are kept in `figures.json`. Run it on an idle machine.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import chart

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
OUSAST = os.environ.get("OUSAST", str(ROOT / "target" / "release" / "ousast"))
UNFINISHED = 3


@dataclass(frozen=True)
class Tree:
    """A repository on GitHub, or a path in it."""

    name: str
    commit: str
    depth: int = 1
    path: str = ""

    def __truediv__(self, path: str) -> "Tree":
        return Tree(self.name, self.commit, self.depth, path)

    def fetch(self, work: Path) -> Path:
        folder = work / f"{self.name.replace('/', '-')}-{self.commit[:8]}"
        if not folder.exists():
            draft = folder.with_suffix(".draft")
            draft.mkdir(parents=True, exist_ok=True)
            fetch = ["fetch", f"--depth={self.depth}", f"https://github.com/{self.name}", self.commit]
            for step in (["init", "--initial-branch=main"], fetch, ["checkout", "FETCH_HEAD"]):
                subprocess.run(["git", step[0], "--quiet", *step[1:]], cwd=draft, check=True)
            draft.rename(folder)
        return folder / self.path


TOMCAT = Tree("apache/tomcat", "84ac9af072d4c43ebb44ccc0ceba405ad0a84903", depth=60)
SQLALCHEMY = Tree("sqlalchemy/sqlalchemy", "f35da7e2b9349a08b8de1f6bd3b07c8bf8616790", depth=60)
OUTLINE = Tree("outline/outline", "d77dcdf853868c5d5fe125c895c9b71f0eff5c68")
SULU = Tree("sulu/sulu", "9495523cfe705bc449fa0691003a23676d011b50")
GOGS = Tree("gogs/gogs", "eb1054e5432fc8397678372f08613429be233d7c")
REDMINE = Tree("redmine/redmine", "890812e49cc60e96c7c252b7dedbd881a4edba55")
REDIS = Tree("redis/redis", "4f8cdc2a1ea53e42955af758aabffee67cb455dd")
OWASP_JAVA = Tree("OWASP-Benchmark/BenchmarkJava", "79b9bd6177e07991a9c11dc19e457c840e229931")
OWASP_PYTHON = Tree("OWASP-Benchmark/BenchmarkPython", "7cf0674b9a33788ac3105e4c4a75a7fdce4c44bd")
RULES = Tree("semgrep/semgrep-rules", "157ae4706d7f54aa33647332f234dd68f30da195")

Command = Sequence[str | Path | Tree]


def script(name: str, *arguments: str | Path | Tree) -> Command:
    return [sys.executable, HERE / name, *arguments]


def cold(tree: Tree, language: str) -> Command:
    return script("scanner/cold.py", tree, language, "--semgrep-rules", RULES)


def history(tree: Tree, only: str) -> Command:
    return script("scanner/history.py", tree, tree.commit, f"--only={only}")


def engine(steps: int, *cases: str) -> Command:
    return script("engine.py", "engine", f"--ousast={OUSAST}", f"--steps={steps}", "--cases", *cases)


def owasp(tree: Tree, labels: str) -> list[Command]:
    scan: Command = [OUSAST, "scan", tree, "--fail-on=none", "--output=owasp.json"]
    return [scan, script("score_suite.py", tree / labels, "owasp.json")]


PARTS: dict[str, list[Command]] = {
    "cold-java": [cold(TOMCAT / "java", "java")],
    "cold-python": [cold(SQLALCHEMY / "lib", "python")],
    "cold-typescript": [cold(OUTLINE, "typescript")],
    "cold-php": [cold(SULU, "php")],
    "cold-go": [cold(GOGS, "go")],
    "cold-ruby": [cold(REDMINE, "ruby")],
    "cold-c": [cold(REDIS / "src", "c")],
    "pins-java": [history(TOMCAT, "pins")],
    "pins-python": [history(SQLALCHEMY, "pins")],
    "ci-java": [history(TOMCAT, "jobs")],
    "ci-python": [history(SQLALCHEMY, "jobs")],
    "engine-small": [engine(1000, "cold", "touched", "deleted"), engine(10_000, "no-op", "edit")],
    "engine-large": [engine(100_000, "no-op", "edit")],
    "growth": [script("growth.py", "growth")],
    "import-java": [script("scanner/imported.py", OWASP_JAVA, "java", "--semgrep-rules", RULES)],
    "import-python": [script("scanner/imported.py", OWASP_PYTHON, "python", "--semgrep-rules", RULES)],
    "owasp": owasp(OWASP_JAVA, "expectedresults-1.2.csv") + owasp(OWASP_PYTHON, "expectedresults-0.1.csv"),
    "pairs": [[OUSAST, "pairs", HERE / "development.yaml", "--brief"]],
    "memory": [script("memory.py", "stores")],
    "tokens": [script("tokens.py", OUSAST, HERE / "development.yaml")],
    "team": [[ROOT / ".ci" / "with-servers", *script("team.py", f"--ousast={OUSAST}")]],
    "chart": [],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(PARTS)}")
    parser.add_argument("--work", type=Path, default=ROOT / "target" / "benchmarks", help="is kept for the next run")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    if "OUSAST" not in os.environ and options.parts != ["chart"]:
        subprocess.run(["cargo", "build", "--release", "--locked", "--bins", "--examples"], cwd=ROOT, check=True)

    for part in options.parts or PARTS:
        print(f"== {part}", flush=True)
        variables = {"OUSAST": OUSAST, "OUSAST_CACHE": str(work / "cache"), "FIGURES": str(chart.FIGURES), "PART": part}
        for command in PARTS[part]:
            words = [word.fetch(work) if isinstance(word, Tree) else word for word in command]
            code = subprocess.run(words, cwd=work, env=os.environ | variables, check=False).returncode
            if code == UNFINISHED:
                print(f"{part}: some file could not be read or analysed, and the figures are without it", flush=True)
            elif code:
                raise SystemExit(f"{part} failed")
    chart.draw()


if __name__ == "__main__":
    main()
