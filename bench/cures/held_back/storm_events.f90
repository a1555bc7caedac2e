! Each event is appended with an array constructor, which copies the whole list every time.
program storm_events
    implicit none
    integer, parameter :: hours = 190000
    real(8), allocatable :: gusts(:), wider(:)
    real(8) :: wind
    integer :: hour, found

    allocate (gusts(0))
    found = 0
    do hour = 1, hours
        wind = 12 + 8*sin(hour*0.013d0) + 5*sin(hour*0.71d0)
        if (wind > 21) then
            found = found + 1
#ifdef FIXED
            if (found > size(gusts)) then
                allocate (wider(2*found))
                wider(:found - 1) = gusts
                call move_alloc(wider, gusts)
            end if
            gusts(found) = wind
#else
            gusts = [gusts, wind] ! cure: reuse-allocation, avoid-copy
#endif
        end if
    end do
    print '(i0, a, f8.4)', found, ' gusts, with a mean of', sum(gusts(:found))/found
end program
