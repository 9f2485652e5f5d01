"""What the vehicles' adapters share: they stop the vehicle when the follower falls silent, and say so."""

from ...parameters import ParameterError
from ..tuned_node import TunedNode

PERIOD = 0.02  # s between commands, once the follower is silent


class AdapterNode(TunedNode):
    """`timeout` is the silence, in s, after which the adapter stops the vehicle itself."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        usual = max(0.25, 3 / self.parameters.control.rate)
        self.timeout = self.setting("timeout", usual, "Stop the vehicle after this many seconds without a command.")
        if not 0 < self.timeout <= 10:
            raise ParameterError(f"timeout must be over 0 and at most 10 s, not {self.timeout:g}")
        self._was_silent = True

    def note_silence(self, silent: bool) -> None:
        if silent and not self._was_silent:
            self.get_logger().warning(f"No command for {self.timeout:g} s: stopping the vehicle until one comes.")
        self._was_silent = silent
