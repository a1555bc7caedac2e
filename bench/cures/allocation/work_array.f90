! flags: -fno-inline
! A small work array is allocated in each call.
program work_array
  implicit none
  real(8) :: total
  integer :: i
  total = 0
  do i = 1, 15000000
    call add(total, 4 + mod(i, 2))
  end do
  print *, total
contains
  subroutine add(total, n)
    real(8), intent(inout) :: total
    integer, intent(in) :: n
    integer :: k
#ifdef FIXED
    real(8) :: work(8)
#else
    real(8), allocatable :: work(:)
    allocate (work(n)) ! cure: reuse-allocation
#endif
    do k = 1, n
      work(k) = k
    end do
    total = total + work(n - 1)
  end subroutine
end program
