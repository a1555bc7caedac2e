! The flow over each weir takes a general power, where a square root would do.
program river_routing
  implicit none
  integer, parameter :: reaches = 4000
  real(8) :: depth(reaches), width(reaches), flow(0:reaches), peak
  integer :: i, step

  call random_number(depth)
  call random_number(width)
  depth = 0.5d0 + depth
  width = 8 + 4 * width
  peak = 0
  do step = 1, 6000
    flow(0) = 15 + 5 * sin(step * 0.01d0)
    do i = 1, reaches
#ifdef FIXED
      flow(i) = 1.7d0 * width(i) * depth(i) * sqrt(depth(i))
#else
      flow(i) = 1.7d0 * width(i) * depth(i)**1.5d0 ! cure: cheaper-call
#endif
    end do
    do i = 1, reaches
      depth(i) = depth(i) + 0.02d0 * (flow(i - 1) - flow(i)) / width(i)
      peak = max(peak, depth(i))
    end do
  end do
  print *, peak, sum(depth)
end program
