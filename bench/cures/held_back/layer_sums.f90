! A field of three dimensions is walked against its order.
program layer_sums
  implicit none
  integer, parameter :: n = 256
  real, allocatable :: field(:, :, :)
  integer :: i, j, k, step
  allocate (field(n, n, n), source=1.0)
  do step = 1, 3
#ifdef FIXED
    do k = 1, n
      do j = 1, n
        do i = 1, n
#else
    do i = 1, n
      do j = 1, n
        do k = 1, n
#endif
          field(i, j, k) = field(i, j, k) * 0.5 + step ! cure: reorder-loops
        end do
      end do
    end do
  end do
  print *, field(5, 6, 7)
end program
