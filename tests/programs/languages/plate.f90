! Spends its time in a module procedure, under a contained one and an OpenMP region.
module plate
  implicit none
contains
  subroutine relax(grid, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: grid(n, n)
    integer :: i, j
    !$omp parallel do private(i)
    do j = 2, n - 1, 2
      do i = 2, n - 1
        grid(i, j) = (grid(i - 1, j) + grid(i + 1, j) + grid(i, j - 1) + grid(i, j + 1)) / 4
      end do
    end do
  end subroutine
end module

program heat
  use plate
  implicit none
  real(8) :: grid(200, 200), now
  grid = 1
  now = 0
  do while (now < 0.3)
    call sweep()
    call cpu_time(now)
  end do
  print '(f3.1)', grid(100, 100)
contains
  subroutine sweep()
    integer :: round
    do round = 1, 20
      call relax(grid, 200)
    end do
  end subroutine
end program
