// A setting is looked up for each sample.
#include <cstdio>
#include <map>
#include <string>
#include <vector>

using Settings = std::map<std::string, double>;
__attribute__((noinline)) void amplify(std::vector<double> &samples, const Settings &settings)
{
#ifdef FIXED
    double gain = settings.at("gain");
    for (double &sample : samples)
        sample = sample * gain + 1;
#else
    for (double &sample : samples)
        sample = sample * settings.at("gain") + 1; // cure: hoist
#endif
}
int main()
{
    Settings settings = {{"gain", 0.5}, {"rate", 2}, {"bias", 1}, {"depth", 1}, {"width", 3}};
    std::vector<double> samples(1000);
    for (int block = 0; block < 15000; block++)
        amplify(samples, settings);
    std::printf("%f\n", samples[1]);
}
