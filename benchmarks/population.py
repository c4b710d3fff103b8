#!/usr/bin/env python3
"""Measures what a case of the loop costs: alone, through a shared cache, and on an executor.

The cases are every Nth repository of `development.yaml`, first at its pin and then at its fix, which stands for the
next pin. Run it under `.ci/with-servers`. Fetching is left out.
"""

import argparse
import ctypes
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import team
import yaml

PR_SET_CHILD_SUBREAPER = 36


def processor_seconds(pid: int) -> float:
    """Of a live process, with all the children that it has waited for."""
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:17])) / os.sysconf("SC_CLK_TCK")


def orphans_seconds() -> float:
    """Of the sandboxes that have ended, which the server leaves for this process to wait for."""
    seconds = 0.0
    with suppress(ChildProcessError):
        while (ended := os.wait4(-1, os.WNOHANG))[0]:
            seconds += ended[2].ru_utime + ended[2].ru_stime
    return seconds


class Machine:
    def __init__(self, home: Path, ousast: Path, cases: list[dict[str, Any]]) -> None:
        self.home, self.ousast, self.cases = home, ousast, cases

    def reset(self) -> None:
        """Forgets all but the fetched repositories."""
        for path in [self.home / ".ousast", self.home / "memory", self.home / "cache/blobs"]:
            shutil.rmtree(path, ignore_errors=True)
        for path in self.home.glob("cache/entries*"):
            path.unlink()

    def build(self, revision: str, *flags: str) -> tuple[float, float]:
        """Gives the seconds of CPU for each case, and the peak memory in MiB."""
        cases = [{"id": case["id"], "repo": case["repo"], "pin": case[revision]} for case in self.cases]
        (self.home / "loop.yaml").write_text(json.dumps({"version": 1, "include": ["builtin:loop"], "cases": cases}))
        env = os.environ | {"OUSAST_CACHE": str(self.home / "cache"), "OUSAST_MEMORY": f"file://{self.home}/memory"}
        command = [str(self.ousast), "build", "report", "remember", *flags]
        child = subprocess.Popen(command, cwd=self.home, env=env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            raise SystemExit("the build failed")
        return (usage.ru_utime + usage.ru_stime) / len(cases), usage.ru_maxrss / 1024

    def lines(self) -> list[int]:
        reports = self.home.glob(".ousast/out/loop/report/*/findings.json")
        return sorted(json.loads(report.read_text())["coverage"]["lines"] for report in reports)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ousast", type=Path, default=Path("target/release/ousast"))
    parser.add_argument("--every", type=int, default=6, metavar="N")
    args = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    listed = yaml.safe_load(Path(__file__).with_name("development.yaml").read_text())["cases"]
    cases = list({case["repo"]: case for case in listed}.values())[:: args.every]
    with tempfile.TemporaryDirectory() as scratch:
        machine = Machine(Path(scratch), args.ousast.resolve(), cases)
        for revision in ("fixed", "pin"):
            machine.build(revision)
        lines = machine.lines()
        print(f"{len(cases)} cases; lines: mean {sum(lines) // len(lines)}, median {lines[len(lines) // 2]}")
        for flag in ("", "--remote-cache", "--executor"):
            machine.reset()
            with team.server("buildbox", Path(tempfile.mkdtemp(dir=scratch))) as (port, pid):
                link = team.Link(port, 0)
                flags = [f"{flag}=grpc://127.0.0.1:{link.port}"] if flag else []
                for revision in ("pin", "fixed"):
                    moved, served = link.bytes, processor_seconds(pid)
                    here, peak = machine.build(revision, *flags)
                    there, mib = processor_seconds(pid) - served + orphans_seconds(), (link.bytes - moved) / 2**20
                    print(f"{flag or 'alone':14} {revision:5} for each case: CPU here {here:.2f} s,", end=" ")
                    print(f"there {there / len(cases):.2f} s, {mib / len(cases):.2f} MiB moved; peak {peak:.0f} MiB")


if __name__ == "__main__":
    main()
