"""Turns a page into a PDF."""

import subprocess


def to_pdf(page: str, paper: str) -> None:
    command = f"pandoc pages/{page}.md -V papersize={paper} -o export.pdf"
    subprocess.run(command, shell=True, check=True)
