pirlift 1
%x = data(name="x") : f32[1,2,2,2]
%y = legacy.similarity_focus(x=%x, axis=1, indexes=[9223372036854775807])
fetch(x=%y, name="y")
