pirlift 1
%x = full(shape=[2], value=4e18, dtype=int64)
%i = full(shape=[2], value=0, dtype=int64)
%y = put_along_axis(arr=%x, indices=%i, values=%x, axis=0, reduce="mul")
fetch(x=%y, name="y")
