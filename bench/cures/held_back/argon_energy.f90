! Sums the Lennard-Jones energy of a gas. Slow: whole powers are written as real ones, and call pow.
program argon_energy
  implicit none
  integer, parameter :: atoms = 6500
  real(8) :: at(3, atoms)
  integer :: i

  do i = 1, atoms
    at(:, i) = 1.2d0*[mod(i, 20), mod(i/20, 20), i/400] + 0.05d0*sin(i*[1d0, 2d0, 3d0])
  end do
  print *, energy(at)

contains

  function energy(at) result(total)
    real(8), intent(in) :: at(3, atoms)
    real(8) :: total, s
    integer :: i, j
    total = 0
    do i = 1, atoms - 1
      do j = i + 1, atoms
        s = 1/((at(1, i) - at(1, j))**2 + (at(2, i) - at(2, j))**2 + (at(3, i) - at(3, j))**2)
#ifdef FIXED
        total = total + 4*(s**6 - s**3)
#else
        total = total + 4*(s**6.0d0 - s**3.0d0) ! cure: cheaper-call, parallelise
#endif
      end do
    end do
  end function
end program
