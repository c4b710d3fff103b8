"""Counts the prompt tokens that model passes send, against a scripted server on loopback.

    pip install tokenizers huggingface_hub pyyaml
    python benchmarks/tokens.py target/release/ousast benchmarks/development.yaml

The scripted model disputes every candidate, so that all three passes run. In one conversation of every `--every`,
chosen by a hash, it takes all six steps, and those are the ones that the last figures average over.
"""

import argparse
import json
import re
import subprocess
import tempfile
import threading
import zlib
from collections import Counter
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

TOKENIZER = Tokenizer.from_file(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")).compile()
# What a chat template adds to each message, and the shortest prefix that OpenAI caches.
PER_MESSAGE, SHORTEST_CACHED = 5, 1024
QUESTIONS = {"on origin": "a", "on defence": "b", "to break a tie": "c"}
OPERATION = re.compile(r"^- (.*):(\d+) THE OPERATION$", re.MULTILINE)


@lru_cache(maxsize=4096)
def tokens(text: str) -> int:
    return len(TOKENIZER.encode(text).ids) + PER_MESSAGE


def look(opening: str, step: int) -> dict[str, Any]:
    """Two searches, and four reads of the most that one may give, outward from the first operation."""
    path, line = OPERATION.findall(opening)[0]
    name = (re.findall(r"Candidate 1: .*? at `[^`]*?(\w+)\W*`", opening) or ["request"])[0]
    if step < 2:
        return {"references": name} if step == 0 else {"search": "valid"}
    first = max(1, int(line) - 160) + 80 * (step - 2)
    return {"read": {"path": path, "from": first, "to": first + 79}}


def answer(opening: str, weakness: bool) -> list[dict[str, Any]]:
    rulings = []
    for number, (path, line) in enumerate(OPERATION.findall(opening), 1):
        quote = re.findall(rf"^{line}\|(.*)", opening.partition(f"# {path}\n")[2], re.MULTILINE)[:1]
        citations = [{"path": path, "line": int(line), "quote": text} for text in quote]
        rulings.append({"candidate": number, "citations": citations, "reason": "Scripted.", "weakness": weakness})
    return rulings


class Model(ThreadingHTTPServer):
    def __init__(self, every: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.every, self.lock = every, threading.Lock()
        self.counts: Counter[str] = Counter()

    def reply(self, request: dict[str, Any]) -> dict[str, Any]:
        turns = [message["content"] for message in request["messages"]]
        opening, step = turns[1], len(turns) // 2 - 1
        shared, _, question = opening.rpartition("\nQuestion, ")
        name = next(name for words, name in QUESTIONS.items() if question.startswith(words))
        is_sampled = zlib.crc32(shared.encode()) % self.every == 0
        with self.lock:
            if is_sampled or name == "a":
                self.count(name, is_sampled, [json.dumps(request["response_format"]), *turns])
            self.counts[f"asked {name}"] += len(OPERATION.findall(opening)) if step == 0 else 0
        if is_sampled and step < 6:
            return {"answer": None, "look": [look(opening, step)]}
        return {"answer": answer(opening, name != "a"), "look": None}

    def count(self, name: str, is_sampled: bool, parts: list[str]) -> None:
        """Only a conversation's own previous request counts as cached, and only if it is long enough."""
        sizes, is_first = [tokens(part) for part in parts], len(parts) == 3
        candidates = len(OPERATION.findall(parts[2])) if is_first else 0
        if is_first and name == "a":
            self.counts.update({"first": sum(sizes), "conversations": 1})
        if is_sampled:
            previous = 0 if is_first else sum(sizes[:-2])
            cached = previous if previous >= SHORTEST_CACHED else 0
            self.counts.update({"sent": sum(sizes), "uncached": sum(sizes) - cached, f"sampled {name}": candidates})


class Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1
    disable_nagle_algorithm = True
    server: Model

    def do_POST(self) -> None:
        reply = self.server.reply(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        body = json.dumps({"choices": [{"message": {"content": json.dumps(reply)}}]}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def measure(arguments: argparse.Namespace, scratch: Path, passes: list[str]) -> Counter[str]:
    # Without the fixed revisions, most of whose verdicts would be reused and flatter the averages.
    cases = [
        {"id": case["id"], "repo": case["repo"], "pin": case["pin"]}
        for case in yaml.safe_load(arguments.cases.read_text())["cases"]
    ]
    with Model(arguments.every) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{model.server_port}"
        # Each case has a model of its own, so that no verdict is reused between two pins of one repository.
        for case in cases:
            judge = {"provider": "openai", "base_url": url, "name": f"{passes} {case['id']}", "batch": arguments.batch}
            graph = {
                "version": 1,
                "include": ["builtin:loop"],
                "cases": [case],
                "models": {"judge": judge},
                "budget": {"calls": 10**7},
                "targets": {target: {"model": "judge"} for target in passes},
            }
            (scratch / "loop.yaml").write_text(json.dumps(graph))
            build = [arguments.binary, "build", scratch / "loop.yaml", "final", "--cache-dir", scratch / "cache"]
            # With no limit on calls, 3 means only that some file could not be read.
            if subprocess.run(build, check=False).returncode not in (0, 3):
                raise SystemExit(f"{case['id']} failed")
        model.shutdown()
        return model.counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--every", type=int, default=20)
    parser.add_argument("--batch", type=int, default=6)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        three, ties = (measure(arguments, Path(scratch), passes) for passes in (["va", "vb", "vc"], ["vc"]))

    candidates, disputes = three["asked a"], ties["asked c"]
    print(f"{candidates} candidates in {three['conversations']} conversations, {disputes} disputed by the solver")
    print(f"first prompt: {three['first'] / candidates:.0f} tokens a candidate", end=", ")
    print(f"{three['first'] / three['conversations']:.0f} a conversation")
    sampled = [three[f"sampled {name}"] for name in "abc"]
    for kind in ("uncached", "sent"):
        print(f"three passes, {kind}: {3 * three[kind] / sum(sampled):.0f} a candidate, over {sampled}")
        each = ties[kind] / ties["sampled c"]
        print(f"disputes only, {kind}: {each * disputes / candidates:.0f} a candidate", end=", ")
        print(f"{each:.0f} a dispute, over {ties['sampled c']}")


if __name__ == "__main__":
    main()
