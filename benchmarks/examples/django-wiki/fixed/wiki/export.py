"""Turns a page into a PDF."""

import shlex
import subprocess


def to_pdf(page: str, paper: str) -> None:
    command = f"pandoc pages/{shlex.quote(page)}.md -V papersize={shlex.quote(paper)} -o export.pdf"
    subprocess.run(command, shell=True, check=True)
