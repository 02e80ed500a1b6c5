"""A picture as one HTML page that needs no network."""

import html

from wordvane.pictures._content import Picture


def page_html(picture: Picture) -> str:
    return f"<!doctype html><meta charset=utf-8><h1>{html.escape(picture.title)}</h1>"


def notebook_html(picture: Picture) -> str:
    """The page inside a sandboxed frame, for a result's `_repr_html_`."""
    return (
        '<iframe sandbox="allow-scripts" style="width:100%;height:560px;border:0" '
        f'srcdoc="{html.escape(page_html(picture))}"></iframe>'
    )
