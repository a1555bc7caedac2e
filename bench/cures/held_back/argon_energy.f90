! The Lennard-Jones potential is written with real exponents, so each pair calls pow twice.
program argon_energy
    implicit none
    integer, parameter :: side = 10, atoms = side**3
    real(8) :: position(3, atoms), spacing
    integer :: i, step

    do step = 1, 36
        spacing = 1 + 0.005d0*step
        do i = 0, atoms - 1
            position(:, i + 1) = spacing*[mod(i, side), mod(i/side, side), i/side**2]
        end do
        print '(f6.3, f12.5)', spacing, energy(position)/atoms
    end do
contains
    real(8) function energy(x)
        real(8), intent(in) :: x(:, :)
        real(8) :: s
        integer :: a, b

        energy = 0
        do a = 2, size(x, 2)
            do b = 1, a - 1
                s = 1/((x(1, a) - x(1, b))**2 + (x(2, a) - x(2, b))**2 + (x(3, a) - x(3, b))**2)
#ifdef FIXED
                energy = energy + 4*(s**6 - s**3)
#else
                energy = energy + 4*(s**6.0d0 - s**3.0d0) ! cure: cheaper-call
#endif
            end do
        end do
    end function
end program
