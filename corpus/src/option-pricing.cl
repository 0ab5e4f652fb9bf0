// Black-Scholes prices on vectors of four.
// valid/option-pricing.spv: clang -c --target=spirv64 -cl-std=CL2.0 -O2
static float4 normal_cdf(float4 x) { return 0.5f * erfc(-x * M_SQRT1_2_F); }

kernel void price(global const float *spots, global const float *strikes, global float *calls, global half *puts,
                  float years, float rate, float volatility) {
    size_t index = get_global_id(0);
    float4 spot = vload4(index, spots), strike = vload4(index, strikes);
    float spread = volatility * sqrt(years);
    float4 d = (log(spot / strike) + rate * years) / spread + spread / 2, discounted = strike * exp(-rate * years);
    float4 call = spot * normal_cdf(d) - discounted * normal_cdf(d - spread);
    vstore4(call, index, calls);
    vstore_half4_rtz(call - spot + discounted, index, puts);
}
