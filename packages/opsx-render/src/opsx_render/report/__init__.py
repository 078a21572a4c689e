"""The report: one HTML page that needs no network and runs no script."""

from opsx_render.report._html import page_html
from opsx_render.report._records import MOST_BUDGETS, Page, Reviews

__all__ = ["MOST_BUDGETS", "Page", "Reviews", "page_html"]
