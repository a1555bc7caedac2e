! Allocates 300 arrays of 1,000 bytes, and keeps 100 of them.
subroutine by_arrays() bind(c)
  real(8), pointer, volatile :: values(:)
  do i = 1, 300
    allocate (values(125))
    values = i
    if (mod(i, 3) /= 0) deallocate (values)
  end do
end subroutine

program arrays
  interface
    subroutine by_arrays() bind(c)
    end subroutine
  end interface
  call by_arrays()
end program
