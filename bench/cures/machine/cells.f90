! Adds up one component of a large derived type.
! flags: -fno-inline
module mesh
  type cell
    real(8) :: mass = 1.25d0
#ifndef FIXED
    real(8) :: stress(9) = 0, position(3) = 0, velocity(3) = 0
#endif
  end type
contains
  subroutine decay(cells, n)
    integer, intent(in) :: n
    type(cell), intent(inout) :: cells(n)
    integer :: i
    do i = 1, n ! cure: shrink-data
      cells(i)%mass = cells(i)%mass * 0.999d0 + 0.001d0 ! cure: shrink-data
    end do
  end subroutine
end module

program main
  use mesh
  type(cell), allocatable :: cells(:)
  integer :: round
  allocate (cells(300000))
  do round = 1, 250
    call decay(cells, size(cells))
  end do
  print '(f0.4)', cells(9)%mass
end program
