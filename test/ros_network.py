"""What the `ros` fixture gives. Every wait is on a condition, with a limit that only a hang reaches."""

import os
import time
from contextlib import ExitStack
from unittest import mock

import pytest
import rclpy
from node_processes import node_command, private_domain, running
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

PATIENCE = 60  # s


class Network(ExitStack):
    """A private ROS domain that holds `node`, the test's own, and the processes that the test starts."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self._logs, self._clients = folder, {}, {}

    def __enter__(self):
        domain = self.enter_context(private_domain())
        # Humble always checks the types of message fields; later distributions do only when asked.
        others = {"ROS_PYTHON_CHECK_FIELDS": "1", "ROS_LOG_DIR": str(self.folder), "OPENBLAS_NUM_THREADS": "1"}
        self.enter_context(mock.patch.dict(os.environ, domain | others))
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context, signal_handler_options=SignalHandlerOptions.NO)
        self.callback(self.context.shutdown)
        self.node = rclpy.create_node("probe", context=self.context, start_parameter_services=False)
        self.callback(self.node.destroy_node)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.callback(self.executor.shutdown)
        return self

    def start(self, module, parameters=None, arguments=(), namespace=""):
        """Runs `python -m spline_follower.ros.<module>` until the test ends, and returns the process."""
        return self.run(node_command(module, parameters, arguments, namespace))

    def run(self, command):
        path = self.folder / f"process{len(self._logs)}.txt"
        process = self.enter_context(running(command, self.enter_context(path.open("w"))))
        self._logs[process] = path
        return process

    def output(self, process):
        """All that a process has printed so far."""
        return self._logs[process].read_text()

    def listen(self, message_type, topic, latched=False):
        """A list that fills with the topic's messages during each wait."""
        heard = []
        self.node.create_subscription(message_type, topic, heard.append, _qos(latched, 1000))
        return heard

    def publisher(self, message_type, topic, latched=False):
        return self.node.create_publisher(message_type, topic, _qos(latched, 10))

    def wait_for(self, condition, what="", timeout=PATIENCE):
        """Spins until `condition()` is true, and returns its value."""
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            if time.monotonic() > deadline:
                logs = "\n".join(self.output(process)[-3000:] for process in self._logs)
                pytest.fail(f"waited {timeout} s for {what or 'a condition'}\n{logs}")
            self.executor.spin_once(timeout_sec=0.02)
        return result

    def drain(self):
        """Takes in what has arrived already."""
        for _ in self.node.subscriptions:
            self.executor.spin_once(timeout_sec=0)

    def call(self, service_type, name, **request):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(service_type, name)
        client = self._clients[name]
        self.wait_for(client.service_is_ready, name)
        future = client.call_async(service_type.Request(**request))
        self.wait_for(future.done, f"the answer of {name}")
        return future.result()

    def set_parameter(self, name, value, node="spline_follower"):
        """As `ros2 param set` does it. The result has `successful` and `reason`."""
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]

    def get_parameter(self, name, node="spline_follower"):
        return parameter_value_to_python(self.call(GetParameters, f"{node}/get_parameters", names=[name]).values[0])


def _qos(latched, depth):
    return QoSProfile(
        depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
    )
