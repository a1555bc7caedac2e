! A loop over a triangle, split evenly by rows, so that the second thread has three quarters of the
! work. Truth: the region's wall time in microseconds.
module triangle_sum
  implicit none
contains
  subroutine add_up(rows, total)
    integer, intent(in) :: rows
    real(8), intent(out) :: total
    integer :: i, j
    total = 0
    !$omp parallel do num_threads(2) schedule(static) reduction(+:total) private(j)
    do i = 1, rows
      do j = 1, i
        total = total + sqrt(real(i, 8) / j)
      end do
    end do
  end subroutine
end module

program triangle
  use omp_lib
  use triangle_sum
  implicit none
  real(8) :: total, start
  start = omp_get_wtime()
  call add_up(14000, total)
  print '(a, f0.1)', 'truth wall ', 1e6 * (omp_get_wtime() - start)
  print *, total > 0
end program
