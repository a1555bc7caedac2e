! An array is written one value at a time.
program write_each_value
  implicit none
  real(8) :: field(100000)
  integer :: i, step
  field = 1
  open (10, file='/dev/null', form='unformatted', access='stream')
  do step = 1, 50
#ifdef FIXED
    write (10) field
#else
    do i = 1, size(field)
      write (10) field(i) ! cure: batch-calls
    end do
#endif
  end do
end program
