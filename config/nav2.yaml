# What Nav2 needs changed when spline_follower is its controller. nav2.launch.py puts it over your own file.
/**/bt_navigator:
  ros__parameters:
    # ms for a goal to be accepted. Python decodes 1,000 poses in about the default of 20.
    default_server_timeout: 500
