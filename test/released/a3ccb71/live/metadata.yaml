rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 6360449281
  files:
  - duration:
      nanoseconds: 6360449281
    message_count: 329
    path: live.mcap
    starting_time:
      nanoseconds_since_epoch: 1798906403146145165
  message_count: 329
  relative_file_paths:
  - live.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1798906403146145165
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /road
      offered_qos_profiles: []
      serialization_format: cdr
      type: spline_follower/msg/RoadSpline
      type_description_hash: 
        RIHS01_8dc5cea13b01a8232f5502c64c50de8ae777856d8a9346726fb8843e3e630e7b
  - message_count: 4
    topic_metadata:
      name: /spline_follower/settings
      offered_qos_profiles: []
      serialization_format: cdr
      type: std_msgs/msg/String
      type_description_hash: 
        RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
  - message_count: 57
    topic_metadata:
      name: /odom
      offered_qos_profiles: []
      serialization_format: cdr
      type: nav_msgs/msg/Odometry
      type_description_hash: 
        RIHS01_3cc97dc7fb7502f8714462c526d369e35b603cfc34d946e3f2eda2766dfec6e0
  - message_count: 56
    topic_metadata:
      name: /objects
      offered_qos_profiles: []
      serialization_format: cdr
      type: spline_follower/msg/DetectedObjectArray
      type_description_hash: 
        RIHS01_773ae1cffd2eb9f970748716e0ec9da807f2fc546c60d0ed73a9d1e51c037726
  - message_count: 53
    topic_metadata:
      name: /drive
      offered_qos_profiles: []
      serialization_format: cdr
      type: ackermann_msgs/msg/AckermannDriveStamped
      type_description_hash: 
        RIHS01_48ca7612a08d3bb72744fd98b71b7cf2ea24c6ad50fa4e1aa0bbad963c90d8cf
  - message_count: 53
    topic_metadata:
      name: /pedals
      offered_qos_profiles: []
      serialization_format: cdr
      type: spline_follower/msg/PedalCommand
      type_description_hash: 
        RIHS01_5247be3e3325c5e06e44acfe9bd4d9cec885183ec286144faaca402654c6ec18
  - message_count: 52
    topic_metadata:
      name: /spline_follower/inputs
      offered_qos_profiles: []
      serialization_format: cdr
      type: spline_follower/msg/TickInputs
      type_description_hash: 
        RIHS01_a6ffdd61bdcee5d9371dd2045d5c5bd38a479c904dd6267410c92e0b2e8ca42c
  - message_count: 53
    topic_metadata:
      name: /spline_follower/status
      offered_qos_profiles: []
      serialization_format: cdr
      type: spline_follower/msg/FollowerStatus
      type_description_hash: 
        RIHS01_6a9181a493165e5e90d086419924d617ff330a3769ac26acf91e3162b3f88f58
  version: 9
