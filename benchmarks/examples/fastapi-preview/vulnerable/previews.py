"""Fetches the title of a page."""

from urllib.request import urlopen


def title_of(url: str) -> str:
    with urlopen(url, timeout=5) as response:
        page: str = response.read().decode()
    return page.partition("<title>")[2].partition("</title>")[0]
