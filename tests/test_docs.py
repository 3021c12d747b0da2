"""Every example in the manual runs, page by page, and every link leads somewhere."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

from aspirant.analysis.register import commands

CHECKOUT = Path(__file__).resolve().parent.parent
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(text_of(page))], ids=lambda page: page.stem
)
def test_examples_run(page, cli, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(Path.cwd()), *sys.path])
    for language, title, body in BLOCK.findall(text_of(page)):
        assert title or language in ("console", "python", "sh")
        if title:
            Path(title).write_text(body, encoding="utf-8")
        elif language == "python":
            exec(compile(body, page.name, "exec"), {"__name__": "example"})
        elif language == "console":
            for line in re.findall(r"^\$ aspirant (.*)", body, re.MULTILINE):
                ran = cli(*shlex.split(line))
                assert ran.status == 0, f"{line}: {ran.err}"


@pytest.mark.parametrize("page", [*PAGES, CHECKOUT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_reference_has_every_command_and_the_readme_every_page():
    reference, readme = text_of(CHECKOUT / "docs/reference.md"), text_of(PAGES[0])
    assert [name for name in commands() if not re.search(f"`{name}[ `]", reference)] == []
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_page_of_options_is_current():
    script = runpy.run_path(str(CHECKOUT / "docs/make_options.py"))
    assert text_of(script["PAGE"]) == script["page"](), "Run: python docs/make_options.py"
