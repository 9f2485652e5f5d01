"""An object's reported position, or its reported velocity: how noisy it is, and what is more than noise."""

import math

CHI_SQUARE = 16.0  # with two degrees of freedom, noise exceeds this once in 3,000 times
NOISE_MEMORY = 20  # frames over which the noise is averaged
INNOVATION_MEMORY = 0.7  # share of the summed innovations that is kept from frame to frame
_ALARM = math.sqrt(CHI_SQUARE / (1 - INNOVATION_MEMORY**2))


class Channel:
    """`last` is the latest report, `slope` its rate of change, and `variance` its noise in the noisiest direction."""

    def __init__(self, first: complex, deviation: float, min_deviation: float) -> None:
        """The noise is taken to have this `deviation` at first; from the third report on it is measured."""
        self.last, self.slope, self.variance = first, 0j, deviation**2
        self._assumed, self._min_variance, self._samples = deviation**2, min_deviation**2, 0
        self._interval = 0.0  # between the last two reports
        self._mean = self.variance  # over all directions
        self._anisotropy = 0j  # how much more than that it is in one direction, at twice the angle of that direction
        self._innovation_sum = 0j

    @property
    def slope_noise(self) -> float:
        """The most that noise makes of `slope`."""
        return math.sqrt(2 * CHI_SQUARE * self.variance) / self._interval if self._interval else math.inf

    def take(self, report: complex, interval: float) -> None:
        """Noise is measured by the change in slope, which real motion changes far less."""
        slope = (report - self.last) / interval
        if self._interval:
            now, before = 1 / interval, 1 / self._interval
            change = slope - self.slope
            sample = change * change / (4 * (now * now + now * before + before * before))
            if (excess := abs(sample) / (CHI_SQUARE / 2 * self.variance)) > 1:
                sample /= excess  # more likely the start of a manoeuvre
            self._samples += self._samples < NOISE_MEMORY
            self._mean += (abs(sample) - self._mean) / self._samples
            self._anisotropy += (sample - self._anisotropy) / self._samples
            caution = self._assumed / self._samples**3  # a few samples may be small by chance
            self.variance = max(self._mean + abs(self._anisotropy) + caution, self._min_variance)
        self.last, self.slope, self._interval = report, slope, interval

    def contradicts(self, predicted: complex, variance: float) -> bool:
        """Whether the latest reports, together, lie farther from their predictions than noise explains."""
        normalised = (self.last - predicted) / math.sqrt(variance + self.variance)
        self._innovation_sum = INNOVATION_MEMORY * self._innovation_sum + normalised
        if abs(self._innovation_sum) < _ALARM:
            return False
        self._innovation_sum = 0j
        return True

    def transform(self, turn: complex, shift: complex) -> None:
        self.last, self.slope = self.last * turn + shift, self.slope * turn
