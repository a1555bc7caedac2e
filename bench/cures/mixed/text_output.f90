! A field is saved as text.
program text_output
  implicit none
  real(8) :: field(20000)
  integer :: step, i
  call random_number(field)
#ifdef FIXED
  open (10, file='/dev/null', form='unformatted')
#else
  open (10, file='/dev/null')
#endif
  do step = 1, 25
    do i = 1, 40
      field = 0.5d0 * field + 0.1d0
    end do
#ifdef FIXED
    write (10) field
#else
    write (10, '(5es16.8)') field ! cure: cheaper-call
#endif
  end do
end program
