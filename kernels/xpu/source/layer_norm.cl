// Follows lines.cl. The parameter is a tensor that holds epsilon, and the chain scales and shifts.
KERNEL {
  SHARED T lanes[GROUP_SIZE];
  const Arguments a = ARGUMENTS;
  const T epsilon = LOAD(a.parameter, 0);
  T own = 0;
  READ_LINE(own += x)
  const T mean = across_lanes(lanes, own, 0) / (T)a.size;
  own = 0;
  READ_LINE(own += (x - mean) * (x - mean))
  const T factor = 1 / sqrt(across_lanes(lanes, own, 0) / (T)a.size + epsilon);
  FINISH_LINE((x - mean) * factor)
}
