//! The main path of each math function, and whether its operands need another.
//!
//! Generated from `compiler/library/elementary` by `KERNBOX_REFRESH=1 cargo test --release -p kernbox-compiler`.

use fearless_simd::*;

use super::{Strip, looked_up, narrowed, widened};

numbered! {
    0 => exp_f64,
    1 => exp_f32,
    2 => exp2_f64,
    3 => exp2_f32,
    4 => expm1_f64,
    5 => expm1_f32,
    6 => log_f64,
    7 => log_f32,
    8 => log2_f64,
    9 => log2_f32,
    10 => log10_f64,
    11 => log10_f32,
    12 => log1p_f64,
    13 => log1p_f32,
    14 => power_f64,
    15 => power_f32,
    16 => cbrt_f64,
    17 => cbrt_f32,
    18 => sin_f64,
    19 => sin_f32,
    20 => cos_f64,
    21 => cos_f32,
    22 => tan_f64,
    23 => tan_f32,
    24 => asin_f64,
    25 => asin_f32,
    26 => acos_f64,
    27 => acos_f32,
    28 => atan_f64,
    29 => atan_f32,
    30 => atan2_f64,
    31 => atan2_f32,
    32 => sinh_f64,
    33 => sinh_f32,
    34 => cosh_f64,
    35 => cosh_f32,
    36 => tanh_f64,
    37 => tanh_f32,
    38 => asinh_f64,
    39 => asinh_f32,
    40 => acosh_f64,
    41 => acosh_f32,
    42 => atanh_f64,
    43 => atanh_f32,
    44 => erf_f64,
}

#[inline(always)]
fn exp_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = f64x8::splat(simd, 708.0).simd_lt(v1);
    let v3 = f64x8::splat(simd, -746.0).simd_lt(x[0]);
    let v4 = v2 & v3;
    let v5 = v4;
    let v6 = x[0].mul_add_precise(f64x8::splat(simd, 1.4426950408889634), f64x8::splat(simd, 6755399441056767.0));
    let v7 = v6 - f64x8::splat(simd, 6755399441056767.0);
    let v8 = v7.mul_add_precise(f64x8::splat(simd, -0.6931471805599453), x[0]);
    let v9 = v7.mul_add_precise(f64x8::splat(simd, -2.3190468138462996e-17), v8);
    let v10 = f64x8::splat(simd, 2.5020074850572813e-8).mul_add_precise(v9, f64x8::splat(simd, 2.763090755114223e-7));
    let v11 = v9 * v9;
    let v12 = v11 * v11;
    let v13 = f64x8::splat(simd, 2.755752164644174e-6).mul_add_precise(v9, f64x8::splat(simd, 2.4801491030993337e-5));
    let v14 = f64x8::splat(simd, 0.00019841269581196487).mul_add_precise(v9, f64x8::splat(simd, 0.0013888888945921057));
    let v15 = v13.mul_add_precise(v11, v14);
    let v16 = v10.mul_add_precise(v12, v15);
    let v17 = f64x8::splat(simd, 0.008333333333458665).mul_add_precise(v9, f64x8::splat(simd, 0.04166666666651975));
    let v18 = f64x8::splat(simd, 0.16666666666666471).mul_add_precise(v9, f64x8::splat(simd, 0.5000000000000012));
    let v19 = v17.mul_add_precise(v11, v18);
    let v20 = v16.mul_add_precise(v12, v19);
    let v21 = v20.mul_add_precise(v9, f64x8::splat(simd, 1.0));
    let v22 = v21.mul_add_precise(v9, f64x8::splat(simd, 1.0));
    let v23 = v6.bitcast::<u64x8<S>>();
    let v24 = v23 << 52;
    let v25 = v24.bitcast::<f64x8<S>>();
    let v26 = v22 * v25;
    let v27 = v2.select(f64x8::splat(simd, 0.0), v26);
    (v27, v5)
}

#[inline(always)]
fn exp_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].abs();
    let v2 = f32x16::splat(simd, 87.0).simd_lt(v1);
    let v3 = f32x16::splat(simd, -104.0).simd_lt(x[0]);
    let v4 = v2 & v3;
    let v5 = v4;
    let v6 = x[0].mul_add_precise(f32x16::splat(simd, 1.442695), f32x16::splat(simd, 12583039.0));
    let v7 = v6 - f32x16::splat(simd, 12583039.0);
    let v8 = v7.mul_add_precise(f32x16::splat(simd, -0.6931472), x[0]);
    let v9 = v7.mul_add_precise(f32x16::splat(simd, 1.9046542e-9), v8);
    let v10 = v9 * v9;
    let v11 = f32x16::splat(simd, 0.008368947).mul_add_precise(v9, f32x16::splat(simd, 0.04166965));
    let v12 = f32x16::splat(simd, 0.0013745326).mul_add_precise(v10, v11);
    let v13 = f32x16::splat(simd, 0.16666518).mul_add_precise(v9, f32x16::splat(simd, 0.49999988));
    let v14 = v12.mul_add_precise(v10, v13);
    let v15 = v14.mul_add_precise(v9, f32x16::splat(simd, 1.0));
    let v16 = v15.mul_add_precise(v9, f32x16::splat(simd, 1.0));
    let v17 = v6.bitcast::<u32x16<S>>();
    let v18 = v17 << 23;
    let v19 = v18.bitcast::<f32x16<S>>();
    let v20 = v16 * v19;
    let v21 = v2.select(f32x16::splat(simd, 0.0), v20);
    (v21, v5)
}

#[inline(always)]
fn exp2_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = f64x8::splat(simd, 1021.0).simd_lt(v1);
    let v3 = f64x8::splat(simd, -1076.0).simd_lt(x[0]);
    let v4 = v2 & v3;
    let v5 = v4;
    let v6 = x[0] + f64x8::splat(simd, 6755399441056767.0);
    let v7 = v6 - f64x8::splat(simd, 6755399441056767.0);
    let v8 = x[0] - v7;
    let v9 = f64x8::splat(simd, 4.449955477539561e-10).mul_add_precise(v8, f64x8::splat(simd, 7.073826046303358e-9));
    let v10 = v8 * v8;
    let v11 = v10 * v10;
    let v12 = f64x8::splat(simd, 1.0178086773687693e-7).mul_add_precise(v8, f64x8::splat(simd, 1.3215435001110848e-6));
    let v13 = f64x8::splat(simd, 1.5252733805508415e-5).mul_add_precise(v8, f64x8::splat(simd, 0.00015403530457765014));
    let v14 = v12.mul_add_precise(v10, v13);
    let v15 = v9.mul_add_precise(v11, v14);
    let v16 = f64x8::splat(simd, 0.0013333558146380658).mul_add_precise(v8, f64x8::splat(simd, 0.009618129107593498));
    let v17 = f64x8::splat(simd, 0.05550410866482226).mul_add_precise(v8, f64x8::splat(simd, 0.24022650695910133));
    let v18 = v16.mul_add_precise(v10, v17);
    let v19 = v15.mul_add_precise(v11, v18);
    let v20 = v19.mul_add_precise(v8, f64x8::splat(simd, 0.6931471805599453));
    let v21 = v20.mul_add_precise(v8, f64x8::splat(simd, 1.0));
    let v22 = v6.bitcast::<u64x8<S>>();
    let v23 = v22 << 52;
    let v24 = v23.bitcast::<f64x8<S>>();
    let v25 = v21 * v24;
    let v26 = v2.select(f64x8::splat(simd, 0.0), v25);
    (v26, v5)
}

#[inline(always)]
fn exp2_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].abs();
    let v2 = f32x16::splat(simd, 125.0).simd_lt(v1);
    let v3 = f32x16::splat(simd, -151.0).simd_lt(x[0]);
    let v4 = v2 & v3;
    let v5 = v4;
    let v6 = x[0] + f32x16::splat(simd, 12583039.0);
    let v7 = v6 - f32x16::splat(simd, 12583039.0);
    let v8 = x[0] - v7;
    let v9 = v8 * v8;
    let v10 = f32x16::splat(simd, 0.0013391137).mul_add_precise(v8, f32x16::splat(simd, 0.009618841));
    let v11 = f32x16::splat(simd, 0.00015238006).mul_add_precise(v9, v10);
    let v12 = f32x16::splat(simd, 0.055503592).mul_add_precise(v8, f32x16::splat(simd, 0.24022645));
    let v13 = v11.mul_add_precise(v9, v12);
    let v14 = v13.mul_add_precise(v8, f32x16::splat(simd, 0.6931472));
    let v15 = v14.mul_add_precise(v8, f32x16::splat(simd, 1.0));
    let v16 = v6.bitcast::<u32x16<S>>();
    let v17 = v16 << 23;
    let v18 = v17.bitcast::<f32x16<S>>();
    let v19 = v15 * v18;
    let v20 = v2.select(f32x16::splat(simd, 0.0), v19);
    (v20, v5)
}

#[inline(always)]
fn expm1_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = f64x8::splat(simd, 708.0).simd_lt(x[0]);
    let v2 = v1;
    let v3 = x[0].simd_eq(f64x8::splat(simd, 0.0));
    let v4 = x[0].simd_lt(f64x8::splat(simd, -50.0));
    let v5 = v4.select(f64x8::splat(simd, -50.0), x[0]);
    let v6 = v5.mul_add_precise(f64x8::splat(simd, 1.4426950408889634), f64x8::splat(simd, 6755399441056767.0));
    let v7 = v6.bitcast::<u64x8<S>>();
    let v8 = v7 << 52;
    let v9 = v8.bitcast::<f64x8<S>>();
    let v10 = v6 - f64x8::splat(simd, 6755399441056767.0);
    let v11 = v10.mul_add_precise(f64x8::splat(simd, -0.6931471805599453), v5);
    let v12 = v10 * f64x8::splat(simd, -2.3190468138462996e-17);
    let v13 = v11 + v12;
    let v14 = v13 * v13;
    let v15 = f64x8::splat(simd, 2.0919481448961705e-9).mul_add_precise(v13, f64x8::splat(simd, 2.5109151336062306e-8));
    let v16 = v14 * v14;
    let v17 = f64x8::splat(simd, 2.755725925318303e-7).mul_add_precise(v13, f64x8::splat(simd, 2.755724385001198e-6));
    let v18 = f64x8::splat(simd, 2.4801587340580914e-5).mul_add_precise(v13, f64x8::splat(simd, 0.00019841269886523188));
    let v19 = v17.mul_add_precise(v14, v18);
    let v20 = v15.mul_add_precise(v16, v19);
    let v21 = f64x8::splat(simd, 0.0013888888888877453).mul_add_precise(v13, f64x8::splat(simd, 0.008333333333321452));
    let v22 = f64x8::splat(simd, 0.04166666666666668).mul_add_precise(v13, f64x8::splat(simd, 0.16666666666666677));
    let v23 = v21.mul_add_precise(v14, v22);
    let v24 = v20.mul_add_precise(v16, v23);
    let v25 = v24.mul_add_precise(v13, f64x8::splat(simd, 0.5));
    let v26 = v14.mul_add_precise(v25, v12);
    let v27 = v9 - f64x8::splat(simd, 1.0);
    let v28 = v9.mul_add_precise(v11, v27);
    let v29 = v9.mul_add_precise(v26, v28);
    let v30 = v3.select(x[0], v29);
    (v30, v2)
}

#[inline(always)]
fn expm1_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = f32x16::splat(simd, 87.0).simd_lt(x[0]);
    let v2 = v1;
    let v3 = x[0].simd_eq(f32x16::splat(simd, 0.0));
    let v4 = x[0].simd_lt(f32x16::splat(simd, -50.0));
    let v5 = v4.select(f32x16::splat(simd, -50.0), x[0]);
    let v6 = v5.mul_add_precise(f32x16::splat(simd, 1.442695), f32x16::splat(simd, 12583039.0));
    let v7 = v6.bitcast::<u32x16<S>>();
    let v8 = v7 << 23;
    let v9 = v8.bitcast::<f32x16<S>>();
    let v10 = v6 - f32x16::splat(simd, 12583039.0);
    let v11 = v10.mul_add_precise(f32x16::splat(simd, -0.6931472), v5);
    let v12 = v10 * f32x16::splat(simd, 1.9046542e-9);
    let v13 = v11 + v12;
    let v14 = v13 * v13;
    let v15 = f32x16::splat(simd, 0.0013933693).mul_add_precise(v13, f32x16::splat(simd, 0.008333191));
    let v16 = f32x16::splat(simd, 0.00019959324).mul_add_precise(v14, v15);
    let v17 = f32x16::splat(simd, 0.041666478).mul_add_precise(v13, f32x16::splat(simd, 0.16666667));
    let v18 = v16.mul_add_precise(v14, v17);
    let v19 = v18.mul_add_precise(v13, f32x16::splat(simd, 0.5));
    let v20 = v14.mul_add_precise(v19, v12);
    let v21 = v9 - f32x16::splat(simd, 1.0);
    let v22 = v9.mul_add_precise(v11, v21);
    let v23 = v9.mul_add_precise(v20, v22);
    let v24 = v3.select(x[0], v23);
    (v24, v2)
}

#[inline(always)]
fn log_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].simd_lt(f64x8::splat(simd, 2.2250738585072014e-308));
    let v2 = f64x8::splat(simd, 4e307).simd_lt(x[0]);
    let v3 = v1 | v2;
    let v4 = v3;
    let v5 = x[0].bitcast::<u64x8<S>>();
    let v6 = v5 + u64x8::splat(simd, 2638147582215219);
    let v7 = v6 >> 52;
    let v8 = v7 | u64x8::splat(simd, 4843621399236968448);
    let v9 = v8.bitcast::<f64x8<S>>();
    let v10 = v9 - f64x8::splat(simd, 6755399441056767.0);
    let v11 = u64x8::splat(simd, 2046) - v7;
    let v12 = v11 << 52;
    let v13 = v12.bitcast::<f64x8<S>>();
    let v14 = x[0].mul_add_precise(v13, f64x8::splat(simd, -1.0));
    let v15 = v14 * f64x8::splat(simd, 0.5);
    let v16 = -v15;
    let v17 = v14 + f64x8::splat(simd, 2.0);
    let v18 = v14 / v17;
    let v19 = v18 * v18;
    let v20 = v19 * v19;
    let v21 = f64x8::splat(simd, 0.15313886090294743).mul_add_precise(v19, f64x8::splat(simd, 0.181835713839169));
    let v22 = f64x8::splat(simd, 0.14797471593402337).mul_add_precise(v20, v21);
    let v23 = v20 * v20;
    let v24 = f64x8::splat(simd, 0.2222219842096405).mul_add_precise(v19, f64x8::splat(simd, 0.2857142874409988));
    let v25 = f64x8::splat(simd, 0.39999999999405383).mul_add_precise(v19, f64x8::splat(simd, 0.6666666666666736));
    let v26 = v24.mul_add_precise(v20, v25);
    let v27 = v22.mul_add_precise(v23, v26);
    let v28 = v15 * v14;
    let v29 = v19.mul_add_precise(v27, v28);
    let v30 = v10 * f64x8::splat(simd, 2.3190468138462996e-17);
    let v31 = v18.mul_add_precise(v29, v30);
    let v32 = v16.mul_add_precise(v14, v31);
    let v33 = v14 + v32;
    let v34 = v10.mul_add_precise(f64x8::splat(simd, 0.6931471805599453), v33);
    (v34, v4)
}

#[inline(always)]
fn log_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].simd_lt(f32x16::splat(simd, 1.1754944e-38));
    let v2 = f32x16::splat(simd, 8e37).simd_lt(x[0]);
    let v3 = v1 | v2;
    let v4 = v3;
    let v5 = x[0].bitcast::<u32x16<S>>();
    let v6 = v5 + u32x16::splat(simd, 4913933);
    let v7 = v6 >> 23;
    let v8 = v7 | u32x16::splat(simd, 1262485504);
    let v9 = v8.bitcast::<f32x16<S>>();
    let v10 = v9 - f32x16::splat(simd, 12583039.0);
    let v11 = u32x16::splat(simd, 254) - v7;
    let v12 = v11 << 23;
    let v13 = v12.bitcast::<f32x16<S>>();
    let v14 = x[0].mul_add_precise(v13, f32x16::splat(simd, -1.0));
    let v15 = v14 * f32x16::splat(simd, 0.5);
    let v16 = -v15;
    let v17 = v14 + f32x16::splat(simd, 2.0);
    let v18 = v14 / v17;
    let v19 = v18 * v18;
    let v20 = f32x16::splat(simd, 0.29870695).mul_add_precise(v19, f32x16::splat(simd, 0.39977586));
    let v21 = v20.mul_add_precise(v19, f32x16::splat(simd, 0.66666776));
    let v22 = v15 * v14;
    let v23 = v19.mul_add_precise(v21, v22);
    let v24 = v10 * f32x16::splat(simd, -1.9046542e-9);
    let v25 = v18.mul_add_precise(v23, v24);
    let v26 = v16.mul_add_precise(v14, v25);
    let v27 = v14 + v26;
    let v28 = v10.mul_add_precise(f32x16::splat(simd, 0.6931472), v27);
    (v28, v4)
}

#[inline(always)]
fn log2_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].simd_lt(f64x8::splat(simd, 2.2250738585072014e-308));
    let v2 = f64x8::splat(simd, 4e307).simd_lt(x[0]);
    let v3 = v1 | v2;
    let v4 = v3;
    let v5 = x[0].bitcast::<u64x8<S>>();
    let v6 = v5 + u64x8::splat(simd, 2638147582215219);
    let v7 = v6 >> 52;
    let v8 = v7 | u64x8::splat(simd, 4843621399236968448);
    let v9 = v8.bitcast::<f64x8<S>>();
    let v10 = v9 - f64x8::splat(simd, 6755399441056767.0);
    let v11 = u64x8::splat(simd, 2046) - v7;
    let v12 = v11 << 52;
    let v13 = v12.bitcast::<f64x8<S>>();
    let v14 = x[0].mul_add_precise(v13, f64x8::splat(simd, -1.0));
    let v15 = v14 * f64x8::splat(simd, 0.5);
    let v16 = -v15;
    let v17 = v14 + f64x8::splat(simd, 2.0);
    let v18 = v14 / v17;
    let v19 = v18 * v18;
    let v20 = v19 * v19;
    let v21 = f64x8::splat(simd, 0.15313886090294743).mul_add_precise(v19, f64x8::splat(simd, 0.181835713839169));
    let v22 = f64x8::splat(simd, 0.14797471593402337).mul_add_precise(v20, v21);
    let v23 = v20 * v20;
    let v24 = f64x8::splat(simd, 0.2222219842096405).mul_add_precise(v19, f64x8::splat(simd, 0.2857142874409988));
    let v25 = f64x8::splat(simd, 0.39999999999405383).mul_add_precise(v19, f64x8::splat(simd, 0.6666666666666736));
    let v26 = v24.mul_add_precise(v20, v25);
    let v27 = v22.mul_add_precise(v23, v26);
    let v28 = v15 * v14;
    let v29 = v19.mul_add_precise(v27, v28);
    let v30 = v18.mul_add_precise(v29, f64x8::splat(simd, -0.0));
    let v31 = v16.mul_add_precise(v14, v30);
    let v32 = v14 * f64x8::splat(simd, 2.0355273740931033e-17);
    let v33 = v31.mul_add_precise(f64x8::splat(simd, 1.4426950408889634), v32);
    let v34 = v14.mul_add_precise(f64x8::splat(simd, 1.4426950408889634), v33);
    let v35 = v10 + v34;
    (v35, v4)
}

#[inline(always)]
fn log2_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].simd_lt(f32x16::splat(simd, 1.1754944e-38));
    let v2 = f32x16::splat(simd, 8e37).simd_lt(x[0]);
    let v3 = v1 | v2;
    let v4 = v3;
    let v5 = x[0].bitcast::<u32x16<S>>();
    let v6 = v5 + u32x16::splat(simd, 4913933);
    let v7 = v6 >> 23;
    let v8 = v7 | u32x16::splat(simd, 1262485504);
    let v9 = v8.bitcast::<f32x16<S>>();
    let v10 = v9 - f32x16::splat(simd, 12583039.0);
    let v11 = u32x16::splat(simd, 254) - v7;
    let v12 = v11 << 23;
    let v13 = v12.bitcast::<f32x16<S>>();
    let v14 = x[0].mul_add_precise(v13, f32x16::splat(simd, -1.0));
    let v15 = v14 * f32x16::splat(simd, 0.5);
    let v16 = -v15;
    let v17 = v14 + f32x16::splat(simd, 2.0);
    let v18 = v14 / v17;
    let v19 = v18 * v18;
    let v20 = f32x16::splat(simd, 0.29870695).mul_add_precise(v19, f32x16::splat(simd, 0.39977586));
    let v21 = v20.mul_add_precise(v19, f32x16::splat(simd, 0.66666776));
    let v22 = v15 * v14;
    let v23 = v19.mul_add_precise(v21, v22);
    let v24 = v18.mul_add_precise(v23, f32x16::splat(simd, -0.0));
    let v25 = v16.mul_add_precise(v14, v24);
    let v26 = v14 * f32x16::splat(simd, 1.925963e-8);
    let v27 = v25.mul_add_precise(f32x16::splat(simd, 1.442695), v26);
    let v28 = v14.mul_add_precise(f32x16::splat(simd, 1.442695), v27);
    let v29 = v10 + v28;
    (v29, v4)
}

#[inline(always)]
fn log10_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].simd_lt(f64x8::splat(simd, 2.2250738585072014e-308));
    let v2 = f64x8::splat(simd, 4e307).simd_lt(x[0]);
    let v3 = v1 | v2;
    let v4 = v3;
    let v5 = x[0].bitcast::<u64x8<S>>();
    let v6 = v5 + u64x8::splat(simd, 2638147582215219);
    let v7 = v6 >> 52;
    let v8 = v7 | u64x8::splat(simd, 4843621399236968448);
    let v9 = v8.bitcast::<f64x8<S>>();
    let v10 = v9 - f64x8::splat(simd, 6755399441056767.0);
    let v11 = u64x8::splat(simd, 2046) - v7;
    let v12 = v11 << 52;
    let v13 = v12.bitcast::<f64x8<S>>();
    let v14 = x[0].mul_add_precise(v13, f64x8::splat(simd, -1.0));
    let v15 = v14 * f64x8::splat(simd, 0.5);
    let v16 = -v15;
    let v17 = v14 + f64x8::splat(simd, 2.0);
    let v18 = v14 / v17;
    let v19 = v18 * v18;
    let v20 = v19 * v19;
    let v21 = f64x8::splat(simd, 0.15313886090294743).mul_add_precise(v19, f64x8::splat(simd, 0.181835713839169));
    let v22 = f64x8::splat(simd, 0.14797471593402337).mul_add_precise(v20, v21);
    let v23 = v20 * v20;
    let v24 = f64x8::splat(simd, 0.2222219842096405).mul_add_precise(v19, f64x8::splat(simd, 0.2857142874409988));
    let v25 = f64x8::splat(simd, 0.39999999999405383).mul_add_precise(v19, f64x8::splat(simd, 0.6666666666666736));
    let v26 = v24.mul_add_precise(v20, v25);
    let v27 = v22.mul_add_precise(v23, v26);
    let v28 = v15 * v14;
    let v29 = v19.mul_add_precise(v27, v28);
    let v30 = v18.mul_add_precise(v29, f64x8::splat(simd, -0.0));
    let v31 = v16.mul_add_precise(v14, v30);
    let v32 = v10 * f64x8::splat(simd, -2.8037281277851704e-18);
    let v33 = v14.mul_add_precise(f64x8::splat(simd, 1.098319650216765e-17), v32);
    let v34 = v31.mul_add_precise(f64x8::splat(simd, 0.4342944819032518), v33);
    let v35 = v14.mul_add_precise(f64x8::splat(simd, 0.4342944819032518), v34);
    let v36 = v10.mul_add_precise(f64x8::splat(simd, 0.3010299956639812), v35);
    (v36, v4)
}

#[inline(always)]
fn log10_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].simd_lt(f32x16::splat(simd, 1.1754944e-38));
    let v2 = f32x16::splat(simd, 8e37).simd_lt(x[0]);
    let v3 = v1 | v2;
    let v4 = v3;
    let v5 = x[0].bitcast::<u32x16<S>>();
    let v6 = v5 + u32x16::splat(simd, 4913933);
    let v7 = v6 >> 23;
    let v8 = v7 | u32x16::splat(simd, 1262485504);
    let v9 = v8.bitcast::<f32x16<S>>();
    let v10 = v9 - f32x16::splat(simd, 12583039.0);
    let v11 = u32x16::splat(simd, 254) - v7;
    let v12 = v11 << 23;
    let v13 = v12.bitcast::<f32x16<S>>();
    let v14 = x[0].mul_add_precise(v13, f32x16::splat(simd, -1.0));
    let v15 = v14 * f32x16::splat(simd, 0.5);
    let v16 = -v15;
    let v17 = v14 + f32x16::splat(simd, 2.0);
    let v18 = v14 / v17;
    let v19 = v18 * v18;
    let v20 = f32x16::splat(simd, 0.29870695).mul_add_precise(v19, f32x16::splat(simd, 0.39977586));
    let v21 = v20.mul_add_precise(v19, f32x16::splat(simd, 0.66666776));
    let v22 = v15 * v14;
    let v23 = v19.mul_add_precise(v21, v22);
    let v24 = v18.mul_add_precise(v23, f32x16::splat(simd, -0.0));
    let v25 = v16.mul_add_precise(v14, v24);
    let v26 = v10 * f32x16::splat(simd, -1.4320989e-8);
    let v27 = v14.mul_add_precise(f32x16::splat(simd, -1.010305e-8), v26);
    let v28 = v25.mul_add_precise(f32x16::splat(simd, 0.4342945), v27);
    let v29 = v14.mul_add_precise(f32x16::splat(simd, 0.4342945), v28);
    let v30 = v10.mul_add_precise(f32x16::splat(simd, 0.30103), v29);
    (v30, v4)
}

#[inline(always)]
fn log1p_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].simd_le(f64x8::splat(simd, -1.0));
    let v2 = f64x8::splat(simd, 4e307).simd_lt(x[0]);
    let v3 = v1 | v2;
    let v4 = v3;
    let v5 = x[0] + f64x8::splat(simd, 1.0);
    let v6 = x[0].simd_eq(f64x8::splat(simd, 0.0));
    let v7 = v5.bitcast::<u64x8<S>>();
    let v8 = v7 + u64x8::splat(simd, 2638147582215219);
    let v9 = v8 >> 52;
    let v10 = v9 | u64x8::splat(simd, 4843621399236968448);
    let v11 = v10.bitcast::<f64x8<S>>();
    let v12 = v11 - f64x8::splat(simd, 6755399441056767.0);
    let v13 = u64x8::splat(simd, 2046) - v9;
    let v14 = v13 << 52;
    let v15 = v14.bitcast::<f64x8<S>>();
    let v16 = v15 - f64x8::splat(simd, 1.0);
    let v17 = x[0].mul_add_precise(v15, v16);
    let v18 = v17 * f64x8::splat(simd, 0.5);
    let v19 = -v18;
    let v20 = v17 + f64x8::splat(simd, 2.0);
    let v21 = v17 / v20;
    let v22 = v21 * v21;
    let v23 = v22 * v22;
    let v24 = f64x8::splat(simd, 0.15313886090294743).mul_add_precise(v22, f64x8::splat(simd, 0.181835713839169));
    let v25 = f64x8::splat(simd, 0.14797471593402337).mul_add_precise(v23, v24);
    let v26 = v23 * v23;
    let v27 = f64x8::splat(simd, 0.2222219842096405).mul_add_precise(v22, f64x8::splat(simd, 0.2857142874409988));
    let v28 = f64x8::splat(simd, 0.39999999999405383).mul_add_precise(v22, f64x8::splat(simd, 0.6666666666666736));
    let v29 = v27.mul_add_precise(v23, v28);
    let v30 = v25.mul_add_precise(v26, v29);
    let v31 = v18 * v17;
    let v32 = v22.mul_add_precise(v30, v31);
    let v33 = v12 * f64x8::splat(simd, 2.3190468138462996e-17);
    let v34 = v21.mul_add_precise(v32, v33);
    let v35 = v19.mul_add_precise(v17, v34);
    let v36 = v17 + v35;
    let v37 = v12.mul_add_precise(f64x8::splat(simd, 0.6931471805599453), v36);
    let v38 = v6.select(x[0], v37);
    (v38, v4)
}

#[inline(always)]
fn log1p_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].simd_le(f32x16::splat(simd, -1.0));
    let v2 = f32x16::splat(simd, 8e37).simd_lt(x[0]);
    let v3 = v1 | v2;
    let v4 = v3;
    let v5 = x[0] + f32x16::splat(simd, 1.0);
    let v6 = x[0].simd_eq(f32x16::splat(simd, 0.0));
    let v7 = v5.bitcast::<u32x16<S>>();
    let v8 = v7 + u32x16::splat(simd, 4913933);
    let v9 = v8 >> 23;
    let v10 = v9 | u32x16::splat(simd, 1262485504);
    let v11 = v10.bitcast::<f32x16<S>>();
    let v12 = v11 - f32x16::splat(simd, 12583039.0);
    let v13 = u32x16::splat(simd, 254) - v9;
    let v14 = v13 << 23;
    let v15 = v14.bitcast::<f32x16<S>>();
    let v16 = v15 - f32x16::splat(simd, 1.0);
    let v17 = x[0].mul_add_precise(v15, v16);
    let v18 = v17 * f32x16::splat(simd, 0.5);
    let v19 = -v18;
    let v20 = v17 + f32x16::splat(simd, 2.0);
    let v21 = v17 / v20;
    let v22 = v21 * v21;
    let v23 = f32x16::splat(simd, 0.29870695).mul_add_precise(v22, f32x16::splat(simd, 0.39977586));
    let v24 = v23.mul_add_precise(v22, f32x16::splat(simd, 0.66666776));
    let v25 = v18 * v17;
    let v26 = v22.mul_add_precise(v24, v25);
    let v27 = v12 * f32x16::splat(simd, -1.9046542e-9);
    let v28 = v21.mul_add_precise(v26, v27);
    let v29 = v19.mul_add_precise(v17, v28);
    let v30 = v17 + v29;
    let v31 = v12.mul_add_precise(f32x16::splat(simd, 0.6931472), v30);
    let v32 = v6.select(x[0], v31);
    (v32, v4)
}

#[inline(always)]
fn power_f64<S: Simd>(simd: S, x: [f64x8<S>; 2]) -> (f64x8<S>, mask64x8<S>) {
    let v2 = f64x8::splat(simd, 2.2250738585072014e-308).simd_le(x[0]);
    let v3 = x[0].simd_lt(f64x8::splat(simd, f64::INFINITY));
    let v4 = v2 & v3;
    let v5 = x[0].bitcast::<u64x8<S>>();
    let v6 = v5 + u64x8::splat(simd, 2621235720617984);
    let v7 = v6 & u64x8::splat(simd, 4503599627370495);
    let v8 = v7 + u64x8::splat(simd, 4604561183079399424);
    let v9 = v8.bitcast::<f64x8<S>>();
    let v10 = v6 >> 45;
    let v11 = v10 & u64x8::splat(simd, 127);
    let v12 = v11.bitcast::<i64x8<S>>();
    let v13 = looked_up(simd, &TABLE_0, v12);
    let v14 = v9.mul_add_precise(v13, f64x8::splat(simd, -1.0));
    let v15 = v14 * f64x8::splat(simd, -0.5);
    let v16 = v6 >> 52;
    let v17 = v16 | u64x8::splat(simd, 4843621399236968448);
    let v18 = v17.bitcast::<f64x8<S>>();
    let v19 = v18 - f64x8::splat(simd, 6755399441056767.0);
    let v20 = looked_up(simd, &TABLE_1, v12);
    let v21 = v19.mul_add_precise(f64x8::splat(simd, 0.6931471805598903), v20);
    let v22 = v21 + v14;
    let v23 = v15.mul_add_precise(v14, v22);
    let v24 = v14 * v14;
    let v25 = v24 * v14;
    let v26 = f64x8::splat(simd, -0.12500954100125702).mul_add_precise(v14, f64x8::splat(simd, 0.1428570733349806));
    let v27 = f64x8::splat(simd, 0.11184615520042576).mul_add_precise(v24, v26);
    let v28 = v24 * v24;
    let v29 = f64x8::splat(simd, -0.16666666638289931).mul_add_precise(v14, f64x8::splat(simd, 0.20000000000206086));
    let v30 = f64x8::splat(simd, -0.25000000000000255).mul_add_precise(v14, f64x8::splat(simd, 0.3333333333333333));
    let v31 = v29.mul_add_precise(v24, v30);
    let v32 = v27.mul_add_precise(v28, v31);
    let v33 = v22 - v23;
    let v34 = v15.mul_add_precise(v14, v33);
    let v35 = v21 - v22;
    let v36 = v35 + v14;
    let v37 = looked_up(simd, &TABLE_2, v12);
    let v38 = v19.mul_add_precise(f64x8::splat(simd, 5.497923018708371e-14), v37);
    let v39 = v36 + v38;
    let v40 = v34 + v39;
    let v41 = v25.mul_add_precise(v32, v40);
    let v42 = v23 + v41;
    let v43 = v42 * x[1];
    let v44 = v43.abs();
    let v45 = v44.simd_lt(f64x8::splat(simd, 708.0));
    let v46 = v4 & v45;
    let v47 = v5.simd_eq(u64x8::splat(simd, 0));
    let v48 = f64x8::splat(simd, 0.0).simd_lt(x[1]);
    let v49 = v47 & v48;
    let v50 = v46 | v49;
    let v51 = !v50;
    let v52 = v51;
    let v53 = v43.mul_add_precise(f64x8::splat(simd, 92.33248261689366), f64x8::splat(simd, 6755399441055744.0));
    let v54 = v53.bitcast::<u64x8<S>>();
    let v55 = v54 & u64x8::splat(simd, 63);
    let v56 = v55.bitcast::<i64x8<S>>();
    let v57 = looked_up(simd, &TABLE_3, v56);
    let v58 = v53 - f64x8::splat(simd, 6755399441055744.0);
    let v59 = v58.mul_add_precise(f64x8::splat(simd, -0.010830424696249145), v43);
    let v60 = v23 - v42;
    let v61 = v60 + v41;
    let v62 = -v43;
    let v63 = v42.mul_add_precise(x[1], v62);
    let v64 = v61.mul_add_precise(x[1], v63);
    let v65 = v58.mul_add_precise(f64x8::splat(simd, -3.623510646634843e-19), v64);
    let v66 = v59 + v65;
    let v67 = v66 * v66;
    let v68 = f64x8::splat(simd, 0.008333342199031552).mul_add_precise(v66, f64x8::splat(simd, 0.04166672458813315));
    let v69 = f64x8::splat(simd, 0.16666666666657423).mul_add_precise(v66, f64x8::splat(simd, 0.4999999999994608));
    let v70 = v68.mul_add_precise(v67, v69);
    let v71 = looked_up(simd, &TABLE_4, v56);
    let v72 = v66 + v71;
    let v73 = v67.mul_add_precise(v70, v72);
    let v74 = v57.mul_add_precise(v73, v57);
    let v75 = v58 * f64x8::splat(simd, 0.015625);
    let v76 = v75.floor();
    let v77 = v76 + f64x8::splat(simd, 6755399441056767.0);
    let v78 = v77.bitcast::<u64x8<S>>();
    let v79 = v78 << 52;
    let v80 = v79.bitcast::<f64x8<S>>();
    let v81 = v74 * v80;
    let v82 = v49.select(f64x8::splat(simd, 0.0), v81);
    (v82, v52)
}

#[inline(always)]
fn power_f32<S: Simd>(simd: S, x: [f32x8<S>; 2]) -> (f32x8<S>, mask32x8<S>) {
    let v2 = f32x8::splat(simd, 0.0).simd_lt(x[0]);
    let v3 = x[0].simd_lt(f32x8::splat(simd, f32::INFINITY));
    let v4 = v2 & v3;
    let v5 = x[1].abs();
    let v6 = v5.simd_lt(f32x8::splat(simd, f32::INFINITY));
    let v7 = v4 & v6;
    let v8 = x[0].bitcast::<u32x8<S>>();
    let v9 = v8.simd_eq(u32x8::splat(simd, 0));
    let v10 = f32x8::splat(simd, 0.0).simd_lt(x[1]);
    let v11 = v9 & v10;
    let v12 = v7 | v11;
    let v13 = !v12;
    let v14 = v13;
    let v15 = widened(x[1]);
    let v16 = widened(x[0]);
    let v17 = v16.bitcast::<u64x8<S>>();
    let v18 = v17 + u64x8::splat(simd, 2638147582215219);
    let v19 = v18 >> 52;
    let v20 = u64x8::splat(simd, 2046) - v19;
    let v21 = v20 << 52;
    let v22 = v21.bitcast::<f64x8<S>>();
    let v23 = v16.mul_add_precise(v22, f64x8::splat(simd, -1.0));
    let v24 = v16.mul_add_precise(v22, f64x8::splat(simd, 1.0));
    let v25 = v23 / v24;
    let v26 = v25 * v25;
    let v27 = v26 * v26;
    let v28 = f64x8::splat(simd, 0.4116728840456134).mul_add_precise(v26, f64x8::splat(simd, 0.5770835819361301));
    let v29 = f64x8::splat(simd, 0.34072729835382953).mul_add_precise(v27, v28);
    let v30 = f64x8::splat(simd, 0.9617966733595605).mul_add_precise(v26, f64x8::splat(simd, 2.88539008179007));
    let v31 = v29.mul_add_precise(v27, v30);
    let v32 = v19 | u64x8::splat(simd, 4843621399236968448);
    let v33 = v32.bitcast::<f64x8<S>>();
    let v34 = v33 - f64x8::splat(simd, 6755399441056767.0);
    let v35 = v25.mul_add_precise(v31, v34);
    let v36 = v15 * v35;
    let v37 = f64x8::splat(simd, 200.0).simd_lt(v36);
    let v38 = v37.select(f64x8::splat(simd, 200.0), v36);
    let v39 = v38.simd_lt(f64x8::splat(simd, -200.0));
    let v40 = v39.select(f64x8::splat(simd, -200.0), v38);
    let v41 = v40 + f64x8::splat(simd, 6755399441056767.0);
    let v42 = v41 - f64x8::splat(simd, 6755399441056767.0);
    let v43 = v40 - v42;
    let v44 = v43 * v43;
    let v45 = f64x8::splat(simd, 0.00015466918102001025).mul_add_precise(v43, f64x8::splat(simd, 0.0013334079942130953));
    let v46 = f64x8::splat(simd, 1.5165811795958255e-5).mul_add_precise(v44, v45);
    let v47 = v44 * v44;
    let v48 = f64x8::splat(simd, 0.009618037520310393).mul_add_precise(v43, f64x8::splat(simd, 0.05550410157850253));
    let v49 = f64x8::splat(simd, 0.2402265107197923).mul_add_precise(v43, f64x8::splat(simd, 0.6931471807889881));
    let v50 = v48.mul_add_precise(v44, v49);
    let v51 = v46.mul_add_precise(v47, v50);
    let v52 = v43.mul_add_precise(v51, f64x8::splat(simd, 1.0));
    let v53 = v41.bitcast::<u64x8<S>>();
    let v54 = v53 << 52;
    let v55 = v54.bitcast::<f64x8<S>>();
    let v56 = v52 * v55;
    let v57 = narrowed(v56);
    let v58 = v11.select(f32x8::splat(simd, 0.0), v57);
    (v58, v14)
}

#[inline(always)]
fn cbrt_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = v1.simd_lt(f64x8::splat(simd, 2.2250738585072014e-308));
    let v3 = f64x8::splat(simd, 4e307).simd_lt(v1);
    let v4 = v2 | v3;
    let v5 = x[0].simd_ne(f64x8::splat(simd, 0.0));
    let v6 = v4 & v5;
    let v7 = v6;
    let v8 = x[0].simd_eq(f64x8::splat(simd, 0.0));
    let v9 = v1.bitcast::<u64x8<S>>();
    let v10 = v9 + u64x8::splat(simd, 2638147582215219);
    let v11 = v10 >> 52;
    let v12 = u64x8::splat(simd, 2046) - v11;
    let v13 = v12 << 52;
    let v14 = v13.bitcast::<f64x8<S>>();
    let v15 = v1 * v14;
    let v16 = f64x8::splat(simd, 0.05737916752696037).mul_add_precise(v15, f64x8::splat(simd, -0.2877165973186493));
    let v17 = v15 * v15;
    let v18 = f64x8::splat(simd, 0.7369896769523621).mul_add_precise(v15, f64x8::splat(simd, 0.4934133291244507));
    let v19 = v16.mul_add_precise(v17, v18);
    let v20 = v11 | u64x8::splat(simd, 4843621399236968448);
    let v21 = v20.bitcast::<f64x8<S>>();
    let v22 = v21 - f64x8::splat(simd, 6755399441056767.0);
    let v23 = v22 * f64x8::splat(simd, 0.3333333333333333);
    let v24 = v23.round_ties_even();
    let v25 = v24.mul_add_precise(f64x8::splat(simd, -3.0), v22);
    let v26 = f64x8::splat(simd, 0.02681078793948648).mul_add_precise(v25, f64x8::splat(simd, 0.23311026195538673));
    let v27 = v26.mul_add_precise(v25, f64x8::splat(simd, 1.0));
    let v28 = v19 * v27;
    let v29 = v28 * v28;
    let v30 = -v29;
    let v31 = v28.mul_add_precise(v28, v30);
    let v32 = -v31;
    let v33 = v25 + f64x8::splat(simd, 6755399441056767.0);
    let v34 = v33.bitcast::<u64x8<S>>();
    let v35 = v34 << 52;
    let v36 = v35.bitcast::<f64x8<S>>();
    let v37 = v15 * v36;
    let v38 = v30.mul_add_precise(v28, v37);
    let v39 = v32.mul_add_precise(v28, v38);
    let v40 = v39 / v37;
    let v41 = v28 * v40;
    let v42 = f64x8::splat(simd, 0.1440329218106996).mul_add_precise(v40, f64x8::splat(simd, 0.1728395061728395));
    let v43 = v40 * v40;
    let v44 = f64x8::splat(simd, 0.2222222222222222).mul_add_precise(v40, f64x8::splat(simd, 0.3333333333333333));
    let v45 = v42.mul_add_precise(v43, v44);
    let v46 = v41.mul_add_precise(v45, v28);
    let v47 = v24 + f64x8::splat(simd, 6755399441056767.0);
    let v48 = v47.bitcast::<u64x8<S>>();
    let v49 = v48 << 52;
    let v50 = v49.bitcast::<f64x8<S>>();
    let v51 = v46 * v50;
    let v52 = v51.copysign(x[0]);
    let v53 = v8.select(x[0], v52);
    (v53, v7)
}

#[inline(always)]
fn cbrt_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].abs();
    let v2 = v1.simd_lt(f32x16::splat(simd, 1.1754944e-38));
    let v3 = f32x16::splat(simd, 8e37).simd_lt(v1);
    let v4 = v2 | v3;
    let v5 = x[0].simd_ne(f32x16::splat(simd, 0.0));
    let v6 = v4 & v5;
    let v7 = v6;
    let v8 = x[0].simd_eq(f32x16::splat(simd, 0.0));
    let v9 = v1.bitcast::<u32x16<S>>();
    let v10 = v9 + u32x16::splat(simd, 4913933);
    let v11 = v10 >> 23;
    let v12 = u32x16::splat(simd, 254) - v11;
    let v13 = v12 << 23;
    let v14 = v13.bitcast::<f32x16<S>>();
    let v15 = v1 * v14;
    let v16 = f32x16::splat(simd, 0.057379168).mul_add_precise(v15, f32x16::splat(simd, -0.2877166));
    let v17 = v15 * v15;
    let v18 = f32x16::splat(simd, 0.7369897).mul_add_precise(v15, f32x16::splat(simd, 0.49341333));
    let v19 = v16.mul_add_precise(v17, v18);
    let v20 = v11 | u32x16::splat(simd, 1262485504);
    let v21 = v20.bitcast::<f32x16<S>>();
    let v22 = v21 - f32x16::splat(simd, 12583039.0);
    let v23 = v22 * f32x16::splat(simd, 0.33333334);
    let v24 = v23.round_ties_even();
    let v25 = v24.mul_add_precise(f32x16::splat(simd, -3.0), v22);
    let v26 = f32x16::splat(simd, 0.026810788).mul_add_precise(v25, f32x16::splat(simd, 0.23311026));
    let v27 = v26.mul_add_precise(v25, f32x16::splat(simd, 1.0));
    let v28 = v19 * v27;
    let v29 = v28 * v28;
    let v30 = -v29;
    let v31 = v28.mul_add_precise(v28, v30);
    let v32 = -v31;
    let v33 = v25 + f32x16::splat(simd, 12583039.0);
    let v34 = v33.bitcast::<u32x16<S>>();
    let v35 = v34 << 23;
    let v36 = v35.bitcast::<f32x16<S>>();
    let v37 = v15 * v36;
    let v38 = v30.mul_add_precise(v28, v37);
    let v39 = v32.mul_add_precise(v28, v38);
    let v40 = v39 / v37;
    let v41 = v28 * v40;
    let v42 = f32x16::splat(simd, 0.22222222).mul_add_precise(v40, f32x16::splat(simd, 0.33333334));
    let v43 = v41.mul_add_precise(v42, v28);
    let v44 = v24 + f32x16::splat(simd, 12583039.0);
    let v45 = v44.bitcast::<u32x16<S>>();
    let v46 = v45 << 23;
    let v47 = v46.bitcast::<f32x16<S>>();
    let v48 = v43 * v47;
    let v49 = v48.copysign(x[0]);
    let v50 = v8.select(x[0], v49);
    (v50, v7)
}

#[inline(always)]
fn sin_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = f64x8::splat(simd, 26000000.0).simd_lt(v1);
    let v3 = v2;
    let v4 = v1.mul_add_precise(f64x8::splat(simd, 0.6366197723675814), f64x8::splat(simd, 6755399441055744.0));
    let v5 = v4.bitcast::<u64x8<S>>();
    let v6 = v5 & u64x8::splat(simd, 1);
    let v7 = v6.simd_eq(u64x8::splat(simd, 0));
    let v8 = v4 - f64x8::splat(simd, 6755399441055744.0);
    let v9 = v8.mul_add_precise(f64x8::splat(simd, -1.5707963267948966), v1);
    let v10 = v8.mul_add_precise(f64x8::splat(simd, -6.12323399409214e-17), v9);
    let v11 = v10 * v10;
    let v12 = v10 * v11;
    let v13 = v11 * v11;
    let v14 = f64x8::splat(simd, -2.5050746453348854e-8).mul_add_precise(v11, f64x8::splat(simd, 2.7557313607067274e-6));
    let v15 = f64x8::splat(simd, 1.589618977343222e-10).mul_add_precise(v13, v14);
    let v16 = f64x8::splat(simd, -0.00019841269829520692).mul_add_precise(v11, f64x8::splat(simd, 0.008333333333321973));
    let v17 = v15.mul_add_precise(v13, v16);
    let v18 = v17.mul_add_precise(v11, f64x8::splat(simd, -0.1666666666666663));
    let v19 = v9 - v10;
    let v20 = v8.mul_add_precise(f64x8::splat(simd, -6.12323399409214e-17), v19);
    let v21 = v8.mul_add_precise(f64x8::splat(simd, -1.6446256936324258e-26), v20);
    let v22 = v10 * f64x8::splat(simd, -0.5);
    let v23 = v22.mul_add_precise(v10, f64x8::splat(simd, 1.0));
    let v24 = v21 * v23;
    let v25 = v12.mul_add_precise(v18, v24);
    let v26 = v10 + v25;
    let v27 = f64x8::splat(simd, -1.1359087310084711e-11).mul_add_precise(v11, f64x8::splat(simd, 2.0875711542211635e-9));
    let v28 = f64x8::splat(simd, -2.755731425770238e-7).mul_add_precise(v11, f64x8::splat(simd, 2.4801587289117357e-5));
    let v29 = v27.mul_add_precise(v13, v28);
    let v30 = f64x8::splat(simd, -0.001388888888887346).mul_add_precise(v11, f64x8::splat(simd, 0.041666666666666595));
    let v31 = v29.mul_add_precise(v13, v30);
    let v32 = -v10;
    let v33 = f64x8::splat(simd, 1.0) - v23;
    let v34 = v22.mul_add_precise(v10, v33);
    let v35 = v32.mul_add_precise(v21, v34);
    let v36 = v13.mul_add_precise(v31, v35);
    let v37 = v23 + v36;
    let v38 = v7.select(v26, v37);
    let v39 = v38.bitcast::<u64x8<S>>();
    let v40 = v5 << 62;
    let v41 = x[0].bitcast::<u64x8<S>>();
    let v42 = v40 ^ v41;
    let v43 = v42 & u64x8::splat(simd, 9223372036854775808);
    let v44 = v39 ^ v43;
    let v45 = v44.bitcast::<f64x8<S>>();
    (v45, v3)
}

#[inline(always)]
fn sin_f32<S: Simd>(simd: S, x: [f32x8<S>; 1]) -> (f32x8<S>, mask32x8<S>) {
    let v1 = x[0].abs();
    let v2 = f32x8::splat(simd, 26000000.0).simd_lt(v1);
    let v3 = v2;
    let v4 = widened(x[0]);
    let v5 = v4.mul_add_precise(f64x8::splat(simd, 0.3183098861837907), f64x8::splat(simd, 6755399441055744.0));
    let v6 = v5 - f64x8::splat(simd, 6755399441055744.0);
    let v7 = v6.mul_add_precise(f64x8::splat(simd, -3.141592653589793), v4);
    let v8 = v6.mul_add_precise(f64x8::splat(simd, -1.2246467991473532e-16), v7);
    let v9 = v8 * v8;
    let v10 = v9 * v9;
    let v11 = f64x8::splat(simd, 2.7526451246201877e-6).mul_add_precise(v9, f64x8::splat(simd, -0.0001984089035175155));
    let v12 = f64x8::splat(simd, -2.3906609964547282e-8).mul_add_precise(v10, v11);
    let v13 = f64x8::splat(simd, 0.008333331289190296).mul_add_precise(v9, f64x8::splat(simd, -0.16666666630686114));
    let v14 = v12.mul_add_precise(v10, v13);
    let v15 = v9.mul_add_precise(v14, f64x8::splat(simd, 1.0));
    let v16 = v8 * v15;
    let v17 = v16.bitcast::<u64x8<S>>();
    let v18 = v5.bitcast::<u64x8<S>>();
    let v19 = v18 << 63;
    let v20 = v17 ^ v19;
    let v21 = v20.bitcast::<f64x8<S>>();
    let v22 = narrowed(v21);
    (v22, v3)
}

#[inline(always)]
fn cos_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = f64x8::splat(simd, 26000000.0).simd_lt(v1);
    let v3 = v2;
    let v4 = v1.mul_add_precise(f64x8::splat(simd, 0.6366197723675814), f64x8::splat(simd, 6755399441055744.0));
    let v5 = v4.bitcast::<u64x8<S>>();
    let v6 = v5 & u64x8::splat(simd, 1);
    let v7 = v6.simd_eq(u64x8::splat(simd, 0));
    let v8 = v4 - f64x8::splat(simd, 6755399441055744.0);
    let v9 = v8.mul_add_precise(f64x8::splat(simd, -1.5707963267948966), v1);
    let v10 = v8.mul_add_precise(f64x8::splat(simd, -6.12323399409214e-17), v9);
    let v11 = v10 * f64x8::splat(simd, -0.5);
    let v12 = v11.mul_add_precise(v10, f64x8::splat(simd, 1.0));
    let v13 = v10 * v10;
    let v14 = v13 * v13;
    let v15 = f64x8::splat(simd, -1.1359087310084711e-11).mul_add_precise(v13, f64x8::splat(simd, 2.0875711542211635e-9));
    let v16 = f64x8::splat(simd, -2.755731425770238e-7).mul_add_precise(v13, f64x8::splat(simd, 2.4801587289117357e-5));
    let v17 = v15.mul_add_precise(v14, v16);
    let v18 = f64x8::splat(simd, -0.001388888888887346).mul_add_precise(v13, f64x8::splat(simd, 0.041666666666666595));
    let v19 = v17.mul_add_precise(v14, v18);
    let v20 = -v10;
    let v21 = v9 - v10;
    let v22 = v8.mul_add_precise(f64x8::splat(simd, -6.12323399409214e-17), v21);
    let v23 = v8.mul_add_precise(f64x8::splat(simd, -1.6446256936324258e-26), v22);
    let v24 = f64x8::splat(simd, 1.0) - v12;
    let v25 = v11.mul_add_precise(v10, v24);
    let v26 = v20.mul_add_precise(v23, v25);
    let v27 = v14.mul_add_precise(v19, v26);
    let v28 = v12 + v27;
    let v29 = v10 * v13;
    let v30 = f64x8::splat(simd, -2.5050746453348854e-8).mul_add_precise(v13, f64x8::splat(simd, 2.7557313607067274e-6));
    let v31 = f64x8::splat(simd, 1.589618977343222e-10).mul_add_precise(v14, v30);
    let v32 = f64x8::splat(simd, -0.00019841269829520692).mul_add_precise(v13, f64x8::splat(simd, 0.008333333333321973));
    let v33 = v31.mul_add_precise(v14, v32);
    let v34 = v33.mul_add_precise(v13, f64x8::splat(simd, -0.1666666666666663));
    let v35 = v23 * v12;
    let v36 = v29.mul_add_precise(v34, v35);
    let v37 = v10 + v36;
    let v38 = v7.select(v28, v37);
    let v39 = v38.bitcast::<u64x8<S>>();
    let v40 = v5 + u64x8::splat(simd, 1);
    let v41 = v40 << 62;
    let v42 = v41 & u64x8::splat(simd, 9223372036854775808);
    let v43 = v39 ^ v42;
    let v44 = v43.bitcast::<f64x8<S>>();
    (v44, v3)
}

#[inline(always)]
fn cos_f32<S: Simd>(simd: S, x: [f32x8<S>; 1]) -> (f32x8<S>, mask32x8<S>) {
    let v1 = x[0].abs();
    let v2 = f32x8::splat(simd, 26000000.0).simd_lt(v1);
    let v3 = v2;
    let v4 = widened(x[0]);
    let v5 = v4.mul_add_precise(f64x8::splat(simd, 0.3183098861837907), f64x8::splat(simd, 0.5));
    let v6 = v5 + f64x8::splat(simd, 6755399441055744.0);
    let v7 = v6 - f64x8::splat(simd, 6755399441055744.0);
    let v8 = v7 - f64x8::splat(simd, 0.5);
    let v9 = v8.mul_add_precise(f64x8::splat(simd, -3.141592653589793), v4);
    let v10 = v8.mul_add_precise(f64x8::splat(simd, -1.2246467991473532e-16), v9);
    let v11 = v10 * v10;
    let v12 = v11 * v11;
    let v13 = f64x8::splat(simd, 2.7526451246201877e-6).mul_add_precise(v11, f64x8::splat(simd, -0.0001984089035175155));
    let v14 = f64x8::splat(simd, -2.3906609964547282e-8).mul_add_precise(v12, v13);
    let v15 = f64x8::splat(simd, 0.008333331289190296).mul_add_precise(v11, f64x8::splat(simd, -0.16666666630686114));
    let v16 = v14.mul_add_precise(v12, v15);
    let v17 = v11.mul_add_precise(v16, f64x8::splat(simd, 1.0));
    let v18 = v10 * v17;
    let v19 = v18.bitcast::<u64x8<S>>();
    let v20 = v6.bitcast::<u64x8<S>>();
    let v21 = v20 << 63;
    let v22 = v19 ^ v21;
    let v23 = v22.bitcast::<f64x8<S>>();
    let v24 = narrowed(v23);
    (v24, v3)
}

#[inline(always)]
fn tan_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = f64x8::splat(simd, 26000000.0).simd_lt(v1);
    let v3 = v2;
    let v4 = v1.mul_add_precise(f64x8::splat(simd, 0.6366197723675814), f64x8::splat(simd, 6755399441055744.0));
    let v5 = v4.bitcast::<u64x8<S>>();
    let v6 = v5 & u64x8::splat(simd, 1);
    let v7 = v6.simd_eq(u64x8::splat(simd, 0));
    let v8 = v4 - f64x8::splat(simd, 6755399441055744.0);
    let v9 = v8.mul_add_precise(f64x8::splat(simd, -1.5707963267948966), v1);
    let v10 = v8.mul_add_precise(f64x8::splat(simd, -6.12323399409214e-17), v9);
    let v11 = v10 * f64x8::splat(simd, -0.5);
    let v12 = v11.mul_add_precise(v10, f64x8::splat(simd, 1.0));
    let v13 = v7.select(v10, v12);
    let v14 = v10 * v10;
    let v15 = v10 * v14;
    let v16 = v14 * v14;
    let v17 = f64x8::splat(simd, -2.5050746453348854e-8).mul_add_precise(v14, f64x8::splat(simd, 2.7557313607067274e-6));
    let v18 = f64x8::splat(simd, 1.589618977343222e-10).mul_add_precise(v16, v17);
    let v19 = f64x8::splat(simd, -0.00019841269829520692).mul_add_precise(v14, f64x8::splat(simd, 0.008333333333321973));
    let v20 = v18.mul_add_precise(v16, v19);
    let v21 = v20.mul_add_precise(v14, f64x8::splat(simd, -0.1666666666666663));
    let v22 = v9 - v10;
    let v23 = v8.mul_add_precise(f64x8::splat(simd, -6.12323399409214e-17), v22);
    let v24 = v8.mul_add_precise(f64x8::splat(simd, -1.6446256936324258e-26), v23);
    let v25 = v24 * v12;
    let v26 = v15.mul_add_precise(v21, v25);
    let v27 = f64x8::splat(simd, -1.1359087310084711e-11).mul_add_precise(v14, f64x8::splat(simd, 2.0875711542211635e-9));
    let v28 = f64x8::splat(simd, -2.755731425770238e-7).mul_add_precise(v14, f64x8::splat(simd, 2.4801587289117357e-5));
    let v29 = v27.mul_add_precise(v16, v28);
    let v30 = f64x8::splat(simd, -0.001388888888887346).mul_add_precise(v14, f64x8::splat(simd, 0.041666666666666595));
    let v31 = v29.mul_add_precise(v16, v30);
    let v32 = -v10;
    let v33 = f64x8::splat(simd, 1.0) - v12;
    let v34 = v11.mul_add_precise(v10, v33);
    let v35 = v32.mul_add_precise(v24, v34);
    let v36 = v16.mul_add_precise(v31, v35);
    let v37 = v7.select(v26, v36);
    let v38 = v13 + v37;
    let v39 = v7.select(v12, v10);
    let v40 = v7.select(v36, v26);
    let v41 = v39 + v40;
    let v42 = f64x8::splat(simd, 1.0) / v41;
    let v43 = v38 * v42;
    let v44 = -v43;
    let v45 = v44.mul_add_precise(v39, v13);
    let v46 = v44.mul_add_precise(v40, v37);
    let v47 = v45 + v46;
    let v48 = v47 * v42;
    let v49 = v43 + v48;
    let v50 = v49.bitcast::<u64x8<S>>();
    let v51 = v5 << 63;
    let v52 = x[0].bitcast::<u64x8<S>>();
    let v53 = v51 ^ v52;
    let v54 = v53 & u64x8::splat(simd, 9223372036854775808);
    let v55 = v50 ^ v54;
    let v56 = v55.bitcast::<f64x8<S>>();
    (v56, v3)
}

#[inline(always)]
fn tan_f32<S: Simd>(simd: S, x: [f32x8<S>; 1]) -> (f32x8<S>, mask32x8<S>) {
    let v1 = x[0].abs();
    let v2 = f32x8::splat(simd, 26000000.0).simd_lt(v1);
    let v3 = v2;
    let v4 = widened(x[0]);
    let v5 = v4.mul_add_precise(f64x8::splat(simd, 0.3183098861837907), f64x8::splat(simd, 6755399441055744.0));
    let v6 = v5 - f64x8::splat(simd, 6755399441055744.0);
    let v7 = v6.mul_add_precise(f64x8::splat(simd, -3.141592653589793), v4);
    let v8 = v6.mul_add_precise(f64x8::splat(simd, -1.2246467991473532e-16), v7);
    let v9 = v8 * v8;
    let v10 = v9 * v9;
    let v11 = f64x8::splat(simd, 2.7526451246201877e-6).mul_add_precise(v9, f64x8::splat(simd, -0.0001984089035175155));
    let v12 = f64x8::splat(simd, -2.3906609964547282e-8).mul_add_precise(v10, v11);
    let v13 = f64x8::splat(simd, 0.008333331289190296).mul_add_precise(v9, f64x8::splat(simd, -0.16666666630686114));
    let v14 = v12.mul_add_precise(v10, v13);
    let v15 = v9.mul_add_precise(v14, f64x8::splat(simd, 1.0));
    let v16 = v8 * v15;
    let v17 = v16.bitcast::<u64x8<S>>();
    let v18 = v5.bitcast::<u64x8<S>>();
    let v19 = v18 << 63;
    let v20 = v17 ^ v19;
    let v21 = v20.bitcast::<f64x8<S>>();
    let v22 = v4.mul_add_precise(f64x8::splat(simd, 0.3183098861837907), f64x8::splat(simd, 0.5));
    let v23 = v22 + f64x8::splat(simd, 6755399441055744.0);
    let v24 = v23 - f64x8::splat(simd, 6755399441055744.0);
    let v25 = v24 - f64x8::splat(simd, 0.5);
    let v26 = v25.mul_add_precise(f64x8::splat(simd, -3.141592653589793), v4);
    let v27 = v25.mul_add_precise(f64x8::splat(simd, -1.2246467991473532e-16), v26);
    let v28 = v27 * v27;
    let v29 = v28 * v28;
    let v30 = f64x8::splat(simd, 2.7526451246201877e-6).mul_add_precise(v28, f64x8::splat(simd, -0.0001984089035175155));
    let v31 = f64x8::splat(simd, -2.3906609964547282e-8).mul_add_precise(v29, v30);
    let v32 = f64x8::splat(simd, 0.008333331289190296).mul_add_precise(v28, f64x8::splat(simd, -0.16666666630686114));
    let v33 = v31.mul_add_precise(v29, v32);
    let v34 = v28.mul_add_precise(v33, f64x8::splat(simd, 1.0));
    let v35 = v27 * v34;
    let v36 = v35.bitcast::<u64x8<S>>();
    let v37 = v23.bitcast::<u64x8<S>>();
    let v38 = v37 << 63;
    let v39 = v36 ^ v38;
    let v40 = v39.bitcast::<f64x8<S>>();
    let v41 = v21 / v40;
    let v42 = narrowed(v41);
    (v42, v3)
}

#[inline(always)]
fn asin_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = f64x8::splat(simd, 0.5).simd_lt(v1);
    let v3 = v2.select(f64x8::splat(simd, 1.0), f64x8::splat(simd, 0.0));
    let v4 = v1.mul_add_precise(f64x8::splat(simd, -2.0), f64x8::splat(simd, 2.0));
    let v5 = v4.sqrt();
    let v6 = -v5;
    let v7 = v2.select(v6, v1);
    let v8 = v3.mul_add_precise(f64x8::splat(simd, 1.5707963267948966), v7);
    let v9 = v1.mul_add_precise(f64x8::splat(simd, -0.5), f64x8::splat(simd, 0.5));
    let v10 = x[0] * x[0];
    let v11 = v2.select(v9, v10);
    let v12 = v7 * v11;
    let v13 = f64x8::splat(simd, 0.03185833708891584).mul_add_precise(v11, f64x8::splat(simd, -0.016145358394133603));
    let v14 = v11 * v11;
    let v15 = f64x8::splat(simd, 0.019478022070293).mul_add_precise(v11, f64x8::splat(simd, 0.006546235643823274));
    let v16 = v13.mul_add_precise(v14, v15);
    let v17 = v14 * v14;
    let v18 = f64x8::splat(simd, 0.01216504090053214).mul_add_precise(v11, f64x8::splat(simd, 0.013885856581683516));
    let v19 = f64x8::splat(simd, 0.01735964424884176).mul_add_precise(v11, f64x8::splat(simd, 0.0223717618113127));
    let v20 = v18.mul_add_precise(v14, v19);
    let v21 = v16.mul_add_precise(v17, v20);
    let v22 = f64x8::splat(simd, 0.03038195899692208).mul_add_precise(v11, f64x8::splat(simd, 0.04464285683105815));
    let v23 = f64x8::splat(simd, 0.07500000000335101).mul_add_precise(v11, f64x8::splat(simd, 0.16666666666665406));
    let v24 = v22.mul_add_precise(v14, v23);
    let v25 = v21.mul_add_precise(v17, v24);
    let v26 = -v8;
    let v27 = v3.mul_add_precise(f64x8::splat(simd, 1.5707963267948966), v26);
    let v28 = v27 + v7;
    let v29 = v3.mul_add_precise(f64x8::splat(simd, 6.123233995736766e-17), v28);
    let v30 = v12.mul_add_precise(v25, v29);
    let v31 = v8 + v30;
    let v32 = v31.copysign(x[0]);
    (v32, mask64x8::splat(simd, false))
}

#[inline(always)]
fn asin_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].abs();
    let v2 = f32x16::splat(simd, 0.5).simd_lt(v1);
    let v3 = v2.select(f32x16::splat(simd, 1.0), f32x16::splat(simd, 0.0));
    let v4 = v1.mul_add_precise(f32x16::splat(simd, -2.0), f32x16::splat(simd, 2.0));
    let v5 = v4.sqrt();
    let v6 = -v5;
    let v7 = v2.select(v6, v1);
    let v8 = v3.mul_add_precise(f32x16::splat(simd, 1.5707964), v7);
    let v9 = v1.mul_add_precise(f32x16::splat(simd, -0.5), f32x16::splat(simd, 0.5));
    let v10 = x[0] * x[0];
    let v11 = v2.select(v9, v10);
    let v12 = v7 * v11;
    let v13 = v11 * v11;
    let v14 = f32x16::splat(simd, 0.024178796).mul_add_precise(v11, f32x16::splat(simd, 0.045471452));
    let v15 = f32x16::splat(simd, 0.0421625).mul_add_precise(v13, v14);
    let v16 = f32x16::splat(simd, 0.07495277).mul_add_precise(v11, f32x16::splat(simd, 0.16666754));
    let v17 = v15.mul_add_precise(v13, v16);
    let v18 = -v8;
    let v19 = v3.mul_add_precise(f32x16::splat(simd, 1.5707964), v18);
    let v20 = v19 + v7;
    let v21 = v3.mul_add_precise(f32x16::splat(simd, -4.371139e-8), v20);
    let v22 = v12.mul_add_precise(v17, v21);
    let v23 = v8 + v22;
    let v24 = v23.copysign(x[0]);
    (v24, mask32x16::splat(simd, false))
}

#[inline(always)]
fn acos_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = f64x8::splat(simd, 0.5).simd_lt(v1);
    let v3 = x[0].simd_lt(f64x8::splat(simd, 0.0));
    let v4 = v3.select(f64x8::splat(simd, 2.0), f64x8::splat(simd, 0.0));
    let v5 = v2.select(v4, f64x8::splat(simd, 1.0));
    let v6 = v1.mul_add_precise(f64x8::splat(simd, -2.0), f64x8::splat(simd, 2.0));
    let v7 = v6.sqrt();
    let v8 = v7.copysign(x[0]);
    let v9 = -x[0];
    let v10 = v2.select(v8, v9);
    let v11 = v5.mul_add_precise(f64x8::splat(simd, 1.5707963267948966), v10);
    let v12 = v1.mul_add_precise(f64x8::splat(simd, -0.5), f64x8::splat(simd, 0.5));
    let v13 = x[0] * x[0];
    let v14 = v2.select(v12, v13);
    let v15 = v10 * v14;
    let v16 = f64x8::splat(simd, 0.03185833708891584).mul_add_precise(v14, f64x8::splat(simd, -0.016145358394133603));
    let v17 = v14 * v14;
    let v18 = f64x8::splat(simd, 0.019478022070293).mul_add_precise(v14, f64x8::splat(simd, 0.006546235643823274));
    let v19 = v16.mul_add_precise(v17, v18);
    let v20 = v17 * v17;
    let v21 = f64x8::splat(simd, 0.01216504090053214).mul_add_precise(v14, f64x8::splat(simd, 0.013885856581683516));
    let v22 = f64x8::splat(simd, 0.01735964424884176).mul_add_precise(v14, f64x8::splat(simd, 0.0223717618113127));
    let v23 = v21.mul_add_precise(v17, v22);
    let v24 = v19.mul_add_precise(v20, v23);
    let v25 = f64x8::splat(simd, 0.03038195899692208).mul_add_precise(v14, f64x8::splat(simd, 0.04464285683105815));
    let v26 = f64x8::splat(simd, 0.07500000000335101).mul_add_precise(v14, f64x8::splat(simd, 0.16666666666665406));
    let v27 = v25.mul_add_precise(v17, v26);
    let v28 = v24.mul_add_precise(v20, v27);
    let v29 = -v11;
    let v30 = v5.mul_add_precise(f64x8::splat(simd, 1.5707963267948966), v29);
    let v31 = v30 + v10;
    let v32 = v5.mul_add_precise(f64x8::splat(simd, 6.123233995736766e-17), v31);
    let v33 = v15.mul_add_precise(v28, v32);
    let v34 = v11 + v33;
    (v34, mask64x8::splat(simd, false))
}

#[inline(always)]
fn acos_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].abs();
    let v2 = f32x16::splat(simd, 0.5).simd_lt(v1);
    let v3 = x[0].simd_lt(f32x16::splat(simd, 0.0));
    let v4 = v3.select(f32x16::splat(simd, 2.0), f32x16::splat(simd, 0.0));
    let v5 = v2.select(v4, f32x16::splat(simd, 1.0));
    let v6 = v1.mul_add_precise(f32x16::splat(simd, -2.0), f32x16::splat(simd, 2.0));
    let v7 = v6.sqrt();
    let v8 = v7.copysign(x[0]);
    let v9 = -x[0];
    let v10 = v2.select(v8, v9);
    let v11 = v5.mul_add_precise(f32x16::splat(simd, 1.5707964), v10);
    let v12 = v1.mul_add_precise(f32x16::splat(simd, -0.5), f32x16::splat(simd, 0.5));
    let v13 = x[0] * x[0];
    let v14 = v2.select(v12, v13);
    let v15 = v10 * v14;
    let v16 = v14 * v14;
    let v17 = f32x16::splat(simd, 0.024178796).mul_add_precise(v14, f32x16::splat(simd, 0.045471452));
    let v18 = f32x16::splat(simd, 0.0421625).mul_add_precise(v16, v17);
    let v19 = f32x16::splat(simd, 0.07495277).mul_add_precise(v14, f32x16::splat(simd, 0.16666754));
    let v20 = v18.mul_add_precise(v16, v19);
    let v21 = -v11;
    let v22 = v5.mul_add_precise(f32x16::splat(simd, 1.5707964), v21);
    let v23 = v22 + v10;
    let v24 = v5.mul_add_precise(f32x16::splat(simd, -4.371139e-8), v23);
    let v25 = v15.mul_add_precise(v20, v24);
    let v26 = v11 + v25;
    (v26, mask32x16::splat(simd, false))
}

#[inline(always)]
fn atan_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = v1 + v1;
    let v3 = v2.simd_le(f64x8::splat(simd, 1.0));
    let v4 = f64x8::splat(simd, 2.0).simd_lt(v1);
    let v5 = v4.select(f64x8::splat(simd, 1.0), f64x8::splat(simd, 0.5));
    let v6 = v3.select(f64x8::splat(simd, 0.0), v5);
    let v7 = v1 - f64x8::splat(simd, 1.0);
    let v8 = v4.select(f64x8::splat(simd, -1.0), v7);
    let v9 = v3.select(v1, v8);
    let v10 = v1 + f64x8::splat(simd, 1.0);
    let v11 = v4.select(v1, v10);
    let v12 = v3.select(f64x8::splat(simd, 1.0), v11);
    let v13 = v9 / v12;
    let v14 = v6.mul_add_precise(f64x8::splat(simd, 1.5707963267948966), v13);
    let v15 = v13 * v13;
    let v16 = v13 * v15;
    let v17 = f64x8::splat(simd, 0.010101927317969262).mul_add_precise(v15, f64x8::splat(simd, -0.027412249848442764));
    let v18 = v15 * v15;
    let v19 = f64x8::splat(simd, 0.041849904597902145).mul_add_precise(v15, f64x8::splat(simd, -0.05121424455084457));
    let v20 = v17.mul_add_precise(v18, v19);
    let v21 = v18 * v18;
    let v22 = f64x8::splat(simd, 0.05858156937432103).mul_add_precise(v15, f64x8::splat(simd, -0.06663787631657701));
    let v23 = f64x8::splat(simd, 0.07692071418988398).mul_add_precise(v15, f64x8::splat(simd, -0.09090896065646017));
    let v24 = v22.mul_add_precise(v18, v23);
    let v25 = v20.mul_add_precise(v21, v24);
    let v26 = f64x8::splat(simd, 0.11111110651424826).mul_add_precise(v15, f64x8::splat(simd, -0.1428571427616201));
    let v27 = f64x8::splat(simd, 0.19999999999899948).mul_add_precise(v15, f64x8::splat(simd, -0.33333333333332965));
    let v28 = v26.mul_add_precise(v18, v27);
    let v29 = v25.mul_add_precise(v21, v28);
    let v30 = -v14;
    let v31 = v6.mul_add_precise(f64x8::splat(simd, 1.5707963267948966), v30);
    let v32 = v31 + v13;
    let v33 = v6.mul_add_precise(f64x8::splat(simd, 6.123233995736766e-17), v32);
    let v34 = v16.mul_add_precise(v29, v33);
    let v35 = v14 + v34;
    let v36 = v35.copysign(x[0]);
    (v36, mask64x8::splat(simd, false))
}

#[inline(always)]
fn atan_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].abs();
    let v2 = v1 + v1;
    let v3 = v2.simd_le(f32x16::splat(simd, 1.0));
    let v4 = f32x16::splat(simd, 2.0).simd_lt(v1);
    let v5 = v4.select(f32x16::splat(simd, 1.0), f32x16::splat(simd, 0.5));
    let v6 = v3.select(f32x16::splat(simd, 0.0), v5);
    let v7 = v1 - f32x16::splat(simd, 1.0);
    let v8 = v4.select(f32x16::splat(simd, -1.0), v7);
    let v9 = v3.select(v1, v8);
    let v10 = v1 + f32x16::splat(simd, 1.0);
    let v11 = v4.select(v1, v10);
    let v12 = v3.select(f32x16::splat(simd, 1.0), v11);
    let v13 = v9 / v12;
    let v14 = v6.mul_add_precise(f32x16::splat(simd, 1.5707964), v13);
    let v15 = v13 * v13;
    let v16 = v13 * v15;
    let v17 = v15 * v15;
    let v18 = f32x16::splat(simd, 0.101530984).mul_add_precise(v15, f32x16::splat(simd, -0.14173456));
    let v19 = f32x16::splat(simd, -0.051217962).mul_add_precise(v17, v18);
    let v20 = f32x16::splat(simd, 0.19994085).mul_add_precise(v15, f32x16::splat(simd, -0.3333323));
    let v21 = v19.mul_add_precise(v17, v20);
    let v22 = -v14;
    let v23 = v6.mul_add_precise(f32x16::splat(simd, 1.5707964), v22);
    let v24 = v23 + v13;
    let v25 = v6.mul_add_precise(f32x16::splat(simd, -4.371139e-8), v24);
    let v26 = v16.mul_add_precise(v21, v25);
    let v27 = v14 + v26;
    let v28 = v27.copysign(x[0]);
    (v28, mask32x16::splat(simd, false))
}

#[inline(always)]
fn atan2_f64<S: Simd>(simd: S, x: [f64x8<S>; 2]) -> (f64x8<S>, mask64x8<S>) {
    let v2 = x[1].abs();
    let v3 = x[0].abs();
    let v4 = v2 + v3;
    let v5 = f64x8::splat(simd, 8e307).simd_lt(v4);
    let v6 = v5;
    let v7 = v4.simd_eq(f64x8::splat(simd, 0.0));
    let v8 = f64x8::splat(simd, 1.0).copysign(x[1]);
    let v9 = v7.select(v8, x[1]);
    let v10 = v9.bitcast::<i64x8<S>>();
    let v11 = v10.simd_lt(i64x8::splat(simd, 0));
    let v12 = v3 + v3;
    let v13 = v9.abs();
    let v14 = v12.simd_le(v13);
    let v15 = v13 + v13;
    let v16 = v15.simd_lt(v3);
    let v17 = v16.select(f64x8::splat(simd, 1.0), f64x8::splat(simd, 0.5));
    let v18 = v14.select(f64x8::splat(simd, 0.0), v17);
    let v19 = f64x8::splat(simd, 2.0) - v18;
    let v20 = v11.select(v19, v18);
    let v21 = -v13;
    let v22 = v3 - v13;
    let v23 = v16.select(v21, v22);
    let v24 = v14.select(v3, v23);
    let v25 = v3 + v13;
    let v26 = v16.select(v3, v25);
    let v27 = v14.select(v13, v26);
    let v28 = v24 / v27;
    let v29 = v28.bitcast::<u64x8<S>>();
    let v30 = v9.bitcast::<u64x8<S>>();
    let v31 = v30 & u64x8::splat(simd, 9223372036854775808);
    let v32 = v29 ^ v31;
    let v33 = v32.bitcast::<f64x8<S>>();
    let v34 = v20.mul_add_precise(f64x8::splat(simd, 1.5707963267948966), v33);
    let v35 = v28 * v28;
    let v36 = v33 * v35;
    let v37 = f64x8::splat(simd, 0.010101927317969262).mul_add_precise(v35, f64x8::splat(simd, -0.027412249848442764));
    let v38 = v35 * v35;
    let v39 = f64x8::splat(simd, 0.041849904597902145).mul_add_precise(v35, f64x8::splat(simd, -0.05121424455084457));
    let v40 = v37.mul_add_precise(v38, v39);
    let v41 = v38 * v38;
    let v42 = f64x8::splat(simd, 0.05858156937432103).mul_add_precise(v35, f64x8::splat(simd, -0.06663787631657701));
    let v43 = f64x8::splat(simd, 0.07692071418988398).mul_add_precise(v35, f64x8::splat(simd, -0.09090896065646017));
    let v44 = v42.mul_add_precise(v38, v43);
    let v45 = v40.mul_add_precise(v41, v44);
    let v46 = f64x8::splat(simd, 0.11111110651424826).mul_add_precise(v35, f64x8::splat(simd, -0.1428571427616201));
    let v47 = f64x8::splat(simd, 0.19999999999899948).mul_add_precise(v35, f64x8::splat(simd, -0.33333333333332965));
    let v48 = v46.mul_add_precise(v38, v47);
    let v49 = v45.mul_add_precise(v41, v48);
    let v50 = -v34;
    let v51 = v20.mul_add_precise(f64x8::splat(simd, 1.5707963267948966), v50);
    let v52 = v51 + v33;
    let v53 = v20.mul_add_precise(f64x8::splat(simd, 6.123233995736766e-17), v52);
    let v54 = v36.mul_add_precise(v49, v53);
    let v55 = v34 + v54;
    let v56 = v55.copysign(x[0]);
    (v56, v6)
}

#[inline(always)]
fn atan2_f32<S: Simd>(simd: S, x: [f32x16<S>; 2]) -> (f32x16<S>, mask32x16<S>) {
    let v2 = x[1].abs();
    let v3 = x[0].abs();
    let v4 = v2 + v3;
    let v5 = f32x16::splat(simd, 1e38).simd_lt(v4);
    let v6 = v5;
    let v7 = v4.simd_eq(f32x16::splat(simd, 0.0));
    let v8 = f32x16::splat(simd, 1.0).copysign(x[1]);
    let v9 = v7.select(v8, x[1]);
    let v10 = v9.bitcast::<i32x16<S>>();
    let v11 = v10.simd_lt(i32x16::splat(simd, 0));
    let v12 = v3 + v3;
    let v13 = v9.abs();
    let v14 = v12.simd_le(v13);
    let v15 = v13 + v13;
    let v16 = v15.simd_lt(v3);
    let v17 = v16.select(f32x16::splat(simd, 1.0), f32x16::splat(simd, 0.5));
    let v18 = v14.select(f32x16::splat(simd, 0.0), v17);
    let v19 = f32x16::splat(simd, 2.0) - v18;
    let v20 = v11.select(v19, v18);
    let v21 = -v13;
    let v22 = v3 - v13;
    let v23 = v16.select(v21, v22);
    let v24 = v14.select(v3, v23);
    let v25 = v3 + v13;
    let v26 = v16.select(v3, v25);
    let v27 = v14.select(v13, v26);
    let v28 = v24 / v27;
    let v29 = v28.bitcast::<u32x16<S>>();
    let v30 = v9.bitcast::<u32x16<S>>();
    let v31 = v30 & u32x16::splat(simd, 2147483648);
    let v32 = v29 ^ v31;
    let v33 = v32.bitcast::<f32x16<S>>();
    let v34 = v20.mul_add_precise(f32x16::splat(simd, 1.5707964), v33);
    let v35 = v28 * v28;
    let v36 = v33 * v35;
    let v37 = v35 * v35;
    let v38 = f32x16::splat(simd, 0.101530984).mul_add_precise(v35, f32x16::splat(simd, -0.14173456));
    let v39 = f32x16::splat(simd, -0.051217962).mul_add_precise(v37, v38);
    let v40 = f32x16::splat(simd, 0.19994085).mul_add_precise(v35, f32x16::splat(simd, -0.3333323));
    let v41 = v39.mul_add_precise(v37, v40);
    let v42 = -v34;
    let v43 = v20.mul_add_precise(f32x16::splat(simd, 1.5707964), v42);
    let v44 = v43 + v33;
    let v45 = v20.mul_add_precise(f32x16::splat(simd, -4.371139e-8), v44);
    let v46 = v36.mul_add_precise(v41, v45);
    let v47 = v34 + v46;
    let v48 = v47.copysign(x[0]);
    (v48, v6)
}

#[inline(always)]
fn sinh_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = f64x8::splat(simd, 707.0).simd_lt(v1);
    let v3 = v2;
    let v4 = v1.mul_add_precise(f64x8::splat(simd, 1.4426950408889634), f64x8::splat(simd, 6755399441056767.0));
    let v5 = v4 - f64x8::splat(simd, 1.0);
    let v6 = v5.bitcast::<u64x8<S>>();
    let v7 = v6 << 52;
    let v8 = v7.bitcast::<f64x8<S>>();
    let v9 = v4 - f64x8::splat(simd, 6755399441056767.0);
    let v10 = f64x8::splat(simd, -1.0) - v9;
    let v11 = v10 + f64x8::splat(simd, 6755399441056767.0);
    let v12 = v11.bitcast::<u64x8<S>>();
    let v13 = v12 << 52;
    let v14 = v13.bitcast::<f64x8<S>>();
    let v15 = v8 + v14;
    let v16 = v9.mul_add_precise(f64x8::splat(simd, -0.6931471805599453), v1);
    let v17 = v8 - v14;
    let v18 = v15.mul_add_precise(v16, v17);
    let v19 = v9 * f64x8::splat(simd, -2.3190468138462996e-17);
    let v20 = v16 + v19;
    let v21 = v20 * v20;
    let v22 = v17 * v21;
    let v23 = f64x8::splat(simd, 2.0921706476634758e-9).mul_add_precise(v21, f64x8::splat(simd, 2.75572519819011e-7));
    let v24 = v21 * v21;
    let v25 = f64x8::splat(simd, 2.480158734906903e-5).mul_add_precise(v21, f64x8::splat(simd, 0.0013888888888873318));
    let v26 = v23.mul_add_precise(v24, v25);
    let v27 = f64x8::splat(simd, 0.041666666666666685).mul_add_precise(v21, f64x8::splat(simd, 0.5));
    let v28 = v26.mul_add_precise(v24, v27);
    let v29 = v20 * v21;
    let v30 = f64x8::splat(simd, 2.755724385001198e-6).mul_add_precise(v21, f64x8::splat(simd, 0.00019841269886523188));
    let v31 = f64x8::splat(simd, 2.5109151336062306e-8).mul_add_precise(v24, v30);
    let v32 = f64x8::splat(simd, 0.008333333333321452).mul_add_precise(v21, f64x8::splat(simd, 0.16666666666666677));
    let v33 = v31.mul_add_precise(v24, v32);
    let v34 = v29.mul_add_precise(v33, v19);
    let v35 = v15 * v34;
    let v36 = v22.mul_add_precise(v28, v35);
    let v37 = v18 + v36;
    let v38 = v37.copysign(x[0]);
    (v38, v3)
}

#[inline(always)]
fn sinh_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].abs();
    let v2 = f32x16::splat(simd, 86.0).simd_lt(v1);
    let v3 = v2;
    let v4 = v1.mul_add_precise(f32x16::splat(simd, 1.442695), f32x16::splat(simd, 12583039.0));
    let v5 = v4 - f32x16::splat(simd, 1.0);
    let v6 = v5.bitcast::<u32x16<S>>();
    let v7 = v6 << 23;
    let v8 = v7.bitcast::<f32x16<S>>();
    let v9 = v4 - f32x16::splat(simd, 12583039.0);
    let v10 = f32x16::splat(simd, -1.0) - v9;
    let v11 = v10 + f32x16::splat(simd, 12583039.0);
    let v12 = v11.bitcast::<u32x16<S>>();
    let v13 = v12 << 23;
    let v14 = v13.bitcast::<f32x16<S>>();
    let v15 = v8 + v14;
    let v16 = v9.mul_add_precise(f32x16::splat(simd, -0.6931472), v1);
    let v17 = v8 - v14;
    let v18 = v15.mul_add_precise(v16, v17);
    let v19 = v9 * f32x16::splat(simd, 1.9046542e-9);
    let v20 = v16 + v19;
    let v21 = v20 * v20;
    let v22 = v17 * v21;
    let v23 = f32x16::splat(simd, 0.001393576).mul_add_precise(v21, f32x16::splat(simd, 0.041666456));
    let v24 = v23.mul_add_precise(v21, f32x16::splat(simd, 0.5));
    let v25 = v20 * v21;
    let v26 = f32x16::splat(simd, 0.00019959324).mul_add_precise(v21, f32x16::splat(simd, 0.008333191));
    let v27 = v26.mul_add_precise(v21, f32x16::splat(simd, 0.16666667));
    let v28 = v25.mul_add_precise(v27, v19);
    let v29 = v15 * v28;
    let v30 = v22.mul_add_precise(v24, v29);
    let v31 = v18 + v30;
    let v32 = v31.copysign(x[0]);
    (v32, v3)
}

#[inline(always)]
fn cosh_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = f64x8::splat(simd, 708.0).simd_lt(v1);
    let v3 = v2;
    let v4 = v1.mul_add_precise(f64x8::splat(simd, 1.4426950408889634), f64x8::splat(simd, 6755399441056767.0));
    let v5 = v4 - f64x8::splat(simd, 6755399441056767.0);
    let v6 = v5.mul_add_precise(f64x8::splat(simd, -0.6931471805599453), v1);
    let v7 = v5.mul_add_precise(f64x8::splat(simd, -2.3190468138462996e-17), v6);
    let v8 = f64x8::splat(simd, 2.5020074850572813e-8).mul_add_precise(v7, f64x8::splat(simd, 2.763090755114223e-7));
    let v9 = v7 * v7;
    let v10 = v9 * v9;
    let v11 = f64x8::splat(simd, 2.755752164644174e-6).mul_add_precise(v7, f64x8::splat(simd, 2.4801491030993337e-5));
    let v12 = f64x8::splat(simd, 0.00019841269581196487).mul_add_precise(v7, f64x8::splat(simd, 0.0013888888945921057));
    let v13 = v11.mul_add_precise(v9, v12);
    let v14 = v8.mul_add_precise(v10, v13);
    let v15 = f64x8::splat(simd, 0.008333333333458665).mul_add_precise(v7, f64x8::splat(simd, 0.04166666666651975));
    let v16 = f64x8::splat(simd, 0.16666666666666471).mul_add_precise(v7, f64x8::splat(simd, 0.5000000000000012));
    let v17 = v15.mul_add_precise(v9, v16);
    let v18 = v14.mul_add_precise(v10, v17);
    let v19 = v18.mul_add_precise(v7, f64x8::splat(simd, 1.0));
    let v20 = v19.mul_add_precise(v7, f64x8::splat(simd, 1.0));
    let v21 = v4.bitcast::<u64x8<S>>();
    let v22 = v21 << 52;
    let v23 = v22.bitcast::<f64x8<S>>();
    let v24 = v20 * v23;
    let v25 = f64x8::splat(simd, 0.5) / v24;
    let v26 = v24.mul_add_precise(f64x8::splat(simd, 0.5), v25);
    (v26, v3)
}

#[inline(always)]
fn cosh_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].abs();
    let v2 = f32x16::splat(simd, 87.0).simd_lt(v1);
    let v3 = v2;
    let v4 = v1.mul_add_precise(f32x16::splat(simd, 1.442695), f32x16::splat(simd, 12583039.0));
    let v5 = v4 - f32x16::splat(simd, 12583039.0);
    let v6 = v5.mul_add_precise(f32x16::splat(simd, -0.6931472), v1);
    let v7 = v5.mul_add_precise(f32x16::splat(simd, 1.9046542e-9), v6);
    let v8 = v7 * v7;
    let v9 = f32x16::splat(simd, 0.008368947).mul_add_precise(v7, f32x16::splat(simd, 0.04166965));
    let v10 = f32x16::splat(simd, 0.0013745326).mul_add_precise(v8, v9);
    let v11 = f32x16::splat(simd, 0.16666518).mul_add_precise(v7, f32x16::splat(simd, 0.49999988));
    let v12 = v10.mul_add_precise(v8, v11);
    let v13 = v12.mul_add_precise(v7, f32x16::splat(simd, 1.0));
    let v14 = v13.mul_add_precise(v7, f32x16::splat(simd, 1.0));
    let v15 = v4.bitcast::<u32x16<S>>();
    let v16 = v15 << 23;
    let v17 = v16.bitcast::<f32x16<S>>();
    let v18 = v14 * v17;
    let v19 = f32x16::splat(simd, 0.5) / v18;
    let v20 = v18.mul_add_precise(f32x16::splat(simd, 0.5), v19);
    (v20, v3)
}

#[inline(always)]
fn tanh_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = f64x8::splat(simd, 20.0).simd_lt(v1);
    let v3 = v2.select(f64x8::splat(simd, 20.0), v1);
    let v4 = v3 * f64x8::splat(simd, 2.0);
    let v5 = v4.mul_add_precise(f64x8::splat(simd, 1.4426950408889634), f64x8::splat(simd, 6755399441056767.0));
    let v6 = v5.bitcast::<u64x8<S>>();
    let v7 = v6 << 52;
    let v8 = v7.bitcast::<f64x8<S>>();
    let v9 = v5 - f64x8::splat(simd, 6755399441056767.0);
    let v10 = v9.mul_add_precise(f64x8::splat(simd, -0.6931471805599453), v4);
    let v11 = v9 * f64x8::splat(simd, -2.3190468138462996e-17);
    let v12 = v10 + v11;
    let v13 = v12 * v12;
    let v14 = f64x8::splat(simd, 2.0919481448961705e-9).mul_add_precise(v12, f64x8::splat(simd, 2.5109151336062306e-8));
    let v15 = v13 * v13;
    let v16 = f64x8::splat(simd, 2.755725925318303e-7).mul_add_precise(v12, f64x8::splat(simd, 2.755724385001198e-6));
    let v17 = f64x8::splat(simd, 2.4801587340580914e-5).mul_add_precise(v12, f64x8::splat(simd, 0.00019841269886523188));
    let v18 = v16.mul_add_precise(v13, v17);
    let v19 = v14.mul_add_precise(v15, v18);
    let v20 = f64x8::splat(simd, 0.0013888888888877453).mul_add_precise(v12, f64x8::splat(simd, 0.008333333333321452));
    let v21 = f64x8::splat(simd, 0.04166666666666668).mul_add_precise(v12, f64x8::splat(simd, 0.16666666666666677));
    let v22 = v20.mul_add_precise(v13, v21);
    let v23 = v19.mul_add_precise(v15, v22);
    let v24 = v23.mul_add_precise(v12, f64x8::splat(simd, 0.5));
    let v25 = v13.mul_add_precise(v24, v11);
    let v26 = v8 - f64x8::splat(simd, 1.0);
    let v27 = v8.mul_add_precise(v10, v26);
    let v28 = v8.mul_add_precise(v25, v27);
    let v29 = f64x8::splat(simd, 3.0).simd_lt(v28);
    let v30 = v28 + f64x8::splat(simd, 2.0);
    let v31 = f64x8::splat(simd, 1.0) / v30;
    let v32 = v31.mul_add_precise(f64x8::splat(simd, -2.0), f64x8::splat(simd, 1.0));
    let v33 = v28 * v31;
    let v34 = -v33;
    let v35 = v33.mul_add_precise(f64x8::splat(simd, -2.0), v27);
    let v36 = v34.mul_add_precise(v28, v35);
    let v37 = v8.mul_add_precise(v25, v36);
    let v38 = v37.mul_add_precise(v31, v33);
    let v39 = v29.select(v32, v38);
    let v40 = v39.copysign(x[0]);
    (v40, mask64x8::splat(simd, false))
}

#[inline(always)]
fn tanh_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].abs();
    let v2 = f32x16::splat(simd, 10.0).simd_lt(v1);
    let v3 = v2.select(f32x16::splat(simd, 10.0), v1);
    let v4 = v3 * f32x16::splat(simd, 2.0);
    let v5 = v4.mul_add_precise(f32x16::splat(simd, 1.442695), f32x16::splat(simd, 12583039.0));
    let v6 = v5.bitcast::<u32x16<S>>();
    let v7 = v6 << 23;
    let v8 = v7.bitcast::<f32x16<S>>();
    let v9 = v5 - f32x16::splat(simd, 12583039.0);
    let v10 = v9.mul_add_precise(f32x16::splat(simd, -0.6931472), v4);
    let v11 = v9 * f32x16::splat(simd, 1.9046542e-9);
    let v12 = v10 + v11;
    let v13 = v12 * v12;
    let v14 = f32x16::splat(simd, 0.0013933693).mul_add_precise(v12, f32x16::splat(simd, 0.008333191));
    let v15 = f32x16::splat(simd, 0.00019959324).mul_add_precise(v13, v14);
    let v16 = f32x16::splat(simd, 0.041666478).mul_add_precise(v12, f32x16::splat(simd, 0.16666667));
    let v17 = v15.mul_add_precise(v13, v16);
    let v18 = v17.mul_add_precise(v12, f32x16::splat(simd, 0.5));
    let v19 = v13.mul_add_precise(v18, v11);
    let v20 = v8 - f32x16::splat(simd, 1.0);
    let v21 = v8.mul_add_precise(v10, v20);
    let v22 = v8.mul_add_precise(v19, v21);
    let v23 = f32x16::splat(simd, 3.0).simd_lt(v22);
    let v24 = v22 + f32x16::splat(simd, 2.0);
    let v25 = f32x16::splat(simd, 1.0) / v24;
    let v26 = v25.mul_add_precise(f32x16::splat(simd, -2.0), f32x16::splat(simd, 1.0));
    let v27 = v22 * v25;
    let v28 = -v27;
    let v29 = v27.mul_add_precise(f32x16::splat(simd, -2.0), v21);
    let v30 = v28.mul_add_precise(v22, v29);
    let v31 = v8.mul_add_precise(v19, v30);
    let v32 = v31.mul_add_precise(v25, v27);
    let v33 = v23.select(v26, v32);
    let v34 = v33.copysign(x[0]);
    (v34, mask32x16::splat(simd, false))
}

#[inline(always)]
fn asinh_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = f64x8::splat(simd, 1e150).simd_lt(v1);
    let v3 = v2;
    let v4 = x[0] * x[0];
    let v5 = x[0].mul_add_precise(x[0], f64x8::splat(simd, 1.0));
    let v6 = v5.sqrt();
    let v7 = v6 + f64x8::splat(simd, 1.0);
    let v8 = v4 / v7;
    let v9 = v1 + v8;
    let v10 = v9 + f64x8::splat(simd, 1.0);
    let v11 = v10.bitcast::<u64x8<S>>();
    let v12 = v11 + u64x8::splat(simd, 2638147582215219);
    let v13 = v12 >> 52;
    let v14 = v13 | u64x8::splat(simd, 4843621399236968448);
    let v15 = v14.bitcast::<f64x8<S>>();
    let v16 = v15 - f64x8::splat(simd, 6755399441056767.0);
    let v17 = u64x8::splat(simd, 2046) - v13;
    let v18 = v17 << 52;
    let v19 = v18.bitcast::<f64x8<S>>();
    let v20 = v9 * v19;
    let v21 = v19 - f64x8::splat(simd, 1.0);
    let v22 = v20 + v21;
    let v23 = v22 * f64x8::splat(simd, 0.5);
    let v24 = -v23;
    let v25 = v22 + f64x8::splat(simd, 2.0);
    let v26 = v22 / v25;
    let v27 = v26 * v26;
    let v28 = v27 * v27;
    let v29 = f64x8::splat(simd, 0.15313886090294743).mul_add_precise(v27, f64x8::splat(simd, 0.181835713839169));
    let v30 = f64x8::splat(simd, 0.14797471593402337).mul_add_precise(v28, v29);
    let v31 = v28 * v28;
    let v32 = f64x8::splat(simd, 0.2222219842096405).mul_add_precise(v27, f64x8::splat(simd, 0.2857142874409988));
    let v33 = f64x8::splat(simd, 0.39999999999405383).mul_add_precise(v27, f64x8::splat(simd, 0.6666666666666736));
    let v34 = v32.mul_add_precise(v28, v33);
    let v35 = v30.mul_add_precise(v31, v34);
    let v36 = v23 * v22;
    let v37 = v27.mul_add_precise(v35, v36);
    let v38 = v9 - v1;
    let v39 = v9 - v38;
    let v40 = v1 - v39;
    let v41 = v8 - v38;
    let v42 = v40 + v41;
    let v43 = v22 - v20;
    let v44 = v22 - v43;
    let v45 = v20 - v44;
    let v46 = v21 - v43;
    let v47 = v45 + v46;
    let v48 = v42.mul_add_precise(v19, v47);
    let v49 = v22 - f64x8::splat(simd, 1.0);
    let v50 = v22.mul_add_precise(v49, f64x8::splat(simd, 1.0));
    let v51 = v48 * v50;
    let v52 = v16.mul_add_precise(f64x8::splat(simd, 2.3190468138462996e-17), v51);
    let v53 = v26.mul_add_precise(v37, v52);
    let v54 = v24.mul_add_precise(v22, v53);
    let v55 = v22 + v54;
    let v56 = v16.mul_add_precise(f64x8::splat(simd, 0.6931471805599453), v55);
    let v57 = v56.copysign(x[0]);
    (v57, v3)
}

#[inline(always)]
fn asinh_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].abs();
    let v2 = f32x16::splat(simd, 1e18).simd_lt(v1);
    let v3 = v2;
    let v4 = x[0] * x[0];
    let v5 = x[0].mul_add_precise(x[0], f32x16::splat(simd, 1.0));
    let v6 = v5.sqrt();
    let v7 = v6 + f32x16::splat(simd, 1.0);
    let v8 = v4 / v7;
    let v9 = v1 + v8;
    let v10 = v9 + f32x16::splat(simd, 1.0);
    let v11 = v10.bitcast::<u32x16<S>>();
    let v12 = v11 + u32x16::splat(simd, 4913933);
    let v13 = v12 >> 23;
    let v14 = v13 | u32x16::splat(simd, 1262485504);
    let v15 = v14.bitcast::<f32x16<S>>();
    let v16 = v15 - f32x16::splat(simd, 12583039.0);
    let v17 = u32x16::splat(simd, 254) - v13;
    let v18 = v17 << 23;
    let v19 = v18.bitcast::<f32x16<S>>();
    let v20 = v9 * v19;
    let v21 = v19 - f32x16::splat(simd, 1.0);
    let v22 = v20 + v21;
    let v23 = v22 * f32x16::splat(simd, 0.5);
    let v24 = -v23;
    let v25 = v22 + f32x16::splat(simd, 2.0);
    let v26 = v22 / v25;
    let v27 = v26 * v26;
    let v28 = f32x16::splat(simd, 0.29870695).mul_add_precise(v27, f32x16::splat(simd, 0.39977586));
    let v29 = v28.mul_add_precise(v27, f32x16::splat(simd, 0.66666776));
    let v30 = v23 * v22;
    let v31 = v27.mul_add_precise(v29, v30);
    let v32 = v9 - v1;
    let v33 = v9 - v32;
    let v34 = v1 - v33;
    let v35 = v8 - v32;
    let v36 = v34 + v35;
    let v37 = v22 - v20;
    let v38 = v22 - v37;
    let v39 = v20 - v38;
    let v40 = v21 - v37;
    let v41 = v39 + v40;
    let v42 = v36.mul_add_precise(v19, v41);
    let v43 = v22 - f32x16::splat(simd, 1.0);
    let v44 = v22.mul_add_precise(v43, f32x16::splat(simd, 1.0));
    let v45 = v42 * v44;
    let v46 = v16.mul_add_precise(f32x16::splat(simd, -1.9046542e-9), v45);
    let v47 = v26.mul_add_precise(v31, v46);
    let v48 = v24.mul_add_precise(v22, v47);
    let v49 = v22 + v48;
    let v50 = v16.mul_add_precise(f32x16::splat(simd, 0.6931472), v49);
    let v51 = v50.copysign(x[0]);
    (v51, v3)
}

#[inline(always)]
fn acosh_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = f64x8::splat(simd, 1e150).simd_lt(v1);
    let v3 = v2;
    let v4 = x[0] - f64x8::splat(simd, 1.0);
    let v5 = x[0].simd_lt(f64x8::splat(simd, 1.0));
    let v6 = x[0].mul_add_precise(x[0], f64x8::splat(simd, -1.0));
    let v7 = v6.sqrt();
    let v8 = v5.select(f64x8::splat(simd, f64::NAN), v7);
    let v9 = v4 + v8;
    let v10 = v9 + f64x8::splat(simd, 1.0);
    let v11 = v10.bitcast::<u64x8<S>>();
    let v12 = v11 + u64x8::splat(simd, 2638147582215219);
    let v13 = v12 >> 52;
    let v14 = v13 | u64x8::splat(simd, 4843621399236968448);
    let v15 = v14.bitcast::<f64x8<S>>();
    let v16 = v15 - f64x8::splat(simd, 6755399441056767.0);
    let v17 = u64x8::splat(simd, 2046) - v13;
    let v18 = v17 << 52;
    let v19 = v18.bitcast::<f64x8<S>>();
    let v20 = v9 * v19;
    let v21 = v19 - f64x8::splat(simd, 1.0);
    let v22 = v20 + v21;
    let v23 = v22 * f64x8::splat(simd, 0.5);
    let v24 = -v23;
    let v25 = v22 + f64x8::splat(simd, 2.0);
    let v26 = v22 / v25;
    let v27 = v26 * v26;
    let v28 = v27 * v27;
    let v29 = f64x8::splat(simd, 0.15313886090294743).mul_add_precise(v27, f64x8::splat(simd, 0.181835713839169));
    let v30 = f64x8::splat(simd, 0.14797471593402337).mul_add_precise(v28, v29);
    let v31 = v28 * v28;
    let v32 = f64x8::splat(simd, 0.2222219842096405).mul_add_precise(v27, f64x8::splat(simd, 0.2857142874409988));
    let v33 = f64x8::splat(simd, 0.39999999999405383).mul_add_precise(v27, f64x8::splat(simd, 0.6666666666666736));
    let v34 = v32.mul_add_precise(v28, v33);
    let v35 = v30.mul_add_precise(v31, v34);
    let v36 = v23 * v22;
    let v37 = v27.mul_add_precise(v35, v36);
    let v38 = v9 - v4;
    let v39 = v9 - v38;
    let v40 = v4 - v39;
    let v41 = v8 - v38;
    let v42 = v40 + v41;
    let v43 = v22 - v20;
    let v44 = v22 - v43;
    let v45 = v20 - v44;
    let v46 = v21 - v43;
    let v47 = v45 + v46;
    let v48 = v42.mul_add_precise(v19, v47);
    let v49 = v22 - f64x8::splat(simd, 1.0);
    let v50 = v22.mul_add_precise(v49, f64x8::splat(simd, 1.0));
    let v51 = v48 * v50;
    let v52 = v16.mul_add_precise(f64x8::splat(simd, 2.3190468138462996e-17), v51);
    let v53 = v26.mul_add_precise(v37, v52);
    let v54 = v24.mul_add_precise(v22, v53);
    let v55 = v22 + v54;
    let v56 = v16.mul_add_precise(f64x8::splat(simd, 0.6931471805599453), v55);
    (v56, v3)
}

#[inline(always)]
fn acosh_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].abs();
    let v2 = f32x16::splat(simd, 1e18).simd_lt(v1);
    let v3 = v2;
    let v4 = x[0] - f32x16::splat(simd, 1.0);
    let v5 = x[0].simd_lt(f32x16::splat(simd, 1.0));
    let v6 = x[0].mul_add_precise(x[0], f32x16::splat(simd, -1.0));
    let v7 = v6.sqrt();
    let v8 = v5.select(f32x16::splat(simd, f32::NAN), v7);
    let v9 = v4 + v8;
    let v10 = v9 + f32x16::splat(simd, 1.0);
    let v11 = v10.bitcast::<u32x16<S>>();
    let v12 = v11 + u32x16::splat(simd, 4913933);
    let v13 = v12 >> 23;
    let v14 = v13 | u32x16::splat(simd, 1262485504);
    let v15 = v14.bitcast::<f32x16<S>>();
    let v16 = v15 - f32x16::splat(simd, 12583039.0);
    let v17 = u32x16::splat(simd, 254) - v13;
    let v18 = v17 << 23;
    let v19 = v18.bitcast::<f32x16<S>>();
    let v20 = v9 * v19;
    let v21 = v19 - f32x16::splat(simd, 1.0);
    let v22 = v20 + v21;
    let v23 = v22 * f32x16::splat(simd, 0.5);
    let v24 = -v23;
    let v25 = v22 + f32x16::splat(simd, 2.0);
    let v26 = v22 / v25;
    let v27 = v26 * v26;
    let v28 = f32x16::splat(simd, 0.29870695).mul_add_precise(v27, f32x16::splat(simd, 0.39977586));
    let v29 = v28.mul_add_precise(v27, f32x16::splat(simd, 0.66666776));
    let v30 = v23 * v22;
    let v31 = v27.mul_add_precise(v29, v30);
    let v32 = v9 - v4;
    let v33 = v9 - v32;
    let v34 = v4 - v33;
    let v35 = v8 - v32;
    let v36 = v34 + v35;
    let v37 = v22 - v20;
    let v38 = v22 - v37;
    let v39 = v20 - v38;
    let v40 = v21 - v37;
    let v41 = v39 + v40;
    let v42 = v36.mul_add_precise(v19, v41);
    let v43 = v22 - f32x16::splat(simd, 1.0);
    let v44 = v22.mul_add_precise(v43, f32x16::splat(simd, 1.0));
    let v45 = v42 * v44;
    let v46 = v16.mul_add_precise(f32x16::splat(simd, -1.9046542e-9), v45);
    let v47 = v26.mul_add_precise(v31, v46);
    let v48 = v24.mul_add_precise(v22, v47);
    let v49 = v22 + v48;
    let v50 = v16.mul_add_precise(f32x16::splat(simd, 0.6931472), v49);
    (v50, v3)
}

#[inline(always)]
fn atanh_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = f64x8::splat(simd, 1.0).simd_le(v1);
    let v3 = v2;
    let v4 = v1 + v1;
    let v5 = v4 * v1;
    let v6 = f64x8::splat(simd, 1.0) - v1;
    let v7 = v5 / v6;
    let v8 = v4 + v7;
    let v9 = v8 + f64x8::splat(simd, 1.0);
    let v10 = v9.bitcast::<u64x8<S>>();
    let v11 = v10 + u64x8::splat(simd, 2638147582215219);
    let v12 = v11 >> 52;
    let v13 = v12 | u64x8::splat(simd, 4843621399236968448);
    let v14 = v13.bitcast::<f64x8<S>>();
    let v15 = v14 - f64x8::splat(simd, 6755399441056767.0);
    let v16 = u64x8::splat(simd, 2046) - v12;
    let v17 = v16 << 52;
    let v18 = v17.bitcast::<f64x8<S>>();
    let v19 = v8 * v18;
    let v20 = v18 - f64x8::splat(simd, 1.0);
    let v21 = v19 + v20;
    let v22 = v21 * f64x8::splat(simd, 0.5);
    let v23 = -v22;
    let v24 = v21 + f64x8::splat(simd, 2.0);
    let v25 = v21 / v24;
    let v26 = v25 * v25;
    let v27 = v26 * v26;
    let v28 = f64x8::splat(simd, 0.15313886090294743).mul_add_precise(v26, f64x8::splat(simd, 0.181835713839169));
    let v29 = f64x8::splat(simd, 0.14797471593402337).mul_add_precise(v27, v28);
    let v30 = v27 * v27;
    let v31 = f64x8::splat(simd, 0.2222219842096405).mul_add_precise(v26, f64x8::splat(simd, 0.2857142874409988));
    let v32 = f64x8::splat(simd, 0.39999999999405383).mul_add_precise(v26, f64x8::splat(simd, 0.6666666666666736));
    let v33 = v31.mul_add_precise(v27, v32);
    let v34 = v29.mul_add_precise(v30, v33);
    let v35 = v22 * v21;
    let v36 = v26.mul_add_precise(v34, v35);
    let v37 = v8 - v4;
    let v38 = v8 - v37;
    let v39 = v4 - v38;
    let v40 = v7 - v37;
    let v41 = v39 + v40;
    let v42 = v21 - v19;
    let v43 = v21 - v42;
    let v44 = v19 - v43;
    let v45 = v20 - v42;
    let v46 = v44 + v45;
    let v47 = v41.mul_add_precise(v18, v46);
    let v48 = v21 - f64x8::splat(simd, 1.0);
    let v49 = v21.mul_add_precise(v48, f64x8::splat(simd, 1.0));
    let v50 = v47 * v49;
    let v51 = v15.mul_add_precise(f64x8::splat(simd, 2.3190468138462996e-17), v50);
    let v52 = v25.mul_add_precise(v36, v51);
    let v53 = v23.mul_add_precise(v21, v52);
    let v54 = v21 + v53;
    let v55 = v15.mul_add_precise(f64x8::splat(simd, 0.6931471805599453), v54);
    let v56 = v55 * f64x8::splat(simd, 0.5);
    let v57 = v56.copysign(x[0]);
    (v57, v3)
}

#[inline(always)]
fn atanh_f32<S: Simd>(simd: S, x: [f32x16<S>; 1]) -> (f32x16<S>, mask32x16<S>) {
    let v1 = x[0].abs();
    let v2 = f32x16::splat(simd, 1.0).simd_le(v1);
    let v3 = v2;
    let v4 = v1 + v1;
    let v5 = v4 * v1;
    let v6 = f32x16::splat(simd, 1.0) - v1;
    let v7 = v5 / v6;
    let v8 = v4 + v7;
    let v9 = v8 + f32x16::splat(simd, 1.0);
    let v10 = v9.bitcast::<u32x16<S>>();
    let v11 = v10 + u32x16::splat(simd, 4913933);
    let v12 = v11 >> 23;
    let v13 = v12 | u32x16::splat(simd, 1262485504);
    let v14 = v13.bitcast::<f32x16<S>>();
    let v15 = v14 - f32x16::splat(simd, 12583039.0);
    let v16 = u32x16::splat(simd, 254) - v12;
    let v17 = v16 << 23;
    let v18 = v17.bitcast::<f32x16<S>>();
    let v19 = v8 * v18;
    let v20 = v18 - f32x16::splat(simd, 1.0);
    let v21 = v19 + v20;
    let v22 = v21 * f32x16::splat(simd, 0.5);
    let v23 = -v22;
    let v24 = v21 + f32x16::splat(simd, 2.0);
    let v25 = v21 / v24;
    let v26 = v25 * v25;
    let v27 = f32x16::splat(simd, 0.29870695).mul_add_precise(v26, f32x16::splat(simd, 0.39977586));
    let v28 = v27.mul_add_precise(v26, f32x16::splat(simd, 0.66666776));
    let v29 = v22 * v21;
    let v30 = v26.mul_add_precise(v28, v29);
    let v31 = v8 - v4;
    let v32 = v8 - v31;
    let v33 = v4 - v32;
    let v34 = v7 - v31;
    let v35 = v33 + v34;
    let v36 = v21 - v19;
    let v37 = v21 - v36;
    let v38 = v19 - v37;
    let v39 = v20 - v36;
    let v40 = v38 + v39;
    let v41 = v35.mul_add_precise(v18, v40);
    let v42 = v21 - f32x16::splat(simd, 1.0);
    let v43 = v21.mul_add_precise(v42, f32x16::splat(simd, 1.0));
    let v44 = v41 * v43;
    let v45 = v15.mul_add_precise(f32x16::splat(simd, -1.9046542e-9), v44);
    let v46 = v25.mul_add_precise(v30, v45);
    let v47 = v23.mul_add_precise(v21, v46);
    let v48 = v21 + v47;
    let v49 = v15.mul_add_precise(f32x16::splat(simd, 0.6931472), v48);
    let v50 = v49 * f32x16::splat(simd, 0.5);
    let v51 = v50.copysign(x[0]);
    (v51, v3)
}

#[inline(always)]
fn erf_f64<S: Simd>(simd: S, x: [f64x8<S>; 1]) -> (f64x8<S>, mask64x8<S>) {
    let v1 = x[0].abs();
    let v2 = v1.simd_lt(f64x8::splat(simd, 6.0));
    let v3 = v2.select(v1, f64x8::splat(simd, 6.0));
    let v4 = v3 + f64x8::splat(simd, 105553116266496.0);
    let v5 = v4.bitcast::<u64x8<S>>();
    let v6 = v5 & u64x8::splat(simd, 511);
    let v7 = v6.bitcast::<i64x8<S>>();
    let v8 = looked_up(simd, &TABLE_5, v7);
    let v9 = f64x8::splat(simd, 6.0).simd_lt(v1);
    let v10 = v9.select(f64x8::splat(simd, 6.0), v1);
    let v11 = v4 - f64x8::splat(simd, 105553116266496.0);
    let v12 = v10 - v11;
    let v13 = v11 * v12;
    let v14 = f64x8::splat(simd, 0.012698412698412698).mul_add_precise(v13, f64x8::splat(simd, -0.044444444444444446));
    let v15 = v13 * v13;
    let v16 = f64x8::splat(simd, 0.13333333333333333).mul_add_precise(v13, f64x8::splat(simd, -0.3333333333333333));
    let v17 = v14.mul_add_precise(v15, v16);
    let v18 = f64x8::splat(simd, 0.6666666666666666).mul_add_precise(v13, f64x8::splat(simd, -1.0));
    let v19 = v17.mul_add_precise(v15, v18);
    let v20 = v12 * v12;
    let v21 = f64x8::splat(simd, 0.14285714285714285).mul_add_precise(v13, f64x8::splat(simd, -0.16666666666666666));
    let v22 = v21.mul_add_precise(v13, f64x8::splat(simd, 0.1));
    let v23 = v20.mul_add_precise(f64x8::splat(simd, -0.023809523809523808), v22);
    let v24 = f64x8::splat(simd, 0.2222222222222222).mul_add_precise(v13, f64x8::splat(simd, -0.4));
    let v25 = f64x8::splat(simd, -0.09523809523809523).mul_add_precise(v15, v24);
    let v26 = f64x8::splat(simd, 0.5).mul_add_precise(v13, f64x8::splat(simd, -0.3333333333333333));
    let v27 = v25.mul_add_precise(v15, v26);
    let v28 = v20.mul_add_precise(v23, v27);
    let v29 = v20 * v28;
    let v30 = v13.mul_add_precise(v19, v29);
    let v31 = v12.mul_add_precise(v30, v12);
    let v32 = looked_up(simd, &TABLE_6, v7);
    let v33 = v8.mul_add_precise(v31, v32);
    let v34 = v33.copysign(x[0]);
    (v34, mask64x8::splat(simd, false))
}

static TABLE_0: [f64; 128] = [
    1.40625, 1.3984375, 1.390625, 1.3828125,
    1.375, 1.3671875, 1.359375, 1.3515625,
    1.34375, 1.34375, 1.3359375, 1.328125,
    1.3203125, 1.3125, 1.3046875, 1.296875,
    1.2890625, 1.2890625, 1.28125, 1.2734375,
    1.265625, 1.2578125, 1.2578125, 1.25,
    1.2421875, 1.234375, 1.234375, 1.2265625,
    1.21875, 1.2109375, 1.2109375, 1.203125,
    1.1953125, 1.1875, 1.1875, 1.1796875,
    1.171875, 1.171875, 1.1640625, 1.15625,
    1.15625, 1.1484375, 1.140625, 1.140625,
    1.1328125, 1.125, 1.125, 1.1171875,
    1.109375, 1.109375, 1.1015625, 1.1015625,
    1.09375, 1.0859375, 1.0859375, 1.078125,
    1.078125, 1.0703125, 1.0703125, 1.0625,
    1.0546875, 1.0546875, 1.046875, 1.046875,
    1.0390625, 1.0390625, 1.03125, 1.03125,
    1.0234375, 1.0234375, 1.015625, 1.015625,
    1.0078125, 1.0078125, 1.0, 0.9921875,
    0.984375, 0.9765625, 0.96875, 0.9609375,
    0.95703125, 0.94921875, 0.94140625, 0.93359375,
    0.92578125, 0.921875, 0.9140625, 0.90625,
    0.90234375, 0.89453125, 0.890625, 0.8828125,
    0.875, 0.87109375, 0.86328125, 0.859375,
    0.8515625, 0.84765625, 0.84375, 0.8359375,
    0.83203125, 0.82421875, 0.8203125, 0.81640625,
    0.80859375, 0.8046875, 0.80078125, 0.796875,
    0.7890625, 0.78515625, 0.78125, 0.77734375,
    0.76953125, 0.765625, 0.76171875, 0.7578125,
    0.75390625, 0.75, 0.74609375, 0.73828125,
    0.734375, 0.73046875, 0.7265625, 0.72265625,
    0.71875, 0.71484375, 0.7109375, 0.70703125,
];

static TABLE_1: [f64; 128] = [
    -0.34092658697068146, -0.3353555419212171, -0.32975328637257917, -0.32411946865431673,
    -0.31845373111855224, -0.31275571000378477, -0.30702503529482783, -0.3012613305781997,
    -0.2954642128938758, -0.2954642128938758, -0.28963329258294834, -0.28376817313073843,
    -0.27786845100354185, -0.2719337154835557, -0.2659635484972114, -0.25995752443691345,
    -0.25391520998095984, -0.25391520998095984, -0.2478361639045943, -0.2417199368871934,
    -0.23556607131286, -0.22937410106487732, -0.22937410106487732, -0.22314355131425145,
    -0.21687393830052315, -0.21056476910735, -0.21056476910735, -0.2042155414287663,
    -0.19782574332998593, -0.19139485299956505, -0.19139485299956505, -0.18492233849406148,
    -0.17840765747291698, -0.17185025692674571, -0.17185025692674571, -0.16524957289539088,
    -0.15860503017665906, -0.15860503017665906, -0.15191604202573217, -0.14518200984457508,
    -0.14518200984457508, -0.13840232285906495, -0.13157635778861732, -0.13157635778861732,
    -0.1247034785010328, -0.11778303565643, -0.11778303565643, -0.11081436634026431,
    -0.10379679368156758, -0.10379679368156758, -0.09672962645845473, -0.09672962645845473,
    -0.08961215868976069, -0.08244366921098845, -0.08244366921098845, -0.07522342123752424,
    -0.07522342123752424, -0.06795066190852594, -0.06795066190852594, -0.06062462181648698,
    -0.053244514518837605, -0.053244514518837605, -0.0458095360313564, -0.0458095360313564,
    -0.03831886430202758, -0.03831886430202758, -0.03077165866670839, -0.03077165866670839,
    -0.023167059281604452, -0.023167059281604452, -0.015504186535963527, -0.015504186535963527,
    -0.0077821404420319595, -0.0077821404420319595, 0.0, 0.007843177460927109,
    0.01574835696806076, 0.023716526617363343, 0.03174869831468641, 0.039845908547249564,
    0.04391923393473007, 0.05211600113898385, 0.060380510988807146, 0.06871389254797577,
    0.07711730334449385, 0.08134563945395712, 0.08985632912185793, 0.09844007281321865,
    0.10275973395778237, 0.11145544092528326, 0.11583181552509814, 0.12464244520720058,
    0.13353139262449076, 0.1380056730195065, 0.14701474296180095, 0.151549898127314,
    0.16068238169054894, 0.16528009093917717, 0.16989903679541385, 0.17920142945763473,
    0.1838852787700489, 0.1933193110035063, 0.19806991376208316, 0.20284319251481975,
    0.21245865121409224, 0.21730127569003344, 0.2221674653410446, 0.22705745063535687,
    0.2369097470784709, 0.24187253642048745, 0.2468600779316148, 0.25187261975497677,
    0.26197371574153294, 0.2670627852489815, 0.2721778859158803, 0.27731928541629713,
    0.28248725557477883, 0.28768207245184385, 0.29290401643288533, 0.3034304294199046,
    0.30873548164959175, 0.3140688276250785, 0.3194307707663029, 0.3248216194012912,
    0.33024168687052224, 0.3356912916381134, 0.3411707574027787, 0.3466804132137895,
];

static TABLE_2: [f64; 128] = [
    8.82452633212564e-14, 7.925157831386559e-14, 1.1118671389559323e-13, 1.0475750058776541e-13,
    1.7625431312172662e-14, -1.1211800740360982e-13, -8.403156304792425e-14, 3.7923164802093147e-14,
    3.993416384387844e-14, 3.993416384387844e-14, -9.43339818951269e-14, 9.3834172236637e-14,
    8.554360006566322e-14, -8.604306772808733e-14, 7.343591369867797e-14, -1.2621729398885316e-14,
    -3.600176732637335e-15, -3.600176732637335e-15, 1.3029797173308663e-14, 4.8230289429940886e-14,
    9.30945949519689e-14, 3.149265065191484e-14, 3.149265065191484e-14, 4.169796584527195e-14,
    -9.120937249914984e-14, 3.6507188831790577e-16, 3.6507188831790577e-16, 7.540916511956189e-14,
    6.604544877082384e-14, -6.440856150696892e-14, -6.440856150696892e-14, 4.9485167661250996e-14,
    9.86835038673495e-14, 8.649239607212071e-14, 8.649239607212071e-14, 8.372091099235912e-14,
    2.0472357800461955e-14, 2.0472357800461955e-14, -1.0980754099855238e-13, 7.718001336828099e-14,
    7.718001336828099e-14, -5.4183331379008994e-14, -1.0195735223708473e-13, -1.0195735223708473e-13,
    7.556920687451337e-14, 4.654729747598445e-14, 4.654729747598445e-14, -2.5799991283069902e-14,
    -7.598636597194141e-14, -7.598636597194141e-14, -9.638067658552277e-14, -9.638067658552277e-14,
    7.355770219435029e-14, -8.614512936087814e-14, -8.614512936087814e-14, -6.329065958724544e-14,
    -6.329065958724544e-14, 1.8195060030168815e-14, 1.8195060030168815e-14, 5.213620639136504e-14,
    2.532168943117445e-14, 2.532168943117445e-14, 6.219834199475792e-14, 6.219834199475792e-14,
    -1.0902154302203302e-13, -1.0902154302203302e-13, -4.529814257790929e-14, -4.529814257790929e-14,
    7.007359704310036e-14, 7.007359704310036e-14, -1.7274567499706107e-15, -1.7274567499706107e-15,
    -2.298941004620351e-14, -2.298941004620351e-14, 0.0, 9.878410481031469e-14,
    7.840703382506278e-14, -4.730054772033249e-14, -1.0610652735224087e-13, -4.9893776716773285e-14,
    1.0541743854342862e-13, 3.0171021061886944e-14, 1.0033424888676119e-13, 7.603386951772729e-14,
    -6.255850200176405e-14, -4.713370778300984e-15, 3.1218748807418837e-15, 3.3871241029241416e-14,
    -1.3438406228830954e-14, 3.957125899799804e-14, 2.3568822182038756e-14, 7.601671269852866e-14,
    3.1859736349078334e-14, -6.278619479555556e-14, 8.710783796122478e-15, -1.1307104809870373e-13,
    -7.547106028244807e-14, -7.424679100316254e-14, -1.6376276414097503e-14, 7.626153677429339e-14,
    8.84637355812087e-14, -1.0320443688698849e-14, 1.0634128304268335e-14, -6.827661787185498e-14,
    1.0115944196590467e-13, -5.204008743405884e-14, 1.0970699320566433e-13, -1.078736749871691e-14,
    -1.1318526912023687e-13, -7.252318953240293e-16, -8.899851356560444e-14, 9.331234677945918e-14,
    4.102651071698446e-14, 6.371947269815667e-14, -6.465103064005256e-14, -6.279055732660844e-14,
    -1.0190482133505088e-13, -6.292357389008195e-14, 4.727452940514406e-14, 1.548345993498083e-14,
    2.1522127491642888e-14, -1.0263280755261064e-13, 5.834357420090924e-14, -5.351646604259541e-14,
    5.4612144489920215e-14, 2.8136969901227338e-14, -1.156568624616423e-14, -5.277820018864269e-14,
];

static TABLE_3: [f64; 64] = [
    1.0, 1.0108892860517005, 1.0218971486541166, 1.0330248790212284,
    1.0442737824274138, 1.0556451783605572, 1.0671404006768237, 1.0787607977571199,
    1.0905077326652577, 1.102382583307841, 1.1143867425958924, 1.1265216186082418,
    1.1387886347566916, 1.1511892299529827, 1.1637248587775775, 1.1763969916502812,
    1.189207115002721, 1.202156731452703, 1.215247359980469, 1.22848053610687,
    1.241857812073484, 1.255380757024691, 1.2690509571917332, 1.2828700160787783,
    1.2968395546510096, 1.3109612115247644, 1.3252366431597413, 1.339667524053303,
    1.3542555469368927, 1.3690024229745905, 1.383909881963832, 1.3989796725383112,
    1.4142135623730951, 1.42961333839197, 1.4451808069770467, 1.460917794180647,
    1.4768261459394993, 1.4929077282912648, 1.5091644275934228, 1.5255981507445384,
    1.5422108254079407, 1.559004400237837, 1.5759808451078865, 1.593142151342267,
    1.6104903319492543, 1.6280274218573478, 1.645755478153965, 1.6636765803267364,
    1.681792830507429, 1.7001063537185235, 1.718619298122478, 1.7373338352737062,
    1.7562521603732995, 1.7753764925265212, 1.7947090750031072, 1.8142521755003989,
    1.8340080864093424, 1.8539791250833855, 1.8741676341103, 1.8945759815869656,
    1.9152065613971474, 1.9360617934922943, 1.9571441241754002, 1.978456026387951,
];

static TABLE_4: [f64; 64] = [
    0.0, -1.507066976926039e-17, 4.9997448722726326e-17, 7.357846871247418e-18,
    8.189317638195515e-17, 1.6665881442326747e-18, -7.402825309426177e-17, -6.170654745608695e-17,
    -2.7939114859515733e-17, 4.776959425256223e-17, 9.341710609905046e-17, 4.585670326662351e-17,
    7.826573258636076e-17, 2.823784425951061e-17, 3.2904726646008416e-17, 4.721368121170128e-17,
    3.3484623336251524e-17, 5.527550048505249e-17, -6.346552106729483e-17, -1.5456342819397733e-17,
    3.750854201303127e-17, -5.346099009198751e-18, 2.1023049675215714e-18, 1.3357510088834541e-17,
    1.9572585293112036e-17, -5.478069123926778e-17, -2.1571477251208752e-17, 6.663804589232195e-17,
    5.68648095791174e-17, 7.007875046906994e-17, -4.8923067513522756e-17, -6.872303720902018e-17,
    -6.835808657661922e-17, -8.416011634717156e-18, -2.092304381843353e-17, -3.833464968654295e-17,
    -2.3591094770850053e-17, 9.50689710108796e-18, -6.735219232374683e-17, -7.226635472101257e-17,
    5.1548301170786783e-17, 2.4253985766689806e-17, -6.432131775424189e-18, -6.336161863401293e-17,
    1.5341410053603723e-17, -4.123367330661149e-17, -6.152602891550265e-17, 3.540948262646183e-17,
    4.875160526227062e-17, -4.719539664590972e-18, -1.0772487078934056e-17, 1.821405440362259e-17,
    1.685487290628973e-17, 3.621615935336894e-17, 1.01562190116415e-17, -5.495118966122005e-17,
    1.790126907604513e-17, 5.265370768556274e-17, -3.266924100901318e-17, 1.7963932659833022e-17,
    -5.545065618639427e-17, 5.336805878514151e-17, 4.5784915277060095e-17, 2.0414278897578303e-17,
];

static TABLE_5: [f64; 512] = [
    1.1283791670955126, 1.128103717526004, 1.1272777721931566, 1.1259025402396403,
    1.1239800336253907, 1.1215130622225897, 1.1185052269720943, 1.1149609111246428,
    1.1108852695966625, 1.1062842164768558, 1.1011644107259524, 1.0955332401180238,
    1.0893988034775672, 1.0827698912721362, 1.075655964625606, 1.0680671328221987,
    1.0600141293761143, 1.0515082867460368, 1.0425615097778482, 1.0331862479626055,
    1.0233954666001974, 1.0132026169620578, 1.0026216055489192, 0.9916667625417601,
    0.9803528095459079, 0.9686948267296275, 0.9567082194595089, 0.94440868453553,
    0.9318121761288343, 0.9189348715250221, 0.9057931367751159, 0.8924034923553394,
    0.8787825789354448, 0.8649471233535511, 0.8509139048933372, 0.8366997219569631,
    0.8223213592243077, 0.8077955553860152, 0.7931389715344576, 0.778368160293069,
    0.7634995357606049, 0.7485493443427497, 0.7335336365391644, 0.7184682397495465,
    0.7033687321576001, 0.6882504177469991, 0.673128302498506, 0.6580170718123891,
    0.6429310691952074, 0.6278842762449077, 0.6128902939630436, 0.5979623254177844,
    0.5831131597762814, 0.5683551577198921, 0.553700238250772, 0.5391598668934429,
    0.5247450452901482, 0.5104663021841372, 0.4963336857804945, 0.4823567574697605,
    0.46854458689539813, 0.45490574834215036, 0.44144831841852694, 0.4281798750030605,
    0.4151074974205947, 0.4022377678117163, 0.3895767736555282, 0.37713011140328806,
    0.36490289117800395, 0.35289974249290157, 0.3411248209397411, 0.32958181579628326,
    0.3182739585007693, 0.3072040319400944, 0.29637438049741344, 0.28578692080421636,
    0.2754431531414426, 0.26534417343396915, 0.2554906857827891, 0.24588301547939548,
    0.2365211224472908, 0.22740461505614062, 0.21853276425487758, 0.20990451797102297,
    0.20151851572462268, 0.19337310340647434, 0.18546634817174812, 0.17779605340165805,
    0.1703597736875156, 0.16315482979327825, 0.1561783235545816, 0.14942715267420345,
    0.14289802537593801, 0.13658747488094894, 0.13049187367280632, 0.12460744751958863,
    0.11893028922362937, 0.11345637207170428, 0.10818156296067483, 0.10310163517581904,
    0.09821228080128248, 0.09350912274426043, 0.08898772635666956, 0.08464361064017634,
    0.08047225902251116, 0.07646912969500744, 0.07262966550325482, 0.06894930338464332,
    0.06542348334839115, 0.06204765699539356, 0.058817295576895814, 0.05572789759257906,
    0.05277499593015037, 0.04995416454994482, 0.04726102471937753, 0.04469125080332511,
    0.042240575617668474, 0.03990479535429303, 0.03767977408681665, 0.035561447867202896,
    0.03354582842421607, 0.03162900647538875, 0.029807154664801726, 0.028076530139524308,
    0.02643347677803051, 0.024874427084297417, 0.0233959037616083, 0.02199452098032768,
    0.020666985354092053, 0.01941009663897108, 0.01822074817020377, 0.017095927051105398,
    0.01603271410867742, 0.015028283630338264, 0.014079902896030647, 0.013184931519755175,
    0.012340820614333696, 0.011545111792922743, 0.01079543602048126, 0.010089512328050575,
    0.009425146402332227, 0.00880022906265353, 0.0082127346369952, 0.007660719248322888,
    0.007142319022017983, 0.006655748224745496, 0.006199297344630792, 0.005771331122144984,
    0.0053702865406233535, 0.004994670784864454, 0.004643059175781671, 0.0043140930886059825,
    0.004006477861670219, 0.003718980702342969, 0.003450428596225912, 0.003199706225283205,
    0.0029657539001367375, 0.002747565511337814, 0.002544186504014999, 0.002354711879900342,
    0.0021782842303527095, 0.0020140918036280343, 0.0018613666092924912, 0.001719382562336266,
    0.0015874536692229567, 0.0014649322578029718, 0.0013512072527285962, 0.0012457024977337399,
    0.001147875125882675, 0.0010572139786491784, 0.000973238074460229, 0.0008954951271265036,
    0.0008235601143850599, 0.0007570338965974428, 0.0006955418854785986, 0.0006387327625779968,
    0.0005862772470937923, 0.0005378669124732025, 0.0004932130511370392, 0.0004520455865629813,
    0.0004141120318701683, 0.0003791764939664949, 0.0003470187222490307, 0.0003174332007867328,
    0.00029022828286249803, 0.00026522536670807884, 0.00024225811122990462, 0.00022117169049588707,
    0.00020182208573230978, 0.0001840754135654005, 0.0001678072892336618, 0.000152902223494007,
    0.00013925305194674786, 0.0001267603955110591, 0.00011533215079327149, 0.00010488300910480676,
    9.53340029043727e-5, 8.661207845980888e-5, 7.864969354836206e-5, 7.138443903983826e-5,
    6.475868323471298e-5, 5.871923785858623e-5, 5.3217044645069545e-5, 4.820688147102989e-5,
    4.364708704085379e-5, 3.9499303149810914e-5, 3.572823359048896e-5, 3.230141880045284e-5,
    2.9189025383581702e-5, 2.636364967180221e-5, 2.3800134528025952e-5, 2.1475398624887348e-5,
    1.936827746725363e-5, 1.7459375459341196e-5, 1.5730928349534887e-5, 1.4166675417593022e-5,
    1.2751740799765088e-5, 1.1472523377395588e-5, 1.0316594683789755e-5, 9.272604312436997e-6,
    8.330192337095466e-6, 7.479908280713571e-6, 6.713136195684894e-6, 6.022025442491739e-6,
    5.399426777384783e-6, 4.838833382371967e-6, 4.334326492453697e-6, 3.880525295752134e-6,
    3.4725408019520497e-6, 3.105933393314547e-6, 2.776673790460922e-6, 2.4811071821722385e-6,
    2.2159202846331124e-6, 1.9781111108895888e-6, 1.7649612458161374e-6, 1.5740104356220245e-6,
    1.4030333138998202e-6, 1.2500180984564073e-6, 1.1131471046977258e-6, 9.907789321911007e-7,
    8.814321912318039e-7, 7.837706458218909e-7, 6.965896584574844e-7, 6.188038305433488e-7,
    5.494357401381652e-7, 4.876056861071895e-7, 4.3252235464715787e-7, 3.8347433057689875e-7,
    3.398223817809154e-7, 3.009924507762126e-7, 2.6646929256805534e-7, 2.357907027905201e-7,
    2.0854228461413665e-7, 1.8435270706624891e-7, 1.6288941126971486e-7, 1.4385472468110464e-7,
    1.2698234671866558e-7, 1.1203417223016565e-7, 9.87974220776226e-8, 8.70820527253581e-8,
    7.671841912446446e-8, 6.755516740451943e-8, 5.945733592534899e-8, 5.2304645120196464e-8,
    4.598995828846052e-8, 4.0417897082185154e-8, 3.5503596886017415e-8, 3.1171588625061826e-8,
    2.7354794758006753e-8, 2.3993628332553496e-8, 2.1035185004462546e-8, 1.843251885783936e-8,
    1.6143993719507412e-8, 1.4132702440882372e-8, 1.2365947332641481e-8, 1.0814775586229277e-8,
    9.453564107008231e-9, 8.259648721430079e-9, 7.212993209397348e-9, 6.295894057101787e-9,
    5.492717228853464e-9, 4.789663622248675e-9, 4.1745602026925454e-9, 3.6366741137667823e-9,
    3.166547331952291e-9, 2.755849680298824e-9, 2.397248238093822e-9, 2.0842913845453484e-9,
    1.81130589590869e-9, 1.5733056791393279e-9, 1.3659108726823261e-9, 1.1852761779061532e-9,
    1.0280274043253105e-9, 8.912053193799327e-10, 7.722159902913871e-10, 6.68786892429807e-10,
    5.789281366587474e-10, 5.008982381250274e-10, 4.331739117214691e-10, 3.744234356782084e-10,
    3.2348317508052715e-10, 2.7933690215366423e-10, 2.4109759042890544e-10, 2.0799139589135818e-10,
    1.7934357034341337e-10, 1.5456608089248983e-10, 1.331467350427634e-10, 1.146396336591654e-10,
    9.865679436750351e-11, 8.486080601807704e-11, 7.295839090666557e-11, 6.269476572779875e-11,
    5.384870492099458e-11, 4.622822133213162e-11, 3.966678910279711e-11, 3.402004255806268e-11,
    2.916289271117541e-11, 2.4987009952760864e-11, 2.1398627641375947e-11, 1.831662675024754e-11,
    1.5670866531017336e-11, 1.3400730400063238e-11, 1.145385999966884e-11, 9.785053691330332e-12,
    8.355308652070829e-12, 7.130988311534902e-12, 6.083099127704221e-12, 5.18666268775139e-12,
    4.4201708693385726e-12, 3.765113334557088e-12, 3.2055679785367764e-12, 2.727846139567334e-12,
    2.3201854169034982e-12, 1.9724838535773634e-12, 1.6760700398339773e-12, 1.423504391793015e-12,
    1.2084074716006755e-12, 1.0253117502564108e-12, 8.695336818231095e-13, 7.370633661010874e-13,
    6.244694333342759e-13, 5.288170955255043e-13, 4.47597580105554e-13, 3.7866739798931417e-13,
    3.2019610382476225e-13, 2.706213853304455e-13, 2.2861047439140095e-13, 1.930270079966403e-13,
    1.629025847446949e-13, 1.3741236478835802e-13, 1.1585414972487952e-13, 9.76304558046195e-14,
    8.223316045262922e-14, 6.923035980523688e-14, 5.825512492064282e-14, 4.899588754428895e-14,
    4.118822368239712e-14, 3.460783553314635e-14, 2.9064560217691106e-14, 2.4397257828871003e-14,
    2.046945208423793e-14, 1.716561477567757e-14, 1.4388000636130226e-14, 1.2053952529754853e-14,
    1.009360830617358e-14, 8.447950494501999e-15, 7.067148467478608e-15, 5.909149969707709e-15,
    4.938485140964219e-15, 4.125251517721639e-15, 3.4442530864053775e-15, 2.874270396524169e-15,
    2.3974421125110683e-15, 1.9987412689891832e-15, 1.6655319635739737e-15, 1.3871943331286582e-15,
    1.154807464350253e-15, 9.608814313825236e-16, 7.991309694390384e-16, 6.642844165231179e-16,
    5.519225130576564e-16, 4.583424654732913e-16, 3.804433750556683e-16, 3.1562972521730077e-16,
    2.617301239249265e-16, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
];

static TABLE_6: [f64; 512] = [
    0.0, 0.017629489782642005, 0.035250373867322826, 0.052854059156443735,
    0.07043197772238707, 0.08797559931575223, 0.10547644378177959, 0.12292609335484639,
    0.1403162048013338, 0.15763852138168025, 0.17488488460304993, 0.19204724573475565,
    0.20911767705937584, 0.22608838283339747, 0.2429517099321919, 0.25970015815518765,
    0.27632639016823696, 0.2928232410613773, 0.3091837275014605, 0.3254010564604525,
    0.341468633501595, 0.35738007060705634, 0.37312919353217766, 0.38871004867293973,
    0.4041169094348223, 0.41934428209280167, 0.4343869111338239, 0.4492397840746943,
    0.463898135749933, 0.4783574520657554, 0.49261347321793797, 0.5066621963729179,
    0.5204998778130465, 0.5341230345484599, 0.5475284453995446, 0.5607131515554575,
    0.5736744566155919, 0.5864099261222792, 0.5989173865943508, 0.6111949240724767,
    0.623240882188418, 0.6350538597715001, 0.6466327080067081, 0.6579765271598368,
    0.6690846628860813, 0.6799567021393432, 0.6905924687003268, 0.700992018342234,
    0.7111556336535151, 0.7210838185377029, 0.7307772924108472, 0.7402369841174793,
    0.749464025586362, 0.7584597452475365, 0.7672256612323416, 0.7757634743781858,
    0.7840750610598597, 0.7921624658691312, 0.800027894164233, 0.8076737045106557,
    0.8151024010343998, 0.8223166257085084, 0.8293191505933152, 0.8361128700503965,
    0.8427007929497149, 0.8490860348888876, 0.855271810442917, 0.8612614254620755,
    0.8670582694349528, 0.872665807932957, 0.87808757515181, 0.8833271665647939,
    0.8883882317017078, 0.893274467066664, 0.8979896092070178, 0.9025374279448654,
    0.9069217197816865, 0.9111463014858376, 0.9152150038717323, 0.9191316657786758,
    0.9229001282564583, 0.9265242289639524, 0.9300077967861194, 0.9333546466739918,
    0.9365685747113888, 0.9396533534113223, 0.9426127272442784, 0.9454504083998017,
    0.9481700727820903, 0.9507753562396047, 0.953269851028023, 0.9556571025052353,
    0.95794060605646, 0.9601238042469846, 0.9622100841994912, 0.9642027751924157,
    0.9661051464753108, 0.9679204052967425, 0.9696516951398422, 0.9713020941602603,
    0.9728746138209335, 0.974372197717771, 0.9757977205900914, 0.9771539875094125,
    0.9784437332399837, 0.9796696217642821, 0.980834245966551, 0.9819401274673468,
    0.982989716601978, 0.9839853925356633, 0.9849294635082112, 0.9858241672010148,
    0.9866716712191824, 0.9874740736816631, 0.9882334039122952, 0.9889516232247917,
    0.9896306257947752, 0.990272239612104, 0.9908782275068627, 0.9914502882425449,
    0.9919900576701199, 0.992499109936853, 0.9929789587439347, 0.9934310586471745,
    0.9938568063952132, 0.994257542299925, 0.9946345516338942, 0.9949890660500735,
    0.9953222650189527, 0.9956352772787994, 0.995929182294753, 0.9962050117227885,
    0.9964637508747902, 0.9967063401812033, 0.9969336766479546, 0.9971466153045554,
    0.9973459706405177, 0.9975325180274256, 0.997706995124218, 0.9978701032634356,
    0.9980225088163892, 0.9981648445353943, 0.9982977108714055, 0.9984216772655606,
    0.9985372834133188, 0.998645040500041, 0.9987454324070189, 0.9988389168871097,
    0.9989259267092776, 0.9990068707714755, 0.999082135181434, 0.9991520843050405,
    0.9992170617821089, 0.9992773915094418, 0.9993333785911928, 0.9993853102566206,
    0.9994334567454198, 0.9994780721608851, 0.9995193952912413, 0.9995576503995368,
    0.999593047982555, 0.9996257854992575, 0.9996560480693127, 0.9996840091423145,
    0.9997098311383266, 0.9997336660604255, 0.999755656079938, 0.9997759340950974,
    0.9997946242638588, 0.9998118425116297, 0.999827697014685, 0.9998422886600413,
    0.9998557114825746, 0.9998680530801615, 0.9998793950076307, 0.9998898131503006,
    0.9998993780778803, 0.9999081553795001, 0.9999162059806266, 0.9999235864426118,
    0.9999303492456073, 0.9999365430555637, 0.9999422129760188, 0.9999474007853637,
    0.9999521451602562, 0.9999564818858346, 0.9999604440533668, 0.9999640622459494,
    0.9999673647128524, 0.9999703775330874, 0.9999731247687527, 0.9999756286086948,
    0.9999779095030014, 0.9999799862888218, 0.9999818763079931, 0.9999835955169287,
    0.9999851585892071, 0.9999865790112805, 0.9999878691717033, 0.9999890404442625,
    0.9999901032653747, 0.9999910672060971, 0.9999919410390806, 0.9999927328007809,
    0.999993449849224, 0.9999940989176078, 0.999994686164009, 0.9999952172174456,
    0.9999956972205363, 0.9999961308689829, 0.9999965224480856, 0.9999968758664962,
    0.9999971946873958, 0.9999974821572755, 0.9999977412324873, 0.9999979746037241,
    0.9999981847185726, 0.9999983738022811, 0.9999985438768699, 0.9999986967787052,
    0.9999988341746511, 0.9999989575769039, 0.9999990683566102, 0.9999991677563578,
    0.9999992569016276, 0.9999993368112867, 0.9999994084071948, 0.9999994725229964,
    0.999999529912161, 0.999999581255331, 0.9999996271670344, 0.999999668201812,
    0.9999997048598075, 0.999999737591864, 0.9999997668041688, 0.9999997928624823,
    0.9999998160959875, 0.9999998368007913, 0.999999855243107, 0.9999998716621461,
    0.9999998862727434, 0.9999998992677397, 0.9999999108201417, 0.9999999210850808,
    0.9999999302015868, 0.999999938294193, 0.9999999454743899, 0.999999951841938,
    0.999999957486056, 0.9999999624864919, 0.9999999669144919, 0.9999999708336728,
    0.9999999743008093, 0.9999999773665439, 0.9999999800760249, 0.9999999824694816,
    0.9999999845827421, 0.9999999864476974, 0.9999999880927197, 0.9999999895430371,
    0.9999999908210709, 0.9999999919467369, 0.9999999929377165, 0.9999999938096991,
    0.9999999945765992, 0.9999999952507512, 0.9999999958430827, 0.99999999636327,
    0.999999996819877, 0.9999999972204792, 0.9999999975717743, 0.9999999978796809,
    0.9999999981494259, 0.9999999983856238, 0.9999999985923458, 0.9999999987731819,
    0.9999999989312964, 0.9999999990694767, 0.999999999190177, 0.9999999992955572,
    0.9999999993875167, 0.9999999994677258, 0.9999999995376515, 0.9999999995985827,
    0.9999999996516503, 0.9999999996978467, 0.9999999997380418, 0.9999999997729982,
    0.9999999998033839, 0.9999999998297837, 0.999999999852709, 0.9999999998726077,
    0.9999999998898706, 0.9999999999048399, 0.9999999999178136, 0.9999999999290526,
    0.9999999999387839, 0.9999999999472057, 0.9999999999544906, 0.999999999960789,
    0.999999999966232, 0.9999999999709333, 0.999999999974992, 0.9999999999784943,
    0.9999999999815149, 0.9999999999841189, 0.9999999999863626, 0.9999999999882949,
    0.9999999999899583, 0.9999999999913893, 0.99999999999262, 0.9999999999936778,
    0.9999999999945866, 0.9999999999953669, 0.9999999999960367, 0.9999999999966113,
    0.999999999997104, 0.9999999999975262, 0.9999999999978879, 0.9999999999981976,
    0.9999999999984626, 0.9999999999986892, 0.999999999998883, 0.9999999999990485,
    0.99999999999919, 0.9999999999993108, 0.9999999999994138, 0.9999999999995016,
    0.9999999999995766, 0.9999999999996404, 0.9999999999996947, 0.999999999999741,
    0.9999999999997803, 0.9999999999998138, 0.9999999999998422, 0.9999999999998663,
    0.9999999999998869, 0.9999999999999043, 0.9999999999999191, 0.9999999999999316,
    0.9999999999999423, 0.9999999999999513, 0.9999999999999588, 0.9999999999999653,
    0.9999999999999707, 0.9999999999999754, 0.9999999999999792, 0.9999999999999825,
    0.9999999999999852, 0.9999999999999876, 0.9999999999999896, 0.9999999999999912,
    0.9999999999999927, 0.9999999999999938, 0.9999999999999948, 0.9999999999999957,
    0.9999999999999963, 0.9999999999999969, 0.9999999999999974, 0.9999999999999979,
    0.9999999999999982, 0.9999999999999986, 0.9999999999999988, 0.999999999999999,
    0.9999999999999991, 0.9999999999999992, 0.9999999999999994, 0.9999999999999994,
    0.9999999999999996, 0.9999999999999997, 0.9999999999999997, 0.9999999999999998,
    0.9999999999999998, 0.9999999999999998, 0.9999999999999999, 0.9999999999999999,
    0.9999999999999999, 0.9999999999999999, 0.9999999999999999, 1.0,
    1.0, 1.0, 1.0, 1.0,
    1.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
    0.0, 0.0, 0.0, 0.0,
];
