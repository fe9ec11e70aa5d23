pirlift 1
%x = full(shape=[2,2], value=4e18, dtype=int64)
%y = matmul(x=%x, y=%x)
fetch(x=%y, name="y")
