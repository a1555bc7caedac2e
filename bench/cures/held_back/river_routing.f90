! Catchments are simulated one after another, and each day waits for the storage of the day before.
program river_routing
    implicit none
    integer, parameter :: days = 36500, catchments = 10000
#ifdef FIXED
    integer, parameter :: together = 4
#else
    integer, parameter :: together = 1
#endif
    real(8) :: rain(days), recession(catchments), left(catchments), storage(together)
    integer :: day, c, k

    rain = [(max(0, mod(day*37, 23) - 12)*0.8d0, day=1, days)]
    recession = [(0.9d0 + 0.000007d0*c, c=1, catchments)]
    do c = 0, catchments - 1, together
        storage = 10
        do day = 1, days ! cure: break-chain, vectorise
            !GCC$ unroll 4
            do k = 1, together
                associate (s => storage(k), r => recession(c + k))
                    s = (s + rain(day))*(r - 1d-4*s) ! cure: break-chain, vectorise
                end associate
            end do
        end do
        left(c + 1:c + together) = storage
    end do
    print '(f14.4)', sum(left)
end program
