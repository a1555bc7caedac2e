// Each particle of each frame is made by make_shared.
#include <cmath>
#include <cstdio>
#include <memory>
#include <vector>

struct Particle {
    double x, speed;
};

int main()
{
    double total = 0;
#ifdef FIXED
    std::vector<Particle> particles;
#else
    std::vector<std::shared_ptr<Particle>> particles;
#endif
    for (int frame = 0; frame < 12000; frame++) {
        particles.clear();
        for (int i = 0; i < 1000; i++)
#ifdef FIXED
            particles.push_back({1.0 * i, 0.5 * frame});
        for (const auto &one : particles)
            total += std::sqrt(one.x + one.speed);
#else
            particles.push_back(std::make_shared<Particle>(
                Particle{1.0 * i, 0.5 * frame})); // cure: reuse-allocation
        for (const auto &one : particles)
            total += std::sqrt(one->x + one->speed);
#endif
    }
    printf("%g\n", total);
}
