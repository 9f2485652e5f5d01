"""The follower's parameters as ROS parameters, checked as a set and changed live."""

import sys
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from ..io.parameter_files import PRESETS, for_ros, load_parameters
from ..io.yaml_files import read_yaml
from ..parameters import DECLARATIONS, ParameterError, Parameters, flatten
from .node import ManagedNode


class TunedNode(ManagedNode):
    """Declares `preset` and all of `Parameters`. What was given or set by name wins over the preset."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._preset = self.given.get("preset", "car")
        self._chosen = {name: value for name, value in self.given.items() if name in DECLARATIONS}
        self.parameters = load_parameters(self._preset, settings=self._chosen)
        about = ParameterDescriptor(
            description="Values for all that is not set by name.", additional_constraints=", ".join(PRESETS)
        )
        declared = [(name, value, _descriptor(name)) for name, value in _values(self.parameters).items()]
        self.declare_parameters("", [("preset", self._preset, about), *declared], ignore_override=True)
        next(service for service in self.services if service.srv_type is SetParameters).callback = self._set_together

    def check_parameters(self, parameters: Parameters) -> None:
        """Raises ValueError to refuse a live change that is sound in itself."""

    def parameters_changed(self) -> None:
        """Called once `parameters` holds the new set."""

    def set_parameters_atomically(self, parameter_list: Sequence[Parameter]) -> SetParametersResult:
        """Both parameter services come through here.

        A callback would be too late: by then rclpy has refused 5 for 5.0, and a bad value without naming its unit.
        """
        others = [item for item in parameter_list if self._is_of_the_node(item.name)]
        # A dump holds the read-only ones too, and loading it must not fail on those.
        others = [item for item in others if item.value != self.get_parameter(item.name).value]
        changes = {item.name: item.value for item in parameter_list if not self._is_of_the_node(item.name)}
        if not changes:
            return super().set_parameters_atomically(others) if others else SetParametersResult(successful=True)
        asked, preset = set(changes), changes.pop("preset", self._preset)
        chosen = {**self._chosen, **changes}
        try:
            parameters = load_parameters(preset, settings=chosen)
            self.check_parameters(parameters)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        values = {"preset": preset, **_values(parameters)}
        result = super().set_parameters_atomically(others + self._differing(values, asked))
        if result.successful:
            self._preset, self._chosen = preset, chosen
            if parameters != self.parameters:
                self.parameters = parameters
                self.parameters_changed()
        return result

    def _set_together(self, request: SetParameters.Request, response: SetParameters.Response) -> SetParameters.Response:
        """`ros2 param load` sends a file as one request, whose values rclpy would check one at a time.

        That would refuse half of a pair that is sound as a pair. Only if the set is unsound is each tried by itself.
        """
        asked = [Parameter.from_parameter_msg(message) for message in request.parameters]
        ours = [item for item in asked if not self._is_of_the_node(item.name)]
        together = self.set_parameters_atomically(ours)
        results = [together if item in ours else SetParametersResult() for item in asked]
        for _ in range(2):  # the second half of a pair may make room for the first
            results = [
                result if result.successful else self.set_parameters_atomically([item])
                for item, result in zip(asked, results, strict=True)
            ]
        response.results = results
        return response

    def _is_of_the_node(self, name: str) -> bool:
        return self.has_parameter(name) and name not in DECLARATIONS and name != "preset"

    def refuse_files_for_other_nodes(self) -> None:
        """ROS passes over a file written for another name or namespace in silence, as with a dump from a twin."""
        for flag, path in pairwise(sys.argv):
            if flag == "--params-file" and (names := _names_in(path)) and names.isdisjoint(self.given):
                name = self.get_fully_qualified_name()
                raise ParameterError(f"{path} holds parameters, but none of it applies to {name}; put them under /**")

    def _differing(self, values: Mapping[str, Any], asked: Collection[str]) -> list[Parameter]:
        return [
            Parameter(name, value=value)
            for name, value in values.items()
            if name in asked or value != self.get_parameter(name).value
        ]


def _names_in(path: str) -> set[str]:
    """The follower's parameters that a file sets for any node."""
    try:
        keys = flatten(read_yaml(path))
    except ValueError:  # ROS has read it, and is the judge of its form
        return set()
    return {key.partition("ros__parameters.")[2] for key in keys} & {"preset", *DECLARATIONS}


def _values(parameters: Parameters) -> dict[str, Any]:
    return {name: for_ros(value) for name, value in parameters.as_mapping().items()}


def _descriptor(name: str) -> ParameterDescriptor:
    declared = DECLARATIONS[name]
    descriptor = ParameterDescriptor(description=declared.description, additional_constraints=declared.allowed)
    if isinstance(declared.default, float):
        descriptor.floating_point_range = [FloatingPointRange(from_value=declared.low, to_value=declared.high)]
    return descriptor
