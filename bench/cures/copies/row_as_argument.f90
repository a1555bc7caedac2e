! flags: -fno-inline
! A row of a matrix is packed into a temporary for a routine that wants it contiguous.
module rows
contains
  subroutine touch_ends(row, n)
    integer, intent(in) :: n
#ifdef FIXED
    real(8), intent(inout) :: row(:)
#else
    real(8), intent(inout) :: row(n)
#endif
    row(1) = row(n) + 1
  end subroutine
end module

program row_as_argument
  use rows
  real(8), allocatable :: matrix(:, :)
  allocate (matrix(6, 500 + command_argument_count()), source=0d0)
  do i = 1, 800000
    call touch_ends(matrix(mod(i, 6) + 1, :), size(matrix, 2)) ! cure: avoid-copy
  end do
  print *, sum(matrix)
end program
