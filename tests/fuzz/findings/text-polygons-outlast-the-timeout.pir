pirlift 1
%boxes = data(name="boxes") : f32[1,8,40000]
%scores = full(shape=[1,1,8], value=1, dtype=float32)
%kept, %index, %counts = multiclass_nms3(bboxes=%boxes, scores=%scores, score_threshold=0.3, nms_top_k=8, keep_top_k=-1, background_label=-1)
fetch(x=%kept, name="kept")
