rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 8600000002
  files:
  - duration:
      nanoseconds: 8600000002
    message_count: 262
    path: drive.mcap
    starting_time:
      nanoseconds_since_epoch: 100000000000
  message_count: 262
  relative_file_paths:
  - drive.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 100000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /spline_follower/settings
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 0, sec: 0}\n  depth: 100\n  durability: 1\n  history: 1\n  lifespan:
        {nsec: 0, sec: 0}\n  liveliness: 1\n  liveliness_lease_duration: {nsec: 0,
        sec: 0}\n  reliability: 1"
      serialization_format: cdr
      type: std_msgs/msg/String
      type_description_hash: 
        RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
  - message_count: 1
    topic_metadata:
      name: /road
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 0, sec: 0}\n  depth: 100\n  durability: 1\n  history: 1\n  lifespan:
        {nsec: 0, sec: 0}\n  liveliness: 1\n  liveliness_lease_duration: {nsec: 0,
        sec: 0}\n  reliability: 1"
      serialization_format: cdr
      type: spline_follower/msg/RoadSpline
      type_description_hash: 
        RIHS01_8dc5cea13b01a8232f5502c64c50de8ae777856d8a9346726fb8843e3e630e7b
  - message_count: 87
    topic_metadata:
      name: /odom
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 0, sec: 0}\n  depth: 100\n  durability: 2\n  history: 1\n  lifespan:
        {nsec: 0, sec: 0}\n  liveliness: 1\n  liveliness_lease_duration: {nsec: 0,
        sec: 0}\n  reliability: 1"
      serialization_format: cdr
      type: nav_msgs/msg/Odometry
      type_description_hash: 
        RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
  - message_count: 86
    topic_metadata:
      name: /objects
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 0, sec: 0}\n  depth: 100\n  durability: 2\n  history: 1\n  lifespan:
        {nsec: 0, sec: 0}\n  liveliness: 1\n  liveliness_lease_duration: {nsec: 0,
        sec: 0}\n  reliability: 1"
      serialization_format: cdr
      type: spline_follower/msg/DetectedObjectArray
      type_description_hash: 
        RIHS01_773ae1cffd2eb9f970748716e0ec9da807f2fc546c60d0ed73a9d1e51c037726
  - message_count: 87
    topic_metadata:
      name: /drive
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 0, sec: 0}\n  depth: 100\n  durability: 2\n  history: 1\n  lifespan:
        {nsec: 0, sec: 0}\n  liveliness: 1\n  liveliness_lease_duration: {nsec: 0,
        sec: 0}\n  reliability: 1"
      serialization_format: cdr
      type: ackermann_msgs/msg/AckermannDriveStamped
      type_description_hash: 
        RIHS01_48ca7612a08d3bb72744fd98b71b7cf2ea24c6ad50fa4e1aa0bbad963c90d8cf
  version: 8
