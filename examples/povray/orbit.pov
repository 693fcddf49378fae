// Three moons go once round a planet as the clock runs from 0 to 1.
#version 3.7;
#include "bodies.inc"

global_settings { assumed_gamma 1 }
background { rgb <0.01, 0.01, 0.03> }
camera { location <0, 3, -7> look_at 0 right x * image_width / image_height }
light_source { <-8, 10, -8> rgb 1 }

plane { y, -1.5 pigment { checker rgb 0.1, rgb 0.5 } finish { reflection 0.2 } }
object { Planet rotate y * 360 * clock }
Moon(1.8, 0, <0.9, 0.2, 0.1>)
Moon(2.4, 120, <0.9, 0.7, 0.1>)
Moon(3.0, 240, <0.2, 0.8, 0.3>)
