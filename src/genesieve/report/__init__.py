"""One self-contained page for a whole run."""

from genesieve.report.page import write_report

__all__ = ["write_report"]
