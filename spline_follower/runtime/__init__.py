"""From messages to commands, with no ROS. The node and replay both drive this."""
