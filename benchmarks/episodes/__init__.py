"""Seeded random episodes, each judged against what full braking would have done."""

from .doubts import doubtful
from .flaws import with_flaws
from .invention import Episode, invent
from .judge import Verdict, judge

KINDS = {"sound": invent, "flawed": lambda seed: with_flaws(invent(seed)), "doubtful": doubtful}

__all__ = ["KINDS", "Episode", "Verdict", "doubtful", "invent", "judge", "with_flaws"]
