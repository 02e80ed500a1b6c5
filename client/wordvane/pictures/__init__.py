"""Pictures of word maps and scatter plots: an interactive page, figures for a paper, and a table for other tools."""

from wordvane.pictures._content import CurvePoint, MapPicture, Picture, ScatterPicture
from wordvane.pictures._page import notebook_html
from wordvane.pictures._saving import check_path, save

__all__ = ["CurvePoint", "MapPicture", "Picture", "ScatterPicture", "check_path", "notebook_html", "save"]
