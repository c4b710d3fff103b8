#!/usr/bin/env python3
"""Times a build of N one-KiB `cp` steps beside its restoring from MinIO and from BuildBox, over a delayed link.

Run it under `.ci/with-servers`, which provides both. Every result is checked, and no time is.
"""

import argparse
import asyncio
import os
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import engine

KEY, SECRET = "dummykey", "dummysecret"


class Link:
    """Passes connections on to a port. Each round trip takes longer by a delay, that of connecting too."""

    def __init__(self, port: int, delay: float) -> None:
        self.target, self.delay, self.bytes = port, delay, 0
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self.connect, "127.0.0.1", 0, limit=1 << 22))
        self.port: int = server.sockets[0].getsockname()[1]
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def connect(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await asyncio.sleep(self.delay)
        answers, questions = await asyncio.open_connection("127.0.0.1", self.target, limit=1 << 22)
        await asyncio.gather(self.relay(reader, questions), self.relay(answers, writer))

    async def relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        later = asyncio.get_running_loop().call_later
        with suppress(ConnectionError):
            while data := await reader.read(1 << 22):
                self.bytes += len(data)
                later(self.delay / 2, writer.write, data)
        later(self.delay / 2, writer.close)


@contextmanager
def server(kind: str, data: Path) -> Iterator[tuple[int, int]]:
    """Starts a server with nothing in it, and gives its port and process id."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    programs, address = Path(os.environ["OUSAST_TEST_SERVERS"]), f"127.0.0.1:{port}"
    env = dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")
    env |= {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "HOME": str(data), "PATH": os.environ["PATH"]}
    if kind == "minio":
        (data / "team").mkdir(parents=True)
        command = [str(programs / "minio"), "server", str(data), "--address", address]
        ready = ["curl", "-sf", f"http://{address}/minio/health/cluster"]
    else:
        command = [str(programs / "buildbox-casd"), f"--bind={address}", f"--buildbox-run={programs}/buildbox-run"]
        mounts = ["/usr:/usr", "/usr/lib:/lib", "/usr/lib64:/lib64"]
        command += [*(f"--runner-arg=--ro-bind-mount={mount}" for mount in mounts), "--jobs=2", str(data)]
        ready = ["curl", "-s", "--http2-prior-knowledge", f"http://{address}"]
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while subprocess.run(ready, check=False, stdout=subprocess.DEVNULL).returncode in (7, 22):
                if process.poll() is not None:
                    raise SystemExit(f"{kind} did not start")
                time.sleep(0.1)
            yield port, process.pid
        finally:
            process.terminate()


def build(project: engine.Project, env: dict[str, str], state: str, *, cold: bool = True) -> float:
    """Builds, and checks that every step ended in one state."""
    if cold:
        project.remove("out", "all", "cache", ".ousast")
    env = env | {"PATH": os.environ["PATH"], "OUSAST_CACHE": str(project.folder / "cache")}
    start = time.perf_counter()
    said = subprocess.check_output(project.command, cwd=project.folder, env=env, stderr=subprocess.STDOUT, text=True)
    seconds = time.perf_counter() - start
    groups = project.steps // engine.GROUP
    if not said.startswith(f"{project.steps + groups} {state} in"):
        raise SystemExit(f"not every step is {state}: {said}")
    for group in range(groups):
        project.verify(group)
    return seconds


def measure(kind: str, project: engine.Project, data: Path, delay: float, runs: int, built: float) -> None:
    with server(kind, data) as (port, _):
        link = Link(port, delay)
        env = {
            "OUSAST_REMOTE_CACHE": "s3://team" if kind == "minio" else f"grpc://127.0.0.1:{link.port}",
            "S3_ENDPOINT": f"http://127.0.0.1:{link.port}",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        written = build(project, env, "ran")
        restored = statistics.median(build(project, env, "restored") for _ in range(runs))
        time.sleep(0.2)
        before = link.bytes
        idle = statistics.median(build(project, env, "fresh", cold=False) for _ in range(runs))
        if link.bytes != before:
            raise SystemExit("a build with nothing to do made a request")
    print(f"{kind:9} build and write {written:6.2f} s, restore {restored:6.2f} s", end="")
    print(f" ({restored / built:.2f} of building), no-op {idle * 1000:.0f} ms and no request", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ousast", type=Path, default=Path("target/release/ousast"))
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--delay-ms", type=float, default=20, help="added to each round trip")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        project = engine.set_up("each", args.steps, Path(scratch), str(args.ousast.resolve()))
        built = statistics.median(build(project, {}, "ran") for _ in range(args.runs))
        print(f"alone     build {built:6.2f} s", flush=True)
        for kind in ("minio", "buildbox"):
            measure(kind, project, Path(scratch) / kind, args.delay_ms / 1000, args.runs, built)


if __name__ == "__main__":
    main()
