"""Checks what ousast writes with the programs that will read it: a schema validator, actionlint and Chromium.

Usage: check.py OUSAST SARIF_SCHEMA [SCREENSHOT_FOLDER]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import jsonschema
from playwright.sync_api import Page, sync_playwright

PROJECT = Path(__file__).resolve().parents[2]
OUSAST, SCHEMA, *SCREENSHOTS = (Path(argument).resolve() for argument in sys.argv[1:])
EXAMPLES = PROJECT / "benchmarks" / "examples"


class Outside(unittest.TestCase):
    def setUp(self) -> None:
        """A repository whose last edit fixes one application, keeps a second and adds a third."""
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.root = self.home / "project"
        self.add("flask-shop/vulnerable")
        self.add("express-notes/vulnerable")
        self.run_program("git", "init", "--quiet")
        self.run_program("git", "add", ".")
        self.run_program("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-qm", "Start")
        self.add("flask-shop/fixed")
        self.add("django-wiki/vulnerable")
        (self.root / "tests").mkdir()
        (self.root / "tests" / "naïve #1 <b>.py").touch()

    def add(self, example: str) -> None:
        shutil.copytree(EXAMPLES / example, self.root, dirs_exist_ok=True)

    def run_program(self, *command: str | Path, code: int = 0) -> str:
        variables = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        run = subprocess.run(command, cwd=self.root, env=variables, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, code, run.stdout + run.stderr)
        return run.stdout

    def open_page(self, name: str, html: str) -> Page:
        (self.home / name).write_text(html)
        playwright = self.enterContext(sync_playwright())
        page = self.enterContext(playwright.chromium.launch(executable_path=shutil.which("chromium"))).new_page()
        events: list[str] = []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto((self.home / name).as_uri())
        self.assertEqual(events, [page.url], "the page loads nothing and has no errors")
        for folder in SCREENSHOTS:
            page.screenshot(path=folder / f"{name}.png", full_page=True)
        return page

    def test_sarif_fits_its_schema(self) -> None:
        self.run_program(OUSAST, "scan", "--output=own.sarif", code=1)
        result = {"ruleId": "no-cwe", "message": {"text": "It has no place either."}}
        log = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "Other"}}, "results": [result]}]}
        (self.root / "other.sarif").write_text(json.dumps(log))
        imports = ["--import=own.sarif", "--import=other.sarif", "--show=disputed,rejected,shadow"]
        validator = jsonschema.Draft7Validator(
            json.loads(SCHEMA.read_text()), format_checker=jsonschema.FormatChecker()
        )
        for flags in ([], ["--since=HEAD"], ["--mode=quick"], imports):
            with self.subTest(flags=flags):
                validator.validate(json.loads(self.run_program(OUSAST, "scan", "--format=sarif", *flags, code=1)))

    def test_the_github_workflow_passes_actionlint(self) -> None:
        self.run_program(OUSAST, "init", "--ci=github")
        self.run_program("actionlint", ".github/workflows/ousast.yml")

    def test_the_findings_page_filters_and_shows_traces(self) -> None:
        page = self.open_page(
            "findings.html", self.run_program(OUSAST, "scan", "--since=HEAD", "--format=html", code=1)
        )
        shown = page.locator(".finding:visible")
        self.assertEqual(shown.count(), 8)
        page.get_by_label("unchanged").uncheck()
        page.get_by_label("new").uncheck()
        self.assertEqual(shown.count(), 2)
        page.get_by_label("path").uncheck()
        self.assertNotIn("request.args", shown.inner_text())
        shown.locator("summary").click()
        self.assertIn("request.args", shown.inner_text())
        page.get_by_text("Skipped: test").click()
        self.assertIn("naïve #1 <b>.py", page.locator(".names:visible").inner_text())

    def test_the_status_page_draws_every_target(self) -> None:
        self.run_program(OUSAST, "init")
        targets = json.loads(self.run_program(OUSAST, "build", "--json"))["targets"]
        page = self.open_page("status.html", self.run_program(OUSAST, "status", "--format=html"))
        boxes = page.locator("svg .node")
        self.assertEqual(boxes.count(), len(targets))
        corners = {json.dumps(box.bounding_box()) for box in boxes.all()}
        self.assertEqual(len(corners), len(targets))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
