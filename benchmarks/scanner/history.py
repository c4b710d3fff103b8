"""Walks a repository's commits as a team would, timing each rerun and checking it against a cold run."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from timing import Timed, checkout, git, median, ousast, record

# These two read the memory store, which holds the earlier pins only in the incremental run.
REMEMBERING = {"propose", "improve"}


def project(folder: Path, repository: Path) -> Path:
    folder.mkdir()
    case = {"id": "app", "repo": str(repository), "pin": "${{ vars.pin }}"}
    graph = {"version": 1, "include": ["builtin:loop"], "vars": {"pin": "HEAD"}, "cases": [case]}
    (folder / "loop.yaml").write_text(json.dumps(graph))
    return folder


def outputs(folder: Path) -> dict[Path, bytes]:
    out = folder / ".ousast" / "out" / "loop"
    files = (file.relative_to(out) for file in out.rglob("*") if file.is_file())
    return {file: (out / file).read_bytes() for file in files if file.parts[0] not in REMEMBERING}


def build(folder: Path, commit: str) -> Timed:
    run = ousast(folder, folder, "build", "--json", "--set", f"pin={commit}")
    assert json.loads(run.output)["status"] == "done", run.output
    return run


def compare(name: str, warm: list[Timed], cold: list[Timed]) -> None:
    fast, slow = median(warm), median(cold)
    ratios = f"{slow.seconds / fast.seconds:.1f} times as fast, {slow.cpu_seconds / fast.cpu_seconds:.1f} by CPU time"
    print(f"{name:18}{len(warm):3} runs{fast}  cold{slow}  {ratios}", flush=True)
    record(name, fast.seconds, slow.seconds)


def pin_changes(repository: Path, commits: list[str], check_every: int, scratch: Path) -> None:
    """The whole loop, from `facts` to `improve`, with the pin moved one commit at a time."""
    warm = project(scratch / "warm", repository)
    build(warm, commits[0])
    changes, colds, with_source = [], [], []
    for number, commit in enumerate(commits[1:]):
        changes.append(build(warm, commit))
        if any(
            row["name"] == "facts" and row["units"]["computed"] for row in json.loads(changes[-1].output)["targets"]
        ):
            with_source.append(changes[-1])
        if number % check_every == 0:
            cold = project(scratch / "cold", repository)
            colds.append(build(cold, commit))
            ours, theirs = outputs(warm), outputs(cold)
            differing = [file for file in ours.keys() | theirs.keys() if ours.get(file) != theirs.get(file)]
            assert ours and not differing, f"at {commit}: {differing}"
            shutil.rmtree(cold)
    coverage = json.loads(outputs(warm)[Path("report/app/findings.json")])["coverage"]
    print(f"{coverage['lines']} lines; {len(colds)} of {len(changes)} pins checked, all equal to a cold build")
    compare("pin change", changes, colds)
    compare("edits source", with_source, colds)
    compare("the slowest", [max(changes, key=lambda run: run.seconds)], colds)
    compare("unchanged build", [build(warm, commits[-1]) for _ in range(9)], colds)


def scans(repository: Path, commits: list[str], scratch: Path) -> None:
    """Each commit gets a clone at a new path and a copy of the last one's cache, as a CI job does."""
    home = scratch / "job0"
    ousast(checkout(repository, commits[0], scratch / "clone0"), home, "scan")
    restored, colds, rescans = [], [], []
    for number, commit in enumerate(commits[1:], 1):
        clone = checkout(repository, commit, scratch / f"clone{number}")
        home = shutil.copytree(home, scratch / f"job{number}")
        shutil.rmtree(scratch / f"job{number - 1}")
        restored.append(ousast(clone, home, "scan", "--format=sarif", "--since=HEAD~1"))
        colds.append(ousast(clone, scratch / f"cold{number}", "scan", "--format=sarif"))
        rescans += [ousast(clone, scratch / f"cold{number}", "scan", "--format=sarif") for _ in range(3)]
        assert rescans[-1].output == colds[-1].output, f"the rescan differs at {commit}"
        check = ousast(clone, scratch / f"cold{number}", "scan", "--format=sarif", "--since=HEAD~1")
        assert restored[-1].output == check.output, f"the restored cache gives another result at {commit}"
        shutil.rmtree(clone)
        shutil.rmtree(scratch / f"cold{number}")
    compare("unchanged rescan", rescans, colds)
    compare("restored cache", restored, colds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=lambda path: Path(path).resolve())
    parser.add_argument("commit", help="the last of the commits")
    parser.add_argument("--commits", type=int, default=50)
    parser.add_argument("--only", choices=["pins", "jobs"])
    parser.add_argument("--check-every", type=int, default=1, help="build cold at only every Nth commit")
    parser.add_argument("--jobs", type=int, default=15, help="how many CI jobs to play")
    options = parser.parse_args()

    listing = ["rev-list", "--first-parent", "--reverse", f"--max-count={options.commits + 1}", options.commit]
    commits = git(options.repository, *listing).split()
    with tempfile.TemporaryDirectory() as scratch:
        if options.only != "jobs":
            pin_changes(options.repository, commits, options.check_every, Path(scratch))
        if options.only != "pins":
            scans(options.repository, commits[-options.jobs - 1 :], Path(scratch))


if __name__ == "__main__":
    main()
