#include "generated/Matrices.hlsli"

DECLARE_ROOT_CBV(Matrices, m, 0);
DECLARE_ROOT_UAV(float4, products, 0);

[RootSignature(ROOT_FLAGS ROOT_CBV(0) ROOT_UAV(0))]
[numthreads(1, 1, 1)]
void CS_main() {
    float4 v = float4(1, 10, 100, 1);
    products[0] = mul(m.full, v);
    products[1] = mul(m.plain, v);
    products[2] = mul(m.foreign, v);
    products[3] = float4(mul(m.affine(), v), 1);
    products[4] = float4(mul(m.compact(), v), 1);
    products[5] = float4(mul(m.linear_(), v.xyz), 1);
    products[6] = float4(mul(m.from_arrays(), v.xyz), 1);
    products[7] = float4(m.foreign_vector, 1);
}
