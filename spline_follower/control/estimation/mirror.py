"""The mirror through which later stages see reversing.

At its rear axle, a vehicle in reverse moves as one that faces the other way and drives forward, with its steering
negated. At the speeds of reversing the tyres add next to nothing to that. So odometry is checked and the steering is
estimated as they are, and all that follows sees that mirrored vehicle.
"""

import math

from ...values.lateral import LateralEstimate
from ...values.single_track import Motion


def mirrored(lateral: LateralEstimate) -> LateralEstimate:
    if (prediction := lateral.prediction) is None:
        return lateral
    motion, model = prediction.motion, prediction.model
    image = prediction._replace(
        model=model._replace(offset=-model.offset, pivot=-model.pivot, swing=0.0),
        motion=Motion(
            x=motion.x,
            y=motion.y,
            yaw=motion.yaw + math.pi,
            turn=-motion.turn,
            slip=-motion.slip,
            actuator=-motion.actuator,
            linkage=-motion.linkage,
            settled=-motion.settled,
            disturbance=-motion.disturbance,
            drift=-motion.drift,
            yaw_bias=motion.yaw_bias,
        ),
        speed=-prediction.speed,
        acceleration=-prediction.acceleration,
        travel=-prediction.travel,
    )
    return lateral._replace(prediction=image)
