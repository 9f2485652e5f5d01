"""Seeded random episodes, each judged against what full braking would have done."""

from .flaws import with_flaws
from .invention import Episode, invent
from .judge import Verdict, judge

__all__ = ["Episode", "Verdict", "invent", "judge", "with_flaws"]
