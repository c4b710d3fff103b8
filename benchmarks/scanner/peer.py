"""Runs Semgrep, the peer, with the public security rules of one language."""

import json
import shutil
from pathlib import Path

import yaml

RULE_FOLDERS = {
    "python": ["python"],
    "java": ["java"],
    "typescript": ["javascript", "typescript"],
    "php": ["php"],
    "go": ["go"],
    "ruby": ["ruby"],
    "c": ["c"],
}


def security_rules(checkout: Path, language: str, into: Path) -> Path:
    """Gathers the rules with `category: security` from a checkout of semgrep/semgrep-rules."""
    rules = []
    for folder in RULE_FOLDERS[language]:
        for file in sorted((checkout / folder).rglob("*.y*ml")):
            if ".test." in file.name:
                continue
            for rule in yaml.safe_load(file.read_text())["rules"]:
                if rule.get("metadata", {}).get("category") == "security":
                    name = ".".join([*file.relative_to(checkout).parent.parts, rule["id"]])
                    rules.append({**rule, "id": name})
    config = into / f"{language}.json"
    config.write_text(json.dumps({"rules": list({rule["id"]: rule for rule in rules}.values())}))
    return config


def command(config: Path, sarif: Path) -> list[str]:
    """Scans the current folder. An empty `.semgrepignore` there makes it read every file."""
    return [
        shutil.which("semgrep") or "semgrep",
        "scan",
        "--metrics=off",
        "--disable-version-check",
        "--quiet",
        "--no-git-ignore",
        "--no-rewrite-rule-ids",
        f"--config={config}",
        "--sarif",
        f"--output={sarif}",
        ".",
    ]
