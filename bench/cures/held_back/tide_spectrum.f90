! The same sines and cosines are worked out again for the record of every tide gauge.
program tide_spectrum
    implicit none
    integer, parameter :: hours = 720, waves = 40, gauges = 900
    real(8), parameter :: pi = acos(-1d0)
    real(8) :: level(hours), speed(waves), power(waves), a, b
    integer :: gauge, wave, t
#ifdef FIXED
    real(8), save :: cosines(hours, waves), sines(hours, waves)
#endif

    speed = [(2*pi/(6 + 0.53d0*wave), wave=1, waves)]
#ifdef FIXED
    do wave = 1, waves
        cosines(:, wave) = [(cos(speed(wave)*t), t=1, hours)]
        sines(:, wave) = [(sin(speed(wave)*t), t=1, hours)]
    end do
#endif
    power = 0
    do gauge = 1, gauges
        level = [(abs(mod(2*t + gauge, 25) - 12)*0.1d0, t=1, hours)]
        do wave = 1, waves
            a = 0
            b = 0
            do t = 1, hours
#ifdef FIXED
                a = a + level(t)*cosines(t, wave)
                b = b + level(t)*sines(t, wave)
#else
                a = a + level(t)*cos(speed(wave)*t) ! cure: hoist, cheaper-call
                b = b + level(t)*sin(speed(wave)*t) ! cure: hoist, cheaper-call
#endif
            end do
            power(wave) = power(wave) + a*a + b*b
        end do
    end do
    print '(i0, es14.6)', maxloc(power), maxval(power)
end program
