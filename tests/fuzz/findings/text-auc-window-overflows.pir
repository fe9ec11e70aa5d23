pirlift 1
%x = data(name="x") : f32[2,2]
%label = data(name="label") : i64[2,1]
%counts = data(name="counts") : i64[1,4]
%auc, %pos, %neg = auc(x=%x, label=%label, stat_pos=%counts, stat_neg=%counts, num_thresholds=3, slide_steps=9223372036854775807)
fetch(x=%auc, name="auc")
