#!/usr/bin/env python3
"""Times ousast beside Ninja on N one-KiB `cp` steps, with a `cat` for each hundred.

The same job is written three ways: for Ninja, with `each`, and as N separate targets. Each has a folder of its
own, and the three take turns, so that a busy moment falls on all alike.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "scanner"))
from timing import record

GROUP = 100


@dataclass
class Sample:
    seconds: float
    cpu_seconds: float
    peak_mib: float


@dataclass
class Project:
    """One spelling of the job, in its own folder."""

    name: str
    folder: Path
    steps: int
    command: list[str]

    def sources(self) -> Iterator[Path]:
        return (self.folder / f"src/{n // GROUP}/{n}.txt" for n in range(self.steps))

    def build(self) -> Sample:
        env = {"PATH": os.environ["PATH"], "OUSAST_CACHE": str(self.folder / "cache")}
        quiet = subprocess.DEVNULL
        start = time.perf_counter()
        child = subprocess.Popen(self.command, cwd=self.folder, env=env, stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            raise SystemExit(f"{' '.join(self.command)} failed in {self.folder}")
        return Sample(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def verify(self, group: int) -> None:
        sources = sorted((self.folder / f"src/{group}").iterdir())
        if (self.folder / f"all/{group}.txt").read_bytes() != b"".join(map(Path.read_bytes, sources)):
            raise SystemExit(f"{self.name} left a wrong all/{group}.txt")

    def remove(self, *names: str) -> None:
        for path in (self.folder / name for name in names):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def members(group: int) -> list[str]:
    return sorted(f"{group}/{n}.txt" for n in range(group * GROUP, (group + 1) * GROUP))


def ninja_file(groups: range) -> Iterator[str]:
    yield "rule cp\n  command = cp $in $out\nrule cat\n  command = cat $in > $out"
    for group in groups:
        yield from (f"build out/{name}: cp src/{name}" for name in members(group))
        yield f"build all/{group}.txt: cat " + " ".join(f"out/{name}" for name in members(group))


def each_file(groups: range) -> Iterator[str]:
    yield """version: 1
targets:
  copy:
    each: "src/*/*.txt"
    inputs: ["${{ item }}"]
    outputs: ["out/${{ item.dir.name }}/${{ item.name }}"]
    run: cp ${{ inputs }} ${{ outputs }}
  join:
    inputs: ["out/${{ item }}/*.txt"]
    outputs: ["all/${{ item }}.txt"]
    run: cat ${{ inputs }} > ${{ outputs }}"""
    yield f"    each: {list(groups)}"


def separate_file(groups: range) -> Iterator[str]:
    yield "version: 1\ntargets:"
    for group in groups:
        for name in members(group):
            yield f"  copy{Path(name).stem}:\n    inputs: [src/{name}]\n    outputs: [out/{name}]"
            yield f"    run: cp src/{name} out/{name}"
        yield f"  join{group}:\n    inputs: [{', '.join(f'out/{name}' for name in members(group))}]"
        yield f"    outputs: [all/{group}.txt]\n    run: cat ${{{{ inputs }}}} > ${{{{ outputs }}}}"


FORMS = {"ninja": ninja_file, "each": each_file, "separate": separate_file}


def set_up(form: str, steps: int, home: Path, ousast: str) -> Project:
    command = ["ninja", "-j2"] if form == "ninja" else [ousast, "build", "-j2"]
    project = Project(form, home / f"{steps}-{form}", steps, command)
    graph = project.folder / ("build.ninja" if form == "ninja" else "loop.yaml")
    if not graph.exists():
        for source in project.sources():
            source.parent.mkdir(parents=True, exist_ok=True)
            source.write_bytes(os.urandom(1024))
        with graph.open("w") as out:
            out.writelines(f"{line}\n" for line in FORMS[form](range(steps // GROUP)))
    return project


def edit(project: Project, group: int) -> None:
    (project.folder / "src" / members(group)[0]).write_bytes(os.urandom(1024))


def touch(project: Project, _group: int) -> None:
    for source in project.sources():
        source.touch()


CASES: dict[str, Callable[[Project, int], None]] = {
    "cold": lambda project, _: project.remove("out", "all", "cache", ".ousast", ".ninja_log"),
    "no-op": lambda _project, _group: None,
    "edit": edit,
    "touched": touch,
    "deleted": lambda project, _: project.remove("out", "all"),
}


def measure(case: str, projects: list[Project], runs: int) -> None:
    samples: dict[str, list[Sample]] = {project.name: [] for project in projects}
    for project in projects if case != "cold" else []:
        project.build()
    for _ in range(runs):
        for project in projects:
            group = random.randrange(project.steps // GROUP)
            CASES[case](project, group)
            samples[project.name].append(project.build())
            project.verify(group)
    seconds = {name: statistics.median(run.seconds for run in taken) for name, taken in samples.items()}
    for name, taken in samples.items():
        cpu = statistics.median(run.cpu_seconds for run in taken)
        ratio = f"{seconds['ninja'] / seconds[name]:7.2f}x" if "ninja" in seconds else ""
        print(
            f"{case:8} {projects[0].steps:>8} {name:9} {seconds[name] * 1000:10.1f} ms  cpu {cpu * 1000:10.1f} ms"
            f"  peak {max(run.peak_mib for run in taken):7.1f} MiB {ratio}",
            flush=True,
        )
        if name != "ninja" and "ninja" in seconds:
            record(f"{case} {projects[0].steps} {name}", seconds[name], seconds["ninja"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the projects go; they are reused if they are there")
    parser.add_argument("--ousast", type=Path, default=Path("target/release/ousast"))
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    projects = [set_up(form, args.steps, args.folder.resolve(), str(args.ousast.resolve())) for form in args.forms]
    for case in args.cases:
        measure(case, projects, args.runs)


if __name__ == "__main__":
    main()
