! A fourth power is written with a real exponent, and so calls the general power function.
module plate
contains
  subroutine radiate(t, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: t(n)
    integer :: i
    do i = 1, n
#ifdef FIXED
      t(i) = t(i) - 1d-14 * t(i)**4
#else
      t(i) = t(i) - 1d-14 * t(i)**4.0d0 ! cure: cheaper-call
#endif
    end do
  end subroutine

  subroutine conduct(t, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: t(n)
    integer :: i
    do i = 2, n - 1
      t(i) = t(i) + 0.2d0 * (t(i - 1) - 2 * t(i) + t(i + 1))
    end do
  end subroutine
end module

program main
  use plate
  real(8) :: t(2000)
  integer :: i, step
  t = [(600 + mod(i * 13, 400), i=1, size(t))]
  do step = 1, 8000
    call radiate(t, size(t))
    do i = 1, 5
      call conduct(t, size(t))
    end do
  end do
  print '(f0.2)', sum(t)
end program
