#declare Planet = sphere {
    0, 1
    pigment { bozo scale 0.4 color_map { [0.4 rgb <0.05, 0.2, 0.7>] [0.6 rgb <0.8, 0.8, 0.7>] } }
    finish { specular 0.4 }
}

#macro Moon(Distance, Phase, Colour)
    sphere {
        x * Distance, 0.3
        pigment { rgb Colour }
        finish { specular 0.8 reflection 0.3 }
        rotate y * (Phase + 360 * clock)
    }
#end
