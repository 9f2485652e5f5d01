"""The steering law: feed-forward through the inverse model, and the blend of three errors as feedback."""

from .controller import LateralController

__all__ = ["LateralController"]
