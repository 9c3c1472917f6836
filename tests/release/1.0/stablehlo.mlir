module @"main" {
  func.func public @main() -> (tensor<1x2xf64> {jax.result_info = "result"}, tensor<2x1xf64> {jax.result_info = "print.0"}) {
    %v0 = stablehlo.constant dense<[[1.000000e+00], [2.000000e+00]]> : tensor<2x1xf64>
    %v1 = "stablehlo.transpose"(%v0) {permutation = array<i64: 1, 0>} : (tensor<2x1xf64>) -> tensor<1x2xf64>
    %v2 = "stablehlo.multiply"(%v1, %v1) : (tensor<1x2xf64>, tensor<1x2xf64>) -> tensor<1x2xf64>
    %v3 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
    %v4 = "stablehlo.reduce"(%v2, %v3) ({
    ^bb0(%v5: tensor<f64>, %v6: tensor<f64>):
      %v7 = "stablehlo.add"(%v5, %v6) : (tensor<f64>, tensor<f64>) -> tensor<f64>
      stablehlo.return %v7 : tensor<f64>
    }) {dimensions = array<i64: 0, 1>} : (tensor<1x2xf64>, tensor<f64>) -> tensor<f64>
    %v8 = stablehlo.constant dense<5.000000e-01> : tensor<f64>
    %v9 = "stablehlo.multiply"(%v4, %v8) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    %v10 = stablehlo.constant dense<1.000000e+00> : tensor<f64>
    %v11 = "stablehlo.multiply"(%v10, %v8) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    %v12 = "stablehlo.broadcast_in_dim"(%v11) {broadcast_dimensions = array<i64>} : (tensor<f64>) -> tensor<1x2xf64>
    %v13 = "stablehlo.multiply"(%v12, %v1) : (tensor<1x2xf64>, tensor<1x2xf64>) -> tensor<1x2xf64>
    %v14 = "stablehlo.multiply"(%v12, %v1) : (tensor<1x2xf64>, tensor<1x2xf64>) -> tensor<1x2xf64>
    %v15 = "stablehlo.add"(%v13, %v14) : (tensor<1x2xf64>, tensor<1x2xf64>) -> tensor<1x2xf64>
    %v16 = stablehlo.constant dense<1.000000e+00> : tensor<f64>
    %v17 = "stablehlo.broadcast_in_dim"(%v16) {broadcast_dimensions = array<i64>} : (tensor<f64>) -> tensor<2x1xf64>
    %v18 = "stablehlo.subtract"(%v0, %v17) : (tensor<2x1xf64>, tensor<2x1xf64>) -> tensor<2x1xf64>
    %zero_v19 = stablehlo.constant dense<0.0> : tensor<2x1xf64>
%v19 = stablehlo.maximum %v18, %zero_v19 : tensor<2x1xf64>
    func.return %v15, %v19 : tensor<1x2xf64>, tensor<2x1xf64>
  }
}
