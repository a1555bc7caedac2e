! Relaxes a field of sea temperatures. Slow: the inner loop runs along the last index.
program ocean_mixing
  implicit none
  integer, parameter :: n = 2048, steps = 12
  real(8), allocatable :: sea(:, :), air(:, :)
  integer :: i, j, step

  allocate (sea(n, n), air(n, n))
  do j = 1, n
    do i = 1, n
      sea(i, j) = 8 + mod(i + 3*j, 11)
      air(i, j) = 12 + mod(2*i + j, 7)
    end do
  end do
  do step = 1, steps
    call mix(sea, air, 0.01d0*step)
  end do
  print *, sum(sea)/size(sea)

contains

  subroutine mix(t, a, rate)
    real(8), intent(inout) :: t(n, n)
    real(8), intent(in) :: a(n, n), rate
    integer :: i, j
#ifdef FIXED
    do j = 1, n
      do i = 1, n
#else
    do i = 1, n
      do j = 1, n ! cure: reorder-loops, parallelise
#endif
        t(i, j) = t(i, j) + rate*(a(i, j) - t(i, j)) ! cure: reorder-loops, parallelise
      end do
    end do
  end subroutine
end program
