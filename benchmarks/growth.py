#!/usr/bin/env python3
"""Times each command on a small input, a large one and one ten times as large, for each way that inputs grow.

It prints CPU time, that of commands which a build starts included, and by what factor the last step multiplied it. Work
that keeps pace with its input has a factor near ten.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "scanner"))
from shapes import SHAPES, Shape
from timing import OUSAST, Timed, timed

AUTHOR = {f"GIT_{who}_{what}": "growth" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
CPU_SECONDS = 60


def measure(shape: Shape, size: int, home: Path) -> Iterator[tuple[str, Timed]]:
    shutil.rmtree(home, ignore_errors=True)
    project, log = home / "project", home / "log"
    for name, lines in shape.files(size):
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        with (project / name).open("w") as out:
            out.writelines(f"{line}\n" for line in lines)
    (home / "ousast").symlink_to(Path(OUSAST).resolve())
    variables = {"OUSAST_CACHE": f"{home}/cache", "OUSAST_MEMORY": f"file://{home}/memory", "N": str(size)}
    variables |= AUTHOR | {"PATH": f"{home}:{os.environ['PATH']}"}
    for step in shape.steps:
        label, _, script = step.partition(": ")
        script, _, expected = script.partition(" => ")
        run = timed(["sh", "-c", f"ulimit -t {CPU_SECONDS}; ({script}) > {log} 2>&1; echo $?"], project, **variables)
        # Reading the log here would count towards the peak of every later command.
        said = subprocess.run(["grep", "-qF", expected.format(n=size), log], check=False).returncode == 0
        if int(run.output) or (expected and not said):
            raise RuntimeError(f"`{step}` went wrong at size {size}, with exit {int(run.output)}: see {log}")
        if label:
            yield label, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the inputs go; it is replaced")
    parser.add_argument("words", nargs="*", metavar="WORD", help="only the shapes with one of these in their names")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    options = parser.parse_args()
    print("| What grows | Large | Command | Small | Large | Ten times | Factor | Peak |")
    print("| --- | ---: | --- | ---: | ---: | ---: | ---: | ---: |")
    for name, shape in SHAPES.items():
        if options.words and not any(word in name for word in options.words):
            continue
        size = int(shape.large * options.scale)
        runs = [dict(measure(shape, n, options.folder.resolve())) for n in (max(size // 100, 2), size, 10 * size)]
        heading = f"{name} | {size:,}"
        for label, last in runs[2].items():
            times = " | ".join(f"{run[label].cpu_seconds:.3f}" for run in runs)
            factor = last.cpu_seconds / runs[1][label].cpu_seconds
            print(f"| {heading} | {label} | {times} | {factor:.0f} | {last.peak_mb:.0f} |", flush=True)
            heading = "|"
    shutil.rmtree(options.folder)


if __name__ == "__main__":
    main()
