# A passenger car. These are the defaults, so only its size is spelt out.
/**:
  ros__parameters:
    vehicle:
      wheelbase: 2.7
