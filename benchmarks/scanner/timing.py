"""Runs the programs under test, and times them."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

OUSAST = os.environ.get("OUSAST", str(Path(__file__).resolve().parents[2] / "target" / "release" / "ousast"))


@dataclass(frozen=True)
class Timed:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: bytes

    def __str__(self) -> str:
        return f"{self.seconds:8.3f} s {self.cpu_seconds:8.3f} s CPU {self.peak_mb:5.0f} MB"


def timed(command: Sequence[str | Path], folder: Path, **variables: str) -> Timed:
    """Exit 1 means findings. Any other failure ends the benchmark."""
    start = time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise subprocess.CalledProcessError(process.returncode, command)
    return Timed(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def ousast(folder: Path, home: Path, *arguments: str | Path) -> Timed:
    """Keeps the cache and the memory store in `home`."""
    return timed([OUSAST, *arguments], folder, OUSAST_CACHE=f"{home}/cache", OUSAST_MEMORY=f"file://{home}/memory")


def median(runs: Sequence[Timed]) -> Timed:
    return Timed(
        statistics.median(run.seconds for run in runs),
        statistics.median(run.cpu_seconds for run in runs),
        max(run.peak_mb for run in runs),
        runs[0].output,
    )


def record(name: str, ours: float, theirs: float) -> None:
    """Keeps two times for the chart, when `run.py` asks for them."""
    if "FIGURES" in os.environ:
        file = Path(os.environ["FIGURES"])
        figures = json.loads(file.read_text()) if file.exists() else {}
        figures[f"{os.environ['PART']}: {name}"] = [round(ours, 4), round(theirs, 4)]
        lines = (f"  {json.dumps(name)}: {times}" for name, times in sorted(figures.items()))
        file.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def git(folder: Path, *arguments: str | Path) -> str:
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def checkout(repository: Path, commit: str, into: Path) -> Path:
    git(into.parent, "clone", "--quiet", "--shared", "--no-checkout", repository, into)
    git(into, "checkout", "--quiet", commit)
    return into
