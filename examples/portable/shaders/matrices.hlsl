// Every way to read and write a matrix in a buffer, a gap, and a specialisation constant.
// Only the tests run it.
struct Matrices {
    float4x4 square;
    float4x3 narrow;
    row_major float3x4 rows;
    float4x4 several[2];
    [[vk::offset(312)]] float2 after_gap;
};

[[vk::constant_id(0)]] const int steps = 3;

RWStructuredBuffer<Matrices> matrices : register(u0);

[numthreads(1, 1, 1)]
void CS_main(uint id : SV_DispatchThreadID) {
    Matrices whole = matrices[0];
    whole.square = mul(whole.square, whole.several[1]);
    whole.narrow[1] = mul(whole.rows, whole.square[2]);
    matrices[1] = whole;
    matrices[2].square[id + 1] = matrices[0].several[id][id + 3];
    matrices[2].narrow[3][id + 1] = matrices[0].narrow[id + 2][1];
    matrices[2].rows = transpose(matrices[0].narrow);
    matrices[2].several[id + 1] = matrices[0].square;
    matrices[2].after_gap = whole.after_gap.yx + (steps + 1);
}
