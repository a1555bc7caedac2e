! Each thread adds into its own element of a small shared array.
! flags: -fopenmp
program main
  use omp_lib
#ifdef FIXED
  integer, parameter :: spacing = 32
#else
  integer, parameter :: spacing = 1
#endif
  real(8), volatile :: sums(spacing, 0:1) = 0
  integer :: i, me
  !$omp parallel num_threads(2) private(me, i)
  me = omp_get_thread_num()
  do i = 1, 100000000
    sums(1, me) = sums(1, me) + 4 / (1 + (i * 1d-8)**2) ! cure: pad-shared
  end do
  !$omp end parallel
  print '(f0.0)', sum(sums)
end program
