"""The inputs of `growth.py`. Each shape grows in one dimension, and names the commands to time on it."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import memory

Files = Iterable[tuple[str, Iterable[str]]]


@dataclass(frozen=True)
class Shape:
    """A step is `label: script`, or `label: script => text` if the script must print that text, where `{n}` is the
    size, as `$N` is in the script. A step with no label only prepares for the next."""

    large: int
    files: Callable[[int], Files]
    steps: list[str]


def each(n: int, template: str) -> Iterator[str]:
    """`@` counts from zero, `^` is one more, and `%` is its hundred."""
    return (template.replace("@", str(i)).replace("^", str(i + 1)).replace("%", str(i // 100)) for i in range(n))


def many(n: int, path: str, text: str = "@") -> Files:
    return ((name, [body]) for name, body in zip(each(n, path), each(n, text), strict=True))


def file(path: str, *parts: str | Iterable[str]) -> Files:
    return [(path, chain.from_iterable([part] if isinstance(part, str) else part for part in parts))]


def graph(*parts: str | Iterable[str]) -> Files:
    return file("loop.yaml", "version: 1", *parts)


def target(name: str, **keys: str | Iterable[str]) -> str:
    values = {key: value if isinstance(value, str) else list(value) for key, value in keys.items()}
    return f"  {name}: {json.dumps(values)}"


def single(**keys: str | Iterable[str]) -> Files:
    return graph("targets:", target("one", **keys))


def sarif(n: int, path: str) -> Files:
    place = '{"physicalLocation": {"artifactLocation": {"uri": "' + path + '"}, "region": {"startLine": 4}}}'
    result = '{"ruleId": "command-injection", "message": {"text": "Result @."}, "locations": [' + place + "]}"
    head = '{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "other"}}, "results": ['
    return file("other.sarif", head, ",".join(each(n, result)), "]}]}")


def rows(n: int, **fields: str) -> Files:
    """The fields, which are templates, replace those of the rows."""
    some = (row for number in range(n // memory.ROWS_A_REPOSITORY + 1) for row in memory.rows(number))
    changes = map(json.loads, each(n, json.dumps(fields)))
    lines = (json.dumps(row | change) for change, row in zip(changes, some, strict=False))
    return chain(file("rows.jsonl", lines), single(uses="propose"))


ITEM = "${{ item }}"
COPY = {"inputs": ITEM, "outputs": f"out/{ITEM}", "run": "cp ${{ inputs }} ${{ outputs }}"}
STEP = target("t@", inputs="seed", outputs="out/@", run="cp seed out/@")
SEED = [("seed", ["0"])]
CHECK = ["check: ousast check"]
BUILD = ["cold: ousast build => ran", "no-op: ousast build => fresh"]
REBUILD = [*BUILD, "restore: rm -r out; ousast build => restored"]

IMPORTS = "import os, flask\napp = flask.Flask(__name__)"
SINK = "os.system('run@ ' + flask.request.args['a@'])"
VIEW = f"def view@():\n    {SINK}"
MODULE = f"{IMPORTS}\n{VIEW}"
SCAN = "ousast scan --fail-on=none"
FOUND = f"cold: {SCAN} => {{n:,}} findings"
COMMIT = "git init -q; git add -A; git commit -qm one"
CASE = "  - {id: c@, repo: c@, fixed: fixed, split: train, sites: [{path: app.py, line: 4, cwe: 78}]}"
RULE = """  - {id: own.r@, family: sql, sinks: [store@.run(0)],
     bad: ["import flask, store@\\nstore@.run(flask.request.args['a'])"], good: ["import store@\\nstore@.run('a')"]}"""
AGENT = """case $OUSAST_PHASE in build) echo >> src/0/m0.py ;; esac
echo '{"status": "done", "plan": "Add a line.", "acceptance": [], "summary": "Add a line", "verdict": "approve"}'"""
CALLS = """{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", \
"capabilities": {}, "clientInfo": {"name": "growth", "version": "1"}}}
{"jsonrpc": "2.0", "method": "notifications/initialized"}
{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "scan", "arguments": {}}}"""
CLAIM = "\n## E^000\n\n- Claim: Claim @.\n- Source: src/%/m@.py\n- Locator: src/%/m@.py:3\n- Excerpt: `def view@():`"
HARDEN = "new: ousast harden new ../run --spec=draft.md"
ASK = "ask: ousast harden ../run --json; [ $? = 3 ] => question"


def app(*parts: str | Iterable[str]) -> Files:
    return file("app.py", IMPORTS, *parts)


def modules(n: int) -> Files:
    return many(n, "src/%/m@.py", MODULE)


GRAPHS = {
    "steps": Shape(
        1000,
        lambda n: chain(many(n, "src/%/@"), single(each="src/*/*", **COPY)),
        [
            *REBUILD,
            "one edit: echo >> src/0/0; ousast build => 1 ran",
            "status: ousast status",
            "status as HTML: ousast status --format=html",
            "diff: ousast diff previous last; [ $? = 1 ] => out/src/0/0",
            "cache stats: ousast cache stats",
            "cache verify: ousast cache verify",
            "cache gc: ousast cache gc --max-size=1K",
            "clean: ousast clean => {n:,}",
        ],
    ),
    "targets": Shape(
        10_000,
        lambda n: chain(SEED, graph("targets:", each(n, STEP))),
        [
            *CHECK,
            "dry run: ousast build -n => {n} stale",
            "explain: ousast explain t0",
            "graph: ousast graph",
            "graph as JSON: ousast graph --format=json",
        ],
    ),
    "separate steps": Shape(
        300,
        lambda n: chain(SEED, graph("targets:", each(n, STEP))),
        ["sandbox: ousast build --sandbox => {n} ran", "status: ousast status", "HTML: ousast status --format=html"],
    ),
    "links of a chain": Shape(
        10_000,
        lambda n: chain(
            file("out/0"), graph("targets:", each(n, target("t@", inputs="out/@", outputs="out/^", run="true")))
        ),
        ["dry run: ousast build -n => {n} stale", "explain: ousast explain t$((N - 1))"],
    ),
    "nested groups": Shape(
        1000,
        lambda n: graph(
            "targets:",
            target("g0", run="true"),
            each(n, target("g^", needs="g@") + "\n" + target("t@", needs="g^", run="true")),
        ),
        CHECK,
    ),
    "named items": Shape(
        10_000,
        lambda n: graph("targets:", target("t", each=each(n, "i@"), run="true"), "default:", each(n, "- t:i@")),
        CHECK,
    ),
    "needs of one target": Shape(
        10_000,
        lambda n: chain(
            SEED,
            graph(
                "targets:",
                each(n, STEP),
                target("all", needs=each(n, "t@"), run="cat " + " ".join(each(n, "${{ needs.t@ }}"))),
            ),
        ),
        CHECK,
    ),
    "inputs of one target": Shape(
        5000,
        lambda n: chain(many(n, "src/%/@"), single(inputs="src/*/*", outputs="out", run="echo ${{ inputs }} > out")),
        [*REBUILD, "all edited: sed -i s/^/x/ src/*/*; ousast build => 1 ran"],
    ),
    "outputs of one target": Shape(
        2000,
        lambda n: chain(SEED, single(inputs="seed", outputs=each(n, "out/@"), run="touch ${{ outputs }}")),
        [*REBUILD, "all in the way: echo x | tee out/* >&- ; ousast build"],
    ),
    "files of one output": Shape(
        2000,
        lambda n: chain(many(n, "src/@"), single(inputs="src", outputs="out", run="cp -R src out")),
        [*REBUILD, "all in the way: sed -i s/^/x/ out/*; ousast build", "clean: ousast clean"],
    ),
    "lines of a command": Shape(
        3000,
        lambda n: chain(SEED, single(inputs="seed", run="\n".join(each(n, "cat in@ > out@")))),
        CHECK,
    ),
    "globs in one folder": Shape(
        1000,
        lambda n: chain(many(n, "src/@.c"), single(each=each(n, "@"), inputs=f"src/{ITEM}.*", run="true")),
        CHECK,
    ),
    "globs in one output": Shape(
        300,
        lambda n: chain(
            many(n, "src/@/a"),
            graph(
                "targets:",
                target("copy", inputs="src", outputs="out", run="cp -R src out"),
                target("use", each=each(n, "@"), inputs=f"out/{ITEM}/*", run="true"),
            ),
        ),
        BUILD,
    ),
    "exclusions": Shape(
        1000,
        lambda n: chain(many(n, "src/%/@"), single(inputs=["src", *each(n, "!src/%/@.bak")], run="true")),
        CHECK,
    ),
    "includes": Shape(
        1000,
        lambda n: chain(SEED, many(n, "in/@.yaml", "targets:\n" + STEP), graph("include:", each(n, "- in/@.yaml"))),
        CHECK,
    ),
    "variables and anchors": Shape(
        3000,
        lambda n: graph(
            "vars:",
            each(n, "  v@: &a@ @"),
            "targets:",
            each(n, "  t@: {env: {A: *a@}, run: 'echo ${{ vars.v@ }}'}"),
        ),
        CHECK,
    ),
    "entries of a depfile": Shape(
        3000,
        lambda n: chain(
            many(n, "h/%/@.h"),
            file("list", "out: \\", each(n, " h/%/@.h \\"), ""),
            single(inputs="list", depfile="out/d", run="cp list out/d"),
        ),
        REBUILD,
    ),
    "megabytes of output": Shape(
        20,
        lambda n: chain(SEED, single(inputs="seed", outputs="out/big", run=f"yes | head -c {n}000000 | tee out/big")),
        REBUILD,
    ),
    "earlier runs": Shape(
        100,
        lambda n: chain(SEED, graph("targets:", each(1, STEP))),
        [": for i in $(seq $N); do echo $i > seed; ousast build; done", BUILD[1], "status: ousast status"],
    ),
}

SCANS = {
    "files, a finding in each": Shape(
        1000,
        lambda n: chain(modules(n), file("../agent.sh", AGENT), file("../calls", CALLS)),
        [
            f": {COMMIT}",
            FOUND,
            *(f"{form}: {SCAN} --format={form}" for form in ("text", "json", "sarif", "html")),
            f"pin: {SCAN} --pin=HEAD => {{n:,}} findings",
            "scout: ousast scout who calls os.system",
            "mcp: ousast mcp < ../calls => total",
            f"init: ousast init; {COMMIT}",
            "doctor: ousast doctor",
            "loop: ousast build",
            "quick: ousast quick 'Add a line' --agent \"sh $PWD/../agent.sh\" => Committed",
            f"since, all renamed: mv src lib; {SCAN} --since=HEAD",
            f"since, all skipped: mv lib tests; echo > app.py; {SCAN} --since=HEAD",
        ],
    ),
    "folders with findings": Shape(
        1000, lambda n: many(n, "d@/app.py", MODULE), [FOUND, f"html: {SCAN} --format=html"]
    ),
    "copies of a finding": Shape(
        500,
        lambda n: many(n, "d%/m@.py", MODULE.replace("@", "")),
        [f": {COMMIT}", f"cold: {SCAN}", f"since: echo >> d0/m0.py; {SCAN} --since=HEAD"],
    ),
    "findings in one file": Shape(1000, lambda n: app(each(n, VIEW)), [FOUND, f"sarif: {SCAN} --format=sarif"]),
    "findings in one function": Shape(300, lambda n: app("def view():", each(n, f"    {SINK}")), [FOUND]),
    "findings on one line": Shape(
        300, lambda n: app("; ".join(each(n, SINK))), [f"cold: {SCAN} --include-all => {{n:,}} findings"]
    ),
    "suppression comments": Shape(
        1000,
        lambda n: app(each(n, f"{VIEW}  # ousast: ignore[command] Ours.")),
        [f"cold: {SCAN} => {{n}} suppressed"],
    ),
    "dismissals": Shape(
        1000,
        lambda n: chain(modules(n), graph("analysis:\n  dismiss:", each(n, "  - {id: 00000@, reason: Ours.}"))),
        [FOUND],
    ),
    "excluded patterns": Shape(
        300,
        lambda n: chain(modules(100), graph("analysis:\n  exclude:", each(n, "  - old@/*.py"))),
        [f"cold: {SCAN}"],
    ),
    "ignored patterns": Shape(
        1000,
        lambda n: chain(modules(100), file(".gitignore", each(n, "old@/*.py"))),
        [": git init -q", f"cold: {SCAN}"],
    ),
    "skipped files": Shape(
        3000, lambda n: chain(app(), many(n, "p@/tests/test_a.py")), [f"cold: {SCAN}", f"sarif: {SCAN} --format=sarif"]
    ),
    "imported results": Shape(
        1000,
        lambda n: chain(many(n, "d@/app.py", MODULE), sarif(n, "/elsewhere/d@/app.py")),
        [f": {SCAN}", f"import: {SCAN} --import=other.sarif => other/command-injection"],
    ),
    "rules": Shape(
        100,
        lambda n: chain(app(), file("own/rules.yaml", "language: python\nrules:", each(n, RULE))),
        [f"{verb}: ousast rules {verb} own --rules=own" for verb in ("list", "show", "test")],
    ),
    "statuses of a policy": Shape(
        1000,
        lambda n: chain(
            app(),
            file("own/rules.yaml", "language: python\nrules:", each(n, RULE)),
            file("policy.json", json.dumps({"version": 1, "statuses": dict.fromkeys(each(n, "own.r@"), "shadow")})),
            graph("analysis: {rules: [own], policy: policy.json}"),
        ),
        [f"cold: {SCAN}"],
    ),
}

PROGRAMS = {
    "tiny files": Shape(5000, lambda n: many(n, "src/%/m@.py", "x = @"), [f"cold: {SCAN}", f"again: {SCAN}"]),
    "calls in a chain": Shape(
        1000,
        lambda n: app("def f0(x): os.system(x)", each(n, "def f^(x): f@(x)"), f"f{n}(flask.request.args['a'])"),
        [f"cold: {SCAN}"],
    ),
    "callers of one sink": Shape(
        1000,
        lambda n: app("def run(x): os.system(x)", each(n, "def f@(): run(flask.request.args['a@'])")),
        [f"cold: {SCAN}", "scout: ousast scout what reaches run"],
    ),
    "classes in one file": Shape(
        1000,
        lambda n: app(each(n, "class C@:\n  def run(self, x): os.system(x)\nC@().run(flask.request.args['a@'])")),
        [f"cold: {SCAN}"],
    ),
    "branches of one function": Shape(
        1000,
        lambda n: app(
            "def view(k):\n  x = flask.request.args['a']", each(n, "  if k == @: x = x + '@'"), "  os.system(x)"
        ),
        [f"cold: {SCAN}"],
    ),
}

RECORDS = {
    "cases": Shape(
        100,
        lambda n: chain(
            many(n, "c@/app.py", MODULE),
            file("fixed/app.py", IMPORTS),
            file("cases.yaml", "cases:", each(n, CASE)),
            graph("include: builtin:loop\ncases: cases.yaml"),
        ),
        [
            *BUILD,
            "status as HTML: ousast status --format=html",
            "memory verify: ousast memory verify",
            *(f"{verb}: ousast {verb} cases.yaml" for verb in ("benchmark", "pairs", "improve")),
        ],
    ),
    "sites of one case": Shape(
        300,
        lambda n: chain(
            many(n, "pin/m@.py", MODULE),
            many(n, "fixed/m@.py", MODULE.replace("run@", "other@")),
            file(
                "cases.yaml",
                "cases:\n- id: one\n  repo: pin\n  fixed: fixed\n  sites:",
                each(n, "  - {path: m@.py, line: 4, cwe: 78}"),
            ),
        ),
        ["pairs: ousast pairs cases.yaml"],
    ),
    **{
        name: Shape(
            large,
            files,
            [
                "ingest: ousast memory ingest rows.jsonl",
                "rows: ousast memory rows --where final=agreed",
                "verify: ousast memory verify",
                "propose: ousast build => 1 ran",
            ],
        )
        for name, large, files in [
            ("rows of memory", 10_000, rows),
            ("rows of one pin", 10_000, lambda n: rows(n, repo="example.org/a/b", pin="0", path="m@.py")),
            ("pins in memory", 300, lambda n: rows(n, pin="@")),
        ]
    },
    "earlier ingests": Shape(
        100,
        lambda n: rows(n + 1, repo="example.org/a/b", pin="0", path="m@.py"),
        [
            ": for i in $(seq $N); do sed -n ${i}p rows.jsonl > one.jsonl; ousast memory ingest one.jsonl; done",
            "ingest: tail -1 rows.jsonl > one.jsonl; ousast memory ingest one.jsonl",
            "verify: ousast memory verify",
        ],
    ),
    "claims of a harness": Shape(
        300,
        lambda n: chain(
            modules(n),
            file("../curated", each(n, "| E^000 | high | Claim @. | | |")),
            file("../evidence", each(n, CLAIM)),
        ),
        [
            ": ousast harness init 'Who calls os.system?' verifications=$N inspections=$((2 * N)) max_curated=$((2 * N))",
            ": for f in curated evidence; do cat ../$f >> .specify/harness/global/$f.md; done",
            *(f"{verb}: ousast harness {verb}" for verb in ("verify", "explore", "status", "report")),
        ],
    ),
    "names in a draft": Shape(
        500,
        lambda n: chain(
            many(n, "src/%/m@.py", f"{IMPORTS}\napp.get('/r@')(lambda: 0)\ndef view@(): pass"),
            file("draft.md", each(n, "Change `views@` in `src/m@.py`, which serves `GET /route@`.\n")),
        ),
        [HARDEN, ASK],
    ),
    "tasks of a plan": Shape(
        1000,
        lambda n: chain(
            app(), file("draft.md", "Tidy up."), file("plan.md", each(n, "- [ ] T^ Do it (depends on T@)"))
        ),
        [f"{HARDEN} --plan=plan.md", ASK],
    ),
}

SHAPES = GRAPHS | SCANS | PROGRAMS | RECORDS
