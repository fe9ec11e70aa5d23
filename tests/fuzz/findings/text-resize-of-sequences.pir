pirlift 1
%x = data(name="x") : f32[N,2,3,3] lod[S]
%y = nearest_interp(x=%x, scale=[2.0,2.0], interp_method="nearest", align_corners=false)
fetch(x=%y, name="y")
