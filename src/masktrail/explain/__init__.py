"""Pictures of what the papers' networks see, drawn from a finished run."""

from masktrail.explain.job import check_explainable, explain_run

__all__ = ["check_explainable", "explain_run"]
