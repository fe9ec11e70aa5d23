pirlift 1
%x = data(name="x") : i64[2]
%big = full(shape=[2], value=4611686018427387904, dtype=int64)
%y = dot(x=%big, y=%big)
%z = add(x=%x, y=%y)
fetch(x=%z, name="z")
