pirlift 1
%x = data(name="x") : f32[1,1,1,2,2]
%y = trilinear_interp(x=%x, out_d=2000000000, out_h=2, out_w=2, interp_method="trilinear")
fetch(x=%y, name="y")
