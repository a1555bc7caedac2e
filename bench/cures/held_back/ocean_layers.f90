! A three-dimensional field is updated with its last index in the innermost loop.
module ocean
contains
  subroutine relax(salt, source, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: salt(n, n, n)
    real(8), intent(in) :: source(n, n, n)
    integer :: i, j, k
#ifdef FIXED
    do k = 1, n
      do j = 1, n
        do i = 1, n
#else
    do i = 1, n
      do j = 1, n
        do k = 1, n ! cure: reorder-loops
#endif
          salt(i, j, k) = 0.9d0 * salt(i, j, k) + 0.1d0 * source(i, j, k) ! cure: reorder-loops
        end do
      end do
    end do
  end subroutine
end module

program main
  use ocean
  integer, parameter :: n = 150
  real(8), allocatable :: salt(:, :, :), source(:, :, :)
  integer :: step
  allocate (salt(n, n, n), source=35d0)
  allocate (source(n, n, n), source=31d0)
  do step = 1, 24
    call relax(salt, source, n)
  end do
  print '(f0.1)', sum(salt)
end program
