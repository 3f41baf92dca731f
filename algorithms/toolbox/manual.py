"""The manual as web pages that open offline. They are made from the plugin's Markdown files when first needed."""

from __future__ import annotations

import functools
import re
import shutil
from html import unescape
from pathlib import Path

from qgis.core import QgsProcessingUtils
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QDesktopServices, QTextDocument

_PLUGIN_FOLDER = Path(__file__).parents[2]
_PAGE = """<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Covermap manual</title><style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 54em; margin: 2em auto; padding: 0 1em; color: #222 }}
table {{ border-collapse: collapse; margin: 1em 0 }} td {{ border: 1px solid #ccc; padding: .3em .6em }}
td p {{ margin: 0 }} tr:first-child {{ background: #f1f3f1; font-weight: 600 }} img {{ max-width: 100% }}
code, pre {{ background: #f4f4f4; font-size: 90% }} pre {{ margin: 0; padding: .1em .6em; white-space: pre-wrap }}
</style></head><body><nav><a href="{home}">Covermap manual</a></nav>{body}</body></html>"""


def manual_url(page: str = "") -> QUrl:
    """The address of a page, such as 'supervised', or of the manual's first page."""
    return QUrl.fromLocalFile(str(_manual_folder() / (f"docs/{page}.html" if page else "README.html")))


def open_manual(page: str = "") -> None:
    """Show a page of the manual in the web browser."""
    QDesktopServices.openUrl(manual_url(page))


@functools.cache
def _manual_folder() -> Path:
    folder = Path(QgsProcessingUtils.tempFolder(), "covermap-manual")
    shutil.copytree(
        _PLUGIN_FOLDER / "docs/images", folder / "docs/images", copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    for source in [*_PLUGIN_FOLDER.glob("*.md"), *_PLUGIN_FOLDER.glob("docs/*.md")]:
        home = "README.html" if source.parent == _PLUGIN_FOLDER else "../README.html"
        page = _PAGE.format(home=home, body=_as_html(source.read_text(encoding="utf-8")))
        (folder / source.relative_to(_PLUGIN_FOLDER)).with_suffix(".html").write_text(page, encoding="utf-8")
    return folder


def _as_html(markdown: str) -> str:
    """By Qt, with its inline styles exchanged for plain tags, and with links that lead to the other pages."""
    document = QTextDocument()
    document.setMarkdown(markdown)
    body = re.split(r"</?body[^>]*>", document.toHtml())[1]
    body = re.sub(r'<span style="([^"]*)">([^<]*)</span>', _tagged, body)
    body = re.sub(r' (style|border|cellspacing|cellpadding)="[^"]*"', "", body)
    body = re.sub(r'(href="[\w./-]+)\.md\b', r"\1.html", body)
    return re.sub(r"<(h\d)>(.*?)</h\d>", _anchored, body)


def _tagged(span: re.Match[str]) -> str:
    style, text = span.groups()
    for sign, tag in (("font-family", "code"), ("weight:[67]00", "b"), ("italic", "i")):
        if re.search(sign, style):
            text = f"<{tag}>{text}</{tag}>"
    return text


def _anchored(heading: re.Match[str]) -> str:
    """A heading with the anchor that links in Markdown expect."""
    tag, text = heading.groups()
    anchor = re.sub(r"<[^>]*>|[^\w -]", "", unescape(text)).strip().lower().replace(" ", "-")
    return f'<{tag} id="{anchor}">{text}</{tag}>'
