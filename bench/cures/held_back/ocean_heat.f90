! The heat of each water column is summed over depth, the last index, in the innermost loop.
module ocean
    implicit none
contains
    subroutine heat_content(temperature, thickness, heat)
        real(8), intent(in) :: temperature(:, :, :), thickness(:)
        real(8), intent(out) :: heat(:, :)
        integer :: i, j, k

        heat = 0
#ifdef FIXED
        do k = 1, size(temperature, 3)
            do j = 1, size(temperature, 2)
                do i = 1, size(temperature, 1)
                    heat(i, j) = heat(i, j) + temperature(i, j, k)*thickness(k)
                end do
            end do
        end do
#else
        do i = 1, size(temperature, 1)
            do j = 1, size(temperature, 2)
                do k = 1, size(temperature, 3) ! cure: reorder-loops, huge-pages
                    heat(i, j) = heat(i, j) + temperature(i, j, k)*thickness(k) ! cure: reorder-loops, huge-pages
                end do
            end do
        end do
#endif
    end subroutine
end module

program ocean_heat
    use ocean
    implicit none
    integer, parameter :: nx = 360, ny = 180, nz = 75
    real(8), allocatable :: temperature(:, :, :), heat(:, :)
    real(8) :: thickness(nz), total
    integer :: k, month

    allocate (temperature(nx, ny, nz), heat(nx, ny))
    do k = 1, nz
        thickness(k) = 2 + 0.5d0*k
        temperature(:, :, k) = 4 + 20d0/k
    end do
    total = 0
    do month = 1, 18
        temperature(:, month, 1) = temperature(:, month, 1) + 0.1d0
        call heat_content(temperature, thickness, heat)
        total = total + sum(heat)
    end do
    print '(es16.8)', total
end program
