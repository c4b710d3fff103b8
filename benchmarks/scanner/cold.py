"""Times a cold, verified scan beside parsing alone and beside Semgrep, all on the same files."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import peer
from timing import OUSAST, median, ousast, record, timed

SUFFIXES = {
    "python": [".py"],
    "java": [".java"],
    "typescript": [".ts", ".tsx", ".js", ".jsx"],
    "php": [".php"],
    "go": [".go"],
    "ruby": [".rb"],
    "c": [".c", ".h"],
}


def same_files(source: Path, language: str, scratch: Path) -> Path:
    """Copies the files of one language that a scan analyses, so that no tool is given more than another."""
    tree = scratch / "tree"
    for file in source.rglob("*"):
        if file.suffix in SUFFIXES[language] and file.is_file():
            copy = tree / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    for skipped in json.loads(ousast(tree, scratch, "scan", "--format=json").output)["coverage"]["skipped"]:
        (tree / skipped["path"]).unlink()
    (tree / ".semgrepignore").touch()
    return tree


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("language", choices=SUFFIXES)
    parser.add_argument("--semgrep-rules", type=Path, help="a checkout of semgrep/semgrep-rules")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        tree = same_files(options.folder, options.language, scratch)
        scan = median([ousast(tree, scratch / f"{run}", "scan", "--format=json") for run in range(options.runs)])
        parse = median([timed([Path(OUSAST).parent / "examples" / "parse", "."], tree) for _ in range(options.runs)])
        coverage = json.loads(scan.output)["coverage"]
        print(f"{coverage['files']} files, {coverage['lines']} lines")
        print(f"ousast  {scan}")
        print(f"parsing {parse}  ousast takes {scan.seconds / parse.seconds:.1f} times as long", flush=True)
        if options.semgrep_rules:
            rules = peer.security_rules(options.semgrep_rules, options.language, scratch)
            semgrep = timed(peer.command(rules, scratch / "semgrep.sarif"), tree)
            print(f"Semgrep {semgrep}  ousast is {semgrep.seconds / scan.seconds:.0f} times as fast")
            record("scan", scan.seconds, semgrep.seconds)


if __name__ == "__main__":
    main()
