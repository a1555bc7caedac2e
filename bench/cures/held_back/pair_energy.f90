! A triangular loop is cut in two equal ranges, so one thread gets three quarters of the pairs.
! flags: -fopenmp
program main
  integer, parameter :: n = 20000
  real(8) :: x(n), y(n), energy(n)
  integer :: i, j
  x = [(mod(i * 37, 1009), i=1, n)]
  y = [(0.01d0 * i, i=1, n)]
  energy = 0
#ifdef FIXED
  !$omp parallel do num_threads(2) schedule(dynamic, 50)
#else
  !$omp parallel do num_threads(2) schedule(static) ! cure: balance
#endif
  do i = 1, n ! cure: balance
    do j = i + 1, n
      energy(i) = energy(i) + 1 / sqrt((x(i) - x(j))**2 + (y(i) - y(j))**2) ! cure: balance
    end do
  end do
  print '(f0.2)', sum(energy)
end program
