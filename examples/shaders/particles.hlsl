#include "generated/BIRTHS_PER_STEP.hlsli"
#include "generated/GRAVITY.hlsli"
#include "generated/LIFE_STEPS.hlsli"
#include "generated/STEP_SECONDS.hlsli"
#include "generated/Simulate.hlsli"
#include "shader/random.hlsli"
#include "shader/sampling.hlsli"

DECLARE_ROOT_CONSTANTS(SimulateData);

[RootSignature(ROOT_FLAGS ROOT_CONSTANTS(SimulateData))]
[numthreads(64, 1, 1)]
void CS_main(uint index : SV_DispatchThreadID) {
    Simulate pass = CreateSimulate(RootConstants);
    if (index < BIRTHS_PER_STEP) {
        Pcg random = CreatePcg(index, pass.step);
        Particle born = { float3(0, 0, 0), 6 * SampleHemisphere(random.Next2() * float2(0.06, 1)).xzy, 0 };
        pass.after.Append(born);
    }
    if (index >= pass.before_count.Load(0)) return;
    Particle particle = pass.before[index];
    particle.position += (particle.velocity + GRAVITY * STEP_SECONDS / 2) * STEP_SECONDS;
    particle.velocity += GRAVITY * STEP_SECONDS;
    if (++particle.age < LIFE_STEPS) pass.after.Append(particle);
}
